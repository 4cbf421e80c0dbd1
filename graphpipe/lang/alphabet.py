"""What a model's tokens are: letters, pieces or phones, in which case, and of which scripts."""

import re
from collections.abc import Iterator
from itertools import count
from unicodedata import normalize

from graphpipe.types.tokens import BYTE_LEVEL_WORD_START, PIECE_MARKS, WORD_START, Tokens, is_special

# Thai, Lao, Myanmar, Khmer, kana and Han: the scripts that are written without spaces.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u3007\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff"
_UNSPACED += "\uf900-\ufaff\U00020000-\U000323af"
UNSPACED = re.compile(f"[{_UNSPACED}]+")
# Each character of those scripts, and each run of others.
SEGMENT = re.compile(f"[{_UNSPACED}]|[^{_UNSPACED}]+")

# Letters that IPA has and hardly any spelling does.
_PHONETIC = frozenset("ɪʊʃʒɑɹʌɾːˈˌɡɐɜʁʎʔɕʂɚɝɫɯɤʑʐʝɥɒ")
# An alphabet may have a few digraphs.
_FEW = 0.1
_MULTILINGUAL_SIZE = 1000


def plain_names(tokens: Tokens) -> list[str]:
    """The tokens that stand for text."""
    is_piece_model = tokens.boundary in PIECE_MARKS
    return [n for n in tokens.labels if not is_special(n) and (is_piece_model or n != tokens.boundary)]


def are_characters(tokens: Tokens) -> bool:
    """Whether a word can be written in these tokens in just one way, as its characters."""
    mark = tokens.boundary * (tokens.boundary in PIECE_MARKS)
    names = [name for name in plain_names(tokens) if not UNSPACED.search(name)]
    longer = sum(len(name.replace(mark, "", 1)) > 1 for name in names)
    is_phonetic = len(_PHONETIC.intersection(names)) > 1 and len(tokens.names) < _MULTILINGUAL_SIZE
    return longer <= _FEW * len(names) and not is_phonetic


def are_phones(tokens: Tokens) -> bool:
    return tokens.boundary not in PIECE_MARKS and not are_characters(tokens)


def cased_names(tokens: Tokens) -> list[str]:
    """The text of the tokens that shows the model's letter case, which stand-ins for bytes do not."""
    names = plain_names(tokens)
    return [name.encode("ascii", errors="ignore").decode() for name in names] if byte_table(tokens) else names


def spaces_every_character(tokens: Tokens) -> bool:
    """Whether the model seems to have learnt Chinese with a space before each character, as icefall's do."""
    if tokens.boundary != WORD_START:
        return False
    runs = [run for name in tokens.names for run in UNSPACED.findall(name)]
    opens_words = any(name[0] == WORD_START and UNSPACED.match(name, 1) for name in tokens.names)
    return bool(byte_table(tokens)) or (opens_words and all(len(run) == 1 for run in runs))


def byte_table(tokens: Tokens) -> str:
    """The character that stands for each byte in byte-level pieces. Empty for other tokens."""
    if tokens.boundary == BYTE_LEVEL_WORD_START:
        printable = {*range(ord("!"), ord("~") + 1), *range(0xA1, 0x100)} - {0xAD}
        return _table(printable, map(chr, count(0x100)))
    # icefall skips the characters that SentencePiece would normalise.
    stable = (char for char in map(chr, count(0x100)) if normalize("NFKC", char) == char)
    table = _table(set(range(ord(" "), ord("~") + 1)), stable)
    used = set("".join(plain_names(tokens))) - {WORD_START}
    first_bytes_of_han = used.intersection(table[0xE4:0xEA])
    return table if len(first_bytes_of_han) > 2 and used.issubset(table) else ""


def _table(as_they_are: set[int], stand_ins: Iterator[str]) -> str:
    return "".join(chr(byte) if byte in as_they_are else next(stand_ins) for byte in range(256))
