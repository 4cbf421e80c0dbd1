"""The manual's commands work, and give the output and the drawings that it shows."""

import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest

from tests.support.command import EXECUTABLE, run_command
from tests.support.manual import PAGES, blocks_of
from tests.support.outside import PROJECT
from tests.support.pages import svg_texts

RUNNABLE = [page for page in PAGES if any(block.language == "console" for block in blocks_of(page))]


def run_line(line):
    needs_shell = re.search(r"[|<>&;$`*]", re.sub(r"'[^']*'|\s#.*", "", line))
    if line.startswith("graphpipe ") and not needs_shell:
        return run_command(*shlex.split(line.replace("\\\n", ""), comments=True)[1:]).stdout
    path = f"{Path(EXECUTABLE).parent}{os.pathsep}{os.environ['PATH']}"
    shell = ["bash", "-eo", "pipefail", "-c", line]
    return subprocess.check_output(shell, env=os.environ | {"PATH": path}, encoding="utf-8")


@pytest.mark.parametrize("page", RUNNABLE, ids=lambda page: page.name)
def test_console_blocks(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for block in blocks_of(page):
        if block.file_name:
            block.save_in(tmp_path)
        elif block.language == "console":
            assert block.commands()
            for line, shown in block.commands():
                printed = run_line(line)
                assert not shown or printed == shown, line
    # A page's drawings are in a folder of its name. Only their layout depends on the fonts.
    for drawing in page.with_suffix("").glob("*.svg"):
        shown, drawn = (path.read_text(encoding="utf-8") for path in (drawing, tmp_path / drawing.name))
        assert sorted(svg_texts(shown)) == sorted(svg_texts(drawn))


def test_the_python_examples(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(
        "".join(block.text for block in blocks_of(PROJECT / "docs/python.md") if block.language == "python"),
        {},
    )
    assert re.fullmatch(
        r".*TLG.fst \d+\nno such file.\n(\{'lm.scale.*\} [\d.]+\n){2}", capsys.readouterr().out
    )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
