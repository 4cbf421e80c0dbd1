"""Writes the graph and its tables."""

from typing import BinaryIO, Literal

from graphpipe.engine.results import NewFile, OutputFiles
from graphpipe.engine.stage import BUILD_COMMANDS, Stage, setting
from graphpipe.formats.openfst import INPUT_SORTED, write_vector_fst
from graphpipe.formats.symbol_table import symbol_table_text
from graphpipe.notes import note
from graphpipe.types.fst import FstStream
from graphpipe.types.lexicon import Lexicon
from graphpipe.types.tokens import Tokens

from .tables import word_names


class Export(Stage):
    name = "export"
    gives = ("export",)
    commands = BUILD_COMMANDS

    target: Literal["kaldi"] = setting("target", "kaldi", "The decoder that will load the graph.")

    def run(self, tokens: Tokens, lexicon: Lexicon, TLG: FstStream) -> OutputFiles:
        def write_graph(file: BinaryIO) -> None:
            states, arcs, size = TLG.num_states, write_vector_fst(file, TLG, INPUT_SORTED), file.tell()
            text = f"TLG.fst: {states:,} states, {arcs:,} arcs, {size / 1e6:,.1f} MB"
            note("graph", text, states=states, arcs=arcs, bytes=size)

        return OutputFiles(
            {
                "TLG.fst": NewFile(write_graph),
                "words.txt": NewFile.of_text(symbol_table_text(word_names(lexicon))),
                "tokens.txt": NewFile.of_text(symbol_table_text(tokens.names)),
            },
            graphs=("TLG.fst",),
        )
