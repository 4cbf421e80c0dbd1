"""The folder for Kaldi's programs and kaldi-decoder."""

from graphpipe.export import tables
from graphpipe.target import OpenFstTarget
from graphpipe.types.tokens import Tokens


class Kaldi(OpenFstTarget):
    name, decoder = "kaldi", "Kaldi"
    flags = "--acoustic-scale=1 --word-symbol-table=$OUT/words.txt"
    files = (("words.txt", tables.words), ("tokens.txt", tables.model_tokens))
    fst_types = ("vector", "const")

    def load_line(self, tokens: Tokens) -> str:
        if self.fst_type == "const":
            return f"latgen-faster-mapped {self.flags} MODEL $OUT/TLG.fst"
        return f"decode-faster {self.flags} $OUT/TLG.fst"
