"""graphpipe builds decoding graphs for speech recognition. docs/python.md describes this interface."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from graphpipe.garbage import rare_collections

if TYPE_CHECKING:
    from graphpipe.api import build, dry_run, list_cache, prune_cache, rerun, run, sweep, verify_cache
    from graphpipe.audio.transcriber import Transcriber
    from graphpipe.decode.context import Context
    from graphpipe.decode.recognizer import Recognizer
    from graphpipe.decode.result import Result
    from graphpipe.decode.stream import Stream
    from graphpipe.engine.record import RunRecord
    from graphpipe.errors import GraphpipeError

__all__ = [
    "Context",
    "GraphpipeError",
    "Recognizer",
    "Result",
    "RunRecord",
    "Stream",
    "Transcriber",
    "build",
    "dry_run",
    "list_cache",
    "prune_cache",
    "rerun",
    "run",
    "sweep",
    "verify_cache",
]
_MODULES = {
    "Context": "decode.context",
    "GraphpipeError": "errors",
    "Recognizer": "decode.recognizer",
    "Result": "decode.result",
    "Stream": "decode.stream",
    "Transcriber": "audio.transcriber",
}

if not TYPE_CHECKING:

    def __dir__() -> list[str]:
        return __all__

    def __getattr__(name: str) -> Any:
        """Late, so that importing one of our modules does not import Hydra."""
        if name not in __all__:
            raise AttributeError(f"module 'graphpipe' has no attribute {name!r}")
        with rare_collections():
            module = import_module(f"graphpipe.{_MODULES.get(name, 'api')}")
        return getattr(module, name)
