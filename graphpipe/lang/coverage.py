"""How much of an LM can be spelled, and whether that is enough for a graph."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from graphpipe.errors import ConfigError, GraphpipeError
from graphpipe.notes import examples
from graphpipe.types.arrays import Floats, Ints
from graphpipe.types.artifact import artifact
from graphpipe.types.fst import EPSILON, WordGraph
from graphpipe.types.lexicon import Spellings
from graphpipe.types.ngrams import NgramModel
from graphpipe.types.symbols import BACKOFF_NAME, EPSILON_NAME, SENTENCE_END, SENTENCE_START
from graphpipe.types.tokens import is_special

from .speller import Speller

_NOT_WORDS = (EPSILON_NAME, BACKOFF_NAME, SENTENCE_START, SENTENCE_END)
_SLOT_TAG = re.compile("<(.+)_SLOT>")
# A graph is useless without half of both the words and their probability, or without most of the latter.
_HALF, _MOST = 0.5, 0.9


@artifact
@dataclass(frozen=True)
class Coverage:
    """Placeholders are not counted. Shares leave out marks such as `<unk>`, which are not speech."""

    kept: int
    given: int | None  # of those kept, how many the lexicon spells; None without a lexicon
    lexicon_words: tuple[str, ...]  # the first few, for a message
    recased: tuple[str, ...]  # the first few words that are spelled in another case
    num_recased: int
    dropped: tuple[str, ...]  # likeliest first
    lost_words: float
    lost_probability: float
    hint: str = ""  # for a message on the dropped words

    def describe(self) -> str:
        text = f"{self.kept:,} kept, {len(self.dropped):,} dropped"
        if self.dropped:
            text += f" ({self.lost_probability:.2%} of the probability): {examples(self.dropped)}{self.hint}"
        return text

    def describe_sources(self) -> list[str]:
        lines = []
        if self.given is None:
            lines.append(f"{self.kept:,} spelled automatically")
        elif filled := self.kept - self.given:
            lacking = filled + len(self.dropped)
            lines.append(f"{lacking:,} not in the lexicon, {filled:,} of them spelled automatically")
        if self.recased:
            text = f"{self.num_recased:,} spelled in the model's letter case, and output as the LM has them"
            lines.append(f"{text}: {examples(self.recased)}")
        return lines

    def fault(self, has_placeholders: bool, allow_loss: bool = False) -> GraphpipeError | None:
        """Why no graph should be built, if there is a reason."""
        source = "the tokens" if self.given is None else "the lexicon"
        remedy = f"Check that the LM and {source} are for the same language and script{self.hint}."
        if not self.kept and (self.lost_words or not has_placeholders):
            cause = f"The LM and {source} have no word in common: "
            cause += f"the LM has {examples(self.dropped) or 'no words'}"
            if self.lexicon_words:
                cause += f"; the lexicon has {examples(self.lexicon_words)}"
            return GraphpipeError(cause, remedy)
        is_useless = self.lost_probability > (_HALF if self.lost_words > _HALF else _MOST)
        if is_useless and not allow_loss:
            shares = f"{self.lost_words:.0%} of the LM's words, with {self.lost_probability:.0%}"
            return GraphpipeError(
                f"{shares} of its probability, cannot be spelled with {source}: {examples(self.dropped)}",
                f"{remedy} To build without these words, set lang.allow_loss=true.",
            )
        return None


def spell_lm(
    speller: Speller, lm: NgramModel | WordGraph, placeholders: Collection[str]
) -> tuple[Spellings, Coverage]:
    """The spellings have the LM's own word ids."""
    weights = word_weights(lm)
    is_wanted = weights > 0 if isinstance(lm, WordGraph) else np.ones(len(weights), bool)
    is_wanted[[lm.words.ids[name] for name in (*_NOT_WORDS, *placeholders) if name in lm.words]] = False
    ids = np.flatnonzero(is_wanted)
    names, weights = [lm.words.names[word] for word in ids.tolist()], weights[ids]
    _refuse_open_tags(names)
    spellings, is_given, is_recased, _ = speller.trace(names)

    def likeliest(words: Ints) -> Ints:
        return words[np.argsort(-weights[words], kind="stable")]

    is_kept = spellings.covers(len(names))
    dropped = likeliest(np.flatnonzero(~is_kept)).tolist()
    lost = [word for word in dropped if not is_special(names[word])]
    kept, lost_weight = int(is_kept.sum()), float(weights[lost].sum())
    # In a graph's symbol table these are no words, but in an ARPA file they have n-grams.
    reserved = [n for n in (EPSILON_NAME, BACKOFF_NAME) if isinstance(lm, NgramModel) and n in lm.words]
    coverage = Coverage(
        kept=kept,
        given=int(is_given.sum()) if speller.given else None,
        lexicon_words=speller.given.words.names[1:4] if speller.given else (),
        recased=tuple(names[word] for word in likeliest(np.flatnonzero(is_recased))[:3]),
        num_recased=int(is_recased.sum()),
        dropped=(*(names[word] for word in dropped), *reserved),
        lost_words=len(lost) / max(kept + len(lost), 1),
        lost_probability=lost_weight and lost_weight / (lost_weight + float(weights[is_kept].sum())),
        hint=speller.hint_for(names[word] for word in lost),
    )
    return spellings.renumbered(ids), coverage


def word_weights(lm: NgramModel | WordGraph) -> Floats:
    """Each word's unigram probability. A graph has none, so there its arcs are counted."""
    if isinstance(lm, NgramModel):
        return np.exp(-lm.trie.cost[slice(*lm.nodes(1))].astype(np.float64).clip(0))
    counts = np.bincount(lm.fst.arcs["ilabel"], minlength=len(lm.words)).astype(np.float64)
    counts[EPSILON] = 0
    return counts


def _refuse_open_tags(names: list[str]) -> None:
    for name in names:
        if name[0] == "<" and (tag := _SLOT_TAG.fullmatch(name)):
            raise ConfigError(f"The LM's tag {name} has no grammar.", f"Add +slots.{tag[1]}=FILE.")
