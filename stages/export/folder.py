"""What every export has beside its graphs: the target's tables, and lines for the summary."""

from typing import BinaryIO

from graphpipe.engine.results import NewFile
from graphpipe.export.targets import FstType, Target
from graphpipe.notes import note
from graphpipe.types.lexicon import Lexicon
from graphpipe.types.tokens import Tokens


def table_files(target: Target, tokens: Tokens, lexicon: Lexicon) -> dict[str, NewFile]:
    return {name: NewFile.of_text(text_of(tokens, lexicon)) for name, text_of in target.files.items()}


def note_graph(name: str, states: int, arcs: int, file: BinaryIO) -> None:
    text = f"{name}: {states:,} states, {arcs:,} arcs, {file.tell() / 1e6:,.1f} MB"
    note("graph", text, states=states, arcs=arcs, bytes=file.tell())


def note_flags(target: Target, fst_type: FstType, tokens: Tokens) -> None:
    blank = f" {target.blank_flag} {tokens.blank}" if target.blank_flag and tokens.blank else ""
    note("load", target.flags[fst_type] + blank)
