"""What the LM stages say in the summary."""

from typing import Any

from graphpipe.notes import note
from graphpipe.types.ngrams import NgramModel


def note_size(what: str, model: NgramModel, **figures: Any) -> None:
    sizes = " + ".join(f"{count:,}" for count in model.counts)
    text = f"{what}: {model.order}-gram with {sizes} n-grams"
    note("lm", text, order=model.order, ngrams=model.counts, **figures)
