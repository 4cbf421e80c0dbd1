"""The stages that read the hotword list, boost its phrases in G, and list those that were dropped."""

from typing import Annotated, Literal

from pydantic import BeforeValidator

from graphpipe.engine.results import NewFile, OutputFiles
from graphpipe.engine.stage import BUILD_COMMANDS, Pipeline, Stage, setting
from graphpipe.formats.phrases import read_phrases
from graphpipe.formats.tables import Layout, layout_of
from graphpipe.grammar.hotwords.aliases import writing_aliases
from graphpipe.grammar.hotwords.any_case import apply_in_any_case
from graphpipe.grammar.hotwords.boost import costs_in
from graphpipe.grammar.hotwords.gains import DefaultGain, HotwordList
from graphpipe.grammar.hotwords.in_tokens import boost_in_tokens, spell_in_tokens, usual_costs
from graphpipe.grammar.hotwords.read import (
    DROPPED_FILE,
    MAX_SAFE_BOOST,
    HotwordEntries,
    hotword_entries,
    report_dropped,
)
from graphpipe.grammar.hotwords.trie import Hotwords
from graphpipe.grammar.hotwords.vocabulary import spell_phrases
from graphpipe.grammar.provenance import Provenance
from graphpipe.lang.speller import Speller, note_transliterated
from graphpipe.notes import detail, note, warn
from graphpipe.ranks import GrammarRank
from graphpipe.types.fst import Fst
from graphpipe.types.lexicon import Lexicon

from .keys import AllowLoss, HotwordBoost, HotwordFile, HotwordStrength, LmScale, WordBonus, changes_lg


class _HotwordStage(Stage):
    file: HotwordFile

    def applies(self) -> bool:
        return self.file is not None


class ReadHotwords(_HotwordStage):
    name = "hotword_entries"
    gives = ("hotword_entries",)
    stored = False

    weights: bool | None = setting(
        "hotwords.weights",
        None,
        "true: each line ends in a weight. false: none does. By default a weight follows a tab or a colon.",
    )
    weights_are: Literal["boosts", "counts"] = setting(
        "hotwords.weights_are",
        "boosts",
        f"boosts: up to {MAX_SAFE_BOOST} each. counts: the highest has the default gain, and the rest less.",
    )
    columns: Annotated[Layout, BeforeValidator(layout_of)] = setting(
        "hotwords.columns",
        None,
        "A table's columns: spoken, written, count; also skip, total. nemo: NeMo's list. false: no table.",
    )

    def run(self) -> HotwordEntries:
        assert self.file
        phrases = read_phrases(self.file, self.weights, "hotwords.weights", self.columns)
        return hotword_entries(phrases, self.weights_are == "counts", self.file)


class SpellHotwords(_HotwordStage):
    name = "hotword_list"
    gives = ("lexicon", "hotword_list", "dropped_hotwords")
    rank = GrammarRank.HOTWORDS

    allow_loss: AllowLoss

    def run(
        self, lexicon: Lexicon, hotword_entries: HotwordEntries, speller: Speller
    ) -> tuple[Lexicon, HotwordList, str]:
        assert self.file
        phrases = hotword_entries.phrases
        spell = spell_in_tokens if lexicon.of_tokens else spell_phrases
        extended, matched = spell(phrases, lexicon, speller)
        kept, new_words = len(phrases) - len(matched.dropped), len(extended.words) - len(lexicon.words)
        note("hotwords", f"phrases: {kept:,}; new words: {new_words:,}", phrases=kept, new_words=new_words)
        dropped = report_dropped(self.file, phrases, matched.dropped, self.allow_loss, speller)
        note_transliterated("hotwords", speller, matched.new_names)
        return extended, HotwordList.of(hotword_entries, matched), dropped


class BoostHotwords(_HotwordStage):
    name = "hotwords"
    gives = ("G", "provenance")
    rank = GrammarRank.HOTWORDS
    # Storing a copy of a large G for each version of the list takes longer than boosting it.
    stored = False

    boost: HotwordBoost
    strength: HotwordStrength
    scale: LmScale
    word_bonus: WordBonus

    def applies_in(self, pipeline: Pipeline) -> bool:
        """`tune` gives the list to the search instead, where its gains can change."""
        return pipeline.command != "tune" or changes_lg(pipeline)

    def run(
        self, G: Fst, lexicon: Lexicon, provenance: Provenance, hotword_list: HotwordList
    ) -> tuple[Fst, Provenance]:
        if not len(hotword_list.boosts):
            return G, provenance
        if (self.boost or 0) > MAX_SAFE_BOOST:
            warn("warning", f"with hotwords.boost above {MAX_SAFE_BOOST}, phrases are heard that nobody said")
        provenance = provenance.of(G)
        if lexicon.of_tokens:
            costs = usual_costs(lexicon.of_tokens, len(hotword_list.words), self.scale, self.word_bonus)
        else:
            costs = costs_in(G, provenance.backoff_state, hotword_list.num_words).of(hotword_list.words)
        boosts = DefaultGain(self.boost, self.strength).boosts_of(hotword_list, costs, self.scale)
        hotwords = Hotwords(hotword_list.offsets, hotword_list.words, boosts, hotword_list.num_words)
        if lexicon.of_tokens:
            boosted, origins = boost_in_tokens(G, lexicon, provenance.backoff_state, hotwords)
        else:
            boosted, origins = apply_in_any_case(G, lexicon.words, provenance.backoff_state, hotwords)
        boosted = writing_aliases(boosted, lexicon)
        added = boosted.num_arcs - G.num_arcs
        detail("hotwords", f"{added:,} arcs added to G", arcs=added)
        return boosted, provenance.revised("hotwords", boosted, origins)


class ListDroppedHotwords(_HotwordStage):
    name = "dropped_hotwords_file"
    gives = ("dropped_hotwords_file",)
    commands = BUILD_COMMANDS

    def run(self, dropped_hotwords: str) -> OutputFiles:
        return OutputFiles({DROPPED_FILE: NewFile.of_text(dropped_hotwords)} if dropped_hotwords else {})
