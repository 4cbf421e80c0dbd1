"""The export for every decoder that loads one OpenFst file."""

from typing import BinaryIO

from graphpipe.engine.results import NewFile, OutputFiles, StoredFile
from graphpipe.engine.stage import BUILD_COMMANDS, Stage
from graphpipe.export.contract import Contract, checked, checked_epsilon_order
from graphpipe.export.targets import TARGETS
from graphpipe.formats.openfst import INPUT_SORTED, write_const_fst, write_vector_fst
from graphpipe.types.fst import Fst, FstStream
from graphpipe.types.lexicon import Lexicon
from graphpipe.types.tokens import Tokens

from ..keys import ChosenFstType, ChosenTarget
from .folder import note_flags, note_graph, table_files

_WRITERS = {"vector": write_vector_fst, "const": write_const_fst}


class ExportOpenFst(Stage):
    name = "export"
    gives = ("export",)
    commands = BUILD_COMMANDS

    target: ChosenTarget
    fst_type: ChosenFstType

    def applies(self) -> bool:
        return self.target != "k2"

    def run(self, tokens: Tokens, LG: Fst, TLG: FstStream, lexicon: Lexicon) -> OutputFiles:
        target = TARGETS[self.target]
        # No topology adds a cycle, and LG is the smaller graph.
        checked_epsilon_order(LG)
        contract = Contract(
            len(tokens.names), tokens.blank_label, len(lexicon.words), True, target.words_on_any_arc
        )
        embedded = target.embedded_tables(tokens, lexicon) if target.embedded_tables else None

        def write_graph(file: BinaryIO) -> None:
            arcs = _WRITERS[self.fst_type](file, checked(TLG, contract), INPUT_SORTED, embedded)
            note_graph(target.graph, TLG.num_states, arcs, file)
            note_flags(target, self.fst_type, tokens)

        files = {target.graph: NewFile(write_graph), **table_files(target, tokens, lexicon)}
        return OutputFiles({**files}, graphs=(target.graph,))


class _GiveGraphFile(Stage):
    """`graph_file` is TLG as a const FST, whatever the target, for stages that decode with it.

    It loads so much faster than a vector FST, and in so much less memory, that writing it pays.
    """

    gives = ("graph_file",)

    target: ChosenTarget
    fst_type: ChosenFstType

    def is_exported(self) -> bool:
        return self.target != "k2" and self.fst_type == "const"


class ReuseGraphFile(_GiveGraphFile):
    name = "exported_graph"
    stored = False

    def applies(self) -> bool:
        return self.is_exported()

    def run(self, export: OutputFiles) -> NewFile | StoredFile:
        return export.files[export.graphs[0]]


class WriteGraphFile(_GiveGraphFile):
    name = "graph_file"

    def applies(self) -> bool:
        return not self.is_exported()

    def run(self, TLG: FstStream) -> NewFile:
        return NewFile(lambda file: write_const_fst(file, TLG, INPUT_SORTED))
