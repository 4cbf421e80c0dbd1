"""Reads a file of text to train or test on, and catches the files that only look like one."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import compress
from pathlib import Path

import numpy as np

from graphpipe.errors import InputError
from graphpipe.formats.text import open_text, read_rows, read_text, split_fields
from graphpipe.formats.transcripts import read_transcripts
from graphpipe.letter_case import fold
from graphpipe.notes import examples, note, warn
from graphpipe.progress import with_progress
from graphpipe.types.arrays import Flags, Ints
from graphpipe.types.symbols import BACKOFF_NAME, EPSILON_NAME, SENTENCE_END, SENTENCE_START, Symbols
from graphpipe.units import counted

from .corpus import Corpus, Unit
from .normalize import Normalizer

BLOCK_CHARACTERS = 1 << 18
# From fewer lines than this, ids cannot be told from words.
MIN_LINES_WITH_IDS = 5
# Room for a title, and for a line that stands twice.
MIN_SHARE_WITH_IDS = 0.8

_DIGIT = re.compile(r"[0-9]")
_ID_WITH_SPACE = re.compile(r"(?m)^[ \t]*\S+[^\S \t\n]\S*")
_JOINED_FIELDS = re.compile(r"[,;|].")
# What does not belong in a word, and in what share of the words it passes without a warning.
_STRAYS = {
    "punctuation": (re.compile(r"\w[,;!?]$|\w\w[.:]$|[，。！？；।؟،]"), 0.02),
    "a number": (re.compile(r"^[$€£]?\d[\d.,:]*%?$"), 0.01),
    "unusual white space": (re.compile(r"\s"), 0.0),
}
# Longer than nearly any word of Chinese, Japanese or Thai.
_UNSEGMENTED = re.compile(r"[\u0e00-\u0e7f]{16}|[\u3040-\u30ff\u3400-\u9fff]{5}")


def read_corpus(
    path: Path,
    unit: Unit | None = None,
    has_ids: bool | None = None,
    ids_key: str = "lm.text_ids",
    normalizer: Normalizer | None = None,
) -> Corpus:
    """One sentence a line. Without a `unit`, it must be cut into words.

    `has_ids` says whether each line begins with an utterance id, and users set it by `ids_key`.
    """
    ids = [] if has_ids is False else _apparent_ids(path, _DIGIT.search, is_test=False)
    if ids and not has_ids:
        raise _ids_or_words(path, ids, ids_key)
    if has_ids and not ids:
        _warn_of_repeated_ids(path, ids_key)
    blocks = with_progress(_blocks(path, bool(has_ids)), "reading the text")
    corpus = _with_words(path, (normalizer.corpus_of if normalizer else Corpus.of_text)(blocks, unit))
    _refuse_reserved_words(path, corpus)
    counts = np.bincount(corpus.ids, minlength=len(corpus.words))
    if unit is None and counts[_matching(_UNSEGMENTED, corpus)].sum() > corpus.num_words / 2:
        raise InputError(
            path,
            None,
            "the text is not cut into words.",
            "Put spaces between the words, or count characters: lm.unit=char. To go on, set lm.unit=word.",
        )
    if normalizer:
        note("lm", normalizer.describe())
    else:
        _warn_of_strays(corpus, counts)
    return corpus


def begins_with_ids(path: Path) -> bool:
    """Whether `read_corpus` needs to be told what the first fields are."""
    return bool(_apparent_ids(path, _DIGIT.search, is_test=False))


def read_test_text(
    path: Path, unit: Unit | None, has_ids: bool, normalizer: Normalizer | None = None
) -> Corpus:
    lines = "\n".join(map(" ".join, read_transcripts(path).values())) if has_ids else read_text(path)
    return _with_words(path, (normalizer.corpus_of if normalizer else Corpus.of_text)([lines], unit))


def is_transcripts(path: Path, known: Symbols, unit: Unit | None) -> bool:
    """Whether most lines of a test text begin with a name that is neither a number nor a `known` word."""
    words = set(map(fold, known.names))

    def may_be_id(field: str) -> bool:
        return bool(_DIGIT.search(field)) or not words.issuperset(
            fold(field) if unit == "char" else [fold(field)]
        )

    ids = _apparent_ids(path, may_be_id, is_test=True)
    if any(fold(first) in words or first.isdigit() for first in ids):
        raise _ids_or_words(path, ids, "eval.text_ids")
    return bool(ids)


def _with_words(path: Path, corpus: Corpus) -> Corpus:
    if not corpus.num_words:
        raise InputError(path, None, "it holds no words.", "Give a text file with one sentence a line.")
    return corpus


def _first_rows(path: Path) -> list[list[str]]:
    with open_text(path) as text:
        return [fields for line in text.readlines(BLOCK_CHARACTERS) if (fields := split_fields(line))]


def _warn_of_repeated_ids(path: Path, key: str) -> None:
    uses = Counter(row[0] for row in _first_rows(path))
    if len(uses) < MIN_SHARE_WITH_IDS * uses.total():
        shown = examples([first for first, count in uses.most_common() if count > 1])
        warn("lm", f"{key}=true leaves out first fields that repeat, as words do and ids do not: {shown}")


def _apparent_ids(path: Path, may_be_id: Callable[[str], object], is_test: bool) -> list[str]:
    """The first fields, if enough lines begin as in Kaldi's `text`: each with one of its own."""
    rows = _first_rows(path)
    uses, words = Counter(row[0] for row in rows), [word for row in rows for word in row[1:]]
    if not is_test:
        uses.update(words)
    ids = [row[0] for row in rows if uses[row[0]] == 1 and may_be_id(row[0])]
    if is_test:
        are_enough = bool(words) and 2 * len(ids) > len(rows)
    else:
        mostly_numbers = 2 * sum(1 for word in words if _DIGIT.search(word)) >= len(words)
        are_enough = not mostly_numbers and len(ids) >= max(
            MIN_LINES_WITH_IDS, MIN_SHARE_WITH_IDS * len(rows)
        )
    if not are_enough:
        return []
    if all(map(_JOINED_FIELDS.search, ids)):
        cause = f"its lines begin with an id and a word in one, such as {ids[0]!r}."
        raise InputError(path, None, cause, "Put a space or a tab after each id, or leave the ids out.")
    return ids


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
            if has_ids and (joined := _ID_WITH_SPACE.search(block)):
                cause = f"the id {joined[0][:60]!r} holds a no-break or wide space."
                raise InputError(
                    path, None, cause, "Separate the id and the words with plain spaces or tabs."
                )
            marks += block.count(SENTENCE_START) + block.count(SENTENCE_END) if "<" in block else 0
            yield re.sub(r"(?m)^[ \t]*[^ \t\n]+", "", block) if has_ids else block
    if marks:
        note("lm", f"{SENTENCE_START} and {SENTENCE_END} in the text, read as edges of sentences: {marks:,}")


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
            text = f"{what} in {counted(count, 'word')} of the text counts as spelling: {shown}"
            note("warning", f"{text}; for written text, set lm.normalize=true or to its language")
