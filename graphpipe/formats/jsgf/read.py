"""Turns a rule of JSGF or SRGS into a graph over words."""

import math
from array import array
from collections.abc import Callable
from pathlib import Path

import numpy as np

from graphpipe.errors import InputError, LimitError, did_you_mean
from graphpipe.formats.srgs import looks_like_srgs
from graphpipe.formats.text import read_head
from graphpipe.fst.connect import connect
from graphpipe.notes import examples, warn
from graphpipe.types.fst import NOT_FINAL, Fst, WordGraph, make_arcs
from graphpipe.types.symbols import EPSILON_NAME, Symbols

from .imports import SUFFIXES, LinkedGrammar
from .syntax import (
    Choice,
    Expansion,
    Reference,
    Repeat,
    Rule,
    Sequence,
    Tagged,
    Written,
)
from .tags import MAX_PHRASES, TagWriter
from .written import with_written_forms, written_grammar_of

MAX_EXPANDED_ITEMS = 2_000_000
_START, _END = 0, 1


def looks_like_jsgf(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES or b"#JSGF" in read_head(path, 1024).upper()


def is_grammar(path: Path) -> bool:
    return looks_like_srgs(path) or looks_like_jsgf(path)


def read_jsgf(
    path: Path,
    rule: str | None,
    rule_key: str,
    is_tag: Callable[[str], bool],
    written: bool = False,
    joins_public: bool = False,
) -> WordGraph:
    """A graph with epsilons of the named rule, or of the only public one. It is an acceptor unless `written`.

    With `joins_public`, several public rules are alternatives.
    Users name the rule under the config key `rule_key`. An undefined `<name>` stays a word if `is_tag`.
    """
    grammar = LinkedGrammar(path, is_tag, written)
    root = _root(grammar, rule or grammar.main.root, rule_key, joins_public)
    graph = _graph_of(grammar, root)
    if written and not grammar.is_srgs and (beside := written_grammar_of(path)):
        writer = LinkedGrammar(beside, is_tag, written)
        if root.name in writer.main.rules:
            return with_written_forms(graph, _graph_of(writer, writer.main.rules[root.name]))
    return graph


def _graph_of(grammar: LinkedGrammar, root: Rule) -> WordGraph:
    path, expander = grammar.main.path, _Expander(grammar)
    graph = expander.graph_of(root)
    if tags := expander.tags.passed_over:
        cause = f"their items hold a slot, a repeat, a very long phrase or over {MAX_PHRASES:,} phrases"
        warn("slots", f"{path.name}: these tags write nothing, as {cause}: {examples(tags)}")
    fst = connect(graph.fst)
    if not fst.num_states:
        remedy = "Each way through it meets <VOID>, or a recursion that never ends."
        raise InputError(path, None, f"the rule <{root.name}> matches nothing.", remedy)
    return WordGraph(fst, graph.words)


def _root(linked: LinkedGrammar, name: str | None, rule_key: str, joins_public: bool) -> Rule:
    grammar = linked.main
    if name is not None:
        name = name if name in grammar.rules else name.strip("<>$")
        if name not in grammar.rules:
            remedy = did_you_mean(name, grammar.rules) or f"Check {rule_key}."
            raise InputError(grammar.path, None, f"there is no rule <{name}>.", remedy)
        return grammar.rules[name]
    public = [rule.name for rule in grammar.rules.values() if rule.is_public]
    if not public:
        remedy = (
            "Name the main rule as the root." if linked.is_srgs else "Write `public` before the main rule."
        )
        raise InputError(grammar.path, None, "no rule is public.", remedy)
    if len(public) > 1 and joins_public:
        return Rule(
            "|".join(public[:3]),
            True,
            grammar.choice([(None, grammar.rules[one].expansion) for one in public]),
        )
    if len(public) > 1:
        cause = f"{len(public)} rules are public: {examples(public)}."
        raise InputError(grammar.path, None, cause, f"Choose one with the option {rule_key}.")
    return grammar.rules[public[0]]


class _Expander:
    """Lays each item out between two states.

    A rule is laid out once for each state that follows it. A rule that ends with itself is followed by the
    same state both times, so right recursion becomes a loop. Any other recursion would never end.
    """

    def __init__(self, grammar: LinkedGrammar) -> None:
        self.grammar = grammar
        self.tags = TagWriter(grammar)
        self.num_states = 2
        self.labels = {EPSILON_NAME: 0}
        self.arcs = array("d")  # source, target, input, output and cost of each
        self.entries: dict[tuple[Rule, int], int] = {}
        self.rule_bits: dict[Rule, int] = {}
        # An item, its source, its target, its cost, and a bit for each rule that it is inside.
        self.waiting: list[tuple[Expansion, int, int, float, int]] = []

    def graph_of(self, root: Rule) -> WordGraph:
        self._open(root, _START, _END, 0)
        for _ in range(MAX_EXPANDED_ITEMS):
            self._lay_out(*self.waiting.pop())
            if not self.waiting:
                return self._graph()
        raise LimitError(
            f"{self.grammar.main.path}: written out in full, <{root.name}> has more than "
            f"{MAX_EXPANDED_ITEMS:,} words and groups.",
            "Move its long lists into phrase files, and use them as slots: <NAME_SLOT>.",
        )

    def _lay_out(self, item: Expansion, source: int, target: int, cost: float, inside: int) -> None:
        match item:
            case str():
                self._add_arc(source, target, item, cost)
            case Written(spoken, label):
                self._add_arc(source, target, spoken, cost, label)
            case Tagged():
                self.waiting.append((self.tags.without_tag(item), source, target, cost, inside))
            case Choice(alternatives):
                self.waiting += [(one, source, target, cost + own, inside) for own, one in alternatives[::-1]]
            case Sequence(()):
                self._add_arc(source, target, EPSILON_NAME, cost)
            case Sequence(items):
                for last in items[:0:-1]:
                    before = self._new_state()
                    self.waiting.append((last, before, target, 0.0, inside))
                    target = before
                self.waiting.append((items[0], source, target, cost, inside))
            case Repeat(repeated, again):
                before, after = self._new_state(), self._new_state()
                self._add_arc(source, before, EPSILON_NAME, cost)
                self._add_arc(after, before, EPSILON_NAME, -math.log(again))
                self._add_arc(after, target, EPSILON_NAME, -math.log1p(-again))
                self.waiting.append((repeated, before, after, 0.0, inside))
            case Reference() if item in self.grammar.targets:
                self._add_arc(source, self._entry(item, target, inside), EPSILON_NAME, cost)
            case Reference(name):
                self._add_arc(source, target, f"<{name}>", cost)

    def _entry(self, reference: Reference, target: int, inside: int) -> int:
        rule = self.grammar.targets[reference]
        if (rule, target) not in self.entries:
            if inside >> self._bit(rule) & 1:
                cause = f"the rule <{rule.name}> uses itself with more to follow, which no graph can hold."
                remedy = "A rule may use itself only as its last item. Write other repeats with * or +."
                raise InputError(self.grammar.paths[reference], reference.line, cause, remedy)
            self._open(rule, self._new_state(), target, inside)
        return self.entries[rule, target]

    def _open(self, rule: Rule, entry: int, target: int, inside: int) -> None:
        self.entries[rule, target] = entry
        self.waiting.append((rule.expansion, entry, target, 0.0, inside | 1 << self._bit(rule)))

    def _bit(self, rule: Rule) -> int:
        return self.rule_bits.setdefault(rule, len(self.rule_bits))

    def _new_state(self) -> int:
        self.num_states += 1
        return self.num_states - 1

    def _add_arc(self, source: int, target: int, word: str, cost: float, output: str = "") -> None:
        ilabel = self.labels.setdefault(word, len(self.labels))
        olabel = self.labels.setdefault(output or word, len(self.labels))
        self.arcs.extend((source, target, ilabel, olabel, cost))

    def _graph(self) -> WordGraph:
        sources, targets, ilabels, olabels, costs = np.array(self.arcs).reshape(-1, 5).T
        finals = np.where(np.arange(self.num_states) == _END, 0, NOT_FINAL)
        fst = Fst.from_arcs(sources, make_arcs(ilabels, olabels, costs, targets), finals)
        return WordGraph(fst, Symbols(tuple(self.labels)))
