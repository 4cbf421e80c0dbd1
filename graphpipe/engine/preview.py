"""What a command would compute, and why, without running it."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from graphpipe.notes import examples

from .cache import read_entry, read_origin
from .codec import DamagedEntry
from .destination import Destination, NotAtHand
from .keys import Keys, Origin
from .plan import Plan, Step
from .upkeep import list_entries

State = Literal["compute", "cached", "not needed"]


@dataclass(frozen=True)
class StepPreview:
    name: str
    sources: dict[str, str]  # the stage that gives each artifact that it takes
    files: list[str]  # the config keys of the files that it reads
    stored: bool
    state: State
    reason: str = ""  # why it would be computed


# What a stage's argument `preview` is: from a command's name to its steps, each after its sources.
Preview = Callable[[str], list[StepPreview]]


def preview_plan(plan: Plan, keys: Keys, cache_dir: Path, destination: Destination) -> list[StepPreview]:
    entries = list_entries(cache_dir)
    cached = {entry.folder.name for entry in entries}
    wanted = set(plan.goals)
    previews = []
    for step in reversed(plan.steps):
        state: State = "cached" if keys[step] in cached else "compute" if step in wanted else "not needed"
        reason = ""
        if state == "cached" and plan.goes_to_out(step):
            reason = _lack_of_files(cache_dir / keys[step], destination)
            state = "compute" if reason else state
        if state == "compute":
            wanted.update(step.sources.values())
        if state == "compute" and not reason:
            reason = _reason(step, keys.origins[step], [e.folder for e in entries if e.stage == step.name])
        sources = {artifact: source.name for artifact, source in step.sources.items()}
        files = [key for key, _ in step.stage.input_files()]
        previews.append(StepPreview(step.name, sources, files, step.stored, state, reason))
    return previews[::-1]


def _lack_of_files(folder: Path, destination: Destination) -> str:
    try:
        entry = read_entry(folder)
        for artifact in entry.artifacts:
            destination.found(entry.load(artifact, verify=False))
    except NotAtHand as lack:
        return f"{lack} is too large to keep in the cache, and out does not hold it"
    except DamagedEntry:
        return "its entry is damaged"
    return ""


def _reason(step: Step, origin: Origin, earlier: list[Path]) -> str:
    """How the step differs from the most similar result that the cache has."""
    if not step.stored:
        return "it is never kept in the cache"
    differences = []
    for folder in earlier:
        with suppress(DamagedEntry):
            differences.append(_differences(read_origin(folder), origin))
    if not differences:
        return "the cache has no result of it"
    return examples(min(differences, key=len)) or "other stages come before it"


def _differences(old: Origin, new: Origin) -> list[str]:
    def changed(part: str) -> list[str]:
        return [name for name in new[part] | old[part] if old[part].get(name) != new[part].get(name)]

    def change(key: str) -> str:
        before, now = (json.dumps(origin["parameters"].get(key), ensure_ascii=False) for origin in (old, new))
        if key not in old["parameters"]:
            return f"{key} is {now}"
        return f"{key} was {before}" + (f" and is {now}" if key in new["parameters"] else "")

    files = changed("files")
    return [
        *(f"{key} has other content" for key in files),
        *(change(key) for key in changed("parameters") if key not in files),
        *(["the code has changed"] if changed("code") else []),
    ]
