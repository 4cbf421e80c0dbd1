"""Reads damaged copies of the `.seed` files in a folder. Anything but an InputError ends the program."""

import random
import sys
from pathlib import Path

from graphpipe.errors import InputError
from graphpipe.formats.openfst import read_word_graph


def damaged(rng, content):
    content = bytearray(content)
    for _ in range(rng.randint(1, 3)):
        place = rng.randrange(len(content))
        size = rng.choice([0, 1, 1, 1, 4])
        content[place : place + size] = rng.choices(b"\0\1\2\x7f\xff \t\n019.-+eI", k=rng.choice([size, 1]))
    return content


if __name__ == "__main__":
    folder, rng, refused, rounds = Path(sys.argv[1]), random.Random(0), 0, 1500
    seeds = [path.read_bytes() for path in sorted(folder.glob("*.seed"))]
    for _ in range(rounds):
        (folder / "damaged").write_bytes(damaged(rng, rng.choice(seeds)))
        try:
            read_word_graph(folder / "damaged", folder / "table", "words")
        except InputError:
            refused += 1
    print(rounds - refused, refused)
