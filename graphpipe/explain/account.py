"""Splits the cost of a path through G among its words, and names each part."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from graphpipe.grammar.slots.tags import tags_of
from graphpipe.lang.pieces import CONTINUES, OPENS
from graphpipe.lm.corpus import UNKNOWN_WORDS
from graphpipe.types.fst import EPSILON
from graphpipe.types.ngrams import ROOT
from graphpipe.types.symbols import SENTENCE_END, SENTENCE_START

from .built import BuiltGrammar
from .histories import Ngrams
from .lattice import Arc, Lattice, Path

# What is left of a cost after its known parts are taken off, if it is only float32's rounding.
_ROUNDING = 1e-4

Part = tuple[str, float]


@dataclass
class WordAccount:
    spoken: str = ""
    written: str = ""
    tokens: list[str] = field(default_factory=list)
    parts: dict[str, float] = field(default_factory=dict)

    @property
    def cost(self) -> float:
        return sum(self.parts.values())

    def add(self, parts: Iterable[Part]) -> None:
        for name, cost in parts:
            self.parts[name] = self.parts.get(name, 0.0) + cost


def account_for(built: BuiltGrammar, lattice: Lattice, path: Path) -> list[WordAccount]:
    """One account for each word and one for the sentence's end. Their costs add up to the path's."""
    book, source = _Book(built), 0
    for ilabel, olabel, cost, target in lattice.fst.arcs.take(path.arcs).tolist():
        arc = Arc(ilabel, olabel, cost - float(built.spelling_costs[ilabel]), int(lattice.states[target]))
        book.take_arc(source, arc)
        source = arc.target
    book.finish(source)
    return book.words


class _Book:
    def __init__(self, built: BuiltGrammar) -> None:
        self.built = built
        self.words: list[WordAccount] = []
        self._open = WordAccount()
        # Back-offs that G charged with the last word. An ARPA file charges them to the next, and so do we.
        self._prepaid: list[Part] = []
        self._has_left_lm = False
        # The LM's words so far: after a slot, G may be in a twin of the true history.
        self._context = [SENTENCE_START]

    def take_arc(self, source: int, arc: Arc) -> None:
        built = self.built
        if built.region(source) == "pause":
            self._take_pause(arc.ilabel, arc.cost)
            return
        self._open.add(self._prepaid)
        self._prepaid = []
        self._open.add(self._parts_of(source, arc))
        is_back = built.region(built.after_pause(arc.target)) == "lm"
        if arc.ilabel != EPSILON or arc.olabel != EPSILON:
            self._close_word(arc.ilabel, arc.olabel)
            self._has_left_lm = not is_back
        elif is_back and self._has_left_lm:
            # The way out of a slot or of a spelling belongs to its last word.
            self.words[-1].add(self._open.parts.items())
            self._open, self._has_left_lm = WordAccount(), False

    def finish(self, state: int) -> None:
        self._open.spoken = self._open.written = SENTENCE_END
        source = self._take_ngram(self.built.history(state), [SENTENCE_END]) or "the sentence's end"
        self._open.add([*self._prepaid, (source, float(self.built.G.finals[state]))])
        self.words.append(self._open)

    def _take_pause(self, label: int, cost: float) -> None:
        word = self.words[-1] if self.words else self._open
        word.tokens += self.built.tokens_of(label) if label else []
        word.add([("optional silence, taken" if label else "optional silence, left out", cost)])

    def _close_word(self, ilabel: int, olabel: int) -> None:
        built, word = self.built, self._open
        spoken, written = (built.names[label] if label else "" for label in (ilabel, olabel))
        if cost := float(built.spelling_costs[ilabel]):
            word.add([("pronunciation", cost)])
        if built.spelling_states and spoken.startswith(CONTINUES):
            self.words[-1].add(word.parts.items())
            spoken = written = spoken.removeprefix(CONTINUES)
        else:
            self.words.append(word)
            if built.spelling_states and spoken.startswith(OPENS):
                spoken = written = spoken.removeprefix(OPENS)
        self.words[-1].spoken += spoken
        self.words[-1].written += written
        self.words[-1].tokens += built.tokens_of(ilabel) if ilabel else []
        self._open = WordAccount()

    def _parts_of(self, source: int, arc: Arc) -> list[Part]:
        built, target = self.built, self.built.after_pause(arc.target)
        cost = built.unboosted_cost(source, arc)
        if cost is None:
            return [("hotword that the LM lacks here, with its boost", arc.cost)]
        changes = [("hotword", arc.cost - cost)] if abs(arc.cost - cost) > _ROUNDING else []
        region, next_region = built.region(source), built.region(target)
        if next_region == "spelling" != region:
            entry = self._take_ngram(built.history(source), UNKNOWN_WORDS)
            return [(f"unknown word, by {entry}" if entry else "unknown word", cost)]
        if arc.ilabel != EPSILON and built.word_bonus and region != "spelling":
            changes.insert(0, ("word bonus", -built.word_bonus))
            cost += built.word_bonus
        if region != "lm":
            parts = [(built.region_name(source), cost)]
        elif next_region == "slot":
            parts = [(self._slot_entry(source, target), cost)]
        elif (history := built.history(source)) is not None:
            parts = self._ngram_parts(history, arc.ilabel, cost, target)
        else:
            parts = [("LM's epsilon arc" if arc.ilabel == arc.olabel == EPSILON else "LM", cost)]
        return parts + changes

    def _slot_entry(self, source: int, target: int) -> str:
        assert self.built.slots
        name = self.built.slots.names[self.built.slots_at(target)[0]]
        entry = self._take_ngram(self.built.history(source), tags_of(name))
        return f"into slot {name}, by {entry}" if entry else f"into slot {name}"

    def _ngram_parts(self, history: int, label: int, cost: float, target: int) -> list[Part]:
        ngrams, word = self._ngrams, self.built.names[label]
        if label == EPSILON:
            backoffs = self._backoffs([history, *ngrams.skipped_below(history)])
            if history != ROOT and abs(cost - sum(paid for _, paid in backoffs)) < _ROUNDING:
                return backoffs
            # The one other epsilon between histories passes the tag of a slot that may be empty.
            self._context = ngrams.words_of(self.built.history(target) or ROOT)
            return [("empty slot", cost)]
        ngram = ngrams.find(history, word)
        assert ngram
        name = self._take_ngram(history, [word])
        self._prepaid = self._backoffs(ngrams.skipped_after(ngram))
        return [(name, cost - sum(paid for _, paid in self._prepaid))]

    def _backoffs(self, histories: Iterable[int]) -> list[Part]:
        scale, ngrams = self.built.scale, self._ngrams
        return [
            (f"back-off from [{self._text(node)}]", scale * ngrams.backoff_cost(node)) for node in histories
        ]

    def _take_ngram(self, history: int | None, words: Iterable[str]) -> str:
        """Go on with the first of the words that has an n-gram after the history, and name that n-gram."""
        for word in words:
            if history is not None and (ngram := self._ngrams.find(history, word)):
                self._context.append(word)
                return f"{len(self._ngrams.words_of(ngram))}-gram [{self._text(ngram)}]"
        return ""

    def _text(self, node: int) -> str:
        return " ".join(self._context[-len(self._ngrams.words_of(node)) :])

    @property
    def _ngrams(self) -> Ngrams:
        assert self.built.ngrams
        return self.built.ngrams
