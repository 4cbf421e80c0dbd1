"""The stages for words that the lexicon lacks: further lexicons, and guessed pronunciations."""

from dataclasses import replace
from typing import Annotated

from graphpipe.engine.results import NewFile, OutputFiles
from graphpipe.engine.stage import BUILD_COMMANDS, FilePath, Pipeline, Stage, setting
from graphpipe.errors import ConfigError
from graphpipe.lang.lexicon import lexicon_text, with_further_lexicon
from graphpipe.lang.speller import Speller
from graphpipe.notes import examples, warn
from graphpipe.ranks import SpellerRank
from graphpipe.types.lexicon import Lexicon

from .keys import ONE_OR_SEVERAL, LexiconFile

GUESSES_FILE = "guessed_lexicon.txt"


class _LexiconStage(Stage):
    lexicon: LexiconFile

    def require_lexicon(self, pipeline: Pipeline, key: str) -> None:
        if pipeline.sources("lookahead_words"):
            raise ConfigError(
                f"HCLr.fst holds all pronunciations, so {key} cannot add any.",
                "Leave it out. New words need a model that has a tree, and +hmm=vosk.",
            )
        if not self.lexicon:
            raise ConfigError(f"{key} needs the model's own lexicon.", "Add lang.lexicon=FILE.")


class _GuessingStage(_LexiconStage):
    g2p: bool = setting(
        "lang.g2p",
        False,
        f"Guess the pronunciations that the lexicon lacks, and list them in {GUESSES_FILE}.",
    )

    def applies(self) -> bool:
        return self.g2p


class LearnPronunciations(_GuessingStage):
    name = "g2p"
    gives = ("speller",)
    rank = SpellerRank.G2P

    def check_keys(self, pipeline: Pipeline) -> None:
        self.require_lexicon(pipeline, "lang.g2p")

    def run(self, speller: Speller) -> Speller:
        from graphpipe.decode.g2p.learn import learn_g2p
        from graphpipe.decode.g2p.speller import GuessingSpeller

        assert speller.given
        return GuessingSpeller.of(speller, learn_g2p(speller.given, speller.tokens))


class ReadFurtherLexicons(_LexiconStage):
    name = "extra_lexicon"
    gives = ("speller",)
    rank = SpellerRank.EXTRA_LEXICON
    stored = False

    files: Annotated[list[FilePath], ONE_OR_SEVERAL] = setting(
        "lang.extra_lexicon", [], "One or several files that add to lang.lexicon, such as corrected guesses."
    )

    def applies(self) -> bool:
        return bool(self.files)

    def check_keys(self, pipeline: Pipeline) -> None:
        self.require_lexicon(pipeline, "lang.extra_lexicon")

    def run(self, speller: Speller) -> Speller:
        lexicon = speller.given
        assert lexicon
        for path in self.files:
            lexicon = with_further_lexicon(lexicon, path, speller.tokens)
        return replace(speller, given=lexicon)


class ListGuesses(_GuessingStage):
    name = "guessed_lexicon"
    gives = ("guessed_lexicon",)
    commands = BUILD_COMMANDS

    def run(self, speller: Speller, lexicon: Lexicon) -> OutputFiles:
        from graphpipe.decode.g2p.speller import GuessingSpeller

        assert isinstance(speller, GuessingSpeller)
        guesses = speller.guesses_in(lexicon)
        if not (words := guesses.words.names[1:]):
            return OutputFiles({})
        text = f"{len(words):,} guessed: {examples(words)}"
        warn(
            "g2p",
            f"{text}; correct a copy of {GUESSES_FILE}, and give it as lang.extra_lexicon",
            guessed=len(words),
        )
        return OutputFiles({GUESSES_FILE: NewFile.of_text(lexicon_text(guesses, speller.tokens))})
