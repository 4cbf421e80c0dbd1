"""T, L, G and LG as OpenFst files, with disambiguation symbols, for users who compose on their own."""

from typing import Annotated, ClassVar, Literal

import numpy as np

from graphpipe.compile.ctc.shapes import TopologyName
from graphpipe.compile.ctc.transducer import topology_fst
from graphpipe.compile.lexicon_fst import lexicon_fst, with_disambiguation
from graphpipe.engine.results import NewFile, OutputFiles
from graphpipe.engine.stage import BUILD_COMMANDS, Stage, setting
from graphpipe.export import tables
from graphpipe.formats.openfst import INPUT_SORTED, OUTPUT_SORTED, write_vector_fst
from graphpipe.target import ChosenTarget
from graphpipe.types.fst import EPSILON, Fst
from graphpipe.types.lexicon import Lexicon
from graphpipe.types.symbols import BACKOFF_NAME
from graphpipe.types.tokens import Tokens

from ..keys import ONE_OR_SEVERAL

Intermediates = Annotated[
    tuple[Literal["T", "L", "G", "LG"], ...],
    ONE_OR_SEVERAL,
    setting("intermediates", (), "Further graphs to write to out: any of [T,L,G,LG]."),
]


class _WriteIntermediate(Stage):
    graph: ClassVar[str]
    commands = BUILD_COMMANDS

    intermediates: Intermediates

    def applies(self) -> bool:
        return self.graph in self.intermediates

    def files(self, fst: Fst, order: int, **texts: str) -> OutputFiles:
        graph = {f"{self.graph}.fst": NewFile(lambda file: write_vector_fst(file, fst.stream(), order))}
        return OutputFiles(
            {**graph, **{f"{n}.txt": NewFile.of_text(t) for n, t in texts.items()}}, tuple(graph)
        )


class WriteT(_WriteIntermediate):
    name, graph, gives = "write_T", "T", ("T_file",)

    def run(self, tokens: Tokens, topology: TopologyName, lexicon: Lexicon) -> OutputFiles:
        labels = _backoff_label(tokens) + np.arange(len(tables.disambiguation_names(lexicon)))
        return self.files(topology_fst(topology, tokens, labels), OUTPUT_SORTED)


class WriteL(_WriteIntermediate):
    name, graph, gives = "write_L", "L", ("L_file",)

    target: ChosenTarget

    def applies(self) -> bool:
        # icefall's folder has an L.fst already, with icefall's labels.
        return super().applies() and self.target != "k2"

    def run(self, tokens: Tokens, lexicon: Lexicon) -> OutputFiles:
        labels = tables.input_labels(tokens, lexicon)
        return self.files(disambiguated_lexicon_fst(tokens, lexicon), OUTPUT_SORTED, labels=labels)


class WriteG(_WriteIntermediate):
    name, graph, gives = "write_G", "G", ("G_file",)

    def run(self, G: Fst, lexicon: Lexicon) -> OutputFiles:
        arcs = G.arcs.copy()
        arcs["ilabel"][arcs["ilabel"] == EPSILON] = _backoff_word(lexicon)
        return self.files(G._replace(arcs=arcs).sorted_by("ilabel"), INPUT_SORTED)


class WriteLG(_WriteIntermediate):
    name, graph, gives = "write_LG", "LG", ("LG_file",)

    def run(self, LG: Fst) -> OutputFiles:
        return self.files(LG, INPUT_SORTED)


def disambiguated_lexicon_fst(tokens: Tokens, lexicon: Lexicon) -> Fst:
    backoff = _backoff_label(tokens)
    spellings = with_disambiguation(lexicon.spellings, backoff)
    return lexicon_fst(spellings, np.array([backoff]), np.array([_backoff_word(lexicon)]))


def _backoff_label(tokens: Tokens) -> int:
    return len(tokens.names) + 1


def _backoff_word(lexicon: Lexicon) -> int:
    return tables.word_symbols(lexicon).ids[BACKOFF_NAME]
