"""Operations on many spellings at once."""

import numpy as np

from graphpipe.types.arrays import Flags, Ints, gather_rows, offsets_of
from graphpipe.types.lexicon import Spellings

NO_SPELLINGS = Spellings.of([], [])


def renumbered(spellings: Spellings, ids: Ints) -> Spellings:
    return spellings._replace(word=ids[spellings.word].astype(np.int32))


def keeping(spellings: Spellings, kept: Flags) -> Spellings:
    return spellings if kept.all() else spellings.take(np.flatnonzero(kept))


def distinct(spellings: Spellings) -> Spellings:
    """Of a word's equal spellings, the likeliest stays."""
    variants = np.flatnonzero(np.bincount(spellings.word)[spellings.word] > 1)
    variants = variants[np.argsort(-spellings.cost[variants], kind="stable")]
    text, places = spellings.labels.tobytes(), spellings.offsets * spellings.labels.itemsize
    columns = (variants, spellings.word[variants], places[variants], places[variants + 1])
    rows = zip(*(column.tolist() for column in columns), strict=True)
    likeliest = {(word, text[begin:end]): row for row, word, begin, end in rows}
    kept = np.ones(len(spellings.word), bool)
    kept[variants] = False
    kept[list(likeliest.values())] = True
    return keeping(spellings, kept)


def ends_with(spellings: Spellings, label: int) -> Flags:
    return spellings.labels[spellings.offsets[1:] - 1] == label


def trimmed(spellings: Spellings, front: Ints, back: Ints) -> Spellings:
    """Take so many tokens off the two ends of each spelling."""
    spans = np.column_stack([spellings.offsets[:-1] + front, spellings.offsets[1:] - back]).ravel()
    offsets, items = gather_rows(spans, 2 * np.arange(len(spellings.word)))
    return spellings._replace(offsets=offsets, labels=spellings.labels[items])


def with_last(spellings: Spellings, label: int, chosen: Flags) -> Spellings:
    """Add a token to the end of the chosen spellings."""
    labels = np.insert(spellings.labels, spellings.offsets[1:][chosen], label)
    return spellings._replace(offsets=spellings.offsets + offsets_of(chosen), labels=labels)


def joined(parts: Spellings, word_of_part: Ints, num_words: int) -> Spellings:
    """The words whose parts all have a spelling. Parts come in order, with one spelling at most."""
    words = word_of_part[parts.word]
    found, needed = (np.bincount(ids, minlength=num_words) for ids in (words, word_of_part))
    whole = Spellings(
        np.arange(num_words, dtype=np.int32),
        parts.offsets[offsets_of(found)],
        parts.labels,
        np.zeros(num_words, np.float32),
    )
    return keeping(whole, (found == needed) & (found > 0))
