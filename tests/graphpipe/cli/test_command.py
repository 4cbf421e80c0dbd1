import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from graphpipe.cli.completion import completions
from graphpipe.config.schema import known_keys
from tests.support.command import EXECUTABLE, SAMPLE, computed, result_in, run_process, words_of


def test_the_summary_names_files_figures_stages_and_out(cli, files):
    summary = cli(*words_of(files), "out=graph", "-v").stdout
    for line in ("lm.arpa +inputs/lm.arpa$", r"words +6 kept, 1 dropped", r"graph .* arcs", r"out +graph \("):
        assert re.search(f"^{line}", summary, re.MULTILINE), line
    assert re.search(r"LG [\d.]+ m?s", summary)
    assert "sample" not in summary
    assert "LG cached" in cli(*words_of(files), "out=graph", "-v").stdout


def test_the_summary_says_when_the_sample_was_used(cli):
    assert "bundled sample. For your own model, set lang.tokens=" in cli(*SAMPLE).stdout


def test_each_run_has_a_folder_of_its_own_and_a_failed_one_has_none(cli, files, tmp_path):
    cli(*words_of(files))
    cli(*words_of(files))
    cli(*words_of(files), "lm.arpa=missing", status=1)
    cli("check", *words_of(files))
    runs = list(tmp_path.glob("outputs/2*/*"))
    assert len(runs) == 2
    assert all(
        {path.name for path in run.iterdir()} <= {*result_in(run), "manifest.json", "report.html"}
        for run in runs
    )


def test_awkward_paths_build_and_rerun(cli, files, tmp_path):
    folder = shutil.copytree(tmp_path / "inputs", tmp_path / "~my 数据=(1), [old] ${x} it's")
    cli(*(f"{key}={folder.name}/{Path(path).name}" for key, path in files.items()), "out=图 [1], a=b")
    cli("rerun", "图 [1], a=b", "out=again")
    assert result_in(tmp_path / "again") == result_in(tmp_path / "图 [1], a=b")


def test_changing_the_topology_reuses_lg(cli, files, tmp_path):
    cli(*words_of(files))
    assert re.search(
        r"LG +cached\n(.*\n)*kaldi +compute +topology was",
        cli(*words_of(files), "topology=compact", "-n").stdout,
    )
    cli(*words_of(files), "topology=compact", "out=out")
    assert "TLG" in computed(tmp_path / "out")
    assert not {"lm_arpa", "G", "LG"} & computed(tmp_path / "out")


def test_a_second_run_computes_nothing_and_does_not_import_numba(cli, tmp_path):
    cli(*SAMPLE)
    done = run_process(*SAMPLE, "out=out", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "hydra" in imported
    assert not imported & {"numba", "kaldifst", "sentencepiece", "lark", "tqdm"}
    assert computed(tmp_path / "out") == set()


def test_progress_shows_on_a_terminal(cli):
    cli(*SAMPLE)
    reader, terminal = os.openpty()
    with os.fdopen(reader, "rb", buffering=0) as screen, os.fdopen(terminal, "wb") as stderr:
        subprocess.run([EXECUTABLE, *SAMPLE], stdout=subprocess.DEVNULL, stderr=stderr, check=True)
        os.set_blocking(reader, False)
        assert b"stages:" in screen.read(4096)


def test_an_error_goes_to_stderr_with_a_failing_status(tmp_path):
    done = run_process(*SAMPLE, "lm.scael=1", status=1, cwd=tmp_path)
    assert (done.stdout, done.stderr) == ("", "graphpipe: Unknown key lm.scael.\nDid you mean lm.scale?\n")
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["chek"], "Did you mean check?"),
        (["out=my", "graph"], "Unknown command graph"),
        (["build", *SAMPLE, "out=my", "graph"], "does not understand graph"),
        (["--out", "graph"], "key=value"),
        (["+lang=char"], "Set lm.arpa or"),
        (["missing.yaml"], "no such config"),
        (["--config-dir", "missing"], "no such folder"),
        (["--config-name", "missing"], "There is no config missing"),
        (["rerun"], "takes one folder"),
        (["rerun", "."], "holds no result"),
        (["cache", "purge"], "list, verify, prune, clear"),
        (["-m", "hydra/launcher=sge"], "graphpipe-asr[slurm]"),
    ],
)
def test_wrong_command_lines_are_explained(cli, words, message):
    assert message in cli(*words, status=1).stderr


@pytest.mark.parametrize("sentence", ["a=b, c", "x=1 y=2", "open my.yaml"])
def test_a_sentence_is_not_taken_for_a_setting_or_a_config(cli, sentence):
    assert f"Rejected: {sentence}" in cli("explain", *SAMPLE, sentence, "cache_dir=my cache").stdout
    assert Path("my cache").is_dir()


def test_a_misspelt_key_is_not_taken_for_a_sentence(cli):
    assert "mean cache_dir?" in cli("explain", *SAMPLE, "cach_dir=my cache", "timer", status=1).stderr


def test_flags_see_a_commands_arguments(cli):
    assert re.search("^G +compute", cli("explain", *SAMPLE, "timer", "-n").stdout, re.MULTILINE)
    cli(*SAMPLE, "lm.scale=0.5", "out=out")
    assert "scale: 0.5" in cli("rerun", "out", "--cfg", "job").stdout


def test_the_cache_command(cli, files, tmp_path):
    assert "0 entries" in cli("cache").stdout
    cli(*words_of(files))
    assert "LG-" in cli("cache", "list").stdout
    cli("cache", "verify")
    next(tmp_path.glob("outputs/cache/LG-*/1.bin")).write_bytes(b"")
    assert "Damaged: 1 entry" in cli("cache", "verify", status=1).stdout
    assert "Removed 0 entries" in cli("cache", "prune", "cache_max_size=1GB", "cache_max_days=1").stdout
    cli("cache", "clear")
    assert "0 entries" in cli("cache").stdout


def test_help_has_examples_presets_and_every_key(cli):
    text = cli("--help").stdout
    assert "graphpipe +lang=bpe500 +lm=3gram" in text
    assert re.search(r"\+lang= +bpe500, char, phone", text)
    assert [key for key in known_keys() if f"\n  {key} " not in text] == ["arguments"]
    assert cli(status=2).stderr == text


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("graphpipe che", ["check"]),
        ("graphpipe lang.token", ["lang.tokenizer=", "lang.tokens="]),
        ("graphpipe +lang=b", ["+lang=bpe500"]),
        ("graphpipe -m topology=compact,s", ["topology=compact,selfless", "topology=compact,standard"]),
        ("graphpipe lm.arpa=inp", ["lm.arpa=inputs/"]),
        ("graphpipe lm.arpa=~/inputs/lm", ["lm.arpa=~/inputs/lm.arpa"]),
        ("graphpipe lm.arpa=", ["lm.arpa=inputs/"]),
        ("graphpipe rerun ", []),
        ("graphpipe -m hydra/launcher=b", ["hydra/launcher=basic"]),
        ("graphpipe cache p", ["prune"]),
        ("graphpipe --dry", ["--dry-run"]),
    ],
)
def test_completions(cli, files, tmp_path, monkeypatch, line, expected):
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("two words", "$PRICE", ".hidden"):
        (tmp_path / name).touch()
    assert completions(line) == expected


def test_completion_works_in_bash():
    script = """eval "$(graphpipe -sc install=bash)"
    function=$(complete -p graphpipe | sed 's/.*-F //; s/ .*//')
    COMP_LINE='graphpipe optimize=di' COMP_POINT=21 COMP_CWORD=1 $function; echo "${COMPREPLY[@]}" """
    path = f"{Path(EXECUTABLE).parent}:{os.environ['PATH']}"
    assert (
        subprocess.check_output(["bash", "-c", script], env=os.environ | {"PATH": path})
        == b"optimize=direct\n"
    )
