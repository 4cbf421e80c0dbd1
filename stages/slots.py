"""The stages that put the slots into G, tidy up after them and list what had to be left out."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from graphpipe.engine.results import NewFile, OutputFiles
from graphpipe.engine.stage import BUILD_COMMANDS, Pipeline, Stage, setting
from graphpipe.errors import ConfigError, LimitError
from graphpipe.formats.jsgf.imports import imported_files
from graphpipe.fst.connect import connect
from graphpipe.grammar.provenance import Provenance
from graphpipe.grammar.slots.fill import fill_slots
from graphpipe.grammar.slots.layout import SlotLayout
from graphpipe.grammar.slots.sources import format_of
from graphpipe.grammar.slots.summary import DROPPED_FILE
from graphpipe.grammar.slots.tags import (
    number_tags,
)
from graphpipe.lang.speller import Speller
from graphpipe.lang.token_lm import require_words
from graphpipe.notes import examples, warn
from graphpipe.ranks import GrammarRank, LgRank
from graphpipe.types.fst import Fst, WordGraph
from graphpipe.types.lexicon import Lexicon
from graphpipe.types.ngrams import NgramModel

from .keys import MarkSlots, Slots, is_hybrid

MAX_SLOTS = 1000


class _SlotStage(Stage):
    slots: Slots

    def applies(self) -> bool:
        return bool(self.slots)


class FillSlots(_SlotStage):
    name = "slots"
    gives = ("G", "lexicon", "provenance", "slot_layout", "dropped_slot_entries")
    rank = GrammarRank.SLOTS

    mark_slots: MarkSlots
    max_arcs: int = setting(
        "max_slot_arcs", 20_000_000, "Refuse slots whose copies add more token arcs.", ge=1, le=2_000_000_000
    )

    def check_keys(self, pipeline: Pipeline) -> None:
        if len(self.slots) > MAX_SLOTS:
            raise LimitError(f"There are {len(self.slots):,} slots (limit {MAX_SLOTS:,}).", "Merge some.")
        runtime = [name for name, options in self.slots.items() if options.runtime]
        if runtime and is_hybrid(pipeline):
            raise ConfigError(
                f"The slot {runtime[0]} is filled at run time, which Kaldi and Vosk cannot do.",
                f"Give it a file and set slots.{runtime[0]}.runtime=false.",
            )
        for target in pipeline.sources("export"):
            if runtime and pipeline.command == "build" and target.name != "python":
                raise ConfigError(
                    f"The slot {runtime[0]} is filled at run time, which target={target.name} cannot do.",
                    f"Use target=python, or give it a file and set slots.{runtime[0]}.runtime=false.",
                )

    def input_files(self) -> Iterator[tuple[str, Path]]:
        # The engine checks each file as it is handed over, so these exist by the time they are opened.
        yield from super().input_files()
        for name, options in self.slots.items():
            if format_of(options) == "jsgf":
                yield from imported_files(options.path, f"slots.{name}")

    def run(
        self, G: Fst, lexicon: Lexicon, provenance: Provenance, speller: Speller, keeps_written: bool = False
    ) -> tuple[Fst, Lexicon, Provenance, SlotLayout, str]:
        require_words(
            lexicon, "Slots need", "Give their phrases as hotwords, or use an LM of words with tags."
        )
        filled = fill_slots(G, lexicon, speller, self.slots, self.mark_slots, self.max_arcs, keeps_written)
        provenance = replace(provenance.of(G).revised("slots", filled.G), slots=filled.layout)
        return filled.G, filled.lexicon, provenance, filled.layout, filled.dropped


class TrimLG(_SlotStage):
    """Drops the histories that no slot returns to."""

    name = "slot_trim"
    gives = ("LG",)
    rank = LgRank.SLOT_TRIM
    stored = False

    def run(self, LG: Fst) -> Fst:
        if runtime := [name for name, options in self.slots.items() if options.runtime]:
            warn(
                "slots",
                f"only target=python has the run-time slots, and this graph lacks {examples(runtime)}",
            )
        return connect(LG)


class ListDroppedEntries(_SlotStage):
    name = "dropped_slot_file"
    gives = ("dropped_slot_file",)
    commands = BUILD_COMMANDS

    def run(self, dropped_slot_entries: str) -> OutputFiles:
        return OutputFiles(
            {DROPPED_FILE: NewFile.of_text(dropped_slot_entries)} if dropped_slot_entries else {}
        )


class KeepTags(_SlotStage):
    """Reads only the names of the slots, so that an edit to a grammar leaves the LM's G in the cache."""

    name = "slot_tags"
    gives = ("placeholders",)

    def cache_parameters(self) -> dict[str, Any]:
        return {"slots": list(self.slots)}

    def run(self, lm: NgramModel | WordGraph, placeholders: tuple[str, ...] = ()) -> tuple[str, ...]:
        return (*placeholders, *filter(number_tags(self.slots).__contains__, lm.words.names))
