"""The stages that keep the LM's `<unk>`, estimate the spelling model, and join it to G."""

from graphpipe.engine.stage import Stage, setting
from graphpipe.grammar.open_vocabulary.model import SpellingModel, estimate_spelling_model
from graphpipe.grammar.open_vocabulary.splice import Weights, splice
from graphpipe.grammar.provenance import Provenance
from graphpipe.lang.token_lm import require_words
from graphpipe.lm.corpus import UNKNOWN_WORDS
from graphpipe.notes import detail
from graphpipe.ranks import GrammarRank
from graphpipe.types.fst import Fst, WordGraph
from graphpipe.types.lexicon import Lexicon
from graphpipe.types.ngrams import NgramModel
from graphpipe.types.tokens import Tokens

from ..keys import LmScale, OpenVocabulary, UnknownCost, WordBonus


class _OpenVocabularyStage(Stage):
    enabled: OpenVocabulary

    def applies(self) -> bool:
        return self.enabled


class KeepUnknownWord(_OpenVocabularyStage):
    name = "unknown_word"
    gives = ("placeholders",)
    rank = GrammarRank.OPEN_VOCABULARY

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
        require_words(lm_lexicon, "open_vocabulary needs", "Leave the key out: such an LM spells any word.")
        model = estimate_spelling_model(tokens, lm_lexicon, self.order)
        text = f"a token {model.order}-gram of {model.fst.num_arcs:,} arcs spells unknown words"
        detail("open vocabulary", text, order=model.order, arcs=model.fst.num_arcs)
        return model


class OpenTheVocabulary(_OpenVocabularyStage):
    name = "open_vocabulary"
    gives = ("G", "lexicon", "provenance")
    rank = GrammarRank.OPEN_VOCABULARY
    stored = False

    scale: LmScale
    word_bonus: WordBonus
    unknown_cost: UnknownCost

    def run(
        self, G: Fst, lexicon: Lexicon, provenance: Provenance, spelling_model: SpellingModel
    ) -> tuple[Fst, Lexicon, Provenance]:
        provenance, weights = provenance.of(G), Weights(self.scale, self.word_bonus, self.unknown_cost)
        opened, lexicon, origins = splice(G, lexicon, provenance.backoff_state, spelling_model, weights)
        return opened, lexicon, provenance.revised("open_vocabulary", opened, origins)
