"""Text as one array of word ids."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from graphpipe.errors import LimitError
from graphpipe.kernels.jit import kernel
from graphpipe.kernels.scanning import is_line_end, skip_blanks
from graphpipe.kernels.word_table import WordTable, read_word
from graphpipe.types.arrays import MAX_ID, Bytes, GrowingArray, Ints
from graphpipe.types.artifact import artifact
from graphpipe.types.symbols import SENTENCE_END, SENTENCE_START, TAG, Symbols

Unit = Literal["word", "char", "token", "nemo"]

UNKNOWN_WORD = "<unk>"
UNKNOWN_WORDS = (UNKNOWN_WORD, "<UNK>", "<Unk>")
RESERVED = (UNKNOWN_WORD, SENTENCE_START, SENTENCE_END)
UNKNOWN, START, END = range(len(RESERVED))
FIRST_WORD = len(RESERVED)


@artifact
@dataclass(frozen=True)
class Corpus:
    """Sentences end to end, each between START and END. Words are numbered as they first appear."""

    words: Symbols
    ids: Ints

    @staticmethod
    def of_text(blocks: Iterable[str], unit: Unit | None = None) -> "Corpus":
        """From blocks of whole lines, with a sentence a line. Blank lines are skipped."""
        table = WordTable.empty()
        ids = GrowingArray(np.int32)
        for block in blocks:
            text = np.frombuffer(f"{_separate_units(block, unit)}\n".encode(), np.uint8)
            table = table.with_room(len(text) // 2, len(text))
            # The most ids come from lines of one one-byte word.
            block_ids = np.empty(len(text) // 2 * 3, np.int32)
            ids.append(block_ids[: _number_words(text, table, block_ids)])
            if len(ids) > MAX_ID:
                raise LimitError(f"The text has more than {MAX_ID:,} words.", "Split it, and use lm.mix.")
        return Corpus.renumbered([*RESERVED, *table.names()], ids.finish())

    @staticmethod
    def of_sentences(names: Sequence[str], sentence: Ints, words: Ints) -> "Corpus":
        """From each word's sentence, in ascending order, and its place in `names`. That order is kept."""
        ends = np.cumsum(np.bincount(sentence) + 2)
        ids = np.full(ends[-1], START, np.int32)
        ids[ends - 1] = END
        ids[np.arange(len(sentence)) + 2 * sentence + 1] = FIRST_WORD + words
        return Corpus(Symbols((*RESERVED, *names)), ids)

    @staticmethod
    def renumbered(names: Sequence[str], ids: Ints) -> "Corpus":
        """From any numbering: names may repeat or be unused."""
        first_places = np.full(len(names), len(ids), np.int64)
        _find_first_places(ids, first_places)
        used = np.argsort(first_places)[: np.count_nonzero(first_places < len(ids))]
        words = Symbols(RESERVED).extended(names[index] for index in used.tolist())
        return Corpus(words, words.lookup(names)[ids])

    @property
    def num_sentences(self) -> int:
        return int(np.count_nonzero(self.ids == END))

    @property
    def num_words(self) -> int:
        return len(self.ids) - 2 * self.num_sentences


CutText = Callable[[Corpus], Corpus]


def as_words(corpus: Corpus) -> Corpus:
    """The CutText of an LM of words."""
    return corpus


def _separate_units(text: str, unit: Unit | None) -> str:
    """Put spaces between the units, and a line end for any sentence mark that the text brings along."""
    if "<" in text:
        text = text.replace(SENTENCE_START, "\n").replace(SENTENCE_END, "\n")
    if unit != "char":
        return text
    return " ".join(part if index % 2 else " ".join(part) for index, part in enumerate(TAG.split(text)))


@kernel
def _number_words(text: Bytes, table: WordTable, ids: Ints) -> int:
    """Fill `ids`, and return how many there are."""
    size = position = 0
    while position < len(text):
        position = skip_blanks(text, position)
        if not is_line_end(text[position]):
            ids[size] = START
            size += 1
            while not is_line_end(text[position]):
                word, end = read_word(table, text, position, True)
                ids[size] = FIRST_WORD + word
                size += 1
                position = skip_blanks(text, end)
            ids[size] = END
            size += 1
        position += 1
    return size


@kernel
def _find_first_places(ids: Ints, first_places: Ints) -> None:
    for place in range(len(ids) - 1, -1, -1):
        first_places[ids[place]] = place
