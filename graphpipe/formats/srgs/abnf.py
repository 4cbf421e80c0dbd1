"""Parses the ABNF form of SRGS."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

from graphpipe.formats.jsgf.syntax import Expansion, GrammarFile, build_from_syntax
from graphpipe.formats.text import read_declared_text

from .rules import SrgsRules, Tag

if TYPE_CHECKING:
    from lark import Token

_SYNTAX = r"""
start: _HEADER? (root | tag_format | _DECLARATION | TAG ";" | rule)*
root: "root" NAME ";"
tag_format: "tag-format" URI ";"
rule: [SCOPE] NAME "=" choice ";"
choice: alternative ("|" alternative)*
alternative: [WEIGHT] (item | tag)*
tag: TAG
?item: WORD -> word
    | QUOTED -> quoted
    | NAME -> reference
    | ADDRESS -> reference_by_uri
    | "(" choice ")"
    | "[" choice "]" -> optional
    | item REPEAT -> repeat
    | item _LANGUAGE

_HEADER: /#ABNF[^;\n]*;?/i
_DECLARATION: /(language|mode|base|lexicon|meta|http-equiv)\b("[^"]*"|'[^']*'|<[^>]*>|[^;"'<=])*;/
SCOPE: "public" | "private"
NAME: /\$[^ \t\n;=|*+?<>()\[\]{}\/"!$]+/
WORD: /[^ \t\n;=|*+?<>()\[\]{}\/"!$]+/
QUOTED: /"[^"]*"/
URI: /<[^<>\n]*>/
ADDRESS: /\$<[^<>\n]*>(~<[^<>\n]*>)?/
REPEAT: /<[^<>\n]*>/
WEIGHT: /\/[^\/*\n][^\/\n]*\//
TAG: /\{!\{.*?\}!\}|\{[^}]*\}/s
_LANGUAGE: /![A-Za-z][A-Za-z0-9-]*/
%ignore /[ \t\n]+/
%ignore /\/\/[^\n]*/
%ignore /\/\*.*?\*\//s
"""
_ENCODING = re.compile(rb"#ABNF[ \t]+[\d.]+[ \t]+([\w.:-]+)", re.IGNORECASE)
_RULE_LAYOUT = "A rule is `$name = words | other words;`, and a repeat is written <0-1> or <1->."


def parse_abnf(path: Path, written: bool) -> GrammarFile:
    builder = _Builder(path, written)
    build_from_syntax(path, read_declared_text(path, _ENCODING), _SYNTAX, builder, _RULE_LAYOUT)
    return builder.grammar


class _Builder(SrgsRules):
    """Has a method for each rule of the syntax."""

    def start(self, *_: object) -> None:
        pass

    def root(self, name: "Token") -> None:
        self.grammar.root = name[1:]

    def tag_format(self, uri: "Token") -> None:
        self.format_of_tags = uri[1:-1]

    def rule(self, scope: "Token | None", name: "Token", expansion: Expansion) -> None:
        self.grammar.define(name[1:], scope == "public", expansion, name.line)

    def choice(self, *alternatives: tuple["Token | None", Expansion]) -> Expansion:
        return self.grammar.choice(list(alternatives))

    def alternative(
        self, weight: "Token | None", *parts: Expansion | Tag
    ) -> tuple["Token | None", Expansion]:
        return weight, self.sequence(list(parts))

    def tag(self, tag: "Token") -> Tag:
        return Tag(tag[3:-3] if tag.startswith("{!{") else tag[1:-1])

    def word(self, word: "Token") -> Expansion:
        return self.grammar.word(str(word), word.line)

    def quoted(self, text: "Token") -> Expansion:
        return self.sequence([*self.words(text[1:-1], text.line or 1)])

    def reference(self, name: "Token") -> Expansion:
        return self.special_rule(name[1:], name.line or 1) or self.rule_at(f"#{name[1:]}", name.line or 1)

    def reference_by_uri(self, address: "Token") -> Expansion:
        return self.rule_at(address[2:].partition(">")[0], address.line or 1)

    def optional(self, item: Expansion) -> Expansion:
        return self.repeated(item, "0-1", None, 1)

    def repeat(self, item: Expansion, repeat: "Token") -> Expansion:
        counts, _, probability = repeat[1:-1].partition("/")
        return self.repeated(item, counts, probability.rstrip("/ ") or None, repeat.line or 1)
