"""A large file is written once, and a result that is right is not written at all."""

import json
import shutil

import pytest

from graphpipe.config.schema import validate_config
from graphpipe.engine import destination, execute
from graphpipe.engine.results import NewFile, OutputFiles
from graphpipe.engine.stage import Stage
from graphpipe.errors import OutputError
from tests.support import toy_stages


class Shout(Stage):
    name, gives, commands = "shout", ("shout",), ("build",)

    def run(self, files):
        return OutputFiles({"loud": NewFile.of_text(files.files["result.txt"].path.read_text().upper())})


@pytest.fixture(autouse=True)
def large_graph(monkeypatch):
    """result.txt is large then, and size.txt is small."""
    monkeypatch.setattr(destination, "MAX_KEPT_BYTES", 1)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def computed(record):
    return [stage.name for stage in record.stages if not stage.cached]


def times_in(folder):
    statuses = {path: path.stat() for path in [folder, *folder.rglob("*")]}
    return {path: (each.st_ino, each.st_mtime_ns, each.st_ctime_ns) for path, each in statuses.items()}


def test_a_large_file_is_not_in_the_cache_and_is_made_again_for_another_out(toy, tmp_path, caplog):
    first = toy()
    assert [path.read_text() for path in (tmp_path / "cache").glob("write-*/*.bin")] == ["2"]
    second = toy({"out": tmp_path / "other"})
    assert computed(second) == ["close", "write"]
    assert (second.notes, second.outputs[0]) == (first.notes, first.outputs[0])
    assert (tmp_path / "other/result.txt").read_text() == "ab"
    assert not caplog.text


@pytest.mark.parametrize("has_cache", [True, False])
def test_a_result_that_is_right_is_left_untouched(toy, out, tmp_path, has_cache):
    first, before = toy(), times_in(out)
    if not has_cache:
        shutil.rmtree(tmp_path / "cache")
    second = toy()
    assert times_in(out) == before
    assert (second.outputs, second.out, not computed(second)) == (first.outputs, out, has_cache)


@pytest.mark.parametrize("name", ["result.txt", "size.txt", "config.yaml"])
def test_the_same_run_refuses_an_edited_file_and_restores_a_missing_one(toy, out, name):
    toy()
    content = (out / name).read_bytes()
    (out / name).write_bytes(b"x" * len(content))
    with pytest.raises(OutputError, match=f"{name} has changed since"):
        toy()
    (out / name).unlink()
    toy()
    assert (out / name).read_bytes() == content


def test_an_edited_manifest_is_written_again(toy, out):
    toy()
    manifest = out / "manifest.json"
    manifest.write_text(manifest.read_text().replace("2 letters", "3 letters"))
    toy()
    assert "2 letters" in manifest.read_text()


def test_the_graph_stays_the_same_file_when_only_the_rest_changes(toy, out, text):
    toy()
    before = (out / "result.txt").stat()
    moved = text.rename(text.with_name("moved.txt"))
    assert computed(toy({"text.file": moved})) == []
    after = (out / "result.txt").stat()
    assert (after.st_ino, after.st_mtime_ns, after.st_nlink) == (before.st_ino, before.st_mtime_ns, 1)
    assert json.loads((out / "manifest.json").read_text())["inputs"]["text.file"]["path"] == str(moved)


def test_a_graph_that_another_run_replaces_meanwhile_is_made_again(toy, out, monkeypatch):
    toy()
    publish = execute.publish

    def publish_after_another(*arguments):
        monkeypatch.setattr(execute, "publish", publish)
        toy({"text.times": 2})
        publish(*arguments)

    monkeypatch.setattr(execute, "publish", publish_after_another)
    toy()
    assert [(out / name).read_text() for name in ("result.txt", "size.txt")] == ["ab", "2"]


def test_a_plugin_can_read_a_large_file_that_goes_to_out(toy, only_stages, out):
    toy()
    only_stages(*toy_stages.STAGES, Shout)
    toy()
    assert [(out / name).read_text() for name in ("result.txt", "loud")] == ["ab", "AB"]


def test_the_preview_knows_whether_out_holds_the_graph(toy, text, tmp_path, out):
    toy()
    config = validate_config({"cache_dir": tmp_path / "cache", "text.file": text})
    assert execute.preview_command(config, "build", out)[-1].state == "cached"
    _, close, write = execute.preview_command(config, "build", tmp_path / "other")
    assert (close.state, write.state) == ("compute", "compute")
    assert "result.txt is too large" in write.reason
