"""What a stage can give a command: files for `out`, text to print, or a further command to run."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from graphpipe.types.artifact import artifact


@dataclass(frozen=True)
class NewFile:
    """A file that the engine writes. A stage that needs it is handed a StoredFile."""

    # The file cannot seek: it is hashed as it is written. A read-only buffer must not change afterwards.
    write: Callable[[BinaryIO], object]

    @staticmethod
    def of_text(text: str) -> "NewFile":
        return NewFile(lambda file: file.write(text.encode()))


# What a stage's argument `trial` is. With some dotted keys changed, it builds the OutputFiles of the given
# name, and returns the bytes of each of their graphs. Nothing of that goes to `out`.
Trial = Callable[[Mapping[str, Any], str], dict[str, int]]


@artifact
class Checksums(NamedTuple):
    size: int
    sha256: str
    xxh3: str  # many times quicker to check


@dataclass(frozen=True)
class StoredFile:
    path: Path = field(compare=False)
    size: int
    sha256: str
    xxh3: str

    @property
    def checksums(self) -> Checksums:
        return Checksums(self.size, self.sha256, self.xxh3)


@artifact
@dataclass(frozen=True)
class OutputFiles:
    """Files for `out`, by name, such as `a.txt` or `phones/a.txt`.

    Those named in `graphs` are placed last and removed first.
    """

    files: dict[str, NewFile | StoredFile]
    graphs: tuple[str, ...] = ()


@artifact
@dataclass(frozen=True)
class Printout:
    """Text for standard output. `failed` makes the exit status non-zero."""

    text: str
    failed: bool = False


@artifact
@dataclass(frozen=True)
class FollowUp:
    """Go on with another command, after changing some dotted keys. The saved config has the changes."""

    command: str
    changes: dict[str, Any] = field(default_factory=dict)
