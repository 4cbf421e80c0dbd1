"""JSON Lines with each utterance's lists: {"id": ..., "hotwords": [...], "slots": {"NAME": [...]}}."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from graphpipe.errors import ConfigError, InputError

from .entries import Entries, entries_of, is_table
from .text import read_text

_FORM = 'Write each line as {"id": "utterance", "hotwords": ["a phrase"], "slots": {"NAME": ["a phrase"]}}.'


class RequestLists(NamedTuple):
    slots: tuple[tuple[str, Entries], ...]
    hotwords: Entries | None


NO_LISTS = RequestLists((), None)


def read_request_lists(path: Path) -> dict[str, RequestLists]:
    """A string in place of a list is a file's path, from this file's folder."""
    files: dict[str, Entries] = {}

    def entries(given: Any, what: str) -> Entries:
        if not (file := _file_of(path, given)):
            return entries_of(given, what)
        if (key := repr(given)) not in files:
            files[key] = entries_of(given | {"file": file} if is_table(given) else file, what)
        return files[key]

    lists: dict[str, RequestLists] = {}
    for line, row in _rows(path):
        utterance, hotwords = str(row["id"]), row.get("hotwords")
        if utterance in lists:
            raise InputError(path, line, f"the id {utterance} stands twice.", "Give each utterance one line.")
        try:
            slots = tuple((name, entries(given, f"slots.{name}")) for name, given in _slots_of(row).items())
            lists[utterance] = RequestLists(slots, entries(hotwords, "hotwords") if hotwords else None)
        except ConfigError as error:
            raise InputError(path, line, error.cause, error.remedy) from error
    return lists


def listed_files(path: Path) -> list[Path]:
    lists = (given for _, row in _rows(path) for given in (row.get("hotwords"), *_slots_of(row).values()))
    return list(dict.fromkeys(filter(None, (_file_of(path, given) for given in lists))))


def _file_of(path: Path, given: Any) -> Path | None:
    name = given["file"] if is_table(given) else given
    return path.parent / Path(name).expanduser() if name and isinstance(name, str) else None


def _slots_of(row: dict[str, Any]) -> dict[str, Any]:
    return {name: given for name, given in (row.get("slots") or {}).items() if given}


def _rows(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    for line, text in enumerate(read_text(path).split("\n"), 1):
        if not text.strip():
            continue
        try:
            row = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise InputError(
                path, line, f"this is not a line of JSON: {getattr(error, 'msg', error)}.", _FORM
            ) from error
        if not isinstance(row, dict) or not isinstance(row.get("id"), str | int):
            raise InputError(path, line, 'the line has no "id".', _FORM)
        if not isinstance(row.get("slots") or {}, dict):
            raise InputError(path, line, '"slots" does not map names to lists.', _FORM)
        yield line, row
