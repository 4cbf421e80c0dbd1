"""The symbol tables and other small files that go with a graph."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from graphpipe.compile.ranking import ambiguity_marks
from graphpipe.formats.openfst.layout import Tables
from graphpipe.formats.symbol_table import symbol_table_text
from graphpipe.types.lexicon import Lexicon, Spellings
from graphpipe.types.symbols import BACKOFF_NAME, EPSILON_NAME, SENTENCE_END, SENTENCE_START, Symbols
from graphpipe.types.tokens import BLANK_NAME, CONTINUATION, Tokens, is_special

Table = Callable[[Tokens, Lexicon], str]

_UNKNOWN = "<unk>"
# sherpa-onnx takes the first of these that it finds for the blank.
_SHERPA_BLANKS = (BLANK_NAME, EPSILON_NAME, "<blank>")
_WHITE_SPACE = re.compile(r"\s")
_NOT_PLAIN_IN_YAML = re.compile('["\\\\\0-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]')


def word_symbols(lexicon: Lexicon, *more_words: str) -> Symbols:
    """Recipes take each id from that of #0 on for a disambiguation symbol, so a new table ends with #0."""
    return lexicon.without_silence().words.extended([*more_words, BACKOFF_NAME, SENTENCE_START, SENTENCE_END])


def k2_word_symbols(lexicon: Lexicon) -> Symbols:
    """icefall looks up <UNK> for the words of a reference that the table lacks."""
    return word_symbols(lexicon, "<UNK>")


def disambiguation_names(lexicon: Lexicon) -> list[str]:
    return [f"#{mark}" for mark in range(ambiguity_marks(lexicon.spellings).max(initial=0) + 1)]


def words(_: Tokens, lexicon: Lexicon) -> str:
    return symbol_table_text(word_symbols(lexicon).names)


def model_tokens(tokens: Tokens, _: Lexicon) -> str:
    return symbol_table_text(tokens.names)


def units(tokens: Tokens, _: Lexicon) -> str:
    return symbol_table_text(_without_spaces(_distinct(tokens.names)))


def input_labels(tokens: Tokens, lexicon: Lexicon) -> str:
    """The names of the graph's input labels, which are columns plus one."""
    names = _with_usual_blank(tokens) if EPSILON_NAME in tokens.names else _distinct(tokens.names)
    return symbol_table_text([EPSILON_NAME, *_without_spaces(names), *disambiguation_names(lexicon)])


def sherpa_tokens(tokens: Tokens, _: Lexicon) -> str:
    found = next((name for name in _SHERPA_BLANKS if name in tokens.names), None)
    return symbol_table_text(
        tokens.names if found == tokens.names[tokens.blank] else _with_usual_blank(tokens)
    )


def k2_tokens(tokens: Tokens, lexicon: Lexicon) -> str:
    return symbol_table_text([*_without_spaces(_distinct(tokens.names)), *disambiguation_names(lexicon)])


def k2_words(_: Tokens, lexicon: Lexicon) -> str:
    return symbol_table_text(_without_spaces(k2_word_symbols(lexicon).names))


def nemo_tables(tokens: Tokens, lexicon: Lexicon) -> Tables:
    """NeMo counts the columns by the id of #0, and looks <unk> up on both sides."""
    inputs = Symbols((EPSILON_NAME, *_with_usual_blank(tokens), BACKOFF_NAME))
    return inputs.extended([_UNKNOWN]), word_symbols(lexicon).extended([_UNKNOWN])


def nemo_words(tokens: Tokens, lexicon: Lexicon) -> str:
    return symbol_table_text(nemo_tables(tokens, lexicon)[1].names)


def funasr_config(_: Tokens, lexicon: Lexicon) -> str:
    """Despite its name, `token_list` holds the words. Unquoted, `no` and `null` would not be text."""
    names = word_symbols(lexicon).names
    escaped = (_NOT_PLAIN_IN_YAML.sub(lambda match: f"\\u{ord(match[0]):04x}", name) for name in names)
    return "token_list:\n" + "".join(f'- "{name}"\n' for name in escaped)


def funasr_lexicon(tokens: Tokens, lexicon: Lexicon) -> str:
    """FunASR spells a run-time hotword by looking up each character, and skips those that it misses."""
    has_whole_words = tokens.boundary == CONTINUATION
    whole = [
        name
        for name in tokens.labels
        if (len(name) == 1 and not name.isspace())
        or (has_whole_words and not name.endswith(CONTINUATION) and not is_special(name))
    ]
    return _lexicon_text(tokens, _with_token_words(lexicon.without_silence(), whole, whole, tokens))


def k2_lexicon(tokens: Tokens, lexicon: Lexicon) -> str:
    """icefall's UniqLexicon needs each word before #0. As in its recipes, <unk> spells what nothing does."""
    words = k2_word_symbols(lexicon)
    lexicon = Lexicon(words, lexicon.without_silence().spellings)
    if _UNKNOWN in tokens.labels:
        listed = words.names[1 : words.ids[BACKOFF_NAME]]
        unspelled = list(compress(listed, ~lexicon.spellings.covers(len(words))[1:]))
        lexicon = _with_token_words(lexicon, unspelled, [_UNKNOWN] * len(unspelled), tokens)
    return _lexicon_text(tokens, replace(lexicon, words=Symbols(tuple(_without_spaces(words.names)))))


def _with_token_words(lexicon: Lexicon, words: list[str], spelled_as: list[str], tokens: Tokens) -> Lexicon:
    return lexicon.extended(words, Spellings.of(range(len(words)), [[tokens.labels[t]] for t in spelled_as]))


def _lexicon_text(tokens: Tokens, lexicon: Lexicon) -> str:
    ordered = lexicon.spellings.take(np.argsort(lexicon.spellings.word, kind="stable"))
    names = ["", *_without_spaces(tokens.names)]
    spelled, offsets = [names[label] for label in ordered.labels.tolist()], ordered.offsets.tolist()
    return "".join(
        f"{lexicon.words.names[word]}\t{' '.join(spelled[offsets[row] : offsets[row + 1]])}\n"
        for row, word in enumerate(ordered.word.tolist())
    )


def _with_usual_blank(tokens: Tokens) -> list[str]:
    """Any other token called <blk> or <eps> has its column added to keep it apart."""
    reserved = (BLANK_NAME, EPSILON_NAME)
    names = [f"{name}{column}" if name in reserved else name for column, name in enumerate(tokens.names)]
    names[tokens.blank] = BLANK_NAME
    return _distinct(names)


def _distinct(names: Sequence[str]) -> list[str]:
    """A symbol table has each name once. A token's last column keeps it, as in the spellings."""
    last = {name: column for column, name in enumerate(names)}
    return [name if last[name] == column else f"{name}#{column}" for column, name in enumerate(names)]


def _without_spaces(names: Sequence[str]) -> Sequence[str]:
    """For readers that split a line at any white space."""
    if not _WHITE_SPACE.search("".join(names)):
        return names
    return [
        "<space>" if name == " " else _WHITE_SPACE.sub(lambda match: f"<U+{ord(match[0]):04X}>", name)
        for name in names
    ]
