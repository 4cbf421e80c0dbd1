"""The stages that read the user's spellings and spell the LM's words."""

import re
from itertools import compress

import numpy as np

from graphpipe.engine.stage import FilePath, Stage, setting
from graphpipe.errors import ConfigError, GraphpipeError, InputError
from graphpipe.formats.text import read_rows
from graphpipe.notes import examples, note
from graphpipe.types.fst import WordGraph
from graphpipe.types.lexicon import Lexicon, Spellings
from graphpipe.types.ngrams import NgramModel
from graphpipe.types.symbols import BACKOFF_NAME, EPSILON_NAME, SENTENCE_END, SENTENCE_START, Symbols
from graphpipe.types.tokens import Tokens

from .speller import Speller


class SpellerStage(Stage):
    name = "speller"
    gives = ("speller",)

    lexicon: FilePath | None = setting("lang.lexicon", None, "Spellings: a word and its tokens a line.")
    tokenizer: FilePath | None = setting("lang.tokenizer", None, "A SentencePiece model or tokenizer.json.")

    def run(self, tokens: Tokens) -> Speller:
        if self.lexicon is None:
            raise ConfigError("No lexicon is given.", "Add lang.lexicon=FILE.")
        words, spellings = [], []
        for line, (word, *names) in read_rows(self.lexicon):
            try:
                spellings.append([tokens.labels[name] for name in names])
            except KeyError as error:
                raise InputError(self.lexicon, line, f"{word} has the unknown token {error}.") from None
            words.append(word)
        symbols = Symbols((EPSILON_NAME,)).extended(words)
        return Speller(tokens, Lexicon(symbols, Spellings.of(symbols.lookup(words), spellings)))


class LexiconStage(Stage):
    name = "lexicon"
    gives = ("lm_lexicon",)

    def run(
        self, speller: Speller, lm: NgramModel | WordGraph, placeholders: tuple[str, ...] = ()
    ) -> Lexicon:
        not_words = {EPSILON_NAME, BACKOFF_NAME, SENTENCE_START, SENTENCE_END}
        names = [EPSILON_NAME, *(name for name in lm.words.names if name not in not_words)]
        for name in names:
            if (tag := re.fullmatch("<(.+)_SLOT>", name)) and name not in placeholders:
                raise ConfigError(f"The LM's tag {name} has no grammar.", f"Add +slots.{tag[1]}=FILE.")
        spellings = speller.spell(names)
        kept = spellings.covers(len(names)) | [name in placeholders for name in names]
        kept[0] = True
        if not kept[1:].any():
            raise GraphpipeError("The LM and the lexicon have no word in common.")
        dropped = list(compress(names, ~kept))
        note("words", f"{kept.sum() - 1:,} words kept, {len(dropped):,} dropped: {examples(dropped)}")
        kept |= isinstance(lm, WordGraph)
        ids = np.cumsum(kept, dtype=np.int32) - 1
        return Lexicon(Symbols(tuple(compress(names, kept))), spellings._replace(word=ids[spellings.word]))
