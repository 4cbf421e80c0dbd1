"""Parses one JSGF file. Weights mean what they do in pocketsphinx."""

import math
import re
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from graphpipe.errors import InputError
from graphpipe.formats.text import read_declared_text, split_fields
from graphpipe.types.symbols import RESERVED_SYMBOL

if TYPE_CHECKING:
    from lark import Lark, Token, UnexpectedInput

_SYNTAX = r"""
start: _HEADER? name? (import_ | rule)*
name: "grammar" WORD ";"
import_: "import" REFERENCE ";"
rule: [PUBLIC] REFERENCE "=" choice ";"
choice: alternative ("|" alternative)*
alternative: [WEIGHT] item+
?item: WORD -> word
    | QUOTED -> quoted
    | REFERENCE -> reference
    | "(" choice ")"
    | "[" choice "]" -> optional
    | item "*" -> star
    | item "+" -> plus
    | item TAG -> tag

_HEADER: /#JSGF[^;\n]*;?/i
PUBLIC: "public"
WORD: /[^ \t\n;=|*+<>()\[\]{}\/"]+/
QUOTED: /"(?:[^"\\\n]|\\.)*"/
REFERENCE: /<[^ \t\n<>]+>/
WEIGHT: /\/[^\/*\n][^\/\n]*\//
TAG: /\{(?:[^}\\]|\\.)*\}/s
%ignore /[ \t\n]+/
%ignore /\/\/[^\n]*/
%ignore /\/\*.*?\*\//s
"""
# Tags in ECMAScript, after the W3C's Semantic Interpretation. Only a constant result is a written form.
_CONSTANT = re.compile(r"""(?:out|\$)(?:\._value)? ?= ?(?:"([^"]*)"|'([^']*)'|(-?[\d.]+)) ?;?""")
_SCRIPT = re.compile(r"=|;$|\w\.\w+\(")
_ENCODING = re.compile(rb"#JSGF[ \t]+V?[\d.]+[ \t]+([\w.:-]+)", re.IGNORECASE)
_RULE_LAYOUT = "A rule is `<name> = words | other words;`. Put a word in quotes if it holds punctuation."


@dataclass(frozen=True, eq=False)
class Reference:
    name: str  # without its angle brackets
    line: int


@dataclass(frozen=True, eq=False)
class Sequence:
    items: tuple["Expansion", ...]


@dataclass(frozen=True, eq=False)
class Choice:
    alternatives: tuple[tuple[float, "Expansion"], ...]  # each with its cost


@dataclass(frozen=True, eq=False)
class Repeat:
    """Once or more."""

    item: "Expansion"
    again: float = 0.5  # the probability of going on


@dataclass(frozen=True, eq=False)
class Tagged:
    """Whatever is said of the item, the text is written in its place."""

    item: "Expansion"
    text: str


@dataclass(frozen=True, eq=False)
class Written:
    spoken: str
    label: str


Expansion = str | Reference | Sequence | Choice | Repeat | Tagged | Written

EVEN_ODDS = math.log(2)
NULL = Sequence(())
VOID = Choice(())


@dataclass(frozen=True, eq=False)
class Rule:
    name: str
    is_public: bool
    expansion: Expansion


@dataclass(eq=False)
class GrammarFile:
    path: Path
    name: str = ""
    imports: list[Reference] = field(default_factory=list)
    rules: dict[str, Rule] = field(default_factory=dict)
    references: list[Reference] = field(default_factory=list)
    root: str | None = None  # only SRGS names one

    def define(self, name: str, is_public: bool, expansion: Expansion, line: int | None) -> None:
        if name in self.rules or name in ("NULL", "VOID"):
            raise InputError(
                self.path, line, f"the rule <{name}> is already defined.", "Give it another name."
            )
        self.rules[name] = Rule(name, is_public, expansion)

    def word(self, word: str, line: int | None) -> str:
        if RESERVED_SYMBOL.fullmatch(word):
            raise InputError(self.path, line, f"{word} is a reserved symbol, not a word.", "Remove it.")
        return word

    def choice(self, alternatives: list[tuple[str | None, Expansion]], line: int | None = None) -> Choice:
        """Each alternative comes with its weight as it was written. A lark token knows its own line."""
        lines = [getattr(written, "line", line) for written, _ in alternatives if written]
        weights = [
            1.0 if written is None else self.weight(written, getattr(written, "line", line))
            for written, _ in alternatives
        ]
        total = sum(weights)
        if lines and not 0 < total < math.inf:
            raise InputError(
                self.path, lines[0], f"these weights add up to {total:g}.", "Give one a weight of 1."
            )
        weighted = zip(weights, alternatives, strict=True)
        return Choice(
            tuple((math.log(total) - math.log(weight), item) for weight, (_, item) in weighted if weight)
        )

    def weight(self, written: str, line: int | None) -> float:
        try:
            weight = float(written.strip("/ \t").lower().removesuffix("f"))
        except ValueError:
            weight = math.nan
        if not weight >= 0:
            raise InputError(
                self.path, line, f"{written[:40]} is not a weight.", "Write a number such as 0.5."
            )
        return weight


def tagged(item: Expansion, tag: str) -> Expansion:
    """`tag` is without its braces. A script is never run, and so writes nothing of its own."""
    text = " ".join(tag.split())
    if constant := _CONSTANT.fullmatch(text):
        return Tagged(item, "".join(constant.groups("")))
    return item if _SCRIPT.search(text) else Tagged(item, text)


def read_jsgf_text(path: Path) -> str:
    return read_declared_text(path, _ENCODING)


def parse_grammar(path: Path, written: bool = False) -> GrammarFile:
    """Tags are left out unless `written`."""
    builder = _Builder(GrammarFile(path), written)
    build_from_syntax(path, read_jsgf_text(path), _SYNTAX, builder, _RULE_LAYOUT)
    return builder.grammar


def build_from_syntax(path: Path, text: str, syntax: str, builder: object, remedy: str) -> None:
    """Calls the builder's method for each node of the text's tree, with what its children gave."""
    from lark import UnexpectedInput

    try:
        tree = _parser(syntax).parse(text)
    except UnexpectedInput as error:
        raise InputError(path, max(error.line, 1), _unexpected(error), remedy) from error

    built: dict[int, Any] = {}
    # Children come before their parents, so brackets may nest to any depth.
    for node in tree.iter_subtrees():
        children = [built.pop(id(child), child) for child in node.children]
        built[id(node)] = getattr(builder, node.data)(*children)


@cache
def _parser(syntax: str) -> "Lark":
    from lark import Lark

    return Lark(syntax, parser="lalr")


def _unexpected(error: "UnexpectedInput") -> str:
    found = getattr(error, "token", None)
    if found == "":
        return "the file ends inside a rule: a semicolon or a closing bracket is missing."
    found = str(found or getattr(error, "char", ""))
    if found == "=":
        return "a rule begins here, but the one before it has no semicolon or closing bracket."
    return f"{found[:40]!r} is not expected at column {error.column}."


class _Builder:
    """Has a method for each rule of the syntax."""

    def __init__(self, grammar: GrammarFile, written: bool) -> None:
        self.grammar = grammar
        self.written = written

    def start(self, *_: None) -> None:
        pass

    def name(self, name: "Token") -> None:
        self.grammar.name = str(name)

    def import_(self, name: "Token") -> None:
        self.grammar.imports.append(Reference(name[1:-1], name.line or 1))

    def rule(self, public: "Token | None", name: "Token", expansion: Expansion) -> None:
        self.grammar.define(name[1:-1], public is not None, expansion, name.line)

    def choice(self, *alternatives: tuple["Token | None", Expansion]) -> Expansion:
        return self.grammar.choice(list(alternatives))

    def alternative(self, weight: "Token | None", *items: Expansion) -> tuple["Token | None", Expansion]:
        # A <NULL> after a reference must not keep it from being the rule's last item.
        items = tuple(item for item in items if item is not NULL)
        match items:
            # The standard would give the tag of `new york {NYC}` to the last word, which nobody means.
            case (*words, Tagged(str(last), text)) if all(isinstance(word, str) for word in words):
                return weight, Tagged(Sequence((*words, last)), text)
        return weight, items[0] if len(items) == 1 else Sequence(items)

    def word(self, word: "Token") -> Expansion:
        return self.grammar.word(str(word), word.line)

    def quoted(self, text: "Token") -> Expansion:
        words = split_fields(re.sub(r"\\(.)", r"\1", text[1:-1]))
        return Sequence(tuple(self.grammar.word(word, text.line) for word in words))

    def reference(self, name: "Token") -> Expansion:
        if name in ("<NULL>", "<VOID>"):
            return NULL if name == "<NULL>" else VOID
        self.grammar.references.append(Reference(name[1:-1], name.line or 1))
        return self.grammar.references[-1]

    def tag(self, item: Expansion, tag: "Token") -> Expansion:
        if not self.written or item is NULL:
            return item
        return tagged(item, re.sub(r"\\(.)", r"\1", tag[1:-1]))

    def optional(self, item: Expansion) -> Expansion:
        return Choice(((EVEN_ODDS, item), (EVEN_ODDS, NULL)))

    def plus(self, item: Expansion) -> Expansion:
        return Repeat(item)

    def star(self, item: Expansion) -> Expansion:
        return self.optional(Repeat(item))
