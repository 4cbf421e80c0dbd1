"""Reads a file of text to train or test on, and catches the files that only look like one."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import compress
from pathlib import Path

import numpy as np

from graphpipe.errors import InputError
from graphpipe.formats.text import open_text, read_rows
from graphpipe.notes import examples, note
from graphpipe.progress import with_progress
from graphpipe.types.arrays import Flags, Ints
from graphpipe.types.symbols import BACKOFF_NAME, EPSILON_NAME, SENTENCE_END, SENTENCE_START, Symbols
from graphpipe.units import counted

from .corpus import END, START, Corpus, Unit

BLOCK_CHARACTERS = 1 << 18
# From fewer lines than this, ids cannot be told from words.
MIN_LINES_WITH_IDS = 5
# Room for a title, and for a line that stands twice.
MIN_SHARE_WITH_IDS = 0.8

_DIGIT = re.compile(r"[0-9]")
_JOINED_FIELDS = re.compile(r"[,;|].")
# What does not belong in a word, and in what share of the words it passes without a warning.
_STRAYS = {
    "punctuation": (re.compile(r"\w[,;!?]$|\w\w[.:]$|[，。！？；]"), 0.02),
    "unusual white space": (re.compile(r"\s"), 0.0),
}
# Longer than nearly any word of Chinese, Japanese or Thai.
_UNSEGMENTED = re.compile(r"[\u0e00-\u0e7f]{16}|[\u3040-\u30ff\u3400-\u9fff]{5}")


def read_corpus(
    path: Path, unit: Unit | None = None, has_ids: bool | None = None, ids_key: str = "lm.text_ids"
) -> Corpus:
    """One sentence a line. Without a `unit`, it must be cut into words.

    `has_ids` says whether each line begins with an utterance id, and users set it by `ids_key`.
    """
    if has_ids is not False and (ids := _apparent_ids(path)):
        _refuse_joined_fields(path, ids)
        if has_ids is None:
            raise _ids_or_words(path, ids, ids_key)
    corpus = Corpus.of_text(with_progress(_blocks(path, bool(has_ids)), "reading the text"), unit)
    if not len(corpus.ids):
        raise InputError(path, None, "it holds no words.", "Give a text file with one sentence a line.")
    _refuse_reserved_words(path, corpus)
    counts = np.bincount(corpus.ids, minlength=len(corpus.words))
    if unit is None and counts[_matching(_UNSEGMENTED, corpus)].sum() > corpus.num_words / 2:
        raise InputError(
            path,
            None,
            "the text is not cut into words.",
            "Put spaces between the words, or count characters: lm.unit=char. To go on, set lm.unit=word.",
        )
    _warn_of_strays(corpus, counts)
    return corpus


def begins_with_ids(path: Path, known: Symbols, unit: Unit | None, ids_key: str) -> bool:
    """Whether a test text has the form of transcripts: most lines begin with a name of their own.

    Such a name has words after it, and is neither a number nor one of the `known` words.
    """
    rows = [fields for _, fields in read_rows(path)]
    uses = Counter(fields[0] for fields in rows)
    firsts = [fields[0] for fields in rows if uses[fields[0]] == 1]
    words = {*map(str.casefold, known.names)}
    ids = [
        first
        for first in map(str.casefold, firsts)
        if _DIGIT.search(first) or not words.issuperset(first if unit == "char" else [first])
    ]
    if 2 * len(ids) <= len(rows) or all(len(fields) == 1 for fields in rows):
        return False
    _refuse_joined_fields(path, ids)
    if doubtful := [first for first in ids if first in words or first.isdigit()]:
        raise _ids_or_words(path, doubtful, ids_key)
    return True


def _ids_or_words(path: Path, firsts: list[str], key: str) -> InputError:
    cause = f"its lines begin with what may be utterance ids or words: {examples(firsts)}"
    return InputError(path, None, cause, f"Set {key}=true to leave them out, or {key}=false to keep them.")


def _blocks(path: Path, has_ids: bool) -> Iterator[str]:
    """Unlike other text files, a corpus may have lines of any length."""
    marks = 0
    with open_text(path) as text:
        while block := text.read(BLOCK_CHARACTERS) + text.readline():
            if "\0" in block:
                raise InputError(path, None, "this is not UTF-8 text.", "Save the file as UTF-8.")
            marks += block.count(SENTENCE_START) + block.count(SENTENCE_END) if "<" in block else 0
            yield re.sub(r"(?m)^[ \t]*[^ \t\n]+", "", block) if has_ids else block
    if marks:
        note("lm", f"{SENTENCE_START} and {SENTENCE_END} in the text, read as edges of sentences: {marks:,}")


def _apparent_ids(path: Path) -> list[str]:
    """The first words, if the lines begin as in Kaldi's `text`: with one that has a digit and is unique."""
    with open_text(path) as text:
        head = Corpus.of_text(["".join(text.readlines(BLOCK_CHARACTERS))])
    firsts = np.flatnonzero(head.ids == START) + 1
    ids, others = head.ids[firsts], np.delete(head.ids, firsts)
    with_digit = _matching(_DIGIT, head)
    ids = ids[with_digit[ids] & (np.bincount(head.ids)[ids] == 1)]
    mostly_numbers = 2 * np.count_nonzero(with_digit[others]) >= np.count_nonzero(others > END)
    if mostly_numbers or len(ids) < max(MIN_LINES_WITH_IDS, MIN_SHARE_WITH_IDS * len(firsts)):
        return []
    return [head.words.names[word] for word in ids.tolist()]


def _refuse_joined_fields(path: Path, ids: list[str]) -> None:
    """In a CSV file, the first word would be dropped with the id."""
    if all(map(_JOINED_FIELDS.search, ids)):
        raise InputError(
            path,
            None,
            f"its lines begin with an id and a word in one, such as {ids[0]!r}.",
            "Put a space or a tab after each id, or leave the ids out.",
        )


def _matching(pattern: re.Pattern[str], corpus: Corpus) -> Flags:
    return np.fromiter(map(bool, map(pattern.search, corpus.words.names)), bool, len(corpus.words))


def _refuse_reserved_words(path: Path, corpus: Corpus) -> None:
    for name in (EPSILON_NAME, BACKOFF_NAME):
        if name in corpus.words:
            line = next((number for number, fields in read_rows(path) if name in fields), None)
            raise InputError(
                path, line, f"{name} has a meaning in graphs and cannot be a word.", "Remove it."
            )
    if "\\data\\" in corpus.words and "\\1-grams:" in corpus.words:
        raise InputError(path, None, "this is an ARPA file, not text.", "Give it under the key arpa.")


def _warn_of_strays(corpus: Corpus, counts: Ints) -> None:
    for what, (pattern, tolerated_share) in _STRAYS.items():
        having = _matching(pattern, corpus)
        if (count := counts[having].sum()) > tolerated_share * corpus.num_words:
            shown = examples([repr(name) for name in compress(corpus.words.names, having)])
            note("warning", f"{what} in {counted(count, 'word')} of the text counts as spelling: {shown}")
