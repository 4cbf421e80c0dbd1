"""Emissions for tests, and the settings that decode the sample's."""

import numpy as np

from graphpipe.config.sample import SAMPLE_DIR

from .builders import BLANK


def sample_settings(lang="char", lm="3gram"):
    folder = SAMPLE_DIR / f"lang_{lang.replace('bpe', 'bpe_')}"
    files = {
        "lang.tokens": folder / "tokens.txt",
        "lang.lexicon": folder / "lexicon.txt",
        "lm.arpa": SAMPLE_DIR / f"lm/{lm}.arpa",
        "eval.emissions": SAMPLE_DIR / f"eval/{lang}.npz",
        "eval.text": SAMPLE_DIR / "eval/text",
    }
    return {key: str(path) for key, path in files.items()}


def clear_speech(tokens, spoken, margin=12.0):
    """Logits in which each spoken token, and then a blank, leads by `margin`."""
    columns = [tokens.index(name) for token in spoken for name in (token, BLANK)]
    return margin * np.eye(len(tokens), dtype=np.float32)[columns]


def write_test_set(folder, emissions, transcripts):
    np.savez(folder / "emissions.npz", **emissions)
    (folder / "text").write_text(
        "".join(f"{u} {text}\n" for u, text in transcripts.items()), encoding="utf-8"
    )
    return {"eval.emissions": str(folder / "emissions.npz"), "eval.text": str(folder / "text")}


def read_lines(path):
    """A file of `utterance-id words`, as a dictionary of strings."""
    return dict(line.partition(" ")[::2] for line in path.read_text(encoding="utf-8").splitlines())
