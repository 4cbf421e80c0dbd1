"""Text lexicons: on each line a word, perhaps its probability, and its tokens."""

import math
import re
from functools import reduce
from itertools import repeat
from pathlib import Path

import numpy as np

from graphpipe.errors import InputError
from graphpipe.types.arrays import gather_rows
from graphpipe.types.lexicon import Lexicon, Spellings
from graphpipe.types.symbols import EPSILON_NAME, SENTENCE_END, SENTENCE_START, Symbols
from graphpipe.types.tokens import Tokens, is_disambiguation

from .text import read_text_blocks

_NOT_A_TOKEN, _LINE_END = -1, -2
_VARIANT = re.compile(r"(?<=[^\n])\([0-9]+\)$", re.MULTILINE)
_RESERVED = re.compile(f"\n({EPSILON_NAME}|{SENTENCE_START}|{SENTENCE_END}|#[0-9]+)(?=\n)")
_NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
# After the probability, the Montreal Forced Aligner has three more numbers, which concern silence.
_MFA_NUMBERS = 4
_LAYOUT = "Write each line like: hello h e l l o"


def read_lexicon(path: Path, tokens: Tokens) -> Lexicon:
    """Words are numbered as they first appear. A spelling may be there twice."""
    labels = {"<space>": tokens.labels[" "]} if " " in tokens.labels else {}
    reader = _Reader(path, tokens, labels | tokens.labels | {"\n": _LINE_END})
    blocks = [reader.read(first_line, text) for first_line, text in read_text_blocks(path)]
    if not reader.words:
        raise InputError(path, None, "there are no spellings in it.", _LAYOUT)
    words = Symbols((EPSILON_NAME,)).extended(reader.words)
    spellings = reduce(Spellings.followed_by, blocks)
    is_one_a_word = len(words) == len(reader.words) + 1
    ids = np.arange(1, len(words), dtype=np.int32) if is_one_a_word else words.lookup(reader.words)
    return Lexicon(words, spellings._replace(word=ids[spellings.word]))


class _Reader:
    """Takes all lines that hold just a word and tokens at once, and only the others one by one."""

    def __init__(self, path: Path, tokens: Tokens, labels: dict[str, int]) -> None:
        self.path = path
        self.tokens = tokens
        self.labels = labels
        self.words: list[str] = []  # of each spelling so far

    def read(self, first_line: int, text: str) -> Spellings:
        fields = list(filter(None, f"{text}\n".replace("\t", " ").replace("\n", " \n ").split(" ")))
        codes = np.fromiter(map(self.labels.get, fields, repeat(_NOT_A_TOKEN)), np.int32, len(fields))
        ends = np.flatnonzero(codes == _LINE_END)
        begins = np.concatenate([[0], ends[:-1] + 1])
        filled = np.flatnonzero(begins < ends)
        lines, begins, ends = filled + first_line, begins[filled], ends[filled]
        words = self._checked_words(lines.tolist(), [fields[begin] for begin in begins.tolist()])

        others = np.cumsum(codes == _NOT_A_TOKEN)
        is_odd = (others[ends] > others[begins]) | (ends == begins + 1)
        begins, costs = begins + 1, np.zeros(len(lines), np.float32)
        for row in np.flatnonzero(is_odd).tolist():
            begin = int(begins[row])
            skipped, size, costs[row] = self._parse(int(lines[row]), words[row], fields[begin : ends[row]])
            begins[row], ends[row] = begin + skipped, begin + skipped + size

        kept = np.flatnonzero(begins < ends)
        offsets, items = gather_rows(np.column_stack([begins, ends]).ravel(), 2 * kept)
        numbers = np.arange(len(self.words), len(self.words) + len(kept), dtype=np.int32)
        self.words += words if len(kept) == len(words) else [words[row] for row in kept.tolist()]
        return Spellings(numbers, offsets, codes[items], costs[kept])

    def _checked_words(self, lines: list[int], words: list[str]) -> list[str]:
        """The words without their variant numbers."""
        joined = "\n".join(["", *words, ""])
        if "(" in joined:
            joined = _VARIANT.sub("", joined)
            words = joined.split("\n")[1:-1]
        if reserved := _RESERVED.search(joined):
            line = lines[joined.count("\n", 0, reserved.start())]
            cause = f"{reserved[1]} has a meaning in graphs and cannot be a word."
            raise InputError(self.path, line, cause, "Remove the line.")
        return words

    def _parse(self, line: int, word: str, fields: list[str]) -> tuple[int, int, float]:
        """How many fields come before the spelling, how many it has (none in a comment), and its cost."""
        if word.startswith(";;;"):
            return 0, 0, 0.0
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
        for field in fields[skipped:]:
            if field not in self.labels:
                raise self._unknown_token(line, word, field)
        return skipped, len(fields) - skipped, abs(math.log(probability))

    def _count_numbers(self, fields: list[str]) -> int:
        """A field that is a token is taken for a number only inside a full set of four."""
        numbers = [field for field in fields[:_MFA_NUMBERS] if _NUMBER.fullmatch(field)]
        if len(numbers) == _MFA_NUMBERS and any(field not in self.labels for field in numbers[1:]):
            return _MFA_NUMBERS
        return int(bool(numbers) and numbers[0] == fields[0] and fields[0] not in self.labels)

    def _unknown_token(self, line: int, word: str, token: str) -> InputError:
        if token == self.tokens.names[self.tokens.blank]:
            cause = f"{word} is spelled with the blank, {token}."
            return InputError(self.path, line, cause, "Remove it there, or name another with lang.blank.")
        recased = [name for name in (token.upper(), token.lower()) if name in self.labels]
        hint = f" (it has {recased[0]})" if recased else ""
        cause = f"{word} is spelled with {token}, which the token file lacks{hint}."
        return InputError(self.path, line, cause, "The lexicon and the tokens must be of the same model.")
