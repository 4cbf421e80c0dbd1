"""Plans the DAG from what stages need and give."""

from collections.abc import Sequence
from dataclasses import dataclass

from graphpipe.errors import ConfigError

from .stage import Stage

# The engine gives these itself: the RunRecord of all other stages, and a Preview. A stage that takes one
# runs last and is never cached.
ENGINE_ARTIFACTS = frozenset({"record", "preview"})


@dataclass(frozen=True, eq=False)
class Step:
    stage: Stage
    sources: dict[str, "Step"]  # the step that gives each artifact that the stage takes

    @property
    def name(self) -> str:
        return self.stage.name

    @property
    def runs_last(self) -> bool:
        return not ENGINE_ARTIFACTS.isdisjoint(self.stage.needs())

    def lineage(self) -> list["Step"]:
        """This step's ancestors, each after its own, and then itself."""
        return list(
            dict.fromkeys([step for source in self.sources.values() for step in source.lineage()] + [self])
        )


@dataclass(frozen=True)
class Plan:
    steps: list[Step]  # each after its sources
    goals: list[Step]  # those whose results the command wants


def plan_command(stages: Sequence[Stage], command: str) -> Plan:
    """The steps that a command takes, given every registered stage with its parameters."""
    planner = _Planner([stage for stage in stages if stage.applies()])
    wanted = [stage for stage in planner.stages if command in stage.commands]
    goals = [planner.step_for(stage) for stage in sorted(wanted, key=lambda stage: stage.rank)]
    return Plan(list(planner.steps.values()), goals)


class _Planner:
    def __init__(self, stages: list[Stage]) -> None:
        self.stages = stages
        self.steps: dict[str, Step] = {}

    def step_for(self, stage: Stage, waiting: tuple[str, ...] = ()) -> Step:
        if stage.name in waiting:
            cycle = " needs ".join([*waiting[waiting.index(stage.name) :], stage.name])
            raise ConfigError(f"The stages form a cycle: {cycle}.", "Change what one of them needs.")
        if stage.name not in self.steps:
            sources = {}
            for artifact, required in stage.needs().items():
                if giver := self._giver(artifact, stage):
                    sources[artifact] = self.step_for(giver, (*waiting, stage.name))
                elif required and artifact not in ENGINE_ARTIFACTS:
                    raise ConfigError(
                        f"The stage {stage.name} needs {artifact}, and with this config no stage gives it.",
                        "`graphpipe --help` lists the keys.",
                    )
            self.steps[stage.name] = Step(stage, sources)
        return self.steps[stage.name]

    def _giver(self, artifact: str, taker: Stage) -> Stage | None:
        """The last in the artifact's chain of source and refiners; for a refiner, the one before it."""
        givers = [stage for stage in self.stages if artifact in stage.gives]
        origins = [stage for stage in givers if artifact not in stage.needs()]
        if len(origins) > 1:
            names = " and ".join(stage.name for stage in origins)
            raise ConfigError(f"The stages {names} each give {artifact}.", "Set the keys of only one.")
        refiners = [stage for stage in givers if artifact in stage.needs()]
        chain = origins + sorted(refiners, key=lambda stage: (stage.rank, stage.name))
        if artifact in taker.gives:
            chain = chain[: chain.index(taker)]
        return chain[-1] if chain else None
