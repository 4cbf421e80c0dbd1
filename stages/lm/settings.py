"""The `lm.*` keys that several stages read."""

from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, NonNegativeInt, model_validator

from graphpipe.engine.stage import FilePath, Options, setting
from graphpipe.types.ngrams import MAX_ORDER

from .corpus import Unit

DEFAULT_ORDER = 3
ARPA_SUFFIXES = {".arpa", ".lm"}


class MixedLm(Options):
    """One entry of `lm.mix`."""

    arpa: FilePath | None = None
    text: FilePath | None = None
    weight: float | None = Field(None, gt=0, lt=1)

    @model_validator(mode="before")
    @classmethod
    def _from_path(cls, entry: Any) -> Any:
        if not isinstance(entry, str | Path):
            return entry
        return {"arpa" if ARPA_SUFFIXES & {*Path(str(entry).lower()).suffixes} else "text": entry}

    @model_validator(mode="after")
    def _has_one_file(self) -> Self:
        if (self.arpa is None) == (self.text is None):
            raise ValueError("give either arpa or text")
        return self


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _leave_weight(entries: list[MixedLm]) -> list[MixedLm]:
    if sum(entry.weight or 0 for entry in entries) > 1 - 1e-9:
        raise ValueError("the weights must sum to less than 1, because the main LM has the rest")
    return entries


def _never_fall(cutoffs: list[int]) -> list[int]:
    if not cutoffs or cutoffs != sorted(cutoffs):
        raise ValueError("give one for each order, and none below the one before")
    return cutoffs


def _one_for_each_order(cutoffs: Any) -> Any:
    """A number alone spares the unigrams, so that no word is lost."""
    return cutoffs if isinstance(cutoffs, list | tuple) else [0, cutoffs]


LmArpa = Annotated[FilePath | None, setting("lm.arpa", None, "The LM as an ARPA file, plain or compressed.")]
LmText = Annotated[
    FilePath | None, setting("lm.text", None, "Text to estimate the LM from, with one sentence a line.")
]
LmOrder = Annotated[
    int | None,
    setting(
        "lm.order",
        None,
        f"The order of LMs from text (default {DEFAULT_ORDER}). An ARPA file is cut to it.",
        ge=1,
        le=MAX_ORDER,
    ),
]
LmCutoffs = Annotated[
    list[NonNegativeInt],
    BeforeValidator(_one_for_each_order),
    AfterValidator(_never_fall),
    setting(
        "lm.cutoffs",
        [0],
        "Leave out n-grams seen no more often than this, by order: [0,0,1]. The last number repeats.",
    ),
]
LmUnit = Annotated[
    Unit | None,
    setting("lm.unit", None, "What is counted in text: word (the default), or char for unsegmented Chinese."),
]
LmMix = Annotated[
    list[MixedLm],
    BeforeValidator(_listed),
    AfterValidator(_leave_weight),
    setting(
        "lm.mix",
        [],
        "Further LMs to interpolate: a file, or a list such as [{text:a.txt,weight:0.3},{arpa:b.arpa}].",
    ),
]
LmPrune = Annotated[
    float,
    setting(
        "lm.prune",
        0.0,
        "The threshold of relative-entropy pruning, such as 1e-8. To prune to a size, use lm.max_ngrams.",
        ge=0,
        le=1,
    ),
]
LmMaxNgrams = Annotated[
    int | None, setting("lm.max_ngrams", None, "Prune the LM to this many n-grams of all orders.", ge=1)
]
LmMaxWords = Annotated[
    int | None, setting("lm.max_words", None, "Keep only this many of the LM's words: the likeliest.", ge=1)
]
