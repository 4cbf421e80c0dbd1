"""The stage that adds the topology."""

from graphpipe.compile.ctc.expand import expand
from graphpipe.compile.ctc.shapes import TopologyName
from graphpipe.engine.stage import Stage
from graphpipe.types.fst import Fst, FstStream
from graphpipe.types.tokens import Tokens


class ApplyTopology(Stage):
    name = "topology"
    gives = ("TLG",)
    # TLG goes straight into the exported file, which is cached.
    stored = False

    def run(self, tokens: Tokens, topology: TopologyName, LG: Fst) -> FstStream:
        return expand(LG, topology, tokens.blank_label)
