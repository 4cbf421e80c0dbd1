"""Spells words from damaged token files and lexicons. Anything but a GraphpipeError ends the program."""

import json
import random
import sys
from pathlib import Path

from graphpipe.config.sample import SAMPLE_DIR
from graphpipe.errors import GraphpipeError
from tests.support.inputs import read_speller, settings_for, table

NAMES = ["<blk>", "|", "a", "b", "5", "你"]
VOCABULARY = {name: index for index, name in enumerate(["<pad>", "▁", "a", "b", "▁a"])}
TOKEN_FILES = [
    table(NAMES),
    table(["<eps>", *NAMES, "#0"]),
    "\n".join([*NAMES[:1], " ", *NAMES[2:]]),
    table(["<blk>", "a@@", "a", "b", "你"]),
    "<blk>\t0\n▁a\t-1.5\n▁\t-2\na\t-3\nb\t-3\n你\t-4\n",
    json.dumps(VOCABULARY),
    json.dumps(NAMES),
    json.dumps({"added_tokens": [], "model": {"type": "BPE", "vocab": VOCABULARY, "merges": [["▁", "a"]]}}),
]
LEXICON = ";;; x\nab a b |\nab(2) 0.5 b #1\n你 0.5 0.1 2 1 你 # c\n5\t5 a\n"
WORDS = ["ab", "AB", "你a", "你", "", "<unk>", "a\u3000", "▁", "{}"]
INSERTS = [
    *' \t\n\r\0019.-#|▁<>()[]{}",:\\你',
    "",
    "@@",
    "##",
    "<eps>",
    "<s>",
    "1e999",
    "null",
    "\\n",
    "\\ud800",
]


def damaged(rng, content):
    content = bytearray(content.encode() if isinstance(content, str) else content)
    for _ in range(rng.randint(1, 3)):
        place = rng.randrange(len(content) + 1)
        insert = rng.choice(INSERTS).encode() if rng.random() < 0.9 else rng.randbytes(1)
        content[place : place + rng.choice([0, 1, 1, 1, 2, 9])] = insert
    return bytes(content)


def draw_files(rng, model):
    choice = rng.random()
    if choice < 0.4:
        return {"tokens": rng.choice(TOKEN_FILES[:2]), "lexicon": damaged(rng, LEXICON)}
    if choice < 0.43:
        return {"tokens": damaged(rng, model[:8000]) + model[8000:]}
    tokens = damaged(rng, rng.choice(TOKEN_FILES))
    return {
        "tokens": tokens,
        "lexicon": rng.choice([None, None, "a a\n"]),
        "blank": rng.choice([None, None, "first", "last"]),
    }


if __name__ == "__main__":
    folder, rounds, refused = Path(sys.argv[1]), int(sys.argv[2]), 0
    model = (SAMPLE_DIR / "lang_bpe_500" / "bpe.model").read_bytes()
    for seed in range(rounds):
        try:
            speller = read_speller(settings_for(folder, **draw_files(random.Random(seed), model)))
            spellings, tokens = speller.spell(WORDS), speller.tokens
        except GraphpipeError:
            refused += 1
            continue
        assert set(spellings.labels) <= set(tokens.labels.values()), seed
        assert all(spellings.offsets[1:] > spellings.offsets[:-1]), seed
    print(rounds - refused, refused)
