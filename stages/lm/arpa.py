"""The LM from an ARPA file."""

from typing import Annotated

from graphpipe.engine.stage import FilePath, Stage, setting
from graphpipe.formats.arpa.read import read_arpa
from graphpipe.types.ngrams import NgramModel

LmArpa = Annotated[FilePath | None, setting("lm.arpa", None, "The LM as an ARPA file, plain or compressed.")]


class ReadArpa(Stage):
    name = "arpa"
    gives = ("lm",)

    arpa: LmArpa

    def applies(self) -> bool:
        return self.arpa is not None

    def run(self) -> NgramModel:
        assert self.arpa
        return read_arpa(self.arpa)
