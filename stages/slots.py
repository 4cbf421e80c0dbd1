"""The stages that put the slots into G, tidy up after them and list what had to be left out."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import BeforeValidator

from graphpipe.engine.results import NewFile, OutputFiles
from graphpipe.engine.stage import BUILD_COMMANDS, Stage, setting
from graphpipe.errors import ConfigError, GraphpipeError, LimitError, did_you_mean
from graphpipe.formats.jsgf.imports import imported_files
from graphpipe.fst.connect import connect
from graphpipe.fst.empty_paths import with_skips
from graphpipe.grammar.slots.layout import OUTSIDE, SlotLayout
from graphpipe.grammar.slots.prepare import Slot, prepare_slots, skip_costs, slots_used
from graphpipe.grammar.slots.replace import Stamp, replaced, return_states, stamp_of
from graphpipe.grammar.slots.returns import with_one_return, with_twins_merged
from graphpipe.grammar.slots.size import check_size, count_copies, sizes_of_one_copy
from graphpipe.grammar.slots.sources import format_of, read_source
from graphpipe.grammar.slots.summary import DROPPED_FILE, note_growth, note_slot
from graphpipe.grammar.slots.tags import (
    EVIDENT_TAG,
    marks_of,
    number_tags,
    slots_by_label,
    slots_called,
    tags_of,
)
from graphpipe.grammar.slots.vocabulary import Vocabulary, spell_sources
from graphpipe.lang.speller import Speller
from graphpipe.notes import examples
from graphpipe.types.arrays import Ints
from graphpipe.types.fst import Fst, WordGraph
from graphpipe.types.lexicon import Lexicon
from graphpipe.types.ngrams import NgramModel
from graphpipe.types.symbols import EPSILON_NAME, Symbols

from .keys import SLOTS_HELP, MarkSlots, Slots, configured_slots

MAX_SLOTS = 1000


class FillSlots(Stage):
    name = "slots"
    gives = ("G", "lexicon", "slot_layout", "dropped_slot_entries")
    rank = 100

    slots: Slots
    mark_slots: MarkSlots
    max_arcs: int = setting(
        "max_slot_arcs", 20_000_000, "Refuse slots whose copies add more token arcs.", ge=1, le=2_000_000_000
    )

    def applies(self) -> bool:
        if len(self.slots) > MAX_SLOTS:
            raise LimitError(f"There are {len(self.slots):,} slots (limit {MAX_SLOTS:,}).", "Merge some.")
        return bool(self.slots)

    def input_files(self) -> Iterator[tuple[str, Path]]:
        # The engine checks each file as it is handed over, so these exist by the time they are opened.
        yield from super().input_files()
        for name, options in self.slots.items():
            if format_of(options) == "jsgf":
                for place, path in enumerate(imported_files(options.file), 1):
                    yield f"slots.{name}.import{place}", path

    def run(self, G: Fst, lexicon: Lexicon, speller: Speller) -> tuple[Fst, Lexicon, SlotLayout, str]:
        names, tags = tuple(self.slots), number_tags(self.slots)
        marks = tuple(mark for name in names for mark in marks_of(name)) if self.mark_slots else ()

        def is_tag(word: str) -> bool:
            return word in tags or bool(EVIDENT_TAG.fullmatch(word))

        sources = [read_source(name, options, is_tag) for name, options in self.slots.items()]
        vocabulary, grammars = spell_sources(sources, tags, marks, speller, lexicon.words)
        slots = prepare_slots(grammars, vocabulary)

        slot_of_label = slots_by_label(lexicon.words, tags)
        tagged = self._with_returns_settled(G, slot_of_label, slots)
        calls = slots_called(tagged.arcs, slot_of_label)
        returns = return_states(tagged, calls)
        copies = count_copies(slots, vocabulary, returns)
        self._check_all_are_called(copies, lexicon.words)
        check_size(names, sizes_of_one_copy(slots, vocabulary), returns, self.max_arcs)

        stamps = self._stamps(slots, vocabulary)
        lexicon, labels = vocabulary.joined_to(lexicon, np.concatenate([stamps[one].arcs for one in returns]))
        filled = replaced(tagged, calls, {one: stamps[one].relabelled(labels) for one in returns}, OUTSIDE)
        for index, grammar in enumerate(grammars):
            note_slot(grammar, slots[index], copies[index])
        note_growth(G, filled.fst)
        dropped = "".join(
            f"{one.source.name}\t{entry}\t{words}\n" for one in grammars for entry, words in one.dropped
        )
        return filled.fst, lexicon, SlotLayout(names, filled.outermost, filled.innermost, marks), dropped

    def _with_returns_settled(self, G: Fst, slot_of_label: Ints, slots: dict[int, Slot]) -> Fst:
        """G with its tags still in place, shared where that is asked for, and with arcs that skip them."""
        calls = slots_called(G.arcs, slot_of_label)
        options = list(self.slots.items())
        for index in slots_used(calls):
            if options[index][1].share:
                G = with_one_return(G, calls == index, options[index][0])
        try:
            return with_skips(with_twins_merged(G, calls), skip_costs(calls, slots))
        except GraphpipeError as error:
            names = [options[index][0] for index, slot in slots.items() if slot.empty_cost < np.inf]
            raise type(error)(
                f"The slots {examples(names)} match the empty phrase, and in the LM {error.cause}",
                "Let each of their phrases have a word.",
            ) from error

    def _check_all_are_called(self, copies: dict[int, int], words: Symbols) -> None:
        for index, name in enumerate(self.slots):
            if not copies[index]:
                tags = [word for word in words.names if word.startswith(("<", "$")) and word != EPSILON_NAME]
                raise ConfigError(
                    f"The slot {name} has no tag: neither the LM nor a slot in it has "
                    f"{' or '.join(tags_of(name))}.",
                    f"Train the LM on text with that tag, or turn the slot off with slots.{name}=null. "
                    + did_you_mean(f"<{name}_SLOT>", tags),
                )

    def _stamps(self, slots: dict[int, Slot], vocabulary: Vocabulary) -> dict[int, Stamp]:
        names, stamps = list(self.slots), dict[int, Stamp]()
        for index, slot in slots.items():
            whole = replaced(slot.fst, vocabulary.calls(slot.fst.arcs), stamps, index)
            marks = vocabulary.words.lookup(marks_of(names[index])).tolist() if self.mark_slots else None
            stamps[index] = stamp_of(whole.fst, whole.innermost, index, marks)
        return stamps


class TrimLG(Stage):
    """Drops the histories that no slot returns to. G has to keep them, for its states' numbers."""

    name = "slot_trim"
    gives = ("LG",)
    rank = 100
    stored = False

    slots: Slots

    def applies(self) -> bool:
        return bool(self.slots)

    def run(self, LG: Fst) -> Fst:
        return connect(LG)


class ListDroppedEntries(Stage):
    name = "dropped_slot_entries"
    gives = ("dropped_slot_file",)
    commands = BUILD_COMMANDS

    slots: Slots

    def applies(self) -> bool:
        return bool(self.slots)

    def run(self, dropped_slot_entries: str) -> OutputFiles:
        return OutputFiles(
            {DROPPED_FILE: NewFile.of_text(dropped_slot_entries)} if dropped_slot_entries else {}
        )


def _names_only(slots: object) -> Sequence[str]:
    return list(configured_slots(slots)) if isinstance(slots, dict) else []


class KeepTags(Stage):
    """Reads only the names of the slots, so that an edit to a grammar leaves the LM's G in the cache."""

    # The saved config takes a key from the last stage by name that has it, so this must sort before "slots".
    name = "slot_tags"
    gives = ("placeholders",)

    slots: Annotated[list[str], BeforeValidator(_names_only), setting("slots", [], SLOTS_HELP)]

    def applies(self) -> bool:
        return bool(self.slots)

    def run(self, lm: NgramModel | WordGraph, placeholders: tuple[str, ...] = ()) -> tuple[str, ...]:
        return (*placeholders, *filter(number_tags(self.slots).__contains__, lm.words.names))
