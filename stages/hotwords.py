"""The stages that read the hotword list, boost its phrases in G, and list those that were dropped."""

from typing import Literal

from graphpipe.engine.results import NewFile, OutputFiles
from graphpipe.engine.stage import BUILD_COMMANDS, FilePath, Stage, setting
from graphpipe.formats.phrases import read_phrases
from graphpipe.grammar.hotwords.boost import boost_hotwords
from graphpipe.grammar.hotwords.read import DROPPED_FILE, MAX_SAFE_BOOST, boosts_of, report_dropped
from graphpipe.grammar.hotwords.trie import Hotwords
from graphpipe.grammar.hotwords.vocabulary import spell_phrases
from graphpipe.grammar.provenance import Provenance
from graphpipe.lang.speller import Speller
from graphpipe.notes import detail, note
from graphpipe.ranks import GrammarRank
from graphpipe.types.fst import Fst
from graphpipe.types.lexicon import Lexicon


class _HotwordStage(Stage):
    file: FilePath | None = setting(
        "hotwords.file", None, "Phrases to favour anywhere: one a line, perhaps with a tab and a boost."
    )

    def applies(self) -> bool:
        return self.file is not None


class ReadHotwords(_HotwordStage):
    name = "hotword_list"
    gives = ("lexicon", "hotwords", "dropped_hotwords")
    rank = GrammarRank.HOTWORDS

    boost: float = setting(
        "hotwords.boost", 3.0, "Taken off the cost of a phrase that has no weight.", ge=0, le=100
    )
    weights: bool | None = setting(
        "hotwords.weights",
        None,
        "true: each line ends in a weight. false: none does. By default a weight follows a tab or a colon.",
    )
    weights_are: Literal["boosts", "counts"] = setting(
        "hotwords.weights_are",
        "boosts",
        f"boosts: up to {MAX_SAFE_BOOST} each. counts: the highest gains hotwords.boost, and the rest less.",
    )

    def run(self, lexicon: Lexicon, speller: Speller) -> tuple[Lexicon, Hotwords, str]:
        assert self.file
        phrases = read_phrases(self.file, self.weights, "hotwords.weights")
        boosts = boosts_of(self.file, phrases, self.boost, self.weights_are == "counts")
        extended, hotwords, dropped = spell_phrases(phrases, boosts, lexicon, speller)
        kept, new_words = len(phrases) - len(dropped), len(extended.words) - len(lexicon.words)
        note("hotwords", f"phrases: {kept:,}; new words: {new_words:,}", phrases=kept, new_words=new_words)
        return extended, hotwords, report_dropped(self.file, phrases, dropped)


class BoostHotwords(_HotwordStage):
    name = "hotwords"
    gives = ("G", "provenance")
    rank = GrammarRank.HOTWORDS
    # Storing a copy of a large G for each version of the list takes longer than boosting it.
    stored = False

    def run(self, G: Fst, provenance: Provenance, hotwords: Hotwords) -> tuple[Fst, Provenance]:
        if not len(hotwords.boosts):
            return G, provenance
        provenance = provenance.of(G)
        boosted, origins = boost_hotwords(G, provenance.backoff_state, hotwords)
        added = boosted.num_arcs - G.num_arcs
        detail("hotwords", f"{added:,} arcs added to G", arcs=added)
        return boosted, provenance.revised("hotwords", boosted, origins)


class ListDroppedHotwords(_HotwordStage):
    name = "dropped_hotwords_file"
    gives = ("dropped_hotwords_file",)
    commands = BUILD_COMMANDS

    def run(self, dropped_hotwords: str) -> OutputFiles:
        return OutputFiles({DROPPED_FILE: NewFile.of_text(dropped_hotwords)} if dropped_hotwords else {})
