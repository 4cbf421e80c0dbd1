"""The stage that reads the user's lexicon and tokenizer, and decides what may be spelled automatically."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from graphpipe.engine.stage import FilePath, Stage, setting
from graphpipe.errors import ConfigError, did_you_mean
from graphpipe.formats import kinds
from graphpipe.formats.lexicon import begins_with_spellings, read_lexicon
from graphpipe.formats.lexicon_fst import LexiconFst, is_lexicon_fst, read_lexicon_fst
from graphpipe.formats.tokens import read_token_file
from graphpipe.lang.alphabet import UNSPACED, are_characters, are_phones, plain_names
from graphpipe.lang.automatic import AutomaticSpeller
from graphpipe.lang.rows import distinct, ends_with, trimmed, with_last
from graphpipe.lang.speller import Speller
from graphpipe.lang.tokenizer import TOKENIZER_DIALECTS, Tokenizer, own_tokenizer, tokenizer_from_tokens
from graphpipe.notes import examples, note
from graphpipe.types.lexicon import Lexicon
from graphpipe.types.tokens import Tokens, is_special

from .keys import TokenizerFile, TokensFile, WordTable

_WORDS_PROBED = 200
# A lexicon of characters still has its exceptions, such as words whose hyphen is left out.
_LEAST_AGREEMENT = 0.75


class ReadSpeller(Stage):
    name = "speller"
    gives = ("speller",)

    lexicon: FilePath | None = setting(
        "lang.lexicon", None, "Spellings: a word and its tokens on each line, or an L. Default: automatic."
    )
    tokens: TokensFile
    tokenizer: TokenizerFile
    words: WordTable
    auto_spell: bool | None = setting(
        "lang.auto_spell", None, "Spell the words that the lexicon lacks. Default: where it is well defined."
    )
    silence: str | None = setting("lang.silence", None, "A token that may stand between words, such as SIL.")
    silence_probability: float = setting(
        "lang.silence_probability", 0.5, "How likely lang.silence is after each word.", gt=0, lt=1
    )

    def input_files(self) -> Iterator[tuple[str, Path]]:
        yield from super().input_files()
        if table := self._table_beside_lexicon():
            yield "lm.words", table

    def run(self, tokens: Tokens) -> Speller:
        given, silence, is_fst, closes_words = None, None, False, False
        if self.lexicon:
            with kinds.expecting(self.lexicon, kinds.LEXICON, kinds.FST):
                is_fst = is_lexicon_fst(self.lexicon) and not begins_with_spellings(self.lexicon, tokens)
                given, silence = self._read_lexicon(self.lexicon, is_fst, tokens)
            closes_words = bool(ends_with(given.spellings, tokens.separator_label or 0).mean() > 0.5)
            given = _tidied(given, tokens)
        if self.silence is not None:
            if self.silence not in tokens.labels:
                remedy = did_you_mean(self.silence, tokens.labels) or "Name a token other than the blank."
                raise ConfigError(f"lang.silence={self.silence} is not a token.", remedy)
            silence = tokens.labels[self.silence], self.silence_probability
        return Speller(tokens, given, self._automatic(tokens, given), is_fst, closes_words, silence)

    def _read_lexicon(self, path: Path, is_fst: bool, tokens: Tokens) -> LexiconFst:
        if not is_fst:
            return LexiconFst(read_lexicon(path, tokens), None)
        table = self.words or self._table_beside_lexicon()
        return read_lexicon_fst(path, tokens, table, "lm.words", tokens.first_id)

    def _table_beside_lexicon(self) -> Path | None:
        if self.lexicon and not self.words and {".pt", ".fst"} & set(self.lexicon.suffixes):
            table = self.lexicon.with_name("words.txt")
            return table if table.is_file() else None
        return None

    def _automatic(self, tokens: Tokens, given: Lexicon | None) -> AutomaticSpeller | None:
        if self.auto_spell is False:
            if not given:
                raise ConfigError("With lang.auto_spell=false a lexicon is needed.", "Add lang.lexicon=FILE.")
            return None
        if tokenizer := self._own_tokenizer(tokens):
            return AutomaticSpeller(tokens, tokenizer, unspaced_only=False)
        if given:
            is_trusted = self.auto_spell or (are_characters(tokens) and _spells_by_letters(given, tokens))
        else:
            is_trusted = self.auto_spell or not are_phones(tokens)
        if not is_trusted and not any(map(UNSPACED.search, tokens.names)):
            if given:
                return None
            raise ConfigError(
                f"The tokens look like phones ({examples(plain_names(tokens))}), which letters cannot spell.",
                "Add lang.lexicon=FILE. If they are letters or pieces after all, set lang.auto_spell=true.",
            )
        if is_trusted and not are_characters(tokens):
            text = "pieces are guessed from the token list; set lang.tokenizer to get the model's own"
            note("tokenizer", text, guessed=True)
        return AutomaticSpeller(tokens, tokenizer_from_tokens(tokens), unspaced_only=not is_trusted)

    def _own_tokenizer(self, tokens: Tokens) -> Tokenizer | None:
        path = self.tokenizer or self.tokens
        assert path
        with kinds.expecting(path, kinds.PIECE_MODEL, kinds.JSON, kinds.TOKENS):
            file = read_token_file(path)
        if self.tokenizer or file.dialect in TOKENIZER_DIALECTS:
            return own_tokenizer(path, file, tokens)
        return None


def _tidied(lexicon: Lexicon, tokens: Tokens) -> Lexicon:
    """Each spelling once, and the separator at its end, whether the file had it there, in front or not."""
    spellings, names = lexicon.spellings, lexicon.words.names
    if separator := tokens.separator_label:
        leads = (spellings.labels[spellings.offsets[:-1]] == separator) & (np.diff(spellings.offsets) > 1)
        if leads.any():
            spellings = trimmed(spellings, leads, np.array(0))
        lacks = ~ends_with(spellings, separator)
        is_unspaced = np.zeros(len(lacks), bool)
        is_unspaced[lacks] = [bool(UNSPACED.search(names[word])) for word in spellings.word[lacks].tolist()]
        spellings = with_last(spellings, separator, lacks).followed_by(
            spellings.take(np.flatnonzero(is_unspaced))
        )
    return Lexicon(lexicon.words, distinct(spellings))


def _spells_by_letters(lexicon: Lexicon, tokens: Tokens) -> bool:
    """Whether the lexicon does what automatic spelling would. If not, the tokens may be phones."""
    spellings = lexicon.spellings
    verdicts = []
    for row in range(0, len(spellings.word), len(spellings.word) // _WORDS_PROBED + 1):
        word = lexicon.words.names[spellings.word[row]]
        if not is_special(word):
            written = "".join(tokens.names[label - 1] for label in spellings.labels_of(row))
            verdicts.append(written.replace(tokens.boundary, "").casefold() == word.casefold())
    return sum(verdicts) >= _LEAST_AGREEMENT * len(verdicts)
