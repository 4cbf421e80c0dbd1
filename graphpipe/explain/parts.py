"""Names the parts of each step's cost: n-grams, back-offs, slots, boosts and so on."""

from collections.abc import Iterable

from graphpipe.grammar.provenance import Refiner
from graphpipe.grammar.slots.tags import tags_of
from graphpipe.lm.corpus import UNKNOWN_WORDS
from graphpipe.types.fst import EPSILON
from graphpipe.types.ngrams import ROOT
from graphpipe.types.symbols import SENTENCE_END, SENTENCE_START

from .built import BuiltGrammar
from .trace import END, ROUNDING, Part, Step, trace


class PartNamer:
    """Takes the steps of one path, in order."""

    def __init__(self, built: BuiltGrammar) -> None:
        self._built = built
        # The LM's words so far. After a slot, G may be in another history's state that has the same arcs.
        self._context = [SENTENCE_START]
        # Back-offs that G charged with the last word. An ARPA file charges them to the next, and so do we.
        self._deferred: list[Part] = []

    def parts_of(self, step: Step) -> tuple[Refiner | None, list[Part]]:
        """The refiner that made the step (None for the LM), and the parts."""
        maker, changes = trace(self._built, step)
        step = step._replace(cost=step.cost - sum(change.cost for change in changes))
        if maker == "lists" and self._built.lexicon.silence in self._built.G.arcs_of(step.source)["ilabel"]:
            maker = "silence"
        if maker == "lists" and step.ilabel and self._built.word_bonus and self._built.slots_at(step.source):
            changes.insert(0, Part("word bonus", -self._built.word_bonus))
            step = step._replace(cost=step.cost + self._built.word_bonus)
        if maker == "silence":
            name = "optional silence, taken" if step.ilabel else "optional silence, left out"
            return maker, [Part(name, step.cost), *changes]
        deferred, self._deferred = self._deferred, []
        return maker, [*deferred, *self._as_made(maker, step), *changes]

    def _as_made(self, maker: Refiner | None, step: Step) -> list[Part]:
        built = self._built
        if maker == "plugin":
            self._context = []
            name = "added by a plugin"
        elif maker == "hotwords":
            name = "hotword that the LM lacks here, with its boost"
        elif maker == "lists" and not built.slots_at(step.source):
            name = "hotword that the LM lacks here"
        elif maker == "open_vocabulary":
            is_inside = built.in_spelling_model[step.source]
            name = "spelling model" if is_inside else self._entry("unknown word", step, UNKNOWN_WORDS)
        elif slots := built.slots_at(step.source):
            name = f"slot {' > '.join(slots)}"
        elif step.target != END and (slots := built.slots_at(step.target)):
            name = self._entry(f"into slot {slots[0]}", step, tags_of(slots[0]))
        else:
            return self._lm_parts(step)
        return [Part(name, step.cost)]

    def _entry(self, name: str, step: Step, words: Iterable[str]) -> str:
        """The way into a slot or the spelling model costs what the n-gram of one of these words does."""
        for word in words:
            if ngram := self._next_ngram(step.source, word):
                return f"{name}, by {self._ngram_name(ngram)}"
        return name

    def _lm_parts(self, step: Step) -> list[Part]:
        ngrams, history = self._built.ngrams, self._built.history(step.source)
        is_epsilon = step.ilabel == step.olabel == EPSILON
        if step.target == END:
            ngram = self._next_ngram(step.source, SENTENCE_END)
            return [Part(self._ngram_name(ngram) if ngram else "the sentence's end", step.cost)]
        if ngrams and history is not None and is_epsilon:
            backoffs = [] if history == ROOT else self._backoffs([history, *ngrams.skipped_below(history)])
            if backoffs and abs(step.cost - sum(part.cost for part in backoffs)) < ROUNDING:
                return backoffs
            # The one other epsilon between histories passes the tag of a slot that may be empty.
            self._context = []
            return [Part("empty slot", step.cost)]
        if ngrams and (ngram := self._next_ngram(step.source, self._built.names[step.ilabel])):
            self._deferred = self._backoffs(ngrams.skipped_after(ngram))
            return [Part(self._ngram_name(ngram), step.cost - sum(part.cost for part in self._deferred))]
        return [Part("LM's epsilon arc" if is_epsilon else "LM", step.cost)]

    def _next_ngram(self, state: int, word: str) -> int | None:
        """The n-gram of the word after the state's history. If there is one, the word joins the context."""
        ngrams, history = self._built.ngrams, self._built.history(state)
        ngram = ngrams.find(history, word) if ngrams and history is not None else None
        if ngram:
            self._context.append(word)
        return ngram

    def _backoffs(self, histories: Iterable[int]) -> list[Part]:
        ngrams, scale = self._built.ngrams, self._built.scale
        assert ngrams
        return [
            Part(f"back-off from [{' '.join(self._words_of(node))}]", scale * ngrams.backoff_cost(node))
            for node in histories
        ]

    def _ngram_name(self, ngram: int) -> str:
        words = self._words_of(ngram)
        return f"{len(words)}-gram [{' '.join(words)}]"

    def _words_of(self, node: int) -> list[str]:
        """The node's words, taken from the context as far back as that is known."""
        assert self._built.ngrams
        words = self._built.ngrams.words_of(node)
        known = self._context[-len(words) :]
        return words[: len(words) - len(known)] + known
