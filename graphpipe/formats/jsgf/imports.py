"""Finds the rule behind each reference, in the same file or in another."""

import re
from collections.abc import Callable
from pathlib import Path

from graphpipe.errors import InputError, did_you_mean
from graphpipe.formats.srgs import looks_like_srgs, parse_srgs

from .syntax import GrammarFile, Reference, Rule, parse_grammar, read_jsgf_text
from .written import written_grammar_of

SUFFIXES = (".gram", ".jsgf")
# The bounds keep a name within what a file system takes.
_QUALIFIED = r"((?:[\w$-]{1,60}\.){0,12}[\w$-]{1,60})\.([^ \t\n<>.]+)"


def imported_files(path: Path, key: str) -> list[tuple[str, Path]]:
    """Every other file that the grammar of this config key may need, each under a key of its own.

    It does not parse, so a cached run need not either.
    """
    if looks_like_srgs(path):
        return []
    files = list(filter(None, [path, written_grammar_of(path)]))
    for file in files:
        names = dict.fromkeys(match[1] for match in re.finditer(f"<{_QUALIFIED}>", read_jsgf_text(file)))
        for name in names:
            if (found := _file_of(name, file)) and found not in files:
                files.append(found)
    return [(f"{key}.import{place}", file) for place, file in enumerate(files[1:], 1)]


def _file_of(grammar_name: str, importer: Path) -> Path | None:
    """`a.b.polite` is a/b/polite.gram or polite.gram, seen from the importer's folder."""
    *package, name = grammar_name.split(".")
    folders = (importer.parent.joinpath(*package), importer.parent)
    candidates = (folder / f"{name}{suffix}" for folder in folders for suffix in SUFFIXES)
    return next((file.resolve() for file in candidates if file.is_file()), None)


class LinkedGrammar:
    """A grammar with all that it imports. A reference that is missing from `targets` is a slot's tag."""

    def __init__(self, path: Path, is_tag: Callable[[str], bool], written: bool = False) -> None:
        self.is_srgs = looks_like_srgs(path)
        self.main = (parse_srgs if self.is_srgs else parse_grammar)(path, written)
        self.is_tag = is_tag
        self._written = written
        self.targets: dict[Reference, Rule] = {}
        self.paths: dict[Reference, Path] = {}
        self._files = {path.resolve(): self.main}
        self._unlinked = [self.main]
        while self._unlinked:
            self._link(self._unlinked.pop())

    def _link(self, grammar: GrammarFile) -> None:
        imported: dict[str, set[Rule]] = {}
        for statement in grammar.imports:
            for rule in self._qualified(grammar, statement, wildcard=True):
                imported.setdefault(rule.name, set()).add(rule)
        for reference in grammar.references:
            name = reference.name
            self.paths[reference] = grammar.path
            if name in grammar.rules:
                self.targets[reference] = grammar.rules[name]
            elif len(imported.get(name, ())) > 1:
                cause = f"several imports define <{name}>."
                raise InputError(grammar.path, reference.line, cause, f"Write <GRAMMAR.{name}>.")
            elif name in imported:
                (self.targets[reference],) = imported[name]
            elif "." in name and not self.is_srgs:
                (self.targets[reference],) = self._qualified(grammar, reference, wildcard=False)
            elif not self.is_tag(f"<{name}>"):
                remedy = did_you_mean(name, [*grammar.rules, *imported]) or "Define it, or import it."
                raise InputError(grammar.path, reference.line, f"the rule <{name}> is not defined.", remedy)

    def _qualified(self, grammar: GrammarFile, reference: Reference, wildcard: bool) -> list[Rule]:
        """The rules that `<grammar.rule>` or `<grammar.*>` names."""
        match = re.fullmatch(_QUALIFIED, reference.name)
        if not match:
            cause = f"<{reference.name}> does not name a grammar and a rule."
            raise InputError(grammar.path, reference.line, cause, "Write <grammar.rule>.")
        owner = self._grammar_named(match[1], grammar, reference.line)
        visible = {name: rule for name, rule in owner.rules.items() if rule.is_public or owner is grammar}
        if wildcard and match[2] == "*":
            return list(visible.values())
        if match[2] not in visible:
            cause = f"{owner.path.name} has no public rule <{match[2]}>."
            raise InputError(grammar.path, reference.line, cause, "Define it there, after the word public.")
        return [visible[match[2]]]

    def _grammar_named(self, name: str, importer: GrammarFile, line: int) -> GrammarFile:
        if name in (importer.name, importer.name.rpartition(".")[2]):
            return importer
        # Once imported, a grammar may go by the last part of its name.
        imported = (statement.name.rpartition(".")[0] for statement in importer.imports)
        path = _file_of(next((full for full in imported if full.endswith(f".{name}")), name), importer.path)
        if path is None:
            remedy = f"Put {name.rpartition('.')[2]}.gram beside this file."
            raise InputError(importer.path, line, f"the grammar {name} is not found.", remedy)
        if path not in self._files:
            self._files[path] = parse_grammar(path, self._written)
            self._unlinked.append(self._files[path])
        return self._files[path]
