"""What the two forms of SRGS mean alike."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

from graphpipe.errors import InputError
from graphpipe.formats.jsgf.syntax import (
    NULL,
    VOID,
    Choice,
    Expansion,
    GrammarFile,
    Reference,
    Repeat,
    Sequence,
    Tagged,
    tagged,
)
from graphpipe.formats.text import split_fields
from graphpipe.notes import warn

MAX_REPEATS = 1000
_SPECIAL_RULES: dict[str, Expansion] = {"NULL": NULL, "VOID": VOID, "GARBAGE": NULL}
_REPEAT = re.compile(r"([0-9]{1,9})(?:(-)([0-9]{0,9}))?")


@dataclass(frozen=True)
class Tag:
    text: str


class SrgsRules:
    """Builds the items of one grammar. Each `line` is for errors."""

    def __init__(self, path: Path, written: bool) -> None:
        self.grammar = GrammarFile(path)
        self.written = written
        self.format_of_tags = ""

    def words(self, text: str, line: int) -> list[Expansion]:
        return [self.grammar.word(word, line) for word in split_fields(text)]

    def special_rule(self, name: str, line: int) -> Expansion | None:
        if name == "GARBAGE":
            warn(
                "grammar", f"GARBAGE, in line {line}, matches no speech: list the words that may stand there"
            )
        return _SPECIAL_RULES.get(name)

    def rule_at(self, uri: str, line: int) -> Expansion:
        if not uri.startswith("#"):
            raise self.error(
                line,
                f"{uri[:80]!r} is outside this grammar, and SRGS is never followed to another file.",
                "Refer to the rule NAME_SLOT instead, and give that grammar as +slots.NAME=FILE.",
            )
        self.grammar.references.append(Reference(uri[1:], line))
        return self.grammar.references[-1]

    def sequence(self, parts: list[Expansion | Tag]) -> Expansion:
        """A tag is the written form of the items since the tag before it. A lone one may also come first."""
        if parts and isinstance(parts[0], Tag) and sum(isinstance(part, Tag) for part in parts) == 1:
            parts = [*parts[1:], parts[0]]
        items: list[Expansion] = []
        num_closed = 0
        for part in parts:
            if isinstance(part, Tag):
                if untagged := items[num_closed:]:
                    items[num_closed:] = [self._tagged(_joined(untagged), part.text)]
                num_closed = len(items)
            elif part is not NULL:
                items.append(part)
        return _joined(items)

    def repeated(self, item: Expansion, counts: str, probability: str | None, line: int) -> Expansion:
        """Past the least count, each further repeat has the probability, which is a half unless given."""
        if not (match := _REPEAT.fullmatch("".join(counts.split()))):
            raise self.error(line, f"{counts[:40]!r} is not a repeat.", "Write one such as 3, 0-1 or 1-.")
        least, again = int(match[1]), self.grammar.weight(probability or "0.5", line)
        most = int(match[3] or least)
        is_endless = bool(match[2] and not match[3])
        if not least <= most <= MAX_REPEATS:
            remedy = f"Put the lower count first, and keep both within {MAX_REPEATS:,}."
            raise self.error(line, f"the repeat {counts.strip()} is out of range.", remedy)
        if again > 1 or (again == 1 and is_endless):
            raise self.error(line, f"the repeat's probability is {again:g}.", "Give one below 1.")
        further = _perhaps(Repeat(item, again), again) if is_endless and again else NULL
        for _ in range(most - least):
            further = _perhaps(self.sequence([item, further]), again)
        return self.sequence([*[item] * least, further])

    def error(self, line: int, cause: str, remedy: str) -> InputError:
        return InputError(self.grammar.path, line, cause, remedy)

    def _tagged(self, item: Expansion, text: str) -> Expansion:
        if not self.written:
            return item
        text = " ".join(text.split())
        if self.format_of_tags.endswith("-literals"):
            return Tagged(item, text)
        result = tagged(item, text)
        # Any other declared format is a script, of which only a constant result is written.
        return item if self.format_of_tags and isinstance(result, Tagged) and result.text == text else result


def _joined(items: list[Expansion]) -> Expansion:
    if len(items) == 1:
        return items[0]
    return Sequence(tuple(items)) if items else NULL


def _perhaps(item: Expansion, probability: float) -> Expansion:
    ways = ((probability, item), (1 - probability, NULL))
    return Choice(tuple((-math.log(share), way) for share, way in ways if share))
