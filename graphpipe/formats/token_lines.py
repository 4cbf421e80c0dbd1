"""What the lines of a token file may hold besides tokens: comments, padding, and spaces that open pieces."""

import re
from pathlib import Path

from graphpipe.errors import InputError
from graphpipe.types.tokens import WORD_START

from .text import split_fields

_COMMENT = re.compile(r"#.*[ \t][^ \t0-9-]")


def rows_of(lines: dict[int, str]) -> dict[int, list[str]]:
    return {number: fields for number, line in lines.items() if (fields := split_fields(line))}


def deepspeech_labels(lines: dict[int, str]) -> dict[int, str]:
    """The other lines, if these are comments and one character a line, as in DeepSpeech's alphabet.txt."""
    if not any(map(_COMMENT.match, lines.values())):
        return {}
    labels = {number: line.replace("\\#", "#") for number, line in lines.items() if line[0] != "#"}
    return labels if all(len(line.strip(" \t")) <= 1 for line in labels.values()) else {}


def with_word_starts(path: Path, lines: dict[int, str], width: int) -> dict[int, str]:
    """▁ for the spaces that open pieces. They are no indentation if a piece is also listed without them."""
    pieces = {number: fields[0] for number, fields in rows_of(lines).items() if len(fields) == width}
    opening = {piece for number, piece in pieces.items() if lines[number][0] == " "}
    if opening.isdisjoint(piece for number, piece in pieces.items() if lines[number][0] != " "):
        return lines
    padding = padding_of(lines)

    def marked(number: int, line: str) -> str:
        line = line[: len(line) - padding]
        rest = line.lstrip(" ")
        spaces = len(line) - len(rest)
        if spaces > 1 and not rest:
            remedy = f"If they are a piece, write {WORD_START} for each. If not, remove the line."
            raise InputError(path, number, "this line holds only spaces.", remedy)
        if spaces and width == 2 and len(split_fields(rest)) == 1:
            return f"{WORD_START * max(spaces - 1, 1)} {rest}"
        return WORD_START * spaces + rest

    return {number: text for number, line in lines.items() if (text := marked(number, line))}


def padding_of(lines: dict[int, str]) -> int:
    """How many blanks all lines end in."""
    return min((len(line) - len(line.rstrip(" \t")) for line in lines.values()), default=0)
