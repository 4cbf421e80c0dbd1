"""Makes the graph that the Recognizer, decode, tune and explain search."""

from typing import TYPE_CHECKING

from graphpipe.compile.ctc.shapes import TopologyName
from graphpipe.compile.separators import separator_mode
from graphpipe.engine.stage import Pipeline, Stage
from graphpipe.errors import ConfigError
from graphpipe.grammar.hotwords.gains import DefaultGain
from graphpipe.grammar.marks import MarkedGrammar
from graphpipe.grammar.reject import reject_labels
from graphpipe.grammar.slots.sources import format_of, runtime_slot
from graphpipe.grammar.slots.tags import WHOLE_LANGUAGE
from graphpipe.lang.speller import Speller
from graphpipe.types.fst import Fst

from .keys import (
    FrameMs,
    HotwordBoost,
    HotwordStrength,
    LmGrammar,
    LmScale,
    MarkSlots,
    SearchKeys,
    Separators,
    Slots,
    UnknownCost,
    WordBonus,
    WrittenForms,
    changes_lg,
)

if TYPE_CHECKING:
    from graphpipe.decode.graph import SearchGraph
    from graphpipe.decode.search.network import Network


class MakeNetwork(Stage):
    name = "network"
    gives = ("network",)
    stored = False

    slots: Slots

    def applies_in(self, pipeline: Pipeline) -> bool:
        return not changes_lg(pipeline)

    def run(self, marked_grammar: MarkedGrammar) -> "Network":
        from graphpipe.decode.prepare import network_of_grammar

        runtime_slots = [name for name, options in self.slots.items() if options.runtime]
        return network_of_grammar(marked_grammar, runtime_slots)


class MakeNetworkOfLG(Stage):
    name = "network_of_LG"
    gives = ("network",)
    stored = False

    def applies_in(self, pipeline: Pipeline) -> bool:
        return changes_lg(pipeline)

    def check_keys(self, pipeline: Pipeline) -> None:
        if pipeline.sources("lists") or any(stage.name == "python" for stage in pipeline.sources("export")):
            names = ", ".join(stage.name for stage in pipeline.refiners("LG"))
            raise ConfigError(
                f"A plugin among {names} changes LG, but target=python and eval.lists work on G.",
                "Let the plugin refine G, or turn it off.",
            )

    def run(self, LG: Fst, marked_grammar: MarkedGrammar, speller: Speller) -> "Network":
        from graphpipe.decode.prepare import network_of_lg

        return network_of_lg(LG, marked_grammar, speller)


class MakeSearchGraph(Stage, SearchKeys):
    name = "search_graph"
    gives = ("search_graph",)
    stored = False

    scale: LmScale
    word_bonus: WordBonus
    unknown_cost: UnknownCost
    separators: Separators
    mark_slots: MarkSlots
    written_forms: WrittenForms
    grammar: LmGrammar
    boost: HotwordBoost
    strength: HotwordStrength
    frame_ms: FrameMs

    def run(
        self, network: "Network", marked_grammar: MarkedGrammar, speller: Speller, topology: TopologyName
    ) -> "SearchGraph":
        from graphpipe.decode.graph import SearchGraph, Weights
        from graphpipe.decode.prepare import topology_of

        lexicon = marked_grammar.lexicon
        # The costs of rejection do not follow the scale, and a wide beam lets its loop try every token.
        rejects = reject_labels(marked_grammar.lexicon.words)
        scale_for_beam = min(max(self.scale / 2, 1), 2) if rejects else self.scale
        return SearchGraph(
            network=network,
            topology=topology_of(
                speller.tokens, lexicon, topology, separator_mode(speller, lexicon, self.separators)
            ),
            words=lexicon.words,
            speller=speller,
            weights=Weights(self.scale, self.word_bonus, self.unknown_cost),
            slots=tuple(self.slots),
            runtime_slots=tuple(
                runtime_slot(name, each) for name, each in self.slots.items() if each.runtime
            ),
            shows_marks=self.mark_slots,
            shown_as_spoken=tuple(
                name
                for name, each in {**self.slots, WHOLE_LANGUAGE: self.grammar}.items()
                if each and not self.written_forms and format_of(each) != "openfst"
            ),
            default_gain=DefaultGain(self.boost, self.strength),
            pruning=self.pruning_at(scale_for_beam, len(speller.tokens.names)),
            frame_ms=self.frame_ms,
        )
