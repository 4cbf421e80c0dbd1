"""What a command would compute, and why, without running it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from .cache import Cache
from .keys import Keys
from .plan import Plan, Step


@dataclass(frozen=True)
class StepPreview:
    name: str
    sources: dict[str, str]  # the stage that gives each artifact that it takes
    files: list[str]  # the config keys of the files that it reads
    stored: bool
    state: Literal["compute", "cached", "not needed"]
    reason: str = ""  # why it would be computed


# What a stage's argument `preview` is: from a command's name to its steps, each after its sources.
Preview = Callable[[str], list[StepPreview]]


def preview_plan(plan: Plan, keys: Keys, cache: Cache) -> list[StepPreview]:
    wanted = set(plan.goals)
    previews = []
    for step in reversed(plan.steps):
        state: Literal["compute", "cached", "not needed"] = "not needed"
        if step.stage.stored and (cache.root / keys[step]).exists():
            state = "cached"
        elif step in wanted:
            state = "compute"
            wanted.update(step.sources.values())
        previews.append(_preview(step, state))
    return previews[::-1]


def _preview(step: Step, state: Literal["compute", "cached", "not needed"]) -> StepPreview:
    sources = {artifact: source.name for artifact, source in step.sources.items()}
    return StepPreview(
        step.name, sources, [key for key, _ in step.stage.input_files()], step.stage.stored, state
    )
