"""Keeps the bundled sample from mixing with real files by accident."""

from collections.abc import Sequence
from pathlib import Path

from graphpipe.engine.inputs import InputFile
from graphpipe.errors import ConfigError
from graphpipe.types.options import SAMPLE_DIR as SAMPLE_DIR

# Slots, hotwords and test data of the user's own are fine on top of the sample.
_MODEL_KEYS = (
    "lang.tokens",
    "lang.lexicon",
    "lang.tokenizer",
    "lm.arpa",
    "lm.fst",
    "lm.text",
    "lm.grammar.file",
)


def check_sample_use(inputs: Sequence[InputFile], data_dir: Path | None) -> bool:
    """Whether the tokens, the lexicon or the LM come from the sample."""
    files = [file for file in inputs if file.key in _MODEL_KEYS]
    sampled = [file.key for file in files if file.path.resolve().is_relative_to(SAMPLE_DIR)]
    own = [file.key for file in files if file.key not in sampled]
    if sampled and own and data_dir is None:
        raise ConfigError(
            f"{sampled[0]} is the sample's but {own[0]} is yours: the graph would decode nonsense.",
            "Name all your files (lang.tokens=, lang.lexicon=, lm.arpa=) or their folder (data_dir=).\n"
            f"To mix them on purpose, add data_dir={SAMPLE_DIR}",
        )
    return bool(sampled)
