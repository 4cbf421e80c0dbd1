"""The stages that read the hotword list, boost its phrases in G, and list those that were dropped."""

from pathlib import Path
from typing import Annotated, Literal

import numpy as np

from graphpipe.engine.results import NewFile, OutputFiles
from graphpipe.engine.stage import BUILD_COMMANDS, FilePath, Stage, setting
from graphpipe.errors import InputError
from graphpipe.formats.phrases import PhraseList, read_phrases
from graphpipe.grammar.hotwords.boost import boost_hotwords
from graphpipe.grammar.hotwords.trie import Hotwords
from graphpipe.grammar.hotwords.vocabulary import spell_phrases
from graphpipe.lang.speller import Speller
from graphpipe.notes import examples, note
from graphpipe.types.arrays import Floats, Ints
from graphpipe.types.fst import Fst
from graphpipe.types.lexicon import Lexicon

DROPPED_FILE = "dropped_hotwords.txt"
# Past this, phrases are heard that nobody said. docs/hotwords.md has the measurement.
MAX_SAFE_BOOST = 15
MAX_PHRASE_WORDS = 100

HotwordFile = Annotated[
    FilePath | None,
    setting("hotwords.file", None, "Phrases to favour anywhere: one a line, perhaps with a tab and a boost."),
]


class _HotwordStage(Stage):
    file: HotwordFile

    def applies(self) -> bool:
        return self.file is not None


class ReadHotwords(_HotwordStage):
    name = "hotword_list"
    gives = ("lexicon", "hotwords", "dropped_hotwords")
    rank = 300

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
        _check_lengths(self.file, phrases)
        boosts = _boosts(self.file, phrases, self.boost, self.weights_are == "counts")
        extended, hotwords, dropped = spell_phrases(phrases, boosts, lexicon, speller)
        kept, new_words = len(phrases) - len(dropped), len(extended.words) - len(lexicon.words)
        if dropped and not kept:
            raise InputError(
                self.file,
                None,
                f"no hotword can be spelled in the model's tokens: {examples([*dropped.values()])}.",
                "Add the words to lang.lexicon, or give lang.tokenizer.",
            )
        note("hotwords", f"phrases: {kept:,}; new words: {new_words:,}", phrases=kept, new_words=new_words)
        if dropped:
            shown = examples([phrases.text_of(phrase) for phrase in list(dropped)[:10]])
            text = f"{len(dropped):,} dropped for want of a spelling ({DROPPED_FILE}): {shown}"
            note("hotwords", text, dropped=len(dropped))
        rows = (f"{phrases.lines[i]}\t{phrases.text_of(i)}\t{word}\n" for i, word in dropped.items())
        return extended, hotwords, "".join(rows)


class BoostHotwords(_HotwordStage):
    name = "hotwords"
    # The last two let `explain` tell a boost from a cost of the LM.
    gives = ("G", "hotword_origins", "unboosted_G")
    rank = 300
    # Storing a copy of a large G for each version of the list takes longer than boosting it.
    stored = False

    def run(self, G: Fst, hotwords: Hotwords) -> tuple[Fst, Ints, Fst]:
        if not len(hotwords.boosts):
            return G, np.arange(G.num_states, dtype=np.int32), G
        boosted, origins = boost_hotwords(G, hotwords)
        note(
            "hotwords",
            f"{boosted.num_arcs - G.num_arcs:,} arcs added to G",
            arcs=boosted.num_arcs - G.num_arcs,
        )
        return boosted, origins, G


class ListDroppedHotwords(_HotwordStage):
    name = "dropped_hotwords"
    gives = ("dropped_hotwords_file",)
    commands = BUILD_COMMANDS

    def run(self, dropped_hotwords: str) -> OutputFiles:
        return OutputFiles({DROPPED_FILE: NewFile.of_text(dropped_hotwords)} if dropped_hotwords else {})


def _check_lengths(path: Path, phrases: PhraseList) -> None:
    for phrase in np.flatnonzero(np.diff(phrases.offsets) > MAX_PHRASE_WORDS):
        cause = f"a hotword has more than {MAX_PHRASE_WORDS} words."
        raise InputError(path, int(phrases.lines[phrase]), cause, "Put each phrase on a line of its own.")


def _boosts(path: Path, phrases: PhraseList, default: float, are_counts: bool) -> Floats:
    weights = phrases.weights
    for phrase in np.flatnonzero(weights < 0):
        remedy = "Hotwords can only be favoured: give a weight of 0 or more."
        raise InputError(path, int(phrases.lines[phrase]), "the weight is negative.", remedy)
    if default > MAX_SAFE_BOOST:
        note("warning", f"with hotwords.boost above {MAX_SAFE_BOOST}, phrases are heard that nobody said")
    if are_counts:
        logarithms = np.log1p(weights)
        weights = default * logarithms / (np.nanmax(logarithms, initial=0) or 1)
    elif len(too_large := np.flatnonzero(weights > MAX_SAFE_BOOST)):
        raise InputError(
            path,
            int(phrases.lines[too_large[0]]),
            f"with a boost of {weights[too_large[0]]:g}, this phrase would be heard where nobody said it.",
            f"Keep boosts at {MAX_SAFE_BOOST} or less. If the numbers are counts, or weights on another "
            "scale, set hotwords.weights_are=counts.",
        )
    return np.where(np.isnan(weights), default, weights).astype(np.float32)
