"""The stages that decode the user's emissions with the finished graph and write `hyp.txt`."""

from typing import TYPE_CHECKING

from graphpipe.audio.description import ModelDescription
from graphpipe.engine.results import NewFile, OutputFiles
from graphpipe.engine.stage import BUILD_COMMANDS, Pipeline, Stage
from graphpipe.formats.request_lists import RequestLists
from graphpipe.formats.transcripts import transcripts_text
from graphpipe.notes import warn
from graphpipe.ranks import SearchGraphRank
from graphpipe.target import ChosenTarget, registered_targets
from graphpipe.types.emissions import Emissions

from .keys import FrameMs, require_emissions

if TYPE_CHECKING:
    from graphpipe.decode.decoding import DecodedUtterance
    from graphpipe.decode.graph import SearchGraph


class Decode(Stage):
    name = "decoding"
    gives = ("decoding",)

    target: ChosenTarget

    def run(
        self, emissions: Emissions, search_graph: "SearchGraph", lists: dict[str, RequestLists] | None = None
    ) -> "list[DecodedUtterance]":
        from graphpipe.decode.contexts import Contexts
        from graphpipe.decode.decoding import decode_all

        contexts = Contexts(search_graph, lists)
        decoding = decode_all(emissions, contexts, may_widen=not registered_targets()[self.target].fixed_beam)
        contexts.warn_of_losses()
        return decoding


class WarnOfChangedTLG(Stage):
    """The search composes its own graph, and never reads TLG."""

    name = "unseen_TLG"
    gives = ("search_graph",)
    rank = SearchGraphRank.UNSEEN_TLG
    stored = False

    def applies_in(self, pipeline: Pipeline) -> bool:
        return bool(pipeline.refiners("TLG"))

    def run(self, search_graph: "SearchGraph") -> "SearchGraph":
        warn("plugin", "a plugin changes TLG, which decode, tune and target=python do not see")
        return search_graph


class WriteHypotheses(Stage):
    name = "hypothesis_files"
    gives = ("hypothesis_files",)
    commands = BUILD_COMMANDS
    rank = 100

    frame_ms: FrameMs

    def applies_in(self, pipeline: Pipeline) -> bool:
        return pipeline.command == "decode" or bool(pipeline.sources("emissions"))

    def check_keys(self, pipeline: Pipeline) -> None:
        require_emissions(pipeline)

    def run(
        self, decoding: "list[DecodedUtterance]", speech_model: ModelDescription | None = None
    ) -> OutputFiles:
        from graphpipe.decode.decoding import note_search

        note_search(decoding, speech_model.frame_ms if speech_model else self.frame_ms)
        words = {utterance.id: utterance.outputs for utterance in decoding}
        return OutputFiles({"hyp.txt": NewFile.of_text(transcripts_text(words))})
