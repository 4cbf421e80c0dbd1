"""The stage that adds blanks and repeats to LG."""

from graphpipe.compile.ctc.expand import expand
from graphpipe.compile.ctc.shapes import TopologyName
from graphpipe.engine.stage import Stage
from graphpipe.types.fst import Fst, FstStream
from graphpipe.types.tokens import Tokens


class ExpandLG(Stage):
    name = "TLG"
    gives = ("TLG",)
    # TLG goes straight into the exported file, which is cached.
    stored = False

    def run(self, tokens: Tokens, topology: TopologyName, LG: Fst) -> FstStream:
        return expand(LG, topology, tokens.blank_label)
