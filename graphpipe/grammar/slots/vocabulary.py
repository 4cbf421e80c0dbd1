"""The words of all slots: one numbering, their spellings, and what is lost for lack of one."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from graphpipe.errors import InputError
from graphpipe.formats.entries import Entries
from graphpipe.fst.connect import connect
from graphpipe.fst.renumber import relabelled
from graphpipe.fst.replace import NO_CALL
from graphpipe.lang.speller import Speller, note_transliterated
from graphpipe.notes import examples
from graphpipe.types.arrays import Flags, Ints, Records
from graphpipe.types.fst import EPSILON, Fst
from graphpipe.types.lexicon import Lexicon, Spellings
from graphpipe.types.symbols import EPSILON_NAME, Symbols

from .lists import unspelled_entries
from .runtime import call_word
from .sources import Source
from .tags import EVIDENT_TAG, slots_by_label, slots_called


@dataclass(frozen=True)
class Vocabulary:
    words: Symbols
    spellings: Spellings
    slot_of_label: Ints

    def calls(self, arcs: Records) -> Ints:
        return slots_called(arcs, self.slot_of_label)

    def token_counts(self) -> Ints:
        """For each word, the tokens of all its spellings."""
        return np.bincount(self.spellings.word, np.diff(self.spellings.offsets), len(self.words)).astype(int)

    def joined_to(self, lexicon: Lexicon, arcs: Records) -> tuple[Lexicon, Ints]:
        """The lexicon with the words of these arcs, and the label there of each of these words."""
        is_spoken = np.bincount(arcs["ilabel"], minlength=len(self.words)) > 0
        is_used = is_spoken | (np.bincount(arcs["olabel"], minlength=len(self.words)) > 0)
        spellings = self.spellings.take(np.flatnonzero(is_spoken[self.spellings.word]))
        places = np.cumsum(is_used, dtype=np.int32) - 1
        names = list(compress(self.words.names, is_used.tolist()))
        joined = lexicon.extended(names, spellings._replace(word=places[spellings.word]))
        return joined, joined.words.lookup(self.words.names)


@dataclass(frozen=True)
class Spelled:
    """The part of a slot's grammar that can be spelled, labelled by the Vocabulary."""

    source: Source
    fst: Fst
    dropped: list[tuple[str, str]]  # each entry, and those of its words that have no spelling
    hint: str = ""  # for the message on them


def spell_sources(
    sources: Sequence[Source], tags: dict[str, int], marks: Sequence[str], speller: Speller, lm_words: Symbols
) -> tuple[Vocabulary, list[Spelled]]:
    names = [_names_of(source, tags, speller, lm_words) for source in sources]
    words = Symbols((EPSILON_NAME,)).extended([*(name for own in names for name in own), *marks])
    vocabulary = Vocabulary(words, speller.spell(words.names), slots_by_label(words, tags))
    is_spelled = vocabulary.spellings.covers(len(words))
    is_spelled[EPSILON] = True
    is_spelled[words.lookup(call_word(source.name) for source in sources if source.options.runtime)] = True
    said = (own[label] for source, own in zip(sources, names, strict=True) for label in _inputs_of(source))
    note_transliterated("slots", speller, list(said))
    labels = map(words.lookup, names)
    pairs = zip(sources, labels, strict=True)
    return vocabulary, [_spelled(*pair, vocabulary, is_spelled, speller) for pair in pairs]


def _inputs_of(source: Source) -> list[int]:
    labels: list[int] = np.unique(source.graph.fst.arcs["ilabel"]).tolist()
    return labels


def _names_of(source: Source, tags: dict[str, int], speller: Speller, lm_words: Symbols) -> list[str]:
    """The name of each of the source's labels. One that no arc has, as in a shared table, is not spelled."""
    arcs, names = source.graph.fst.arcs, source.graph.words.names
    is_used = np.zeros(len(names), bool)
    is_used[arcs["ilabel"]] = is_used[arcs["olabel"]] = True
    used = [name if flag else EPSILON_NAME for name, flag in zip(names, is_used.tolist(), strict=True)]
    for tag in filter(None, map(EVIDENT_TAG.fullmatch, used)):
        if tag[0] not in tags:
            cause = f"the tag {tag[0]} has no grammar."
            raise InputError(source.options.path, None, cause, f"Add +slots.{tag[1]}=FILE.")
    if source.options.match_case and not source.options.runtime:
        recase = speller.case_of(lm_words)
        # A written form has the case that it was given.
        labels = range(len(used)) if source.format == "openfst" else _inputs_of(source)
        for label in labels:
            if used[label] not in tags and label != EPSILON:
                used[label] = recase(used[label])
    return used


def _spelled(
    source: Source, labels: Ints, vocabulary: Vocabulary, is_spelled: Flags, speller: Speller
) -> Spelled:
    key, fst = f"slots.{source.name}", relabelled(source.graph.fst, labels)
    is_kept = is_spelled[fst.arcs["ilabel"]] | (vocabulary.calls(fst.arcs) != NO_CALL)
    if is_kept.all():
        return Spelled(source, fst, [])
    path = source.options.path
    lacking = np.unique(source.graph.fst.arcs["ilabel"][~is_kept])
    names = [source.graph.words.names[label] for label in lacking.tolist()]
    hint = speller.hint_for(names)
    remedy = f"Add the words to lang.lexicon{hint or ', or check that the model has tokens for them'}."
    fst = connect(fst.keeping_arcs(is_kept))
    if not np.any(fst.arcs["ilabel"] != EPSILON):
        cause = f"the slot {source.name} is left empty, for these cannot be spelled: {examples(names)}."
        raise InputError(path, None, cause, remedy)
    drops = source.options.drop_unspellable
    if drops is False or (drops is None and source.format == "openfst"):
        remedy += f"\nTo leave out the phrases that hold them, set {key}.drop_unspellable=true."
        raise InputError(path, None, f"these words cannot be spelled: {examples(names)}.", remedy)
    dropped = _dropped_entries(source, lacking, names)
    total = len(set(Entries.of(source.phrases).texts)) if source.phrases else 0
    if not drops and 0 < total < 2 * len(dropped):
        cause = f"{len(dropped):,} of the {total:,} phrases cannot be spelled: {examples(names)}."
        remedy += f"\nTo build without them, set {key}.drop_unspellable=true."
        raise InputError(path, None, cause, remedy)
    return Spelled(source, fst, dropped, hint)


def _dropped_entries(source: Source, lacking: Ints, names: list[str]) -> list[tuple[str, str]]:
    """A list's entries are its phrases. A grammar may have no end of those, so its entries are its words."""
    return (
        unspelled_entries(source.phrases, lacking - 1) if source.phrases else [(name, name) for name in names]
    )
