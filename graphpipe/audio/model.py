"""Runs a CTC model over sound of any length."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from graphpipe.errors import ConfigError, GraphpipeError
from graphpipe.types.arrays import Floats

from .description import ModelDescription
from .extra import from_audio_extra
from .hub import folder_of, weight_files

with from_audio_extra():
    import torch
    import transformers

# In seconds. Longer sound is cut into windows. The frames in a window's margins are left to its neighbours.
WINDOW, MARGIN = 30, 3
# Shorter sound is padded, because a model's convolutions need some.
_SHORTEST = 0.25
# Only training uses it, and some checkpoints leave it out.
_UNUSED_WEIGHT = "masked_spec_embed"


class SpeechModel:
    def __init__(self, description: ModelDescription, device: str = "cpu") -> None:
        self.description = description
        name = description.name
        weight_files(name)
        options = {"trust_remote_code": False, "local_files_only": True}
        try:
            with _quiet_transformers():
                self._features = transformers.AutoFeatureExtractor.from_pretrained(folder_of(name), **options)
                network, loaded = transformers.AutoModelForCTC.from_pretrained(
                    folder_of(name),
                    **options,
                    weights_only=True,
                    # A config could otherwise name an implementation that is fetched from the Hub.
                    attn_implementation="eager",
                    dtype=torch.float32,
                    output_loading_info=True,
                )
            self._network = network.to(device).eval()
        except MemoryError:
            raise
        except Exception as error:  # The libraries raise nothing narrower.
            raise ConfigError(
                f"The model {name} cannot be loaded: {' '.join(str(error).split()):.300}",
                "It must be whole, and of a kind that Transformers has: code in a model is never run.",
            ) from error
        if missing := sorted(key for key in loaded["missing_keys"] if not key.endswith(_UNUSED_WEIGHT)):
            raise ConfigError(
                f"The model {name} has no weights for {missing[0]}.", "Give one that was fine-tuned with CTC."
            )

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process loads the model for itself: torch cannot pickle every network."""
        return SpeechModel, (self.description, str(self._network.device))

    def scores(self, blocks: Iterable[Floats]) -> Iterator[Floats]:
        """Log-probabilities, a window at a time, for blocks of samples at the model's rate."""
        rate, step = self.description.sample_rate, self.description.samples_a_frame
        window, margin = WINDOW * rate // step, MARGIN * rate // step
        samples, first = np.empty(0, np.float32), 0
        for block in blocks:
            samples = np.concatenate([samples, block])
            while len(samples) > window * step:
                yield self._run(samples[: window * step])[first : window - margin]
                samples, first = samples[(window - 2 * margin) * step :], margin
        yield self._run(samples)[first:]

    def _run(self, samples: Floats) -> Floats:
        rate, step = self.description.sample_rate, self.description.samples_a_frame
        if not len(samples):
            return np.empty((0, len(self.description.token_file.names)), np.float32)
        padded = np.pad(samples, (0, max(0, int(_SHORTEST * rate) - len(samples))))
        inputs: Any = self._features(padded, sampling_rate=rate, return_tensors="pt")
        with torch.inference_mode():
            logits = self._network(**inputs.to(self._network.device)).logits[0]
            scores = logits.log_softmax(dim=-1).cpu().numpy()
        if abs(len(scores) - len(padded) / step) > 0.1 * len(scores) + 4 or np.isnan(scores).any():
            raise GraphpipeError(
                f"The model {self.description.name} gave NaN, or not a frame every {step} samples.",
                "Run it yourself, and give its scores to Recognizer.decode or as eval.emissions.",
            )
        return scores[: -(-len(samples) // step)]


@contextmanager
def _quiet_transformers() -> Iterator[None]:
    """What matters in its report on the weights becomes an error of ours."""
    logging = transformers.logging
    verbosity, has_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if has_bars:
            logging.enable_progress_bar()
