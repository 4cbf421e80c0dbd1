"""The stage in docs/writing-a-stage.md, installed as the package that the page describes."""

import os
import subprocess
import sys
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from graphpipe.config.schema import validate_config
from graphpipe.engine.registry import registered_stages
from graphpipe.formats.openfst import read_vector_fst
from tests.support.command import SAMPLE, computed, run_process
from tests.support.manual import blocks_of
from tests.support.outside import PROJECT, require_module


@pytest.mark.parametrize("artifact", ["lm", "G", "lexicon", "LG"])
def test_the_page_lists_the_ranks_of_the_shipped_refiners(artifact):
    refiners = [
        stage for stage in registered_stages() if artifact in stage.gives and artifact in stage.needs()
    ]
    ranks = ", ".join(
        f"`{stage.name}` {stage.rank}" for stage in sorted(refiners, key=lambda stage: stage.rank)
    )
    assert f"| `{artifact}` | {ranks} |" in (PROJECT / "docs/writing-a-stage.md").read_text(encoding="utf-8")


def test_no_two_shipped_refiners_of_an_artifact_leave_their_order_to_their_names():
    turns = [
        (name, stage.rank) for stage in registered_stages() for name in stage.gives if name in stage.needs()
    ]
    assert len(turns) == len(set(turns))


def test_the_only_source_of_an_artifact_has_its_name():
    sources = [stage for stage in registered_stages() if stage.needs().keys().isdisjoint(stage.gives)]
    counts = Counter(stage.gives for stage in sources)
    assert [
        stage.name for stage in sources if counts[stage.gives] == 1 and stage.name != stage.gives[0]
    ] == []


def test_the_saved_config_is_the_same_in_any_order_of_the_stages(tmp_path):
    (tmp_path / "a.txt").write_text("a")
    config = validate_config(
        {"slots": {"A": tmp_path / "a.txt"}, "lm.text": "b.txt", "hotwords.file": "c.txt"}
    )
    backward = replace(config, stages=config.stages[::-1])
    assert config.values_for(config.stages) == backward.values_for(config.stages)


def test_an_installed_stage_joins_the_pipeline(cli, tmp_path):
    require_module("pip")
    for block in blocks_of(PROJECT / "docs/writing-a-stage.md"):
        if block.file_name:
            block.save_in(tmp_path)
    install = ["install", "--quiet", "--no-deps", "--target", "site", "./word_penalty"]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    settings = [*SAMPLE, "intermediates=[G]"]
    cli(*settings, "out=plain")
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    done = run_process(*settings, "penalty.word=timer", "penalty.cost=3", "out=out", env=environment)

    assert "arcs of timer cost more" in done.stdout
    assert "word_penalty" in computed(tmp_path / "out")
    assert "G" not in computed(tmp_path / "out")
    plain, changed = (read_vector_fst(tmp_path / name / "G.fst").arcs for name in ("plain", "out"))
    ids = dict(map(str.split, (tmp_path / "out/words.txt").read_text(encoding="utf-8").splitlines()))
    is_timer = plain["olabel"] == int(ids["timer"])
    assert np.any(is_timer)
    assert changed["cost"] - plain["cost"] == pytest.approx(3 * is_timer, abs=1e-5)
