"""Splits the cost of a path through G among its words."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from graphpipe.lang.pieces import CONTINUES, OPENS
from graphpipe.types.fst import EPSILON
from graphpipe.types.symbols import SENTENCE_END

from .built import BuiltGrammar
from .parts import PartNamer
from .trace import END, Step
from .walk import SentenceGraph


@dataclass
class WordAccount:
    spoken: str = ""
    written: str = ""
    tokens: list[str] = field(default_factory=list)
    parts: dict[str, float] = field(default_factory=dict)

    def add(self, parts: Iterable[tuple[str, float]], tokens: Iterable[str] = ()) -> None:
        self.tokens += tokens
        for name, cost in parts:
            self.parts[name] = self.parts.get(name, 0.0) + cost


def account_for(built: BuiltGrammar, graph: SentenceGraph, path: list[int]) -> list[WordAccount]:
    """One account for each word and one for the sentence's end. Their costs add up to the path's."""
    namer, words = PartNamer(built), list[WordAccount]()
    # What is paid before a word, such as a back-off, belongs to that word.
    coming = WordAccount()
    for step in _steps(built, graph, path):
        maker, parts = namer.parts_of(step)
        account = words[-1] if maker == "silence" and words else coming
        account.add(parts, built.tokens_of(step.ilabel))
        if pronunciation := float(built.spelling_costs[step.ilabel]):
            account.add([("pronunciation", pronunciation)])
        if maker == "silence":
            continue
        if step.ilabel != EPSILON or step.olabel != EPSILON:
            _end_word(built, step, coming, words)
            coming = WordAccount()
        elif words and step.target != END and _returns_to_lm(built, step):
            words[-1].add(coming.parts.items())
            coming = WordAccount()
    coming.spoken = coming.written = SENTENCE_END
    return [*words, coming]


def _steps(built: BuiltGrammar, graph: SentenceGraph, path: list[int]) -> Iterator[Step]:
    """The path's arcs as G has them, and then its final cost."""
    source = 0
    for ilabel, olabel, cost, target in graph.fst.arcs.take(path).tolist():
        step = Step(source, ilabel, olabel, cost - float(built.spelling_costs[ilabel]), graph.states[target])
        yield step
        source = step.target
    yield Step(source, EPSILON, EPSILON, float(built.G.finals[source]), END)


def _end_word(built: BuiltGrammar, step: Step, account: WordAccount, words: list[WordAccount]) -> None:
    """The step's labels name a new word, or go on with an unknown one."""
    spoken, written = (built.names[label] if label else "" for label in (step.ilabel, step.olabel))
    is_piece = built.has_open_vocabulary and spoken.startswith((OPENS, CONTINUES))
    if is_piece and spoken.startswith(CONTINUES):
        words[-1].add(account.parts.items(), account.tokens)
    else:
        words.append(account)
    if is_piece:
        spoken = written = written.removeprefix(OPENS if spoken.startswith(OPENS) else CONTINUES)
    words[-1].spoken += spoken
    words[-1].written += written


def _returns_to_lm(built: BuiltGrammar, step: Step) -> bool:
    """The way out of a slot or of the spelling model belongs to the last word there."""
    left, entered = (built.in_spelling_model[s] or built.slots_at(s) for s in (step.source, step.target))
    return bool(left and not entered)
