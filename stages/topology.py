"""Settles the topology, and refuses tokens that the target's decoder would misread."""

from graphpipe.compile.ctc.shapes import TopologyName
from graphpipe.engine.stage import Pipeline, Stage
from graphpipe.target import ChosenTarget, ChosenTopology, registered_targets
from graphpipe.types.tokens import Tokens


class ChooseTopology(Stage):
    name = "topology"
    gives = ("topology",)

    target: ChosenTarget
    topology: ChosenTopology

    def check_keys(self, pipeline: Pipeline) -> None:
        # Also for commands that export nothing, such as check and tune.
        for target in pipeline.sources("export"):
            target.check_keys(pipeline)

    def run(self, tokens: Tokens) -> TopologyName:
        target = registered_targets()[self.target]
        target.check_blank(tokens)
        return self.topology or target.topologies[0]
