"""The stages that find the slots in the transcripts, and count the errors of a decoding."""

from typing import TYPE_CHECKING

from graphpipe.decode.references import References
from graphpipe.engine.stage import BUILD_COMMANDS, Pipeline, Stage, setting
from graphpipe.formats.entries import Entries
from graphpipe.formats.request_lists import RequestLists
from graphpipe.grammar.hotwords.read import HotwordEntries
from graphpipe.lang.speller import Speller
from graphpipe.types.lexicon import Lexicon

from .keys import Slots, changes_lg, is_hybrid

if TYPE_CHECKING:
    from graphpipe.decode.decoding import DecodedUtterance
    from graphpipe.decode.graph import SearchGraph
    from graphpipe.decode.parse import SlotParser
    from graphpipe.decode.scoring import Evaluation


class MakeSlotParser(Stage):
    name = "slot_parser"
    gives = ("slot_parser",)
    stored = False

    slots: Slots

    def applies_in(self, pipeline: Pipeline) -> bool:
        has_word_search = not (changes_lg(pipeline) or is_hybrid(pipeline))
        return bool(self.slots) and pipeline.command in BUILD_COMMANDS and has_word_search

    def run(self, search_graph: "SearchGraph", lists: dict[str, RequestLists] | None = None) -> "SlotParser":
        from graphpipe.decode.parse import SlotParser

        return SlotParser(search_graph, lists or {}, {name: slot.boost for name, slot in self.slots.items()})


class Score(Stage):
    name = "evaluation"
    gives = ("evaluation",)
    commands = BUILD_COMMANDS
    rank = 110

    tuning_set: str | None = setting(
        "eval.tuned_on", None, "Set by tune: a checksum of its transcripts, to label a WER measured on them."
    )

    def applies_in(self, pipeline: Pipeline) -> bool:
        return bool(pipeline.sources("emissions") and pipeline.sources("references"))

    def run(
        self,
        references: References,
        decoding: "list[DecodedUtterance]",
        speller: Speller,
        lexicon: Lexicon,
        slot_parser: "SlotParser | None" = None,
        hotword_entries: HotwordEntries | None = None,
        lists: dict[str, RequestLists] | None = None,
    ) -> "Evaluation":
        from graphpipe.decode.detection import Detector
        from graphpipe.decode.scoring import evaluate

        hotwords = Entries.of(hotword_entries.phrases) if hotword_entries else None
        detector = Detector(references, speller, slot_parser, hotwords, lists or {})
        return evaluate(decoding, references, speller.tokens, lexicon, detector, self.tuning_set)
