"""OpenFst's symbol tables in text: a name and its id on each line."""

from collections.abc import Iterable
from pathlib import Path

from graphpipe.errors import InputError
from graphpipe.types.symbols import EPSILON_NAME, Symbols

from .text import read_rows

# Each id up to the highest takes memory, whether or not it has a name.
MAX_UNUSED_IDS = 1_000_000

Entry = tuple[int | None, str, int]  # its line, if it has one, its name and its id


def symbol_table_text(names: Iterable[str]) -> str:
    return "".join(f"{name} {index}\n" for index, name in enumerate(names))


def read_symbol_table(path: Path) -> Symbols:
    return symbols_of(path, read_entries(path))


def read_entries(path: Path) -> list[Entry]:
    entries: list[Entry] = []
    for line, fields in read_rows(path):
        if len(fields) != 2 or not (fields[1].isascii() and fields[1].isdigit() and len(fields[1]) <= 18):
            raise InputError(path, line, "this is not a symbol and its id.", "Write each line like: hello 7")
        entries.append((line, fields[0], int(fields[1])))
    return entries


def symbols_of(path: Path, entries: Iterable[Entry]) -> Symbols:
    """Id 0 is epsilon, and unused ids get stand-in names."""
    names: dict[int, str] = {}
    ids: dict[str, int] = {}
    for line, name, index in entries:
        if names.setdefault(index, name) != name:
            cause = f"the symbols {names[index]} and {name} have the same id, {index}."
        elif ids.setdefault(name, index) != index:
            cause = f"the symbol {name} has two ids, {ids[name]} and {index}."
        elif index < 0 or (name == EPSILON_NAME and index != 0):
            cause = f"the symbol {name} has the id {index}, but ids count from {EPSILON_NAME} 0."
        else:
            continue
        raise InputError(path, line, cause, "Use the symbol table that the graph was made with.")
    if not names:
        raise InputError(path, None, "the symbol table is empty.", "Write each line like: hello 7")
    if max(names) > len(names) + MAX_UNUSED_IDS:
        cause = f"the symbol table leaves more than {MAX_UNUSED_IDS:,} ids unused."
        raise InputError(path, None, cause, "Number the symbols 0, 1, 2 and so on.")
    return Symbols(tuple(names.get(index) or unused_name(index) for index in range(max(names) + 1)))


def unused_name(index: int) -> str:
    # In angle brackets, so that it is never spelled.
    return f"<unused-id-{index}>" if index else EPSILON_NAME
