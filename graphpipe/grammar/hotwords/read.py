"""From a hotword list to spelled phrases with their boosts."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from graphpipe.errors import ConfigError, InputError
from graphpipe.formats.phrases import PhraseList
from graphpipe.lang.speller import Speller
from graphpipe.notes import examples, warn
from graphpipe.types.arrays import Flags, Floats

DROPPED_FILE = "dropped_hotwords.txt"
# Past this, phrases are heard that nobody said. docs/hotwords.md has the measurement.
MAX_SAFE_BOOST = 15
MIN_BOOST = -1000
MAX_PHRASE_WORDS = 100


class HotwordEntries(NamedTuple):
    phrases: PhraseList
    boosts: Floats  # NaN where the list has none
    shares: Floats  # of the default gain: 1, or less for a phrase that is counted less often


def hotword_entries(
    phrases: PhraseList, are_counts: bool = False, path: Path | None = None
) -> HotwordEntries:
    """The first phrase that is past a limit is refused."""

    def refuse(is_wrong: Flags, cause: str, remedy: str) -> None:
        if is_wrong.any() and path:
            raise InputError(path, int(phrases.lines[is_wrong.argmax()]), cause, remedy)
        if is_wrong.any():
            raise ConfigError(f"The hotword {phrases.text_of(int(is_wrong.argmax()))!r:.60}: {cause}", remedy)

    weights, is_long = phrases.weights, np.diff(phrases.offsets) > MAX_PHRASE_WORDS
    refuse(is_long, f"a hotword has more than {MAX_PHRASE_WORDS} words.", "Put each on a line of its own.")
    if are_counts:
        refuse(weights < 0, "the count is negative.", "For negative boosts, set hotwords.weights_are=boosts.")
        logarithms = np.log1p(weights)
        shares = np.nan_to_num(logarithms / (np.nanmax(logarithms, initial=0) or 1), nan=1)
        return HotwordEntries(phrases, np.full(len(phrases), np.nan), shares)
    refuse(weights < MIN_BOOST, f"the boost is below {MIN_BOOST}.", "That already rules a phrase out.")
    as_counts = " If the numbers are counts, or on another scale, set hotwords.weights_are=counts."
    refuse(
        weights > MAX_SAFE_BOOST,
        f"with a boost above {MAX_SAFE_BOOST}, this phrase would be heard where nobody said it.",
        "Lower it." + (as_counts if path else " Without a boost, it gains what suits its length."),
    )
    return HotwordEntries(phrases, weights, np.ones(len(phrases)))


def report_dropped(
    path: Path, phrases: PhraseList, dropped: dict[int, str], allow_loss: bool, speller: Speller
) -> str:
    """The text of DROPPED_FILE, from each dropped phrase's word at fault. Some phrase must be left."""
    if not dropped:
        return ""
    is_lost, hint = len(dropped) == len(phrases), speller.hint_for(dropped.values())
    if is_lost or (2 * len(dropped) > len(phrases) and not allow_loss):
        how_many = "no hotword can" if is_lost else f"{len(dropped):,} of {len(phrases):,} hotwords cannot"
        cause = f"{how_many} be spelled in the model's tokens: {examples([*dropped.values()])}."
        remedy = f"Add the words to lang.lexicon{hint or ', or give lang.tokenizer'}."
        if any("_" in word for word in dropped.values()):
            remedy = "If the lines are NeMo's `written_spoken`, set hotwords.columns=nemo. " + remedy
        remedy += "" if is_lost else " To build without them, set lang.allow_loss=true."
        raise InputError(path, None, cause, remedy)
    shown = examples([phrases.text_of(phrase) for phrase in list(dropped)[:10]])
    warn(
        "hotwords",
        f"{len(dropped):,} dropped with no spelling ({DROPPED_FILE}): {shown}{hint}",
        dropped=len(dropped),
    )
    return "".join(f"{phrases.lines[i]}\t{phrases.text_of(i)}\t{word}\n" for i, word in dropped.items())
