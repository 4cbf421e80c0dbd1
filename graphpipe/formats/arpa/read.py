"""Reads an ARPA file into an NgramModel."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import partial
from itertools import chain, groupby
from pathlib import Path

import numpy as np

from graphpipe.errors import InputError
from graphpipe.kernels.word_table import WordTable
from graphpipe.notes import note, warn
from graphpipe.parallel import ordered_map
from graphpipe.progress import with_progress
from graphpipe.types.ngrams import NgramModel
from graphpipe.types.symbols import SENTENCE_END, SENTENCE_START, Symbols
from graphpipe.units import counted

from .. import kinds
from . import lines
from .levels import ConflictingRows, TrieBuilder
from .lines import Context, Rows
from .sections import HEADER, Block, count_line_ends, line_at, read_sections

_DECLARED_COUNT = re.compile(rb"ngram[ \t]+(\d{1,9})[ \t]*=[ \t]*(\d{1,30})", re.IGNORECASE)
_FIELD = re.compile(rb"[^ \t\r\n]*")
_LINE = re.compile(rb"[^\r\n]*")
# For a first guess at the number of n-grams, which the header is not trusted to give.
_SHORT_LINE_BYTES = 16
_ROUNDING = 0.01
_LAYOUT = "A line here holds a log10 probability, {order} word(s) and perhaps a back-off weight."
_FAULTS = {
    lines.BAD_SCORE: ("{field!r} is not a log10 probability.", _LAYOUT),
    lines.TOO_FEW_WORDS: ("too few words for a {order}-gram.", _LAYOUT),
    lines.UNKNOWN_WORD: ("{field!r} is not one of the 1-grams.", _LAYOUT + " Every word needs a 1-gram."),
    lines.BAD_BACKOFF: ("{field!r} is not a back-off weight.", _LAYOUT),
    lines.TOO_MANY_FIELDS: ("too many fields for a {order}-gram.", _LAYOUT),
}


def read_arpa(path: Path) -> NgramModel:
    """N-grams that cannot occur are left out. A history that the file lacks gets an infinite cost."""
    reading = _Reading(path, {})
    with kinds.expecting(path, kinds.ARPA):
        model = reading.read()
    _report(reading)
    if reading.missing_histories:
        # Rare, so a second pass is better than a trie that can grow in the middle.
        return _Reading(path, reading.missing_histories).read()
    return model


def _report(reading: "_Reading") -> None:
    counts = [count for _, count in sorted(reading.found.items())]
    sizes = " + ".join(f"{count:,}" for count in counts)
    note("lm", f"{len(counts)}-gram with {sizes} n-grams", order=len(counts), ngrams=counts)
    if 2 * reading.above_one > sum(counts):
        cause = "most scores are above 0, so they cannot be log10 probabilities."
        raise InputError(reading.path, None, cause, "Write each as log10(p), such as -2 for 1%.")
    if reading.above_one:
        note("warning", f"n-grams with a probability above 1, kept as written: {reading.above_one:,}")
    if reading.impossible:
        text = f"{counted(reading.impossible, 'n-gram')} left out that cannot occur, such as </s> <s>"
        warn("lm", text, impossible_ngrams=reading.impossible)
    if reading.copied_ends:
        note("lm", f"a second {SENTENCE_END}, copied from the line of {SENTENCE_START}, is left out")
    if reading.orphans:
        text = f"{counted(reading.orphans, 'n-gram')} with no history: skipped unless a longer one ends in it"
        warn("lm", text, orphan_ngrams=reading.orphans)
    for order, declared in sorted(reading.declared.items()):
        if declared != reading.found[order]:
            said = counted(declared, f"{order}-gram")
            note("warning", f"the LM's header says {said}; it has {reading.found[order]:,}")


def _leave_out_copied_ends(words: Symbols, unigrams: list[Rows]) -> int:
    """Hugging Face's tutorial copies the line of <s> as one for </s>, even where the LM has a real one."""

    def scores_of(name: str) -> list[tuple[tuple[float, float], Rows, int]]:
        found = ((rows, row) for rows in unigrams for row in np.flatnonzero(rows.word == words.ids[name]))
        return [((rows.cost[row], rows.backoff[row]), rows, int(row)) for rows, row in found]

    start, ends = scores_of(SENTENCE_START)[0][0], scores_of(SENTENCE_END)
    copies = [(rows, row) for scores, rows, row in ends if scores == start]
    if len(copies) == len(ends):
        return 0
    for rows, row in copies:
        rows.history[row] = lines.IMPOSSIBLE
    return len(copies)


class _Reading:
    """One pass over the file."""

    def __init__(self, path: Path, added_histories: Mapping[int, set[bytes]]) -> None:
        self.path = path
        self.added_histories = added_histories
        self.missing_histories: dict[int, set[bytes]] = defaultdict(set)
        self.declared: dict[int, int] = {}
        self.found: dict[int, int] = defaultdict(int)
        self.impossible = self.copied_ends = self.orphans = self.above_one = 0
        self.table = WordTable.empty()
        self.words = Symbols(())
        self.builder = TrieBuilder(room=path.stat().st_size // _SHORT_LINE_BYTES)

    def read(self) -> NgramModel:
        blocks = with_progress(read_sections(self.path), "reading the LM", "MB")
        for order, section in groupby(blocks, key=lambda block: block.order):
            if order == HEADER:
                counts = (match for block in section for match in _DECLARED_COUNT.findall(block.text))
                self.declared = {int(order): int(count) for order, count in counts}
            else:
                self._read_order(order, section)
        if not self.words:
            raise InputError(self.path, None, "the LM has no \\1-grams: section.", "Check that it is whole.")
        for order, count in sorted(self.declared.items()):
            if count and order not in self.found:
                cause = f"the header says {count:,} {order}-grams, but there is no \\{order}-grams: section."
                raise InputError(self.path, None, cause, "Check that it is whole, or correct the header.")
        return NgramModel(self.words, self.builder.finish(), tuple(self.builder.order_starts))

    def _read_order(self, order: int, section: Iterable[Block]) -> None:
        added = bytearray().join(
            b"-inf %b\n" % words for words in sorted(self.added_histories.get(order, ()))
        )
        if order == 1:
            section = list(section)
            text = b"".join(block.text for block in section)
            self.table = WordTable.empty(count_line_ends(text), len(text))
        blocks = chain(section, [Block(order, 0, memoryview(added))])
        ends = self.words.lookup([SENTENCE_START, SENTENCE_END]).tolist()
        context = Context(order, self.table, self.builder.finished_orders(), *ends)
        # Unigrams number the words, so they must be read in order.
        parse = partial(self._parse, context)
        parsed = list(map(parse, blocks)) if order == 1 else ordered_map(parse, blocks)
        if order == 1:
            self.words = self._checked_words(context)
            self.copied_ends = _leave_out_copied_ends(self.words, [rows for _, rows in parsed])
            self.impossible -= self.copied_ends
        for block, rows in parsed:
            self.builder.add(rows)
            self.found[order] += len(rows.word)
            self._count_oddities(block, rows)
        try:
            self.builder.finish_order(len(self.words))
        except ConflictingRows as conflict:
            first, second = (self._line_of_row(context, row) for row in conflict.args)
            cause = f"this {order}-gram is also on line {first}, with other scores."
            raise InputError(self.path, second, cause, "Delete one of the two lines.") from None

    def _parse(self, context: Context, block: Block) -> tuple[Block, Rows]:
        rows, fault, position = lines.parse_lines(np.frombuffer(block.text, np.uint8), context)
        if fault != lines.NO_FAULT:
            field = _FIELD.findall(block.text, position, position + 60)[0].decode(errors="replace")
            cause, remedy = (part.format(field=field, order=block.order) for part in _FAULTS[fault])
            raise InputError(self.path, line_at(self.path, block.offset + position), cause, remedy)
        return block, rows

    def _count_oddities(self, block: Block, rows: Rows) -> None:
        self.above_one += int(np.count_nonzero(rows.cost < -_ROUNDING))
        self.impossible += int(np.count_nonzero(rows.history == lines.IMPOSSIBLE))
        for row in np.flatnonzero(rows.history <= lines.ORPHAN):
            self.orphans += 1
            line = next(_LINE.finditer(block.text, rows.position[row]))[0]
            _, *words = filter(None, _FIELD.findall(line))
            for order in range(lines.ORPHAN - rows.history[row] + 1, block.order):
                self.missing_histories[order].add(b" ".join(words[:order]))

    def _checked_words(self, context: Context) -> Symbols:
        try:
            words = Symbols(tuple(self.table.names()))
        except UnicodeDecodeError as error:
            line = self._line_of_row(context, error.object.count(b"\n", 0, error.start))
            raise InputError(self.path, line, "this is not UTF-8 text.", "Save the LM as UTF-8.") from None
        for name in (SENTENCE_START, SENTENCE_END):
            if name not in words:
                remedy = "Train the LM with sentence boundaries, written <s> and </s>."
                raise InputError(self.path, None, f"the LM has no 1-gram for {name}.", remedy)
        return words

    def _line_of_row(self, context: Context, row: int) -> int:
        blocks = (block for block in read_sections(self.path) if block.order == context.order)
        for block, rows in map(partial(self._parse, context), blocks):
            if row < len(rows.position):
                return line_at(self.path, block.offset + int(rows.position[row]))
            row -= len(rows.position)
        raise InputError(self.path, None, "it changed during the build.", "Run the command again.")
