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
        """Each line that begins with `$`, with its continuation lines or here-document, and its output."""
        command = r"""^\$ (.*<<-? ?['"]?(\w+)['"]?.*\n(?s:.*?)^\2$|(?:.*\\\n)*.*)\n"""
        pieces = re.split(command, self.text, flags=re.MULTILINE)
        return list(zip(pieces[1::3], pieces[3::3], strict=True))


def blocks_of(page):
    return [Block(*found) for found in _BLOCK.findall(page.read_text(encoding="utf-8"))]
