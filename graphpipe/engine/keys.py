"""Cache keys: a hash of a stage's code, its parameters and all that it reads."""

import json
import sys
from functools import cache
from pathlib import Path

import xxhash

from .inputs import InputFile, identify_input
from .plan import Plan, Step


class Keys:
    """The key of every step of a plan. They follow from the input files alone, before anything runs."""

    def __init__(self, plan: Plan) -> None:
        identify = cache(identify_input)
        self.inputs: dict[Step, list[InputFile]] = {}
        self._keys: dict[Step, str] = {}
        for step in plan.steps:
            self.inputs[step] = [file for given in step.stage.input_files() for file in identify(*given)]
            self._keys[step] = self._key_of(step)

    def __getitem__(self, step: Step) -> str:
        return self._keys[step]

    def all_inputs(self) -> list[InputFile]:
        return list(dict.fromkeys(file for files in self.inputs.values() for file in files))

    def _key_of(self, step: Step) -> str:
        recipe = {
            "code": [_package_digest(name) for name in _packages_of(type(step.stage))],
            "parameters": step.stage.model_dump(by_alias=True),
            "files": [(file.key, file.digest) for file in self.inputs[step]],
            "sources": {artifact: self._keys[source] for artifact, source in step.sources.items()},
        }
        # Of a path, only the suffix can change how its file is read.
        text = json.dumps(recipe, default=lambda path: path.suffix)
        return f"{step.name}-{xxhash.xxh3_128_hexdigest(text.encode())}"


def _packages_of(stage: type) -> list[str]:
    """Any code in these could shape the result, so all of it counts as the stage's version."""
    own = stage.__module__.partition(".")[0]
    return ["graphpipe", "graphpipe.stages" if own == "graphpipe" else own]


@cache
def _package_digest(name: str) -> str:
    module = sys.modules[name]
    paths = [path for folder in getattr(module, "__path__", ()) for path in Path(folder).rglob("*.py")]
    digest = xxhash.xxh3_128()
    for path in sorted(paths) or [Path(module.__file__ or "")]:
        digest.update(path.read_bytes())
    return digest.hexdigest()
