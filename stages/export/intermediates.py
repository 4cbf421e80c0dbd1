"""T, L, G and LG as OpenFst files, with disambiguation symbols, for users who compose on their own."""

from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import BeforeValidator

from graphpipe.engine.results import NewFile, OutputFiles
from graphpipe.engine.stage import BUILD_COMMANDS, Stage, setting
from graphpipe.formats.openfst import INPUT_SORTED, OUTPUT_SORTED, write_vector_fst
from graphpipe.formats.symbol_table import symbol_table_text
from graphpipe.types.fst import EPSILON, Fst
from graphpipe.types.lexicon import Lexicon
from graphpipe.types.symbols import EPSILON_NAME
from graphpipe.types.tokens import Tokens

from ..lg.lexicon_fst import lexicon_fst, with_disambiguation
from ..lg.ranking import ambiguity_marks
from ..topology.stage import Topology
from ..topology.transducer import topology_fst

Intermediates = Annotated[
    tuple[Literal["T", "L", "G", "LG"], ...],
    BeforeValidator(lambda value: [value] if isinstance(value, str) else value),
    setting("intermediates", (), "Further graphs to write to out: any of [T,L,G,LG]."),
]


class _WriteIntermediate(Stage):
    graph: ClassVar[str]
    commands = BUILD_COMMANDS

    intermediates: Intermediates

    def applies(self) -> bool:
        return self.graph in self.intermediates

    def files(self, fst: Fst, order: int, **tables: str) -> OutputFiles:
        graph = {f"{self.graph}.fst": NewFile(lambda file: write_vector_fst(file, fst.stream(), order))}
        return OutputFiles(
            {**graph, **{f"{n}.txt": NewFile.of_text(t) for n, t in tables.items()}}, tuple(graph)
        )


class WriteT(_WriteIntermediate):
    name, graph, gives = "write_T", "T", ("T_file",)

    topology: Topology

    def run(self, tokens: Tokens, lexicon: Lexicon) -> OutputFiles:
        labels = _backoff_label(tokens) + np.arange(len(_disambiguation_names(lexicon)))
        return self.files(topology_fst(self.topology or "standard", tokens, labels), OUTPUT_SORTED)


class WriteL(_WriteIntermediate):
    name, graph, gives = "write_L", "L", ("L_file",)

    def run(self, tokens: Tokens, lexicon: Lexicon) -> OutputFiles:
        backoff = _backoff_label(tokens)
        spellings = with_disambiguation(lexicon.spellings, backoff)
        fst = lexicon_fst(spellings, np.array([backoff]), np.array([len(lexicon.words)]))
        labels = symbol_table_text([EPSILON_NAME, *tokens.names, *_disambiguation_names(lexicon)])
        return self.files(fst, OUTPUT_SORTED, labels=labels)


class WriteG(_WriteIntermediate):
    name, graph, gives = "write_G", "G", ("G_file",)

    def run(self, G: Fst, lexicon: Lexicon) -> OutputFiles:
        arcs = G.arcs.copy()
        arcs["ilabel"][arcs["ilabel"] == EPSILON] = len(lexicon.words)
        return self.files(G._replace(arcs=arcs).sorted_by("ilabel"), INPUT_SORTED)


class WriteLG(_WriteIntermediate):
    name, graph, gives = "write_LG", "LG", ("LG_file",)

    def run(self, LG: Fst) -> OutputFiles:
        return self.files(LG, INPUT_SORTED)


def _backoff_label(tokens: Tokens) -> int:
    return len(tokens.names) + 1


def _disambiguation_names(lexicon: Lexicon) -> list[str]:
    return [f"#{mark}" for mark in range(ambiguity_marks(lexicon.spellings).max(initial=0) + 1)]
