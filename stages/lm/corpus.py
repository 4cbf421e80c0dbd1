"""Text as one array of word ids."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from graphpipe.errors import InputError
from graphpipe.formats.text import open_text, read_rows
from graphpipe.kernels.jit import kernel
from graphpipe.kernels.pair_table import PairTable, number_pair
from graphpipe.progress import with_progress
from graphpipe.types.arrays import MAX_ID, Bytes, GrowingArray, Ints
from graphpipe.types.symbols import BACKOFF_NAME, EPSILON_NAME, SENTENCE_END, SENTENCE_START, Symbols

Unit = Literal["word", "char"]

UNKNOWN_WORD = "<unk>"
RESERVED = (UNKNOWN_WORD, SENTENCE_START, SENTENCE_END)
UNKNOWN, START, END = range(len(RESERVED))
FIRST_WORD = len(RESERVED)

BLOCK_CHARACTERS = 1 << 18
MAX_WORD_BYTES = 3000
# A word is numbered as a chain of pairs: (the number of its beginning, its next few bytes).
PIECE_BYTES = 3
_TAB, _NEWLINE, _SPACE = b"\t\n "
# Slot tags and the like stay whole when text is cut into characters.
_TAG = re.compile(r"(<[^<>\s]{1,100}>|\$[A-Za-z_][A-Za-z0-9_]*)")


@dataclass(frozen=True)
class Corpus:
    """Sentences end to end, each between START and END. Words are numbered as they first appear."""

    words: Symbols
    ids: Ints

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


def read_corpus(path: Path, unit: Unit = "word") -> Corpus:
    """One sentence a line. Blank lines are skipped."""
    with open_text(path) as text:
        blocks = iter(lambda: text.read(BLOCK_CHARACTERS) + text.readline(), "")
        corpus = corpus_of(with_progress(blocks, "Reading text"), unit, path)
    if not len(corpus.ids):
        raise InputError(path, None, "it holds no words.", "Give a text file with one sentence a line.")
    if "\\data\\" in corpus.words and "\\end\\" in corpus.words:
        raise InputError(path, None, "this is an ARPA file, not text.", "Give it as lm.arpa.")
    for name in (EPSILON_NAME, BACKOFF_NAME):
        if name in corpus.words:
            line = next((number for number, fields in read_rows(path) if name in fields), None)
            raise InputError(
                path, line, f"{name} has a meaning in graphs and cannot be a word.", "Remove it."
            )
    return corpus


def corpus_of(blocks: Iterable[str], unit: Unit, path: Path) -> Corpus:
    """From blocks of whole lines. `path` is for messages."""
    pieces = PairTable.empty(0)
    ids = GrowingArray(np.int32)
    for block in blocks:
        if "\0" in block:
            raise InputError(path, None, "this is not UTF-8 text.", "Save the file as UTF-8.")
        text = np.frombuffer(f"{separate_units(block, unit)}\n".encode(), np.uint8)
        pieces = pieces.with_room(len(text) // 2)
        block_ids = np.empty(len(text) * 3 // 2, np.int32)
        size = _number_words(text, pieces, block_ids)
        if size < 0:
            raise InputError(
                path,
                None,
                f"it has a word of more than {MAX_WORD_BYTES} bytes.",
                "Put spaces between the words, or count characters with lm.unit=char.",
            )
        ids.append(block_ids[:size])
        if len(ids) > MAX_ID:
            raise InputError(path, None, f"it has more than {MAX_ID:,} words.", "Split it, and use lm.mix.")
    return Corpus.renumbered([*RESERVED, *_names_of(pieces)], ids.finish())


def separate_units(text: str, unit: Unit) -> str:
    """Put spaces between the units, and a line end for any sentence mark that the text brings along."""
    text = text.replace(SENTENCE_START, "\n").replace(SENTENCE_END, "\n")
    if unit == "word":
        return text
    return " ".join(part if index % 2 else " ".join(part) for index, part in enumerate(_TAG.split(text)))


def _names_of(pieces: PairTable) -> Iterator[str]:
    beginnings = [b""]
    for beginning, piece in pieces.filled().tolist():
        beginnings.append(beginnings[beginning] + piece.to_bytes(PIECE_BYTES).lstrip(b"\0"))
    # Only beginnings, which no id stands for, can end inside a character.
    return (name.decode(errors="replace") for name in beginnings[1:])


@kernel
def _number_words(text: Bytes, pieces: PairTable, ids: Ints) -> int:
    """Fill `ids` and return how many there are, or -1 if a word is too long. `text` ends with a newline."""
    size = beginning = piece = length = 0
    for place in range(len(text)):
        byte = np.int64(text[place])
        if byte != _SPACE and byte != _NEWLINE and byte != _TAB:
            if length and length % PIECE_BYTES == 0:
                beginning, piece = number_pair(pieces, beginning, piece) + 1, 0
            piece = piece << 8 | int(byte)
            length += 1
            continue
        if length > MAX_WORD_BYTES:
            return -1
        in_sentence = size > 0 and ids[size - 1] != END
        if length:
            if not in_sentence:
                ids[size] = START
                size += 1
            ids[size] = FIRST_WORD + number_pair(pieces, beginning, piece)
            size += 1
        if byte == _NEWLINE and (length or in_sentence):
            ids[size] = END
            size += 1
        beginning = piece = length = 0
    return size


@kernel
def _find_first_places(ids: Ints, first_places: Ints) -> None:
    for place in range(len(ids) - 1, -1, -1):
        first_places[ids[place]] = place
