"""Writes out the phrases under a tag, each with its written form."""

import re
from itertools import product
from math import prod
from typing import NamedTuple

from graphpipe.types.written import CONTINUES, written_labels

from .imports import LinkedGrammar
from .syntax import Choice, Expansion, Reference, Sequence, Tagged, Written

MAX_PHRASES = 50_000
# Of a phrase, in words and written characters. Rules that each use the one before twice would have no end.
_MAX_LENGTH = 1000
_RULE = re.compile(r"<([^ <>]+)>")


class _UnlistableError(Exception):
    """The item holds a slot or a repeat, or its phrases are too many or too long."""


class _Phrase(NamedTuple):
    spoken: tuple[str, ...]
    written: str  # with a space before each word, and none before a piece that goes on with one
    cost: float = 0.0
    rules: tuple[tuple[str, str], ...] = ()  # each rule that the item uses itself, and what that writes


class TagWriter:
    def __init__(self, grammar: LinkedGrammar) -> None:
        self.grammar = grammar
        self.passed_over: list[str] = []
        self._listed: dict[Expansion, list[_Phrase]] = {}
        self._choices: dict[Tagged, Expansion] = {}

    def without_tag(self, tagged: Tagged) -> Expansion:
        """The same phrases at the same costs. If they cannot be listed, they are written as before."""
        if tagged not in self._choices:
            try:
                self._choices[tagged] = Choice(tuple(map(_alternative, self._phrases(tagged))))
            except (_UnlistableError, RecursionError):
                self.passed_over.append(f"{{{tagged.text}}}")
                self._choices[tagged] = tagged.item
        return self._choices[tagged]

    def _phrases(self, item: Expansion) -> list[_Phrase]:
        if item not in self._listed:
            phrases = self._list(item)
            if any(len(phrase.spoken) + len(phrase.written) > _MAX_LENGTH for phrase in phrases):
                raise _UnlistableError
            self._listed[item] = phrases
        return self._listed[item]

    def _list(self, item: Expansion) -> list[_Phrase]:
        match item:
            case str() if not self.grammar.is_tag(item):
                return [_Phrase((item,), f" {item}")]
            case Choice(alternatives):
                _check_count(sum(len(self._phrases(one)) for _, one in alternatives))
                return [
                    phrase._replace(cost=cost + phrase.cost)
                    for cost, one in alternatives
                    for phrase in self._phrases(one)
                ]
            case Sequence(items):
                parts = [self._phrases(one) for one in items]
                _check_count(prod(map(len, parts)))
                return list(map(_joined, product(*parts)))
            case Reference(name) if item in self.grammar.targets:
                phrases = self._phrases(self.grammar.targets[item].expansion)
                return [phrase._replace(rules=((name, phrase.written),)) for phrase in phrases]
            case Tagged(inner, text):
                return _rewritten(self._phrases(inner), text)
        raise _UnlistableError


def _check_count(count: int) -> None:
    if count > MAX_PHRASES:
        raise _UnlistableError


def _joined(parts: tuple[_Phrase, ...]) -> _Phrase:
    spoken, written, costs, rules = zip(_Phrase((), ""), *parts, strict=True)
    return _Phrase(sum(spoken, ()), "".join(written), sum(costs), sum(rules, ()))


def _rewritten(phrases: list[_Phrase], text: str) -> list[_Phrase]:
    """`<name>` in the text stands for all that the rule wrote, run together."""
    used = {name for phrase in phrases for name, _ in phrase.rules}
    parts = _RULE.split(f" {text}".replace(f" {CONTINUES}", "") if text else "")

    def value(name: str, phrase: _Phrase) -> str:
        if name not in used:
            return f"<{name}>"
        return "".join(written.lstrip(" ") for rule, written in phrase.rules if rule == name)

    return [
        phrase._replace(
            written="".join(value(part, phrase) if place % 2 else part for place, part in enumerate(parts))
        )
        for phrase in phrases
    ]


def _alternative(phrase: _Phrase) -> tuple[float, Expansion]:
    """Where nothing is said, nothing is written."""
    text = CONTINUES + phrase.written if phrase.written[:1].strip() else phrase.written
    labels = written_labels(text, len(phrase.spoken)) if phrase.spoken else []
    return phrase.cost, Sequence(tuple(map(Written, phrase.spoken, labels)))
