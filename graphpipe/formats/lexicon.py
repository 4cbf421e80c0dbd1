"""Text lexicons: on each line a word, perhaps its probability, and its tokens."""

import math
import re
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from graphpipe.errors import InputError
from graphpipe.kernels.jit import kernel
from graphpipe.kernels.scanning import is_line_end, skip_blanks
from graphpipe.kernels.word_table import WordTable, read_word
from graphpipe.types.arrays import Bytes, Flags, Ints
from graphpipe.types.lexicon import Lexicon, Spellings
from graphpipe.types.symbols import EPSILON_NAME, RESERVED_SYMBOL, Symbols
from graphpipe.types.tokens import Tokens, is_disambiguation

from .text import read_head, read_text, split_fields

_NO_WORD = -1
_HEAD_BYTES = 1000
_FIELD = re.compile(r"[^ \t\r\n]+")
_VARIANT = re.compile(r"(?<=[^\n])\([0-9]+\)(?=\n)")
_RESERVED = re.compile(f"\n({RESERVED_SYMBOL.pattern})(?=\n)")
_ALIGNED_SILENCE = re.compile(f"^{EPSILON_NAME}[ \t]+{EPSILON_NAME}[ \t].*", re.MULTILINE)
_WORD_TWICE = re.compile(r"^([^ \t\n]+)[ \t]+\1(?=[ \t])", re.MULTILINE)
_NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
# After the probability, the Montreal Forced Aligner has three more numbers, which concern silence.
_MFA_NUMBERS = 4
_LAYOUT = "Write each line like: hello h e l l o"


class _Lines(NamedTuple):
    """Line i has `tokens[offsets[i]:offsets[i + 1]]`, and none unless all after its word are tokens."""

    word: Ints
    offsets: Ints
    tokens: Ints


def read_lexicon(path: Path, tokens: Tokens) -> Lexicon:
    """Words are numbered as they first appear. A spelling may be there twice."""
    parser = _LineParser(path, tokens)
    text = _with_each_word_once(read_text(path) + "\n")
    lines, written = _scan(text, list(parser.labels))
    words, ids = _merge_variants(path, written, lines.word)
    labels = np.array(list(parser.labels.values()), np.int32)[lines.tokens]
    is_plain = np.diff(lines.offsets) > 0
    rows = np.flatnonzero(is_plain).astype(np.int32)
    spellings = Spellings(
        rows, np.append(lines.offsets[rows], len(labels)), labels, np.zeros(len(rows), np.float32)
    )
    if others := np.flatnonzero(~is_plain & (lines.word != _NO_WORD)).tolist():
        spellings = spellings.followed_by(parser.parse(text.split("\n"), others))
        spellings = spellings.take(np.argsort(spellings.word))
    if not len(spellings.word):
        raise InputError(path, None, "there are no spellings in it.", _LAYOUT)
    lexicon = Lexicon(words, spellings._replace(word=ids[lines.word[spellings.word]]))
    _refuse_one_as_probability(path, lexicon, is_plain[spellings.word], spellings.word + 1, tokens)
    return lexicon


def _with_each_word_once(text: str) -> str:
    """Kaldi's align_lexicon.txt has each word twice. It is known by its line for the optional silence."""
    if EPSILON_NAME not in text or not _ALIGNED_SILENCE.search(text):
        return text
    return _WORD_TWICE.sub(r"\1", _ALIGNED_SILENCE.sub("", text))


def _refuse_one_as_probability(
    path: Path, lexicon: Lexicon, is_plain: Flags, line_numbers: Ints, tokens: Tokens
) -> None:
    """Where 1 is a token, a column of probabilities would put it in front of the spellings."""
    spellings, rows = lexicon.spellings, np.flatnonzero(is_plain)
    has_one = spellings.labels[spellings.offsets[rows]] == tokens.labels.get("1")
    if has_one.all() and any(lexicon.words.names[word][0] != "1" for word in spellings.word[rows]):
        cause = "each word is followed by a number, so this 1 may be a probability or the token 1."
        remedy = "Write the probability as 1.0. If it is the token, put 1.0 in front of it."
        raise InputError(path, int(line_numbers[rows[0]]), cause, remedy)


def begins_with_spellings(path: Path, tokens: Tokens) -> bool:
    """Sorted first, lines such as `10 1 0 |` look like the arcs of an FST, but hold only tokens."""
    lines = read_head(path, _HEAD_BYTES).decode(errors="replace").splitlines()[:-1]
    fields = [field for line in lines for field in split_fields(line)[1:]]
    return bool(fields) and all(field in tokens.labels for field in fields)


def _scan(text: str, token_names: list[str]) -> tuple[_Lines, str]:
    """The lines, and the distinct words with a line end after each."""
    content, count = np.frombuffer(bytearray(text, "utf-8"), np.uint8), text.count("\n")
    names = np.frombuffer(bytearray("".join(f"{name}\n" for name in token_names), "utf-8"), np.uint8)
    tokens, words = WordTable.empty(len(token_names), len(names)), WordTable.empty(count, len(content))
    lines = _Lines(
        np.empty(count, np.int32), np.zeros(count + 1, np.int64), np.empty(len(content) // 2, np.int32)
    )
    tokens.add(names)
    _scan_lines(tokens, content, words, lines)
    return lines._replace(tokens=lines.tokens[: lines.offsets[-1]]), words.filled_text().tobytes().decode()


@kernel
def _scan_lines(tokens: WordTable, text: Bytes, words: WordTable, lines: _Lines) -> None:
    position = 0
    for line in range(len(lines.word)):
        size, is_plain = lines.offsets[line], True
        position, lines.word[line] = skip_blanks(text, position), _NO_WORD
        if not is_line_end(text[position]):
            lines.word[line], position = read_word(words, text, position, True)
            position = skip_blanks(text, position)
        while not is_line_end(text[position]):
            lines.tokens[size], position = read_word(tokens, text, position, False)
            is_plain &= lines.tokens[size] >= 0
            size, position = size + 1, skip_blanks(text, position)
        lines.offsets[line + 1] = size if is_plain else lines.offsets[line]
        position += 1


def _merge_variants(path: Path, written: str, word_of_line: Ints) -> tuple[Symbols, Ints]:
    """The words without a number such as `(2)`, and the id of each written one."""
    bare = _VARIANT.sub("", written) if "(" in written else written
    if reserved := _RESERVED.search(f"\n{bare}"):
        line = int(np.argmax(word_of_line == bare.count("\n", 0, reserved.start()))) + 1
        cause = f"{reserved[1]} has a meaning in graphs and cannot be a word."
        raise InputError(path, line, cause, "Remove the line.")
    names = bare.split("\n")[:-1]
    if len(bare) == len(written):
        return Symbols((EPSILON_NAME, *names)), np.arange(1, len(names) + 1, dtype=np.int32)
    words = Symbols((EPSILON_NAME,)).extended(names)
    return words, words.lookup(names)


class _LineParser:
    """For the lines that have more than a word and its tokens, or less."""

    def __init__(self, path: Path, tokens: Tokens) -> None:
        self.path = path
        self.tokens = tokens
        self.labels = {name: label for name, label in tokens.labels.items() if _FIELD.fullmatch(name)}
        if " " in tokens.labels:
            self.labels.setdefault("<space>", tokens.labels[" "])

    def parse(self, lines: list[str], rows: list[int]) -> Spellings:
        """Each spelling's word is the index of its line. `;;;` begins a comment in CMUdict."""
        rows = [row for row in rows if not lines[row].startswith(";;;")]
        parsed = [self._parse_line(row + 1, *split_fields(lines[row])) for row in rows]
        return Spellings.of(rows, [labels for labels, _ in parsed], [cost for _, cost in parsed])

    def _parse_line(self, line: int, word: str, *fields: str) -> tuple[list[int], float]:
        if "#" in fields and "#" not in self.labels:
            fields = fields[: fields.index("#")]
        if fields and fields[-1] not in self.labels and is_disambiguation(fields[-1]):
            fields = fields[:-1]
        skipped = self._count_numbers(fields)
        if skipped == len(fields):
            raise InputError(self.path, line, f"{word} has no spelling.", _LAYOUT)
        probability = float(fields[0]) if skipped else 1.0
        if not 0 < probability <= 1:
            cause = f"{fields[0]} after {word} is neither a token nor a probability in (0, 1]."
            raise InputError(self.path, line, cause, _LAYOUT)
        try:
            return [self.labels[field] for field in fields[skipped:]], abs(math.log(probability))
        except KeyError as error:
            raise self._unknown_token(line, word, error.args[0]) from None

    def _count_numbers(self, fields: tuple[str, ...]) -> int:
        """A field that is a token is taken for a number only inside a full set of four."""
        numbers = [field for field in fields[:_MFA_NUMBERS] if _NUMBER.fullmatch(field)]
        if len(numbers) == _MFA_NUMBERS and any(field not in self.labels for field in numbers[1:]):
            return _MFA_NUMBERS
        return int(bool(numbers) and numbers[0] == fields[0] and fields[0] not in self.labels)

    def _unknown_token(self, line: int, word: str, token: str) -> InputError:
        if token == self.tokens.names[self.tokens.blank]:
            cause = f"{word} is spelled with the blank, {token}."
            return InputError(self.path, line, cause, "Remove it there, or name another with lang.blank.")
        forms = {"another case": (token.upper(), token.lower())}
        forms["another Unicode form"] = normalize("NFC", token), normalize("NFD", token)
        hints = [f" (it has {n}, in {form})" for form in forms for n in forms[form] if n in self.labels]
        hint = hints[0] if hints else ""
        cause = f"{word} is spelled with {token}, which the token file lacks{hint}."
        remedy = "The lexicon and the tokens must be of the same model."
        if f"{token}_B" in self.labels:
            remedy = "These are the phones of a Kaldi model. Give it as hmm.tree and hmm.model."
        return InputError(self.path, line, cause, remedy)
