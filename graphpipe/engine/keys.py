"""Cache keys: a hash of a stage's code, its parameters and all that it reads."""

import json
import sys
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import xxhash
from pydantic_core import to_jsonable_python

from graphpipe.types.options import OneOf

from .inputs import InputFile, identify_input
from .plan import Plan, Step
from .stage import Stage

# All that a result was made from, as JSON under "code", "parameters" and "files". Its ancestors' count too.
Origin = dict[str, dict[str, Any]]


class Keys:
    """The key of every step of a plan. They follow from the input files alone, before anything runs."""

    def __init__(self, plan: Plan) -> None:
        identify = cache(identify_input)
        self.inputs: dict[Step, list[InputFile]] = {}
        self.origins: dict[Step, Origin] = {}
        self._keys: dict[Step, str] = {}
        for step in plan.steps:
            self.inputs[step] = [file for given in step.stage.input_files() for file in identify(*given)]
            own = self._own_origin(step)
            sources = {artifact: self._keys[source] for artifact, source in step.sources.items()}
            # Where a goal's files go decides what its entry holds.
            has_readers = bool(step.stage.commands) and not plan.goes_to_out(step)
            digest = xxhash.xxh3_128_hexdigest(json.dumps([own, sources, has_readers]).encode())
            self._keys[step] = f"{step.name}-{digest}"
            lineage = [*(self.origins[source] for source in step.sources.values()), own]
            self.origins[step] = {
                part: {name: value for origin in lineage for name, value in origin[part].items()}
                for part in own
            }

    def __getitem__(self, step: Step) -> str:
        return self._keys[step]

    def all_inputs(self) -> list[InputFile]:
        return list(dict.fromkeys(file for files in self.inputs.values() for file in files))

    def _own_origin(self, step: Step) -> Origin:
        return {
            "code": {name: _package_digest(name) for name in _packages_of(step.stage)},
            "parameters": json.loads(json.dumps(step.stage.cache_parameters(), default=_as_json)),
            "files": {file.key: file.digest for file in self.inputs[step]},
        }


def _as_json(value: object) -> object:
    if isinstance(value, Path):
        # Of a path, only its ending, such as .jsgf.gz, can change how the file is read.
        return "*" + "".join(value.suffixes[-2:])
    if isinstance(value, set | frozenset):
        return sorted(value)
    return to_jsonable_python(value)


def _packages_of(stage: Stage) -> list[str]:
    """Any code in these could shape the result, so all of it counts as the stage's version."""
    classes = [type(stage)]
    for name, field in type(stage).model_fields.items():
        # A key may choose a plugin, as `target` does.
        for rule in field.metadata:
            if isinstance(rule, OneOf) and isinstance(plugins := rule.names(), Mapping):
                classes.append(plugins[getattr(stage, name)])
    packages = {kind.__module__.partition(".")[0] for kind in classes}
    return ["graphpipe", *sorted("graphpipe.stages" if name == "graphpipe" else name for name in packages)]


@cache
def _package_digest(name: str) -> str:
    module = sys.modules[name]
    paths = [path for top in getattr(module, "__path__", ()) for path in Path(top).rglob("*.py")]
    sources = sorted(paths, key=str) or [Path(module.__file__ or "")]
    return xxhash.xxh3_128_hexdigest(b"".join(path.read_bytes() for path in sources))
