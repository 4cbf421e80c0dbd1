"""What a CTC model's small files say about it. Reading them takes neither torch nor the weights."""

import json
import math
from dataclasses import dataclass, replace
from itertools import zip_longest
from pathlib import Path
from typing import Any

from graphpipe.errors import ConfigError, InputError
from graphpipe.formats.text import open_text
from graphpipe.formats.tokens import MAX_TOKENS, TokenFile, read_token_file
from graphpipe.types.tokens import Tokens, is_special, shown

from .hub import description_files, folder_of

_WHOLE_MODEL = "Save the model with its processor: model.save_pretrained() and processor.save_pretrained()."
_BY_HAND = "For another kind of model, give lang.tokens, and run it yourself."
# The samples between two rows of filter-bank features, where the files do not say.
_USUAL_HOP = 160


@dataclass(frozen=True)
class ModelDescription:
    name: str  # on the Hub, or a folder's absolute path
    tokens_path: Path
    tokenizer_path: Path  # the same, for a model without pieces
    token_file: TokenFile  # with a name for each column of the model's output
    blank: str
    sample_rate: int
    samples_a_frame: int

    @property
    def frame_ms(self) -> float:
        return 1000 * self.samples_a_frame / self.sample_rate

    def check_fit(self, tokens: Tokens, remedy: str) -> None:
        """Letter case and the names of special tokens may differ."""
        for column, (own, other) in enumerate(zip_longest(self.token_file.names, tokens.names)):
            if own is None or other is None:
                cause = f"has {len(self.token_file.names):,} columns, but the graph {len(tokens.names):,}"
            elif own.lower() != other.lower() and not (is_special(own) and is_special(other)):
                cause = f"has {shown(own)} in column {column}, but the graph has {shown(other)}"
            else:
                continue
            raise ConfigError(f"The model {self.name} {cause}.", remedy)


def describe_model(name: str) -> ModelDescription:
    folder, files = folder_of(name), {path.name: path for path in description_files(name)}
    piece_models = [each for each in files if each.endswith(".model")]

    def first_of(*names: str) -> Path:
        if found := next(filter(None, map(files.get, names)), None):
            return found
        raise InputError(folder, None, f"the model has no {' or '.join(names)}.", _WHOLE_MODEL)

    config_path = first_of("config.json")
    config = _read_object(config_path)
    if not any(str(kind).endswith("ForCTC") for kind in config.get("architectures") or ()):
        cause = f"this is not a CTC model: its architectures are {config.get('architectures')}."
        raise InputError(config_path, None, cause, _BY_HAND)
    features = _read_object(first_of("preprocessor_config.json", "processor_config.json"))
    features = features.get("feature_extractor", features)
    tokens_path = first_of("vocab.json", "tokenizer.json", *piece_models)
    try:
        file = _with_width(read_token_file(tokens_path), config["vocab_size"])
        blank = file.names[config["blank_token_id" if "blank_token_id" in config else "pad_token_id"]]
        rate, step = int(features["sampling_rate"]), _samples_a_frame(config, features)
    except (KeyError, IndexError, TypeError, ValueError) as error:
        cause = f"its width, blank, sampling rate or frame length cannot be told ({error!r})."
        raise InputError(folder, None, cause, _BY_HAND) from error
    tokenizer_path = first_of("tokenizer.json", *piece_models, "vocab.json")
    return ModelDescription(name, tokens_path, tokenizer_path, file, blank, rate, step)


def _read_object(path: Path) -> dict[str, Any]:
    try:
        with open_text(path) as file:
            return {**json.load(file)}
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError(path, None, f"this is not a JSON object: {error}.", _WHOLE_MODEL) from error


def _with_width(file: TokenFile, width: int) -> TokenFile:
    """A tokenizer may have tokens that the model has no column for, and the other way round."""
    if not 0 < width <= MAX_TOKENS:
        raise ValueError(f"vocab_size is {width}")
    names = (["<column_0>"] * file.first_id + file.names)[:width]
    unnamed = [f"<column_{column}>" for column in range(len(names), width)]
    return replace(file, names=names + unnamed, first_id=0)


def _samples_a_frame(config: dict[str, Any], features: dict[str, Any]) -> int:
    encoder = config.get("encoder_config", config)
    match config["model_type"]:
        case "wav2vec2-bert":
            step = _USUAL_HOP * features.get("stride", 2)
        case "parakeet_ctc":
            step = features.get("hop_length", _USUAL_HOP) * encoder["subsampling_factor"]
        case "lasr_ctc":
            step = features.get("hop_length", _USUAL_HOP) * encoder["subsampling_conv_stride"] ** 2
        case _:
            step = math.prod(encoder["conv_stride"])
    adapter = config["adapter_stride"] ** config["num_adapter_layers"] if config.get("add_adapter") else 1
    return int(step * adapter)
