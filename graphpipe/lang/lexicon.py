"""The user's lexicon as it is read, and the graph's lexicon with its word ids."""

from collections.abc import Collection
from pathlib import Path

import numpy as np

from graphpipe.formats import kinds
from graphpipe.formats.lexicon import begins_with_spellings, read_lexicon
from graphpipe.formats.lexicon_fst import read_lexicon_fst
from graphpipe.formats.openfst import looks_like_fst
from graphpipe.formats.openfst.user_file import word_flags, word_table
from graphpipe.formats.symbol_table import read_symbol_table, unused_name
from graphpipe.types.fst import WordGraph
from graphpipe.types.lexicon import Lexicon, Spellings
from graphpipe.types.ngrams import NgramModel
from graphpipe.types.symbols import EPSILON_NAME, Symbols
from graphpipe.types.tokens import Tokens

from .alphabet import UNSPACED
from .positions import with_plain_phones, with_positions, without_positions
from .speller import Speller


def lexicon_speller(path: Path, tokens: Tokens, words: Path | None) -> Speller:
    """A speller that knows just this lexicon: text, or an L with the symbol table `words`."""
    with kinds.expecting(path, kinds.LEXICON, kinds.FST):
        is_fst = looks_like_fst(path) and not begins_with_spellings(path, tokens)
        if is_fst:
            lexicon, silence = read_lexicon_fst(path, tokens, words)
        else:
            lexicon, silence = _read_text_lexicon(path, tokens), None
    closes_words = bool(lexicon.spellings.ends_with(tokens.separator_label or 0).mean() > 0.5)
    return Speller(tokens, _tidied(lexicon, tokens), None, is_fst, closes_words, silence)


def with_further_lexicon(lexicon: Lexicon, path: Path, tokens: Tokens) -> Lexicon:
    """As if the text file stood at the lexicon's end: a word that is in both has the spellings of both."""
    with kinds.expecting(path, kinds.LEXICON):
        further = _tidied(_read_text_lexicon(path, tokens), tokens)
    words = lexicon.words.extended(further.words.names)
    added = further.spellings.renumbered(words.lookup(further.words.names))
    return Lexicon(words, lexicon.spellings.followed_by(added).distinct())


def _read_text_lexicon(path: Path, tokens: Tokens) -> Lexicon:
    return with_positions(read_lexicon(path, with_plain_phones(tokens)), tokens)


def plain_spellings(spellings: Spellings, tokens: Tokens) -> Spellings:
    """As people write them: in the labels of `with_plain_phones(tokens)`, and without a closing separator."""
    plain = without_positions(spellings, tokens)
    return plain.trimmed(np.array(0), plain.ends_with(tokens.separator_label or 0).astype(int))


def lexicon_text(lexicon: Lexicon, tokens: Tokens) -> str:
    """Lines that `with_further_lexicon` reads back to the same spellings."""
    names = ["", *(name.replace(" ", "<space>") for name in with_plain_phones(tokens).names)]
    spellings, lines = plain_spellings(lexicon.spellings, tokens), []
    for row in np.argsort(spellings.word, kind="stable").tolist():
        probability = [f"{np.exp(-spellings.cost[row]):.6g}"] if spellings.cost[row] else []
        phones = map(names.__getitem__, spellings.labels_of(row).tolist())
        lines.append(" ".join([lexicon.words.names[spellings.word[row]], *probability, *phones]) + "\n")
    return "".join(lines)


def vocabulary_speller(words: Symbols) -> Speller:
    """For words that another graph will spell. Each is a token of its own, whose column is its id."""
    is_word = word_flags(words) & [name != unused_name(word) for word, name in enumerate(words.names)]
    ids = np.flatnonzero(is_word).astype(np.int32)
    spellings = Spellings(ids, np.arange(len(ids) + 1), ids + 1, np.zeros(len(ids), np.float32))
    return Speller(Tokens(words.names, blank=0), Lexicon(words, spellings), None)


def _tidied(lexicon: Lexicon, tokens: Tokens) -> Lexicon:
    """Each spelling once, and the separator at its end, whether the file had it there, in front or not."""
    spellings, names = lexicon.spellings, lexicon.words.names
    if separator := tokens.separator_label:
        leads = (spellings.labels[spellings.offsets[:-1]] == separator) & (np.diff(spellings.offsets) > 1)
        if leads.any():
            spellings = spellings.trimmed(leads, np.array(0))
        lacks = ~spellings.ends_with(separator)
        is_unspaced = np.zeros(len(lacks), bool)
        is_unspaced[lacks] = [bool(UNSPACED.search(names[word])) for word in spellings.word[lacks].tolist()]
        spellings = spellings.with_last(separator, lacks).followed_by(spellings.keeping(is_unspaced))
    return Lexicon(lexicon.words, spellings.distinct())


def number_words(
    lm: NgramModel | WordGraph,
    spellings: Spellings,
    placeholders: Collection[str],
    speller: Speller,
    words_file: Path | None,
) -> Lexicon:
    """The LM's spelled words and placeholders. The user's own ids are kept, to fit their words.txt."""
    is_kept = spellings.covers(len(lm.words))
    is_kept[[lm.words.ids[name] for name in placeholders if name in lm.words]] = True
    kept = [lm.words.names[word] for word in np.flatnonzero(is_kept).tolist()]
    of_tokens = speller.given.of_tokens if speller.given else None
    if words_file and isinstance(lm, NgramModel):
        table = word_table(read_symbol_table(words_file))
    elif speller.given and speller.keeps_ids:
        table = speller.given.words
    elif isinstance(lm, WordGraph):
        table = lm.words
    else:
        return Lexicon(
            Symbols((EPSILON_NAME, *kept)), spellings.renumbered(np.cumsum(is_kept)), None, of_tokens
        )
    words = table.extended([*kept, *(lm.words.names[1:] if isinstance(lm, WordGraph) else ())])
    return Lexicon(words, spellings.renumbered(words.lookup(lm.words.names)), None, of_tokens)
