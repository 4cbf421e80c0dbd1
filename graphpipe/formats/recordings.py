"""Which sound file belongs to which utterance: from a folder, or from Kaldi's wav.scp."""

import re
from collections.abc import Iterable
from pathlib import Path

from graphpipe.errors import InputError

from .text import read_lines

# Some cannot be read. They are listed so that they are refused, and not passed over.
_SOUND_SUFFIX = re.compile(r"\.(wav|flac|mp3|og[ga]|opus|aiff?|au|caf|sph|w64|rf64|m4a|aac|wma|webm|amr)")
_LAYOUT = "Each line must be `utterance-id path`, with an id of its own."


def find_recordings(path: Path) -> dict[str, Path]:
    """From a folder with its sub-folders, one sound file, or else a wav.scp."""
    if path.is_dir():
        # Hidden files are other programs' own, such as macOS's `._name.wav`.
        found = _by_id(file for file in sorted(path.rglob("[!.]*")) if _is_sound(file) and not file.is_dir())
    else:
        found = _by_id([path]) if _is_sound(path) else _read_scp(path)
    if not found:
        raise InputError(path, None, "there are no sound files in it.", "Give files such as a.wav or b.flac.")
    return found


def utterance_id(path: Path) -> str:
    return re.sub(r"[\s\ud800-\udfff]", "_", path.stem)


def _is_sound(path: Path) -> bool:
    return _SOUND_SUFFIX.fullmatch(path.suffix.lower()) is not None


def _by_id(files: Iterable[Path]) -> dict[str, Path]:
    found: dict[str, Path] = {}
    for file in files:
        if (other := found.setdefault(utterance_id(file), file)) != file:
            cause = f"its utterance id, {utterance_id(file)}, is also that of {other}."
            raise InputError(file, None, cause, "Rename one, or list the files in a wav.scp.")
    return found


def _read_scp(path: Path) -> dict[str, Path]:
    found: dict[str, Path] = {}
    for line, text in read_lines(path):
        if not (fields := text.strip().split(maxsplit=1)):
            continue
        if len(fields) < 2 or fields[0] in found:
            raise InputError(path, line, f"{fields[0][:60]} has no path, or stands twice.", _LAYOUT)
        utterance, name = fields
        if name.endswith("|") or name.startswith("|"):
            remedy = "Give the file's path in its place. Any rate will do, and FLAC and SPHERE are read."
            raise InputError(path, line, "this is a command, and commands are never run.", remedy)
        # Kaldi goes from the current folder. Lists that travel with their files go from their own.
        file = next(filter(Path.is_file, [Path(name).absolute(), path.parent / name]), None)
        if file is None:
            remedy = "A relative path goes from the current folder, or else from this file's."
            raise InputError(path, line, f"there is no file {name[:200]}.", remedy)
        found[utterance] = file
    return found
