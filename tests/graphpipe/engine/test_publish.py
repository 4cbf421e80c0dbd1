import errno
import json
import os
from pathlib import Path

import pytest

from graphpipe.engine import publish, staging
from graphpipe.engine.ownership import remove_own_files
from graphpipe.engine.results import NewFile
from graphpipe.errors import GraphpipeError, InputError, OutputError
from tests.support.command import result_in

pytestmark = pytest.mark.usefixtures("any_size")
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
    names = ["../text.txt", str(text), "folder"]
    manifest["outputs"] |= dict.fromkeys(names, manifest["outputs"]["result.txt"])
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
        publish.publish_files({"a.txt": NewFile.of_text("")}, out, "check")


@pytest.mark.parametrize("name", ["config.yaml", "size.txt", "result.txt"])
def test_a_file_with_the_name_of_an_earlier_output_is_not_replaced(toy, out, name):
    toy()
    mine = b"x" * (out / name).stat().st_size
    (out / name).write_bytes(mine)
    with pytest.raises(OutputError, match=f"{name} has changed since"):
        toy({"text.times": 2})
    assert (out / name).read_bytes() == mine


def test_a_file_with_the_name_of_an_earlier_output_is_not_removed(out):
    def write(*names):
        publish.publish_files(dict.fromkeys(names, NewFile.of_text("a")), out, "lm")

    write("edited", "linked", "own")
    (out / "edited").write_text("b")
    (out / "linked").rename(out.parent / "elsewhere")
    (out / "linked").symlink_to(out.parent / "elsewhere")
    remove_own_files(out, ["edited", "linked"])
    write("new", "newer")
    remove_own_files(out, ["newer"])
    assert listing(out) == ["edited", "linked", "manifest.json", "new"]


def test_an_edited_graph_does_not_stay_beside_a_new_result(toy, out):
    toy({"graph": "x.txt"})
    (out / "x.txt").write_text("mine")
    with pytest.raises(OutputError, match=r"x\.txt has changed since"):
        toy({"graph": "y.txt"})


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a folder away")
@pytest.mark.parametrize(("owner", "groups"), [(0, []), (0, [1]), (1, [])])
def test_out_keeps_its_owner_group_and_mode_and_hands_down_its_group(toy, out, monkeypatch, owner, groups):
    monkeypatch.setattr(os, "getgroups", lambda: groups)
    out.mkdir()
    os.chown(out, owner, 1)
    out.chmod(0o2750)
    for times in (1, 2):
        toy({"text.times": times})
        assert (out.stat().st_uid, out.stat().st_gid, out.stat().st_mode & 0o7777) == (owner, 1, 0o2750)
        assert {path.stat().st_gid for path in out.iterdir()} == {1}


def test_every_file_is_flushed_while_the_earlier_result_still_stands(toy, out, monkeypatch):
    toy()
    flushed = {}
    monkeypatch.setattr(
        os, "fsync", lambda file: flushed.update({os.fstat(file).st_ino: (out / "result.txt").read_text()})
    )
    toy({"text.times": 2})
    assert flushed == {path.stat().st_ino: "ab" for path in [out, *out.iterdir()]}


def test_publishing_where_an_open_file_cannot_be_removed_as_on_windows(toy, out, monkeypatch):
    unlink = Path.unlink

    def unlink_if_closed(path, **options):
        if path.resolve() in {link.resolve() for link in Path("/proc/self/fd").iterdir()}:
            raise PermissionError(errno.EACCES, "in use", str(path))
        unlink(path, **options)

    monkeypatch.setattr(Path, "unlink", unlink_if_closed)
    for name in ("chown", "listxattr", "posix_fadvise"):
        monkeypatch.delattr(os, name)
    monkeypatch.setattr(staging, "_can_move", lambda out: False)
    toy()
    toy({"text.times": 2, "cache_max_size": 0})
    assert (out / "result.txt").read_text() == "abab"
    assert listing(out.parent) == ["cache", "out", "text.txt"]


@pytest.mark.parametrize("mine", [[], ["a/mine.txt"]])
def test_files_in_subfolders_are_replaced_and_removed_like_others(toy, out, mine):
    toy({"graph": "a/b/x.txt"})
    for name in mine:
        (out / name).touch()
    toy({"graph": "c/y.txt"})
    toy({"graph": "c/y.txt", "text.times": 2})
    found = {path.relative_to(out).as_posix() for path in out.rglob("*")}
    assert found == {*OURS, "c", "c/y.txt", *mine, *(name[0] for name in mine)}
    assert "c/y.txt" in result_in(out)
