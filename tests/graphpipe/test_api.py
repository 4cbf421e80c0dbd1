import gc
import logging
import subprocess
import sys

import numpy as np
import pytest
from hydra.core.global_hydra import GlobalHydra
from omegaconf import OmegaConf

import graphpipe
from tests.support.command import SAMPLE, result_in

HOST_APP = """
import hydra, graphpipe
from hydra.core.hydra_config import HydraConfig
from omegaconf import OmegaConf

OmegaConf.register_new_resolver("data", lambda: "the host's")

@hydra.main(version_base="1.3", config_path=".", config_name="host")
def main(config):
    record = graphpipe.build("+lang=char", "+lm=3gram", config.graph)
    result = graphpipe.sweep("+lang=char", "+lm=3gram", over={"lm.scale": [0.5]})
    print(record.out.name, record.config["lm.scale"], result.failed)
    print(config.own, HydraConfig.get().job.name, hydra.compose("host").graph.lm.scale)

main()
"""


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_words_and_mappings_give_the_commands_result(cli, tmp_path):
    cli(*SAMPLE, "lm.scale=0.5", "intermediates=[G]", "out=command")
    settings = {"lang": "char", "lm": {"scale": 0.5}, "intermediates": ("G",), "out": tmp_path / "a, b"}
    record = graphpipe.build("lm=3gram", settings)
    assert result_in(record.out) == result_in(tmp_path / "command")
    assert record.figures("graph")["bytes"] == (tmp_path / "a, b/TLG.fst").stat().st_size


def test_many_calls_leave_no_trace_in_the_process(files, capsys):
    handlers = list(logging.getLogger().handlers)
    first = graphpipe.build(files)
    with pytest.raises(graphpipe.GraphpipeError, match="no such file"):
        graphpipe.build(files, "lm.arpa=missing")
    graphpipe.build(files, "topology=compact")
    assert result_in(graphpipe.rerun(first.out).out) == result_in(first.out)
    assert not GlobalHydra.instance().is_initialized()
    assert not OmegaConf.has_resolver("data")
    assert logging.getLogger().handlers == handlers
    assert capsys.readouterr().out == ""


def test_other_commands_and_the_cache(files):
    assert "compute" in {step.state for step in graphpipe.dry_run(files)}
    assert graphpipe.list_cache() == []
    assert "w1" in graphpipe.run("explain", files, arguments=["w1 w2"]).printouts[0].text
    assert graphpipe.verify_cache() == []
    entries = graphpipe.list_cache()
    assert len(graphpipe.prune_cache({"cache_max_size": 0})) == len(entries) > 0


def test_values_as_a_notebook_has_them(files):
    result = graphpipe.sweep(files, {"intermediates": {"G"}}, over={"lm.scale": np.linspace(0.5, 1, 2)})
    assert [(row["lm.scale"], row["status"]) for row in result.rows] == [("0.5", "ok"), ("1.0", "ok")]
    assert (result.out / "1/G.fst").exists()
    assert len(repr(result).splitlines()) == 3
    assert "w1 w2" in graphpipe.run("explain", files, arguments="w1 w2").printouts[0].text
    assert "build" in dir(graphpipe)
    with pytest.raises(graphpipe.GraphpipeError, match="an argument of its own"):
        graphpipe.build(list(SAMPLE))
    with pytest.raises(graphpipe.GraphpipeError, match="a list of values"):
        graphpipe.sweep(files, over={"lm.scale": 1})


def test_an_experiment_that_sweeps_is_not_run_as_one_job():
    with pytest.raises(graphpipe.GraphpipeError, match=r"graphpipe\.sweep"):
        graphpipe.build("+experiment=determinize")


def test_inside_another_hydra_app(tmp_path):
    graphpipe.build(*SAMPLE, "lm.scale=0.5")
    (tmp_path / "host.py").write_text(HOST_APP)
    (tmp_path / "host.yaml").write_text(
        "own: ${data:}\ngraph:\n  out: ${hydra:job.name}_graph\n  lm: {scale: 0.5}\n"
    )
    printed = subprocess.check_output([sys.executable, "host.py"], text=True)
    assert printed.splitlines()[-2:] == ["host_graph 0.5 False", "the host's host 0.5"]


def test_the_callers_garbage_collection_is_as_it_was(tmp_path):
    before = gc.get_threshold()
    with pytest.raises(graphpipe.GraphpipeError):
        graphpipe.build({"lang.tokens": tmp_path / "absent.txt", "out": tmp_path / "out"})
    assert gc.get_threshold() == before
