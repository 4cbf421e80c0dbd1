"""Scores what an application listens for: the slots and the hotwords."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from graphpipe.formats.entries import Entries
from graphpipe.formats.request_lists import NO_LISTS, RequestLists
from graphpipe.grammar.spoken import spoken_in_lists
from graphpipe.lang.speller import Speller
from graphpipe.notes import detail, note
from graphpipe.units import shown_rate

from .alignment import GAP
from .decoding import DecodedUtterance
from .parse import SlotParser
from .references import References
from .spans import PhraseFinder, Side, Span, Tally, covered, hotwords_in, percent

_LISTS_KEPT = 64
_SLOTS_IN_SUMMARY = 5


class Detector:
    """Finds the slots and the hotwords on both sides of each utterance."""

    def __init__(
        self,
        references: References,
        speller: Speller,
        parser: SlotParser | None,
        hotwords: Entries | None,
        lists: Mapping[str, RequestLists],
    ) -> None:
        has_hotwords = hotwords or any(own.hotwords for own in lists.values())
        self.slots: list[str | None] = [*(parser.graph.slots if parser else ()), *[None] * bool(has_hotwords)]
        self._references, self._speller, self._lists = references, speller, lists
        self._slots_said = parser.slots_in(references) if parser else None
        self._built_in = self._finder(hotwords)
        self._own_finder = lru_cache(_LISTS_KEPT)(self._finder)

    def sides_of(self, utterance: DecodedUtterance) -> tuple[Side, Side]:
        """As it was said, and as it was heard."""
        units, words = self._references.units, utterance.words
        finders = [self._built_in, self._own_finder(self._lists.get(utterance.id, NO_LISTS).hotwords)]
        said, heard = tuple(self._references.units_of(utterance.id)), tuple(units(words))
        sides = Side(said, hotwords_in(said, finders)), Side(heard, hotwords_in(heard, finders))
        if self._slots_said is not None:
            sides[0].spans.extend(self._slots_said[utterance.id])
            sides[1].spans.extend(
                Span(slot, len(units(words[:begin])), len(units(words[:end])))
                for slot, begin, end in utterance.slots
            )
        return sides

    def _finder(self, hotwords: Entries | None) -> PhraseFinder:
        entries = zip(hotwords.texts, hotwords.weights, strict=True) if hotwords else ()
        favoured = [text for text, weight in entries if (weight or 0) >= 0]
        spoken = spoken_in_lists(favoured, self._speller, str) if favoured else []
        return PhraseFinder(self._references.units(text.split(" ")) for text in spoken)


def note_tallies(tallies: Sequence[Tally]) -> None:
    """The summary has the hotwords, and the slots that were said most often."""
    slots = sorted((each for each in tallies if each.slot), key=lambda each: -each.said - each.heard)
    for tally in tallies:
        is_shown = (tally.said or tally.heard) and tally not in slots[_SLOTS_IN_SUMMARY:]
        (note if is_shown else detail)(
            "recall",
            f"{tally.name}: {tally.right:,} of {tally.said:,} ({shown_rate(tally.recall)}); "
            f"precision {shown_rate(tally.precision)}, false alarms {tally.false_alarms:,}",
            name=tally.name,
            said=tally.said,
            right=tally.right,
            recall=tally.recall,
            precision=tally.precision,
            false_alarms=tally.false_alarms,
        )


def note_biased_rates(aligned: Iterable[tuple[list[tuple[str, str]], Side, Side]], unit: str) -> None:
    """B-WER counts the errors on hotwords, inserted ones too, and U-WER the rest (Le et al., 2021)."""
    lengths, errors = [0, 0], [0, 0]
    for pairs, *sides in aligned:
        in_said, in_heard = (covered(span for span in side.spans if span.slot is None) for side in sides)
        num_said = num_heard = 0
        for said, heard in pairs:
            is_biased = num_heard in in_heard if said == GAP else num_said in in_said
            lengths[is_biased] += said != GAP
            errors[is_biased] += said != heard
            num_said, num_heard = num_said + (said != GAP), num_heard + (heard != GAP)
    unbiased, biased = map(percent, errors, lengths)
    text = f"B-{unit} {shown_rate(biased, 2)} on hotwords, U-{unit} {shown_rate(unbiased, 2)} on the rest"
    note("wer", text, b_wer=biased, u_wer=unbiased)
