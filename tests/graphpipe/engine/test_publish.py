import json

import pytest

from graphpipe.engine import publish
from graphpipe.engine.record import RunRecord
from graphpipe.engine.results import NewFile
from graphpipe.errors import GraphpipeError, InputError, OutputError
from tests.support.command import result_in

OURS = ["config.yaml", "manifest.json", "size.txt"]


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def listing(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.mark.parametrize("can_exchange", [True, False])
def test_the_earlier_result_goes_as_a_whole(toy, out, monkeypatch, can_exchange):
    if not can_exchange:
        monkeypatch.setattr(publish, "_exchange", lambda first, second: False)
    toy({"graph": "x.txt"})
    out.chmod(0o750)
    toy({"graph": "y.txt"})
    assert listing(out) == [*OURS, "y.txt"]
    assert out.stat().st_mode & 0o777 == 0o750
    assert listing(out.parent) == ["cache", "out", "text.txt"]


@pytest.mark.parametrize("name", ["tokens.txt", ".hidden"])
def test_other_files_in_out_stay(toy, out, name):
    toy({"graph": "x.txt"})
    (out / name).write_text("mine")
    toy({"graph": "y.txt"})
    assert listing(out) == sorted([*OURS, name, "y.txt"])


@pytest.mark.parametrize("name", [*OURS, "result.txt"])
def test_a_file_that_we_did_not_write_is_never_replaced(toy, out, name):
    out.mkdir()
    (out / name).write_text("mine")
    with pytest.raises(OutputError, match=f"{name} was not written by graphpipe"):
        toy()
    assert listing(out) == [name]
    assert (out / name).read_text() == "mine"


@pytest.mark.parametrize("through_link", [False, True])
def test_an_input_is_never_replaced(toy, out, tmp_path, through_link):
    toy()
    path = out / "result.txt"
    if through_link:
        (path := tmp_path / "link.txt").symlink_to(out / "result.txt")
    toy({"text.file": path})  # the same bytes do no harm
    with pytest.raises(OutputError, match="is an input"):
        toy({"text.file": path, "text.times": 2})
    assert path.read_text() == "ab"


def test_an_input_from_the_earlier_result_is_not_removed_with_it(toy, out):
    toy({"graph": "x.txt"})
    toy({"text.file": out / "x.txt", "graph": "y.txt"})
    assert listing(out) == [*OURS, "x.txt", "y.txt"]


def test_a_manifest_cannot_list_files_elsewhere_or_folders(toy, out, text):
    toy()
    (out / "folder").mkdir()
    manifest = json.loads((out / "manifest.json").read_text())
    manifest["graphs"] += ["../text.txt", str(text), "folder"]
    (out / "manifest.json").write_text(json.dumps(manifest))
    toy()
    assert text.exists()
    assert (out / "folder").is_dir()


def test_a_later_format_is_left_alone(toy, out):
    toy()
    manifest = out / "manifest.json"
    manifest.write_text(manifest.read_text().replace('"format_version": 1', '"format_version": 2'))
    with pytest.raises(InputError, match="later graphpipe"):
        toy()


def test_out_may_be_the_current_folder_or_a_link(toy, out, tmp_path, monkeypatch):
    out.mkdir()
    monkeypatch.chdir(out)
    (tmp_path / "link").symlink_to(out)
    for folder in (".", tmp_path / "link"):
        toy({"out": folder})
        assert listing(out.cwd()) == sorted([*OURS, "result.txt"])
    assert (tmp_path / "link").is_symlink()


@pytest.mark.parametrize("below", ["", "folder"])
def test_out_cannot_be_a_file(toy, text, below):
    with pytest.raises(OutputError):
        toy({"out": text / below})
    assert text.read_text() == "ab"


def test_a_failed_run_leaves_the_earlier_result(toy, out):
    toy()
    before = result_in(out)
    with pytest.raises(GraphpipeError, match="no such file"):
        toy({"text.file": "missing.txt"})
    assert result_in(out) == before


def test_a_result_without_a_graph_does_not_remove_one(toy, out):
    toy()
    with pytest.raises(OutputError, match="holds a graph"):
        publish.publish({"a.txt": NewFile.of_text("")}, [], out, RunRecord("check", {}, used_sample=False))
