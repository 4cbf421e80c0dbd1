"""Makes the sample's synthetic emissions from eval/text: python scripts/sample/emissions.py

No model and no speech are involved. Each token of a transcript gets a peak, and some get a stronger rival.
"""

import numpy as np
import sentencepiece
from pronounce import pronunciations

from graphpipe.config.sample import SAMPLE_DIR
from graphpipe.formats.text import read_rows
from graphpipe.formats.transcripts import read_transcripts
from graphpipe.types.arrays import Floats

BLANK_COLUMN = 0
PEAK = 14.0
SHARE_MISHEARD = 0.06


def main() -> None:
    pieces = sentencepiece.SentencePieceProcessor(model_file=str(SAMPLE_DIR / "lang_bpe_500/bpe.model"))
    spellers = {
        "bpe500": ("lang_bpe_500", lambda word: pieces.encode(word, out_type=str)),
        "char": ("lang_char", lambda word: [*word, "|"]),
        "phone": ("lang_phone", lambda word: pronunciations(word)[0].split()),
    }
    transcripts = read_transcripts(SAMPLE_DIR / "eval/text")
    for name, (folder, spell) in spellers.items():
        columns = {token: int(column) for _, (token, column) in read_rows(SAMPLE_DIR / folder / "tokens.txt")}
        rng = np.random.default_rng(0)
        emissions = {
            utterance: logits([columns[token] for word in words for token in spell(word)], len(columns), rng)
            for utterance, words in transcripts.items()
        }
        np.savez_compressed(SAMPLE_DIR / f"eval/{name}.npz", **emissions)


def logits(spoken: list[int], num_tokens: int, rng: np.random.Generator) -> Floats:
    """Three frames a token: a blank, the token or its rival, and a blank with an echo of the token."""
    scores = np.zeros((len(spoken), 3, num_tokens), np.float16)
    scores[:, ::2, BLANK_COLUMN] = PEAK
    for frames, column in zip(scores, spoken, strict=True):
        lead = rng.uniform(0.2, 3) if rng.random() < SHARE_MISHEARD else -rng.uniform(2, 8)
        frames[1, rng.choice(spoken)] = PEAK + lead
        frames[1, column] = PEAK
        frames[2, column] = PEAK + rng.uniform(-6, 0)
    return scores.reshape(-1, num_tokens)


if __name__ == "__main__":
    main()
