import os
import shutil
import time

import pytest

from graphpipe.config.schema import validate_config
from graphpipe.engine import keys, upkeep
from graphpipe.engine.execute import preview_command
from graphpipe.engine.workspace import workspace
from graphpipe.errors import InputError
from tests.support.toy_stages import Read, Write


def computed(record):
    return [stage.name for stage in record.stages if not stage.cached]


def stages_in(cache):
    return sorted(entry.stage for entry in upkeep.list_entries(cache))


def test_a_second_run_computes_nothing_and_has_all_notes(toy, tmp_path):
    first = toy()
    shutil.rmtree(next((tmp_path / "cache").glob("read-*")))
    second = toy()
    assert (computed(first), computed(second)) == (["read", "close", "write"], [])
    assert second.notes == first.notes
    assert second.figures("text") == {"count": 2}


def test_a_parameter_recomputes_only_what_follows_it(toy, tmp_path):
    toy({"text.times": 2})
    assert computed(toy({"text.times": 2, "text.end": "!"})) == ["close", "write"]
    assert (tmp_path / "out/result.txt").read_text() == "abab!"


def test_an_edit_is_noticed_with_name_size_and_time_unchanged(toy, text, tmp_path):
    toy()
    status = text.stat()
    text.write_text("cd")
    os.utime(text, ns=(status.st_atime_ns, status.st_mtime_ns))
    toy()
    assert (tmp_path / "out/result.txt").read_text() == "cd"


def test_a_moved_file_is_still_known(toy, text):
    toy()
    assert computed(toy({"text.file": text.rename(text.with_name("moved.txt"))})) == []


def test_new_code_recomputes(toy, monkeypatch):
    toy()
    monkeypatch.setattr(keys, "_package_digest", lambda name: "another")
    assert computed(toy()) == ["read", "close", "write"]


def test_editing_the_result_does_not_reach_the_cache(toy, tmp_path):
    toy()
    with (tmp_path / "out/result.txt").open("r+") as file:
        file.write("XX")
    (tmp_path / "out").rename(tmp_path / "edited")
    assert computed(toy()) == []
    assert (tmp_path / "out/result.txt").read_text() == "ab"


def test_a_follow_up_command_saves_its_changes_and_lists_each_stage_once(toy, tmp_path):
    record = toy(command="count")
    assert [printout.text for printout in record.printouts] == ["2 after close"]
    assert sorted(computed(record)) == ["close", "read", "repeat", "write"]
    assert (record.config["text.times"], record.config_command) == (3, "build")
    assert (tmp_path / "out/result.txt").read_text() == "ababab"


DAMAGES = {
    "truncated": lambda path: path.write_bytes(path.read_bytes()[:-1]),
    "emptied": lambda path: path.write_bytes(b""),
    "altered": lambda path: path.write_bytes(path.read_bytes()[:-1] + b"X"),
    "removed": lambda path: path.unlink(),
}


@pytest.mark.parametrize("name", ["1.bin", "entry.json"])
@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_entry_is_found_and_made_again(toy, tmp_path, caplog, damage, name):
    toy()
    for path in (tmp_path / "cache").glob(f"*/{name}"):
        DAMAGES[damage](path)
    assert sorted(entry.stage for entry in upkeep.verify_entries(tmp_path / "cache")) == ["read", "write"]
    assert computed(toy()) == ["read", "close", "write"]
    assert caplog.text.count("is damaged") == 2
    assert (tmp_path / "out/result.txt").read_text() == "ab"
    assert upkeep.verify_entries(tmp_path / "cache") == []


def test_an_entry_under_another_key_is_not_trusted(toy, tmp_path):
    toy()
    toy({"text.end": "!"})
    first, second = (tmp_path / "cache").glob("write-*")
    spare = first.rename(tmp_path / "spare")
    second.rename(first)
    spare.rename(second)
    toy()
    assert (tmp_path / "out/result.txt").read_text() == "ab"


@pytest.mark.parametrize("restored", [False, True])
def test_an_input_edited_during_the_build_is_not_cached(toy, text, tmp_path, monkeypatch, restored):
    read = Read.run

    def read_edited(self):
        time.sleep(0.02)  # a tick of the file system's clock
        text.write_text("XY")
        letters = read(self)
        if restored:
            text.write_text("ab")
        return letters

    with monkeypatch.context() as patch:
        patch.setattr(Read, "run", read_edited)
        with pytest.raises(InputError, match="changed during the build"):
            toy()
    assert not (tmp_path / "out").exists()
    text.write_text("ab")
    toy()
    assert (tmp_path / "out/result.txt").read_text() == "ab"


def test_the_preview_says_what_would_run_and_why(toy, text, tmp_path):
    def preview(**settings):
        config = validate_config({"cache_dir": tmp_path / "cache", "text": {"file": text, **settings}})
        return {step.name: (step.state, step.reason) for step in preview_command(config, "build")}

    assert preview()["read"] == ("compute", "the cache has no result of it")
    assert not (tmp_path / "cache").exists()
    toy()
    assert preview() == {"read": ("cached", ""), "close": ("not needed", ""), "write": ("cached", "")}
    assert preview(end="!")["write"] == ("compute", 'text.end was "" and is "!"')
    text.write_text("cd")
    assert preview()["write"] == ("compute", "text.file has other content")


def test_pruning_takes_the_least_recently_used_and_only_entries(toy, tmp_path):
    cache = tmp_path / "cache"
    toy()
    toy({"text.end": "!"})
    (cache / "my-notes").mkdir()
    for entry in upkeep.list_entries(cache):
        os.utime(entry.folder, (0, time.time() - 3 * upkeep.SECONDS_A_DAY))
    toy()
    assert upkeep.prune_entries(cache, None, 4) == []
    assert len(upkeep.prune_entries(cache, upkeep.list_entries(cache)[0].size, None)) == 2
    assert computed(toy()) == []
    assert len(upkeep.prune_entries(cache, None, 0)) == 1
    assert sorted(path.name for path in cache.glob("[!.]*")) == ["my-notes"]


@pytest.mark.parametrize(
    "names", [["model.pt"], ["1.bin"], ["entry.json", "1.bin"], ["entry.json", "model.pt"], ["entry.json/a"]]
)
def test_pruning_leaves_other_programs_folders_alone(toy, tmp_path, names):
    cache, digest = tmp_path / "cache", "0123456789abcdef" * 2
    theirs = [
        cache / folder / name for folder in (f"exp-{digest}", f".runs/{digest}", ".locks") for name in names
    ]
    for path in theirs:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("mine")
    toy({"cache_max_size": 0})
    assert not any(cache.glob("write-*"))
    assert all(path.exists() for path in theirs)


def test_a_build_keeps_the_cache_within_its_default_limit(toy, tmp_path, monkeypatch):
    monkeypatch.setattr(upkeep, "DEFAULT_MAX_SIZE", 50_000)
    for times in range(10_000, 10_005):
        toy({"text.times": times})
        assert 0 < sum(entry.size for entry in upkeep.list_entries(tmp_path / "cache")) <= 50_000


def test_pruning_spares_what_a_running_build_uses(toy, tmp_path, monkeypatch):
    cache = tmp_path / "cache"
    toy()
    write = Write.run

    def prune_and_write(self, letters):
        assert [entry.stage for entry in upkeep.prune_entries(cache, 0, None)] == ["write"]
        return write(self, letters)

    monkeypatch.setattr(Write, "run", prune_and_write)
    toy({"text.end": "!"})
    assert stages_in(cache) == ["read", "write"]


def test_what_a_dead_run_left_protects_nothing_and_is_removed(toy, tmp_path):
    cache = tmp_path / "cache"
    toy()
    with workspace(cache, [entry.folder.name for entry in upkeep.list_entries(cache)]) as folder:
        assert upkeep.prune_entries(cache, 0, None) == []
        leftover = shutil.copytree(folder, folder.with_name("dead" * 8))
    assert len(upkeep.prune_entries(cache, 0, None)) == 2
    assert not leftover.exists()
