"""The stages that collect what `explain` and `draw` need to know of G."""

from typing import TYPE_CHECKING

from graphpipe.engine.stage import Stage
from graphpipe.types.arrays import Ints
from graphpipe.types.fst import Fst, WordGraph
from graphpipe.types.lexicon import Lexicon
from graphpipe.types.ngrams import NgramModel

from ..grammar.from_ngrams import plan_histories
from ..grammar.weights import LmScale, WordBonus
from ..lexicon.speller import Speller
from ..slots.layout import SlotLayout

if TYPE_CHECKING:
    from .built import BuiltGrammar


class FindHistories(Stage):
    name = "histories"
    gives = ("state_histories",)

    def run(self, lm: NgramModel | WordGraph, lm_lexicon: Lexicon) -> tuple[Ints, Ints, Ints] | None:
        if isinstance(lm, WordGraph):
            return None
        histories = plan_histories(lm, lm_lexicon.words)
        return histories.nodes, histories.links, histories.landing


class GatherGrammar(Stage):
    name = "built_grammar"
    gives = ("built_grammar",)
    stored = False

    scale: LmScale
    word_bonus: WordBonus

    def run(
        self,
        G: Fst,
        lexicon: Lexicon,
        speller: Speller,
        lm: NgramModel | WordGraph,
        state_histories: tuple[Ints, Ints, Ints] | None,
        slot_layout: SlotLayout | None = None,
        hotword_origins: Ints | None = None,
        unboosted_G: Fst | None = None,
        spelling_states: tuple[int, int] = (0, 0),
    ) -> "BuiltGrammar":
        from .built import BuiltGrammar
        from .histories import Ngrams

        ngrams = Ngrams(lm, *state_histories) if state_histories and isinstance(lm, NgramModel) else None
        return BuiltGrammar(
            G,
            lexicon,
            speller,
            lm,
            ngrams,
            self.scale,
            self.word_bonus,
            slot_layout,
            hotword_origins,
            unboosted_G,
            range(*spelling_states),
            int(G.arcs["target"][0]) if speller.silence else 0,
        )
