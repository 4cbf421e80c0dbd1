"""Plans the DAG from what stages need and give."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from pathlib import Path

from graphpipe.errors import ConfigError

from .stage import Pipeline, Stage, turn_of, types_of

# The engine gives these itself: the RunRecord of all other stages, a Preview and a Trial. A stage that takes
# one runs last and is never cached.
ENGINE_ARTIFACTS = frozenset({"record", "preview", "trial"})


@dataclass(frozen=True, eq=False)
class Step:
    stage: Stage
    sources: dict[str, "Step"]  # the step that gives each artifact that the stage takes

    @property
    def name(self) -> str:
        return self.stage.name

    @cached_property
    def runs_last(self) -> bool:
        return not ENGINE_ARTIFACTS.isdisjoint(self.stage.needs())

    @property
    def stored(self) -> bool:
        return self.stage.stored and not self.runs_last

    @cached_property
    def lineage(self) -> list["Step"]:
        """This step's ancestors, each after its own, and then itself."""
        return [*dict.fromkeys(step for source in self.sources.values() for step in source.lineage), self]


@dataclass(frozen=True)
class Plan:
    steps: list[Step]  # each after its sources
    goals: list[Step]  # those whose results the command wants

    def goes_to_out(self, step: Step) -> bool:
        """Whether only the command takes the step's result. What a stage reads must be in the cache."""
        return step in self.goals and not any(step in other.sources.values() for other in self.steps)


def takes_trial(stage: Stage) -> bool:
    """Such a stage settles keys for its command, and so runs before the command's other stages."""
    return "trial" in stage.needs()


def plan_command(
    stages: Sequence[Stage], command: str, is_wanted: Callable[[Stage], bool] = lambda _: True
) -> Plan:
    """The steps that a command takes, given every registered stage with its parameters."""
    planner = _Planner(stages, command)
    wanted = [stage for stage in planner.pipeline.stages if command in stage.commands and is_wanted(stage)]
    if not wanted:
        keys = _file_keys([stage for stage in stages if command in stage.commands])
        raise ConfigError(f"With this config, {command} has nothing to do.", _set_one_of(keys))
    goals = [planner.step_for(stage) for stage in sorted(wanted, key=lambda stage: stage.rank)]
    return Plan(list(planner.steps.values()), goals)


class _Planner:
    def __init__(self, stages: Sequence[Stage], command: str) -> None:
        self.registered = Pipeline(command, stages)
        asked = Pipeline(command, [stage for stage in stages if stage.applies()])
        self.pipeline = Pipeline(command, [stage for stage in asked.stages if stage.applies_in(asked)])
        self.steps: dict[str, Step] = {}

    def step_for(self, stage: Stage, waiting: tuple[str, ...] = ()) -> Step:
        if stage.name in waiting:
            cycle = " needs ".join([*waiting[waiting.index(stage.name) :], stage.name])
            raise ConfigError(f"The stages form a cycle: {cycle}.", "Change what one of them needs.")
        if stage.name not in self.steps:
            # Before its sources are sought, so that it can say better than we what is missing.
            stage.check_keys(self.pipeline)
            sources = {}
            for artifact, required in stage.needs().items():
                if giver := self._giver(artifact, stage):
                    sources[artifact] = self.step_for(giver, (*waiting, stage.name))
                elif required and artifact not in ENGINE_ARTIFACTS:
                    keys = _file_keys(self.registered.sources(artifact))
                    raise ConfigError(f"No {artifact} is given; {stage.name} needs it.", _set_one_of(keys))
            self.steps[stage.name] = Step(stage, sources)
        return self.steps[stage.name]

    def _giver(self, artifact: str, taker: Stage) -> Stage | None:
        """The last of the artifact's source and refiners; for a refiner, the last before its turn."""
        origins = self.pipeline.sources(artifact)
        if len(origins) > 1:
            names = " and ".join(stage.name for stage in origins)
            given = [item for stage in origins for item in stage.cache_parameters().items()]
            keys = ", ".join(key for key, value in given if isinstance(value, Path)) or "their keys"
            raise ConfigError(
                f"The stages {names} each give {artifact}.", f"Keep one of {keys}, and set the rest to null."
            )
        refiners = self.pipeline.refiners(artifact)
        chain = origins + list(takewhile(lambda refiner: not _waits_for(refiner, taker), refiners))
        return chain[-1] if chain else None


def _waits_for(refiner: Stage, other: Stage) -> bool:
    """Whether both refine one artifact, and the other's turn is not later."""
    both_refine = set(refiner.gives) & set(other.gives) & refiner.needs().keys() & other.needs().keys()
    return bool(both_refine) and turn_of(other) <= turn_of(refiner)


def _file_keys(stages: Sequence[Stage]) -> list[str]:
    """The first key of each stage that names a file: most often, the one that turns the stage on."""
    keys = [
        [key for key, field in stage.fields_by_key().items() if Path in types_of(field)] for stage in stages
    ]
    return list(dict.fromkeys(own[0] for own in keys if own))


def _set_one_of(keys: list[str]) -> str:
    choice = f"Set {' or '.join(keys)}. " if keys else ""
    return f"{choice}`graphpipe --help` lists the keys and the presets."
