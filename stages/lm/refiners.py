"""The stages that change an n-gram LM, in the order in which they run."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

from pydantic import Field, field_validator, model_validator

from graphpipe.engine.stage import FilePath, Options, Stage, setting
from graphpipe.errors import ConfigError, InputError
from graphpipe.formats.arpa.read import read_arpa
from graphpipe.formats.jsgf.imports import imported_files
from graphpipe.formats.jsgf.read import is_grammar, read_jsgf
from graphpipe.grammar.slots.options import SlotOptions
from graphpipe.grammar.slots.sources import format_of
from graphpipe.grammar.slots.tags import tag_test
from graphpipe.lm.corpus import CutText, as_words
from graphpipe.lm.from_grammar import model_of_grammar
from graphpipe.lm.mix import fit_weights, mix, share_out
from graphpipe.lm.normalize import Normalizer
from graphpipe.lm.prune import limit_vocabulary, prune
from graphpipe.lm.reshape import cut_to_order
from graphpipe.lm.steps import corpus_in_case_of, model_in_case_of, model_of_text, ngrams_for, note_size
from graphpipe.lm.tagging import SlotPhrases, tag_corpus
from graphpipe.lm.text_file import read_corpus
from graphpipe.ranks import LmRank
from graphpipe.types.fst import WordGraph
from graphpipe.types.ngrams import NgramModel
from graphpipe.units import counted

from ..keys import DEFAULT_ORDER, LmCutoffs, LmOrder, LmText, LmUnit, Slots

KIND_OF_SUFFIX = {".arpa": "arpa", ".lm": "arpa"} | dict.fromkeys(
    (".gram", ".jsgf", ".grxml", ".abnf"), "grammar"
)


def _kind_of(file: object) -> str:
    kinds = (KIND_OF_SUFFIX.get(suffix) for suffix in Path(str(file).lower()).suffixes)
    return next(filter(None, kinds), "text")


class MixedLm(Options):
    """One entry of `lm.mix`."""

    arpa: FilePath | None = None
    text: FilePath | None = None
    grammar: FilePath | None = None
    rule: str | None = None  # of the grammar
    ids: bool | None = None  # whether the lines of the text begin with utterance ids
    weight: float | None = Field(None, gt=0, lt=1)

    @model_validator(mode="before")
    @classmethod
    def _from_path(cls, entry: Any) -> Any:
        """A path, alone or as `file`, is read by its ending."""
        entry = {"file": entry} if isinstance(entry, str | Path) else entry
        if not (isinstance(entry, dict) and "file" in entry):
            return entry
        kind = _kind_of(entry["file"])
        return {kind if key == "file" else key: value for key, value in entry.items()}

    @model_validator(mode="after")
    def _has_one_file(self) -> Self:
        if [self.arpa, self.text, self.grammar].count(None) != 2:
            raise ValueError("give either arpa, text or grammar")
        return self


class CutOrder(Stage):
    name = "lm_order"
    gives = ("lm",)
    rank = LmRank.ORDER

    order: LmOrder
    text: LmText

    def applies(self) -> bool:
        return self.order is not None and self.text is None

    def run(self, lm: NgramModel | WordGraph) -> NgramModel:
        assert self.order
        model = ngrams_for("lm.order", lm)
        cut = cut_to_order(model, self.order)
        note_size("cut" if cut.order < model.order else f"not cut by lm.order={self.order}", cut)
        return cut


class MixLms(Stage):
    name = "lm_mix"
    gives = ("lm",)
    rank = LmRank.MIX

    entries: list[MixedLm] = setting(
        "lm.mix",
        [],
        "Further LMs to mix in: a file, or a list such as [{text:a.txt,weight:0.3},{arpa:b},{grammar:c}].",
    )
    order: LmOrder
    cutoffs: LmCutoffs
    unit: LmUnit
    development: FilePath | None = setting(
        "lm.mix_dev", None, "Held-out text on which to fit the weights that lm.mix leaves open."
    )
    development_ids: bool | None = setting(
        "lm.mix_dev_ids", None, "Whether each line of lm.mix_dev begins with an utterance id."
    )
    slots: Slots
    # Read only to check that the cut-offs have a text to apply to.
    text: LmText

    @field_validator("entries", mode="before")
    @classmethod
    def _listed(cls, value: Any) -> Any:
        """`lm.mix.0.weight` may add to a single entry too."""
        if isinstance(value, dict):
            if any(str(key).isdigit() and key != "0" for key in value):
                raise ValueError("to set the keys of further entries, give a list of them")
            first = value.get("0", {}) if isinstance(value.get("0", {}), dict) else {"file": value["0"]}
            return [{key: item for key, item in value.items() if key != "0"} | first]
        return value if isinstance(value, list | tuple) else [value]

    @field_validator("entries")
    @classmethod
    def _leave_weight(cls, entries: list[MixedLm]) -> list[MixedLm]:
        if sum(entry.weight or 0 for entry in entries) > 1 - 1e-9:
            raise ValueError("the weights must sum to less than 1, because the main LM has the rest")
        return entries

    def applies(self) -> bool:
        if any(self.cutoffs) and not (self.text or any(entry.text for entry in self.entries)):
            raise ConfigError(
                "lm.cutoffs applies to text, and none is given.", "For an ARPA file, use lm.prune."
            )
        if self.development and all(entry.weight for entry in self.entries):
            raise ConfigError(
                "lm.mix_dev has no weight to fit.",
                "Name an LM without a weight in lm.mix, or drop lm.mix_dev.",
            )
        return bool(self.entries)

    def cache_parameters(self) -> dict[str, Any]:
        has_grammar = any(entry.grammar for entry in self.entries)
        return super().cache_parameters() | {"slots": list(self.slots) if has_grammar else []}

    def input_files(self) -> Iterator[tuple[str, Path]]:
        yield from super().input_files()
        for number, entry in enumerate(self.entries):
            yield from imported_files(entry.grammar, f"lm.mix.{number}") if entry.grammar else ()

    def run(
        self,
        lm: NgramModel | WordGraph,
        slot_phrases: SlotPhrases | None = None,
        normalizer: Normalizer | None = None,
        cut_text: CutText = as_words,
    ) -> NgramModel:
        main = ngrams_for("lm.mix", lm)
        models = [
            main,
            *(self._model_of(entry, main, slot_phrases, normalizer, cut_text) for entry in self.entries),
        ]
        given = [None, *(entry.weight for entry in self.entries)]
        if self.development:
            text = read_corpus(
                self.development, self.unit, self.development_ids, "lm.mix_dev_ids", normalizer
            )
            weights = fit_weights(models, given, tag_corpus(cut_text(text), slot_phrases))
        else:
            weights = share_out(given)
        mixed = mix(models, weights.tolist())
        shown = ", ".join(f"{weight:.3g}" for weight in weights)
        kind = "fitted weights" if self.development else "weights"
        note_size(f"mixed with the {kind} {shown}", mixed, weights=weights.tolist())
        return mixed

    def _model_of(
        self,
        entry: MixedLm,
        main: NgramModel,
        slots: SlotPhrases | None,
        normalizer: Normalizer | None,
        cut_text: CutText,
    ) -> NgramModel:
        if entry.grammar:
            if (
                _kind_of(entry.grammar) != "grammar"
                and format_of(SlotOptions.model_validate({"file": entry.grammar})) == "phrases"
            ):
                cause = "this is a list, and lm.mix takes only JSGF or SRGS as a grammar."
                remedy = "Give its phrases, one a line, as {text:FILE}, or give the list to a slot."
                raise InputError(entry.grammar, None, cause, remedy)
            graph = read_jsgf(entry.grammar, entry.rule, "rule", tag_test(self.slots), joins_public=True)
            model = model_of_grammar(graph, self.order or DEFAULT_ORDER)
            note_size("from a grammar", model)
            return model_in_case_of(main, model)
        if entry.text:
            if is_grammar(entry.text):
                remedy = "Give it in lm.mix as {grammar:FILE}."
                raise InputError(entry.text, None, "this is a grammar, not text.", remedy)
            corpus = corpus_in_case_of(
                main,
                cut_text(read_corpus(entry.text, self.unit, entry.ids, "its lm.mix entry's ids", normalizer)),
            )
            return model_of_text(
                entry.text, corpus, self.order or DEFAULT_ORDER, self.cutoffs, slots, self.unit
            )
        assert entry.arpa
        model = model_in_case_of(main, read_arpa(entry.arpa))
        return cut_to_order(model, self.order or model.order)


class LimitVocabulary(Stage):
    name = "lm_vocabulary"
    gives = ("lm",)
    rank = LmRank.VOCABULARY

    max_words: int | None = setting(
        "lm.max_words", None, "Keep only this many of the LM's words: the likeliest.", ge=1
    )

    def applies(self) -> bool:
        return self.max_words is not None

    def run(self, lm: NgramModel | WordGraph) -> NgramModel:
        assert self.max_words
        model = ngrams_for("lm.max_words", lm)
        limited = limit_vocabulary(model, self.max_words)
        removed = len(model.words) - len(limited.words)
        note_size(f"less {counted(removed, 'unlikely word')}", limited, removed_words=removed)
        return limited


class PruneLm(Stage):
    name = "lm_prune"
    gives = ("lm",)
    rank = LmRank.PRUNE

    threshold: float = setting(
        "lm.prune",
        0.0,
        "The threshold of relative-entropy pruning, such as 1e-8. To prune to a size, use lm.max_ngrams.",
        ge=0,
        le=1,
    )
    max_ngrams: int | None = setting(
        "lm.max_ngrams", None, "Prune the LM to this many n-grams of all orders.", ge=1
    )

    def applies(self) -> bool:
        return bool(self.threshold or self.max_ngrams)

    def run(self, lm: NgramModel | WordGraph) -> NgramModel:
        model = ngrams_for("lm.prune" if self.threshold else "lm.max_ngrams", lm)
        pruned = prune(model, self.threshold, self.max_ngrams)
        note_size(f"pruned to {sum(pruned.counts) / sum(model.counts):.1%}", pruned)
        return pruned
