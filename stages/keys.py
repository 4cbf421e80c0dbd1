"""The config keys that several stages read."""

from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, NonNegativeInt

from graphpipe.compile.separators import (
    Mode,
)
from graphpipe.decode.pruning import MAX_ACTIVE, SPARE_HYPOTHESES, Pruning, default_beam
from graphpipe.engine.stage import FilePath, Options, Pipeline, Stage, setting
from graphpipe.errors import ConfigError
from graphpipe.grammar.slots.options import SlotOptions
from graphpipe.lm.corpus import Unit
from graphpipe.target import ChosenTarget, ChosenTopology, registered_targets
from graphpipe.types.ngrams import MAX_ORDER

TranscriptsFile = Annotated[
    FilePath | None, setting("eval.text", None, "Reference transcripts, as lines of `utterance-id words`.")
]

# So that `key=LG` means the same as `key=[LG]`.
ONE_OR_SEVERAL = BeforeValidator(lambda value: [value] if isinstance(value, str | Path) else value)

LmScale = Annotated[float, setting("lm.scale", 1.0, "Multiplies every cost of the LM.", ge=0, le=1000)]
WordBonus = Annotated[
    float,
    setting("lm.word_bonus", 0.0, "Taken off the cost of every word, after scaling.", ge=-1000, le=1000),
]
Separators = Annotated[
    Mode | None,
    setting(
        "lang.separators",
        None,
        "exact: one after each word. closing: it may also repeat and lead. between: the last may be absent "
        "too. Default: closing if the lexicon's words end in it, else between.",
    ),
]
AllowLoss = Annotated[
    bool, setting("lang.allow_loss", False, "Build the graph even if most of the LM cannot be spelled.")
]

LmFst = Annotated[
    FilePath | None, setting("lm.fst", None, "The LM as a graph G: OpenFst text or binary, or k2's .pt.")
]


def _as_grammar(given: Any) -> Any:
    """A path alone stands for a mapping with no other option."""
    if not isinstance(given, dict):
        return given if given is None or isinstance(given, SlotOptions) else {"file": given}
    for option in _ONLY_FOR_SLOTS:
        # A saved config has every option, at its default.
        if option in given and given[option] != SlotOptions.model_fields[option].default:
            raise ConfigError(f"lm.grammar.{option} is an option of slots only.", "Remove it.")
    if given.get("file") is None:
        raise ConfigError("lm.grammar has no file.", "Write lm.grammar=FILE, or in YAML its key `file`.")
    return given


_ONLY_FOR_SLOTS = ("runtime", "boost", "share", "match_case", "drop_unspellable")
LmGrammar = Annotated[
    SlotOptions | None,
    BeforeValidator(_as_grammar),
    setting("lm.grammar", None, "JSGF, SRGS or a list of phrases as the whole language. It may use slots."),
]
RejectStrength = Annotated[
    float,
    setting("lm.reject_strength", 1.0, "Above 1, more speech is rejected; below 1, less.", ge=0.1, le=10),
]
WordsFile = Annotated[
    FilePath | None,
    setting("lm.words", None, "The symbol table (words.txt) of a G or an L with numeric labels."),
]

DEFAULT_ORDER = 3


def _never_fall(cutoffs: list[int]) -> list[int]:
    if not cutoffs or cutoffs != sorted(cutoffs):
        raise ValueError("give one for each order, and none below the one before")
    return cutoffs


def _one_for_each_order(cutoffs: Any) -> Any:
    """A number alone spares the unigrams, so that no word is lost."""
    return cutoffs if isinstance(cutoffs, list | tuple) else [0, cutoffs]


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
    setting(
        "lm.unit",
        None,
        "The LM's units: word, char (Chinese text), token (the model's own) or nemo (NeMo's codes for "
        "tokens). Default: found.",
    ),
]

OpenVocabulary = Annotated[
    bool, setting("open_vocabulary", False, "Let the graph spell words that the LM lacks.")
]
UnknownCost = Annotated[
    float, setting("lm.unknown_cost", 0.0, "Added to the cost of each word that the open vocabulary spells.")
]


def configured_slots(slots: Any) -> Any:
    """A path alone stands for a slot with no other option, and null turns a preset's slot off."""
    if not isinstance(slots, dict):
        return slots
    for name, slot in slots.items():
        if isinstance(slot, dict) and slot.get("file") is None and not slot.get("runtime"):
            raise ConfigError(
                f"slots.{name} has no file.", f"Add +slots.{name}=FILE, or in YAML its key `file`."
            )
    return {
        str(name): slot if isinstance(slot, dict | list | SlotOptions) else {"file": slot}
        for name, slot in sorted(slots.items(), key=lambda item: str(item[0]))
        if slot is not None
    }


SLOTS_HELP = (
    "+slots.NAME=FILE gives the grammar for the LM's tag <NAME_SLOT>, <NAME> or $NAME. "
    f"A mapping instead of a path gives options: {', '.join(SlotOptions.model_fields)}."
)

Slots = Annotated[dict[str, SlotOptions], BeforeValidator(configured_slots), setting("slots", {}, SLOTS_HELP)]
MarkSlots = Annotated[
    bool, setting("mark_slots", False, "Output <NAME> before the words of each slot and </NAME> after them.")
]
WrittenForms = Annotated[
    bool,
    setting("written_forms", False, "A static graph outputs written forms: 7:30 PM for seven thirty p m."),
]

TokensFile = Annotated[
    FilePath | None,
    setting("lang.tokens", None, "The model's tokens: a table, a list, vocab.json or the tokenizer's file."),
]
LexiconFile = Annotated[
    FilePath | None,
    setting(
        "lang.lexicon", None, "Spellings: a word and its tokens on each line, or an L. Default: automatic."
    ),
]
TokenizerFile = Annotated[
    FilePath | None,
    setting("lang.tokenizer", None, "A SentencePiece .model or .vocab, or tokenizer.json, to spell words."),
]


def is_hybrid(pipeline: Pipeline) -> bool:
    """Whether the graph is for a Kaldi or Vosk model, and not for CTC."""
    return bool(pipeline.sources("hmms") or pipeline.sources("lookahead_words"))


def refuse_hybrid_search(pipeline: Pipeline) -> None:
    if is_hybrid(pipeline):
        raise ConfigError(
            "graphpipe searches only the output of CTC models, so it cannot decode or tune with hmm.* keys.",
            "Build the graph without eval.emissions, and decode with Kaldi or Vosk.",
        )


class HybridModelStage(Stage):
    """A stage that every build for a Kaldi or Vosk model needs. It refuses what only CTC models can do."""

    target: ChosenTarget
    topology: ChosenTopology
    open_vocabulary: OpenVocabulary

    def check_keys(self, pipeline: Pipeline) -> None:
        if pipeline.sources("emissions"):
            refuse_hybrid_search(pipeline)
        if not registered_targets()[self.target].reads_hmms:
            raise ConfigError(
                f"target={self.target} is for CTC models, and the hmm.* keys give a Kaldi model.",
                "Use target=kaldi or target=vosk.",
            )
        if self.topology:
            raise ConfigError(
                "`topology` is for CTC models. A Kaldi model has its own.", "Leave the key out."
            )
        if self.open_vocabulary:
            raise ConfigError(
                "open_vocabulary needs a model of letters or pieces, and a Kaldi model has phones.",
                "Leave the key out. List new words in hotwords.file or a slot, and in lang.lexicon.",
            )


def require_emissions(pipeline: Pipeline) -> None:
    refuse_hybrid_search(pipeline)
    if not pipeline.sources("emissions"):
        raise ConfigError(
            "There is nothing to decode.",
            "Add eval.emissions=FILE (or eval.audio) and eval.text=FILE. "
            "The sample has +eval=bpe500, char and phone.",
        )


def changes_lg(pipeline: Pipeline) -> bool:
    """Whether a plugin makes LG more than L and G, from which the search would compose it."""
    return any(stage.name not in ("slot_trim", "separators") for stage in pipeline.refiners("LG"))


HotwordFile = Annotated[
    FilePath | None,
    setting("hotwords.file", None, "Phrases to favour anywhere: one a line, perhaps with a tab and a boost."),
]
HotwordBoost = Annotated[
    float | None,
    setting(
        "hotwords.boost",
        None,
        "Taken off the cost of every phrase that has no weight. Default: what suits the phrase and the list.",
        ge=0,
        le=100,
    ),
]
HotwordStrength = Annotated[
    float,
    setting("hotwords.strength", 1.0, "Multiplies the gain of phrases that have no weight.", ge=0, le=10),
]
FrameMs = Annotated[
    float,
    setting(
        "eval.frame_ms", 20.0, "Without `model`: the milliseconds of a frame, for times and speeds.", gt=0
    ),
]


class SearchKeys(Options):
    target: ChosenTarget
    open_vocabulary: OpenVocabulary
    hotwords: HotwordFile
    slots: Slots
    beam: float | None = setting(
        "eval.beam",
        None,
        "The beam of the search, as a cost. Default: it follows lm.scale, or is the target's fixed beam.",
        gt=0,
    )
    max_active: int = setting(
        "eval.max_active", MAX_ACTIVE, "The most hypotheses that the search keeps a frame.", ge=2, lt=2**31
    )
    min_active: int | None = setting(
        "eval.min_active",
        None,
        "The beam widens where it holds fewer hypotheses than this. Default: 20, or 1 with open_vocabulary.",
        ge=0,
    )

    @cached_property
    def _has_built_in_lists(self) -> bool:
        from graphpipe.grammar.slots.sources import format_of

        formats = (format_of(options) for options in self.slots.values() if not options.runtime)
        return bool(self.hotwords) or "phrases" in formats

    def pruning_at(self, scale: float, num_columns: int) -> Pruning:
        """The user's limits, or else those that the target's decoder cannot change, or else the defaults."""
        fixed_beam = registered_targets()[self.target].fixed_beam
        has_calls = any(options.runtime for options in self.slots.values())
        beam = fixed_beam or default_beam(
            scale, self.open_vocabulary, self._has_built_in_lists, has_calls, num_columns
        )
        # An open vocabulary has no dead ends.
        spare = 1 if self.open_vocabulary and not fixed_beam else SPARE_HYPOTHESES
        return Pruning(
            float(self.beam or beam), self.max_active, spare if self.min_active is None else self.min_active
        )
