"""Puts the slots into G, from their files to the last copy."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from graphpipe.errors import ConfigError, GraphpipeError, did_you_mean
from graphpipe.fst.renumber import relabelled
from graphpipe.fst.replace import Callee, callee_of, replaced
from graphpipe.lang.speller import Speller
from graphpipe.notes import examples
from graphpipe.types.arrays import Ints
from graphpipe.types.fst import Fst
from graphpipe.types.lexicon import Lexicon
from graphpipe.types.symbols import EPSILON_NAME, Symbols

from .layout import OUTSIDE, SlotLayout
from .options import SlotOptions
from .prepare import Slot, copies_needed, prepare_slots, with_skips
from .returns import with_equal_returns_merged, with_one_return
from .size import check_size, count_copies, sizes_of_one_copy
from .sources import Source, read_source
from .summary import dropped_entries, note_growth, note_slot, note_slots
from .tags import (
    check_tags_stand_alone,
    marks_of,
    number_tags,
    slots_by_label,
    slots_called,
    tag_test,
    tags_of,
)
from .vocabulary import Vocabulary, spell_sources


class FilledSlots(NamedTuple):
    G: Fst  # the LM's states keep their numbers
    lexicon: Lexicon
    layout: SlotLayout
    dropped: str  # a line for each entry that cannot be spelled


def fill_slots(
    G: Fst,
    lexicon: Lexicon,
    speller: Speller,
    options: Mapping[str, SlotOptions],
    mark: bool,
    max_arcs: int,
    written: bool,
) -> FilledSlots:
    sources = _needed_sources(G, lexicon.words, options, written)
    left_out = options.keys() - {source.name for source in sources}
    options = {source.name: source.options for source in sources}
    names, tags = tuple(options), number_tags(options)
    marks = tuple(label for name in names for label in marks_of(name)) if mark else ()

    vocabulary, grammars = spell_sources(sources, tags, marks, speller, lexicon.words)
    slots = prepare_slots(grammars, vocabulary)

    slot_of_label = slots_by_label(lexicon.words, tags)
    check_tags_stand_alone(G.arcs, slot_of_label, lexicon.words)
    tagged = _with_return_states(G, slots_called(G.arcs, slot_of_label), slots, options)
    calls = slots_called(tagged.arcs, slot_of_label)
    in_lm = copies_needed(tagged, calls)
    copies = count_copies(slots, in_lm)
    _check_all_are_called(names, copies, lexicon.words)
    check_size(names, sizes_of_one_copy(slots, vocabulary), in_lm, max_arcs)

    callees, outer_slot, inner_nesting = _expand_nested(slots, vocabulary, marks)
    lexicon, labels = vocabulary.joined_to(lexicon, np.concatenate([callees[one].fst.arcs for one in in_lm]))
    callees = {one: Callee(relabelled(callees[one].fst, labels), callees[one].owners) for one in in_lm}
    filled, owners = replaced(tagged, calls, callees, OUTSIDE)
    for index, grammar in enumerate(grammars):
        note_slot(grammar, slots[index], copies[index])
    note_growth(G, filled)
    note_slots(sources, sorted(left_out))
    layout = SlotLayout(names, marks, outer_slot, inner_nesting, owners)
    return FilledSlots(filled, lexicon, layout, dropped_entries(grammars))


def _needed_sources(
    G: Fst, words: Symbols, options: Mapping[str, SlotOptions], written: bool
) -> list[Source]:
    """An optional slot is read only if the LM or another slot has its tag, or if no slot would be left."""
    names, tags, is_tag = list(options), number_tags(options), tag_test(options)
    in_lm = copies_needed(G, slots_called(G.arcs, slots_by_label(words, tags)))
    needed = [index for index, own in enumerate(options.values()) if index in in_lm or not own.optional] or [
        0
    ]
    sources: dict[int, Source] = {}
    for index in needed:
        if index not in sources:
            sources[index] = read_source(names[index], options[names[index]], is_tag, written)
            needed += [tags[word] for word in sources[index].graph.words.names if word in tags]
    return [sources[index] for index in sorted(sources)]


def _with_return_states(
    G: Fst, calls: Ints, slots: dict[int, Slot], options: Mapping[str, SlotOptions]
) -> Fst:
    """G with its tags still in place, shared where that is asked for, and with arcs that skip them."""
    names = list(options)
    for index in copies_needed(G, calls):
        if options[names[index]].share:
            G = with_one_return(G, calls == index, names[index])
    try:
        return with_skips(with_equal_returns_merged(G, calls), calls, slots)
    except GraphpipeError as error:
        may_be_empty = [names[index] for index, slot in slots.items() if slot.empty_cost < np.inf]
        raise type(error)(
            f"The slots {examples(may_be_empty)} match the empty phrase, and in the LM {error.cause}",
            "Let each of their phrases have a word.",
        ) from error


def _check_all_are_called(names: tuple[str, ...], copies: dict[int, int], words: Symbols) -> None:
    for index, name in enumerate(names):
        if not copies[index]:
            tags = [word for word in words.names if word.startswith(("<", "$")) and word != EPSILON_NAME]
            raise ConfigError(
                f"The slot {name} has no tag: neither the LM nor a slot in it has "
                f"{' or '.join(tags_of(name))}.",
                "Mix a few sentences or a grammar with that tag into the LM: lm.mix=FILE. "
                f"Or turn the slot off with slots.{name}=null. " + did_you_mean(f"<{name}_SLOT>", tags),
            )


def _expand_nested(
    slots: dict[int, Slot], vocabulary: Vocabulary, marks: tuple[str, ...]
) -> tuple[dict[int, Callee], Ints, Ints]:
    """Each slot with the slots inside it in place, and the nestings that own their states: see SlotLayout."""
    callees, outer_slot, inner_nesting = dict[int, Callee](), list[int](), list[int]()
    mark_labels = vocabulary.words.lookup(marks).reshape(-1, 2).tolist()
    for index, slot in slots.items():
        whole, owners = replaced(slot.fst, vocabulary.calls(slot.fst.arcs), callees, OUTSIDE)
        inner, nesting_of_state = np.unique(owners, return_inverse=True)
        first = len(outer_slot)  # the slot alone, because OUTSIDE sorts first
        outer_slot += [index] * len(inner)
        inner_nesting += inner.tolist()
        own_marks = mark_labels[index] if marks else None
        callees[index] = callee_of(whole, first + nesting_of_state, first, own_marks)
    return callees, np.array(outer_slot), np.array(inner_nesting)
