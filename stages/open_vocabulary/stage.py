"""The stages that keep the LM's `<unk>`, estimate the spelling model, and join it to G."""

import numpy as np

from graphpipe.engine.stage import Stage, setting
from graphpipe.errors import ConfigError
from graphpipe.grammar.hubs import unigram_state
from graphpipe.grammar.open_vocabulary.model import SpellingModel, estimate_spelling_model
from graphpipe.grammar.open_vocabulary.splice import entries_anywhere, entries_through_word, splice
from graphpipe.grammar.weights import weighed
from graphpipe.lang.pieces import CONTINUES, OPENS
from graphpipe.lm.corpus import UNKNOWN_WORDS
from graphpipe.notes import note
from graphpipe.types.fst import Fst, WordGraph
from graphpipe.types.lexicon import Lexicon
from graphpipe.types.ngrams import NgramModel
from graphpipe.types.tokens import Tokens

from ..keys import LmScale, OpenVocabulary, UnknownCost, WordBonus

# The cost of `<unk>` in an LM that has none.
ENTRY_COST = 3.0
# Toolkits write a score such as -99 for an `<unk>` that is never to be used. It counts as none.
NEVER = 100.0
# An `<unk>` that costs this much more than ENTRY_COST stands for one unseen word, not for all of them.
UNLIKELY = 5.0


class _OpenVocabularyStage(Stage):
    enabled: OpenVocabulary

    def applies(self) -> bool:
        return self.enabled


class KeepUnknownWord(_OpenVocabularyStage):
    name = "unknown_word"
    gives = ("placeholders",)
    rank = 400

    def run(self, lm: NgramModel | WordGraph, placeholders: tuple[str, ...] = ()) -> tuple[str, ...]:
        return (*placeholders, *(word for word in UNKNOWN_WORDS if word in lm.words))


class EstimateSpellings(_OpenVocabularyStage):
    name = "spelling_model"
    gives = ("spelling_model",)

    order: int | None = setting(
        "lm.spelling_order",
        None,
        "The order of the open vocabulary's token n-gram. By default it follows the number of tokens.",
        ge=2,
        le=10,
    )

    def run(self, tokens: Tokens, lm_lexicon: Lexicon) -> SpellingModel:
        model = estimate_spelling_model(tokens, lm_lexicon, self.order)
        text = f"a token {model.order}-gram of {model.fst.num_arcs:,} arcs spells unknown words"
        note("open vocabulary", text, order=model.order, arcs=model.fst.num_arcs)
        return model


class OpenTheVocabulary(_OpenVocabularyStage):
    name = "open_vocabulary"
    gives = ("G", "lexicon", "spelling_states")
    rank = 400
    stored = False

    scale: LmScale
    word_bonus: WordBonus
    unknown_cost: UnknownCost

    def run(
        self, G: Fst, lexicon: Lexicon, spelling_model: SpellingModel
    ) -> tuple[Fst, Lexicon, tuple[int, int]]:
        _refuse_piece_names(lexicon)
        pieces = spelling_model.pieces
        extended = lexicon.extended(pieces.words.names, pieces.spellings)
        model = weighed(spelling_model.fst, self.scale, word_bonus=0)
        for side in ("ilabel", "olabel"):
            model.arcs[side] = extended.words.lookup(pieces.words.names)[model.arcs[side]]
        model.arcs_of(0)["cost"] += np.float32(self.unknown_cost)

        unigrams = unigram_state(G)
        never = self.scale * NEVER - self.word_bonus + 1e-3
        entries = entries_through_word(G, lexicon.words.lookup(UNKNOWN_WORDS), unigrams, never)
        if len(entries.sources):
            self._note_entry(float(entries.costs.min()))
        else:
            entries = entries_anywhere(G, unigrams, self.scale * ENTRY_COST - self.word_bonus)
        opened = splice(G, model, entries, unigrams)
        return opened, extended, (G.num_states, opened.num_states)

    def _note_entry(self, cheapest: float) -> None:
        text = "entered through the LM's <unk>"
        excess = cheapest + self.word_bonus - self.scale * ENTRY_COST
        if excess > self.scale * UNLIKELY and not self.unknown_cost:
            text += (
                f", which is so unlikely that few words will be spelled: try lm.unknown_cost={-excess:.0f}"
            )
        note("open vocabulary", text)


def _refuse_piece_names(lexicon: Lexicon) -> None:
    for word in lexicon.words.names:
        if word.startswith((OPENS, CONTINUES)):
            raise ConfigError(
                f"The word {word} would be taken for a piece of an unknown word.",
                f"With open_vocabulary, no word may begin with {OPENS} or {CONTINUES}.",
            )
