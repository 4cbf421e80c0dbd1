"""Makes G from damaged ARPA files. Anything but an InputError ends the program."""

import random
import sys
from pathlib import Path

import numpy as np

from graphpipe.errors import InputError
from graphpipe.formats.arpa import sections
from graphpipe.formats.arpa.read import read_arpa
from graphpipe.lm.from_ngrams import ngrams_to_fst
from graphpipe.notes import collect_notes
from graphpipe.types.symbols import Symbols
from tests.support.builders import arpa_text, random_ngrams

WORDS = ["a", "b", "longer_word", "longer_words"]
INSERTS = [*(bytes([byte]) for byte in b"\n\r \\-.e\xff\0"), b"9" * 400, b"inf", b"<s>", b"</s>", b""]


def damaged_arpa(rng):
    text = bytearray(arpa_text(random_ngrams(rng, WORDS, rng.randint(1, 4))).encode())
    for _ in range(rng.randint(1, 3)):
        place, other = rng.randrange(len(text)), rng.randrange(len(text))
        text[place : place + rng.choice([0, 1, 9])] = rng.choice([*INSERTS, text[other : other + 30]])
    return text


if __name__ == "__main__":
    path, rounds, refused = Path(sys.argv[1], "lm.arpa"), int(sys.argv[2]), 0
    sections.MAX_LINE_BYTES = 200  # many blocks
    for seed in range(rounds):
        path.write_bytes(damaged_arpa(random.Random(seed)))
        with collect_notes():
            try:
                model = read_arpa(path)
            except InputError:
                refused += 1
                continue
            graph = ngrams_to_fst(model, Symbols(("<eps>", *WORDS)))
        assert not np.isnan(model.trie.cost).any() and not np.isnan(model.trie.backoff).any(), seed
        assert graph.arcs["target"].max(initial=0) < graph.num_states, seed
    print(rounds - refused, refused)
