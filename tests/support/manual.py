"""Reads the code blocks of the README and the manual."""

import re
from typing import NamedTuple

from .outside import PROJECT

PAGES = [PROJECT / "README.md", *sorted(PROJECT.glob("docs/**/*.md"))]
_BLOCK = re.compile(r'^```(\w*)(?: title="(.*?)")?\n(.*?)^```', re.DOTALL | re.MULTILINE)


class Block(NamedTuple):
    language: str
    file_name: str  # from title="...": the reader is to save the block under this name
    text: str

    def save_in(self, folder):
        (folder / self.file_name).parent.mkdir(parents=True, exist_ok=True)
        (folder / self.file_name).write_text(self.text, encoding="utf-8")

    def commands(self):
        """The lines that begin with `$`, each with its continuation lines or its here-document."""
        command = r"""^\$ (.*<<-? ?['"]?(\w+)['"]?.*\n(?s:.*?)^\2$|(?:.*\\\n)*.*)"""
        return [found[1] for found in re.finditer(command, self.text, re.MULTILINE)]


def blocks_of(page):
    return [Block(*found) for found in _BLOCK.findall(page.read_text(encoding="utf-8"))]
