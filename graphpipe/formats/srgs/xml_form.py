"""Parses the XML form of SRGS. Expat is given no way to open a file, and declared entities are refused."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import NoReturn
from xml.parsers import expat

from graphpipe.errors import InputError
from graphpipe.formats.jsgf.syntax import Expansion, GrammarFile
from graphpipe.formats.text import read_declared_text
from graphpipe.notes import warn

from .rules import SrgsRules, Tag

_ENCODING = re.compile(rb"""<\?xml[^>]*\sencoding\s*=\s*["']([\w.:-]+)""")
_IN_A_RULE = ("item", "one-of", "ruleref", "token", "tag")
_CHILDREN = {
    "": ("grammar",),
    "grammar": ("rule", "tag", "lexicon", "meta", "metadata"),
    "rule": (*_IN_A_RULE, "example"),
    "item": _IN_A_RULE,
    "one-of": ("item",),
}
_FOR_READERS = ("metadata", "example")


@dataclass
class _Element:
    name: str
    attributes: dict[str, str]
    line: int
    is_ignored: bool = False
    texts: list[str] = field(default_factory=list)  # since its last child
    parts: list[Expansion | Tag] = field(default_factory=list)
    alternatives: list[tuple[str | None, Expansion]] = field(default_factory=list)


def parse_xml(path: Path, written: bool) -> GrammarFile:
    builder = _Builder(path, written)
    try:
        builder.parser.Parse(read_declared_text(path, _ENCODING).rstrip(), True)
    except expat.ExpatError as error:
        cause = f"this is not well-formed XML: {expat.ErrorString(error.code)}, at column {error.offset + 1}."
        raise InputError(path, error.lineno, cause, "Close each element, and write & as &amp;.") from error
    return builder.grammar


class _Builder(SrgsRules):
    def __init__(self, path: Path, written: bool) -> None:
        super().__init__(path, written)
        self.open = [_Element("", {}, 1)]
        self.parser = expat.ParserCreate(namespace_separator=" ")
        self.parser.StartElementHandler, self.parser.EndElementHandler = self._start, self._end
        self.parser.CharacterDataHandler = lambda text: self.open[-1].texts.append(text)
        self.parser.EntityDeclHandler = self.parser.SkippedEntityHandler = self._refuse_entity

    def _refuse_entity(self, name: str, *_: object) -> NoReturn:
        cause = f"the entity {name[:40]} is not expanded."
        raise self.error(self.parser.CurrentLineNumber, cause, "Write its text out, or make it a rule.")

    def _start(self, qualified_name: str, attributes: dict[str, str]) -> None:
        parent, name, line = self.open[-1], qualified_name.rpartition(" ")[2], self.parser.CurrentLineNumber
        if not parent.is_ignored:
            if name not in (allowed := _CHILDREN.get(parent.name, ())):
                place = f"in <{parent.name}>" if parent.name else "at the top"
                remedy = f"It has {', '.join(allowed) or 'no element'} there."
                raise self.error(line, f"SRGS has no <{name[:40]}> {place}.", remedy)
            self._take_words(parent)
        if name == "grammar" and not parent.is_ignored:
            self.grammar.root, self.format_of_tags = attributes.get("root"), attributes.get("tag-format", "")
        self.open.append(_Element(name, attributes, line, parent.is_ignored or name in _FOR_READERS))

    def _end(self, _: str) -> None:
        element, parent = self.open.pop(), self.open[-1]
        attributes, line = element.attributes, element.line
        if element.is_ignored:
            return
        if element.name == "tag":
            parent.parts.append(Tag("".join(element.texts)))
            return
        self._take_words(element)
        item = self.sequence(element.parts)
        match element.name:
            case "rule":
                self.grammar.define(
                    self._required(element, "id"), attributes.get("scope") == "public", item, line
                )
            case "item" | "token":
                if "repeat" in attributes:
                    item = self.repeated(item, attributes["repeat"], attributes.get("repeat-prob"), line)
                parent.parts.append(item)
                parent.alternatives.append((attributes.get("weight"), item))
            case "one-of":
                parent.parts.append(self.grammar.choice(element.alternatives, line))
            case "ruleref":
                special = self.special_rule(attributes.get("special", ""), line)
                parent.parts.append(special or self.rule_at(self._required(element, "uri"), line))
            case "lexicon":
                warn("grammar", f"the <lexicon> of line {line} is not read: use lang.lexicon")

    def _take_words(self, element: _Element) -> None:
        """Quotes only bind words into one token, which is said as those words."""
        words = self.words("".join(element.texts).replace('"', " "), element.line)
        if words and element.name not in ("rule", "item", "token"):
            cause = f"the word {str(words[0])[:40]!r} stands directly in <{element.name}>."
            raise self.error(element.line, cause, "Put it in an <item> of a <rule>.")
        element.parts += words
        element.texts.clear()

    def _required(self, element: _Element, attribute: str) -> str:
        if not (value := element.attributes.get(attribute, "").strip()):
            raise self.error(
                element.line, f"this <{element.name}> has no {attribute}.", f'Add {attribute}="...".'
            )
        return value
