"""The target in docs/decoders/adding-a-target.md, registered by its package's entry point."""

import os
import tomllib

import pytest

from tests.support.command import SAMPLE, run_process
from tests.support.manual import blocks_of
from tests.support.outside import PROJECT


@pytest.fixture
def with_toy(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for block in blocks_of(PROJECT / "docs/decoders/adding-a-target.md"):
        if block.file_name:
            block.save_in(tmp_path)
    package = tmp_path / "toy_target"
    ((group, points),) = tomllib.loads((package / "pyproject.toml").read_text())["project"][
        "entry-points"
    ].items()
    (package / "toy_target-1.0.dist-info").mkdir()
    (package / "toy_target-1.0.dist-info/entry_points.txt").write_text(f"[{group}]\ntoy = {points['toy']}\n")
    return lambda *words, status=0: run_process(
        *words, status=status, env=os.environ | {"PYTHONPATH": str(package)}
    )


def test_it_writes_its_folder_with_its_own_default_topology(with_toy, tmp_path):
    assert "toy-decode --graph" in with_toy(*SAMPLE, "target=toy", "out=toy").stdout
    with_toy(*SAMPLE, "topology=compact", "out=kaldi")
    assert (tmp_path / "toy/toy.fst").read_bytes() == (tmp_path / "kaldi/TLG.fst").read_bytes()
    assert (tmp_path / "toy/words.list").read_text().startswith("<eps>\n")


def test_help_and_errors_know_it(with_toy):
    assert " toy," in with_toy("--help").stdout
    assert "toy, " in with_toy(*SAMPLE, "target=tyo", status=1).stderr
    refusal = with_toy("check", *SAMPLE, "target=toy", "topology=eesen", status=1)
    assert "does not suit the toy decoder" in refusal.stderr
