"""The stage that adds the topology."""

from typing import Annotated

from graphpipe.engine.stage import Stage, setting
from graphpipe.types.fst import Fst, FstStream
from graphpipe.types.tokens import Tokens

from .expand import expand
from .shapes import TopologyName

Topology = Annotated[
    TopologyName | None,
    setting(
        "topology",
        None,
        "How blanks and repeats are read. Default: the target's, mostly standard (exact CTC).",
    ),
]


class ApplyTopology(Stage):
    name = "topology"
    gives = ("TLG",)
    # TLG goes straight into the exported file, which is cached.
    stored = False

    def run(self, tokens: Tokens, topology: TopologyName, LG: Fst) -> FstStream:
        return expand(LG, topology, tokens.blank_label)
