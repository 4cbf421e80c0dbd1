"""Kaldi's `text` files: an utterance's id, then its words."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from graphpipe.errors import InputError

from .text import read_rows

_LAYOUT = "Each line must be `utterance-id words`, with an id of its own."


def read_transcripts(path: Path) -> dict[str, list[str]]:
    """Each utterance's words, of which it may have none."""
    transcripts: dict[str, list[str]] = {}
    for line, (utterance, *words) in read_rows(path):
        if any(map(str.isspace, utterance)):
            cause = f"the id {utterance[:60]!r} holds a no-break or wide space."
            raise InputError(path, line, cause, "Separate the id and the words with plain spaces or tabs.")
        if transcripts.setdefault(utterance, words) != words:
            raise InputError(path, line, f"the utterance {utterance} has a second transcript.", _LAYOUT)
    if not any(transcripts.values()):
        raise InputError(path, None, "there are no transcripts in it.", _LAYOUT)
    return transcripts


def transcripts_text(transcripts: Mapping[str, Sequence[str]]) -> str:
    return "".join(" ".join([utterance, *words]) + "\n" for utterance, words in transcripts.items())
