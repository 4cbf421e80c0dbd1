"""Words are scanned eight bytes at a time, so their lengths and their places in the text are varied."""

import random
import re

import numpy as np
import pytest

from graphpipe.formats.arpa.read import read_arpa
from graphpipe.kernels.word_table import SCANNED_WORD, WordTable, number_words

pytestmark = pytest.mark.bounds
# Bytes beside the separators' own, with and without the top bit; and 1, which marks the end of a part.
ODD_BYTES = b"\x00\x01\x08\x0b\x0c\x0e\x1f!a\x89\x8a\xa0\xff"


def as_array(text):
    return np.frombuffer(bytearray(text), np.uint8)


@pytest.mark.parametrize("seed", range(20))
def test_the_table_keeps_each_distinct_word_once(seed):
    rng = random.Random(seed)
    stems = [bytes(rng.choices(ODD_BYTES, k=26)) for _ in range(3)]
    words = [rng.choice(stems)[: rng.randint(0, 25)] + bytes([rng.choice(ODD_BYTES)]) for _ in range(2000)]
    text = b"".join(word + bytes([rng.choice(b" \t\r\n")]) for word in words) + b"a\n"
    table = WordTable.empty(len(words), len(text))
    numbers, distinct = table.add(as_array(text)), list(dict.fromkeys([*words, b"a"]))
    assert table.filled_text().tobytes().split(b"\n")[:-1] == distinct
    assert [distinct[number] for number in numbers] == [*words, b"a"]


def test_long_words_with_one_key_stay_apart():
    names = [b"12345678", b"123456789", b"12345678abcdefg", b"12345678abcdefg\x01", b"12345678abcdefgh"]
    text = b"\n".join(names * 2) + b"\n"
    words = np.zeros(2 * len(names), SCANNED_WORD)
    words["key"], words["begin"] = 1 << 63, [match.start() for match in re.finditer(rb"[^\n]+", text)]
    number_words(WordTable.empty(len(names), len(text)), as_array(text), words, True)
    assert words["number"].tolist() == [*range(len(names))] * 2


@pytest.mark.parametrize("seed", range(10))
def test_a_history_that_resembles_the_line_before_is_read_anew(tmp_path, seed):
    rng = random.Random(seed)
    names = ["a" * length + last for length in (0, 1, 5, 6, 7, 8, 15) for last in "ab"]
    bigrams = [(first, second) for first in names for second in names]
    trigrams = sorted({(*rng.choice(bigrams), rng.choice(names)) for _ in range(600)})
    levels = [[(name,) for name in ["<s>", "</s>", *names]], bigrams, trigrams]
    scores = {ngram: -rng.randint(1, 9) for level in levels for ngram in level}
    lines = ["\\data\\"]
    for order, level in enumerate(levels, 1):
        lines.append(f"\\{order}-grams:")
        lines += [
            f"{scores[n]} " + "".join(word + rng.choice([" ", " ", "  ", "\t"]) for word in n) for n in level
        ]
    (tmp_path / "lm.arpa").write_text("\n".join([*lines, "\\end\\\n"]))
    model, ngrams = read_arpa(tmp_path / "lm.arpa"), [()]
    for parent, word in zip(model.parents()[1:], model.trie.word[1:], strict=True):
        ngrams.append((*ngrams[parent], model.words.names[word]))
    assert dict(zip(ngrams[1:], -model.trie.cost[1:] / np.log(10), strict=True)) == pytest.approx(scores)
