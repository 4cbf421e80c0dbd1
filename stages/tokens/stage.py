"""Reads the token file, and settles which column is the blank."""

from graphpipe.engine.stage import FilePath, Stage, setting
from graphpipe.errors import ConfigError, InputError
from graphpipe.formats.text import read_rows
from graphpipe.notes import note
from graphpipe.types.tokens import WORD_START, Tokens


class TokensStage(Stage):
    name = "tokens"
    gives = ("tokens",)

    path: FilePath | None = setting("lang.tokens", None, "The model's token file.")
    blank: str | None = setting("lang.blank", None, "The blank's name, or first or last if it is not listed.")

    def run(self) -> Tokens:
        if self.path is None:
            raise ConfigError("No token file is given.", "Add lang.tokens=FILE, or a preset: +lang=bpe500.")
        rows = sorted((int(index), name) for _, (name, index) in read_rows(self.path))
        names = [name for _, name in rows if not (name[0] == "#" and name[1:].isdigit())]
        wanted = [self.blank] if self.blank else ["<blk>", "<blank>", "<pad>", "<eps>"]
        blank = next((name for name in wanted if name in names), None)
        if blank is None:
            raise InputError(self.path, None, "no token is the blank.", "Name it with lang.blank.")
        if names[0] == "<eps>" != blank:
            del names[0]
        boundary = WORD_START if any(name[0] == WORD_START for name in names) else "|" * ("|" in names)
        note("tokens", f"{len(names):,} tokens; the blank is {blank}", count=len(names))
        return Tokens(tuple(names), names.index(blank), boundary)
