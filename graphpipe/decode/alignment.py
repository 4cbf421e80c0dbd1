"""Edit distance and alignment of two sequences of words, in memory linear in their lengths."""

from collections.abc import Sequence
from itertools import zip_longest

GAP = ""


def count_errors(reference: Sequence[str], hypothesis: Sequence[str]) -> int:
    from rapidfuzz.distance import Levenshtein

    return Levenshtein.distance(*_numbered(reference, hypothesis))


def align(reference: Sequence[str], hypothesis: Sequence[str]) -> list[tuple[str, str]]:
    """Pairs of a reference word and a hypothesis word, with GAP where one side has none."""
    from rapidfuzz.distance import Levenshtein

    pairs: list[tuple[str, str]] = []
    for edit in Levenshtein.opcodes(*_numbered(reference, hypothesis)):
        said, heard = reference[edit.src_start : edit.src_end], hypothesis[edit.dest_start : edit.dest_end]
        pairs += zip_longest(said, heard, fillvalue=GAP)
    return pairs


def _numbered(reference: Sequence[str], hypothesis: Sequence[str]) -> tuple[list[int], list[int]]:
    """RapidFuzz would compare words by their hashes. Small numbers are exact, and faster."""
    ids: dict[str, int] = {}
    said = [ids.setdefault(word, len(ids)) for word in reference]
    return said, [ids.get(word, len(ids)) for word in hypothesis]
