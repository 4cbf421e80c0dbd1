"""Settles what the target leaves open, and refuses what its decoder would misread, before the build."""

from graphpipe.compile.ctc.shapes import TopologyName
from graphpipe.engine.stage import BUILD_COMMANDS, Stage
from graphpipe.errors import ConfigError
from graphpipe.export.targets import TARGETS
from graphpipe.types.tokens import Tokens

from ..keys import AuxLabels, ChosenFstType, ChosenTarget, K2Graphs, MarkSlots, Topology


class ChooseTopology(Stage):
    name = "target"
    gives = ("topology",)
    commands = (*BUILD_COMMANDS, "tune", "check")
    rank = -1

    target: ChosenTarget
    topology: Topology
    fst_type: ChosenFstType
    k2_graphs: K2Graphs
    aux_labels: AuxLabels
    mark_slots: MarkSlots

    def applies(self) -> bool:
        target = TARGETS[self.target]
        if self.topology and self.topology not in target.topologies:
            raise self._misread(
                f"topology={self.topology}",
                target.misreads_topologies,
                f"Use the topology {' or '.join(target.topologies)}",
            )
        if self.fst_type not in target.flags:
            raise self._misread("export.fst_type=const", "it cannot load a const FST", "Leave the key out")
        if self.mark_slots and not target.words_on_any_arc:
            raise self._misread("mark_slots=true", "it loses labels that start no token", "Leave the key out")
        if self.mark_slots and self.target == "k2" and not self.aux_labels:
            raise ConfigError("export.aux_labels=false would drop the labels of mark_slots.", "Set only one.")
        return True

    def run(self, tokens: Tokens) -> TopologyName:
        target = TARGETS[self.target]
        column = {"first": 0, "last": len(tokens.names) - 1, "any": tokens.blank}[target.blank]
        if tokens.blank != column:
            raise self._misread(
                f"The blank in column {tokens.blank} of {len(tokens.names)}",
                f"it takes the {target.blank} column for the blank",
                f"Give the tokens of a model whose blank is {target.blank} "
                f"(with lang.blank={target.blank} if the file does not list it)",
            )
        return self.topology or target.topologies[0]

    def _misread(self, choice: str, reason: str, remedy: str) -> ConfigError:
        target = TARGETS[self.target]
        return ConfigError(
            f"{choice} does not suit {target.decoder} (target={self.target}): {reason}.",
            f"{remedy}, or use target={target.alternative}.",
        )
