from importlib.metadata import EntryPoint

import pytest

from graphpipe.engine import registry
from graphpipe.engine.plan import plan_command
from graphpipe.engine.stage import Stage
from graphpipe.errors import ConfigError, GraphpipeError
from tests.support.toy_stages import Close, Read, Repeat, Write

READ = Read.model_validate({"text.file": "a"})


class SecondRead(Read):
    name = "read_again"


class Namesake(Read):
    pass


class Circular(Stage):
    name = "circular"
    gives = ("letters",)

    def run(self, files):
        return files


class Title(Stage):
    name = "title"
    gives = ("title",)

    def run(self):
        return "a"


class AddTitle(Stage):
    name = "add_title"
    gives = ("letters",)

    def run(self, letters, title):
        return letters


class ChangeBoth(AddTitle):
    name = "change_both"
    gives = ("letters", "title")
    rank = 1


def names(stages):
    return [step.name for step in plan_command(stages, "build").steps]


def test_refiners_run_by_rank_whatever_their_order_and_only_if_they_apply():
    twice = Repeat.model_validate({"text.times": 2})
    assert names([Write(), Close(), twice, READ]) == ["read", "repeat", "close", "write"]
    assert names([Write(), Close(), Repeat(), READ]) == ["read", "close", "write"]


def test_a_refiner_sees_other_artifacts_as_they_are_at_its_turn():
    steps = plan_command([Write(), ChangeBoth(), AddTitle(), Title(), READ], "build").steps
    assert [step.sources["title"].name for step in steps if "title" in step.sources] == ["title", "title"]


def test_a_missing_source_names_the_key_that_gives_it():
    with pytest.raises(ConfigError, match=r"No letters is given.*\nSet text.file\."):
        names([Write(), Close(), Read()])


def test_two_sources_are_refused():
    with pytest.raises(ConfigError, match="read and read_again each give letters"):
        names([Write(), READ, SecondRead.model_validate({"text.file": "b"})])


def test_a_cycle_is_spelled_out():
    with pytest.raises(ConfigError, match="write needs circular needs write"):
        names([Write(), Circular()])


def test_a_command_without_a_goal_is_refused():
    with pytest.raises(ConfigError, match="nothing to do"):
        names([READ])


def test_two_stages_cannot_share_a_name(only_stages):
    only_stages(Read, Namesake)
    with pytest.raises(GraphpipeError, match="both name a stage read"):
        registry.registered_stages()


def test_a_broken_plugin_is_named(only_stages):
    only_stages(type("Gone", (Read,), {"__module__": "no_such_package"}))
    with pytest.raises(GraphpipeError, match="no_such_package:Gone cannot be loaded"):
        registry.registered_stages()


class Picky(Repeat):
    name = "picky"

    def applies(self):
        return True

    def check_keys(self, pipeline):
        raise ConfigError(f"{pipeline.command}: {[stage.name for stage in pipeline.refiners('letters')]}")


class PickyBystander(Picky):
    name = "bystander"
    gives = ("other",)


class CloseIfRepeated(Close):
    def applies_in(self, pipeline):
        return any(stage.name == "repeat" for stage in pipeline.refiners("letters"))


def test_keys_are_checked_before_anything_is_read(only_stages, run):
    only_stages(Read, Close, Picky, Write)
    with pytest.raises(ConfigError, match=r"build: \['picky', 'close'\]"):
        run({"text.file": "missing.txt"})


def test_only_planned_stages_check_their_keys():
    assert names([Write(), PickyBystander(), READ]) == ["read", "write"]


def test_a_stage_can_apply_by_which_others_do():
    twice = Repeat.model_validate({"text.times": 2})
    assert "close" in names([Write(), CloseIfRepeated(), twice, READ])
    assert "close" not in names([Write(), CloseIfRepeated(), Repeat(), READ])


def test_an_entry_point_may_name_a_package(only_stages, monkeypatch, tmp_path):
    (tmp_path / "plugins/deep").mkdir(parents=True)
    base = "from graphpipe.engine.stage import Stage\nclass Base(Stage): gives = ('x',)\n"
    (tmp_path / "plugins/__init__.py").write_text(base + "class Top(Base): name = 'top'")
    (tmp_path / "plugins/deep/__init__.py").touch()
    (tmp_path / "plugins/deep/low.py").write_text("from .. import Base, Top\nclass Low(Base): name = 'low'")
    monkeypatch.syspath_prepend(tmp_path)
    only_stages()
    monkeypatch.setattr(registry, "entry_points", lambda group: [EntryPoint("plugins", "plugins", group)])
    assert [stage.name for stage in registry.registered_stages()] == ["low", "top"]
