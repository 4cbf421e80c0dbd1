"""Writes T, L, G and LG as OpenFst files."""

from functools import partial
from typing import Annotated, Literal

from graphpipe.compile.ctc.shapes import TopologyName
from graphpipe.engine.results import NewFile, OutputFiles
from graphpipe.engine.stage import BUILD_COMMANDS, Pipeline, Stage, setting
from graphpipe.errors import ConfigError
from graphpipe.export import tables
from graphpipe.export.intermediates import disambiguated_g, disambiguated_l, disambiguated_t
from graphpipe.formats.openfst import INPUT_SORTED, OUTPUT_SORTED, write_vector_fst
from graphpipe.formats.symbol_table import symbol_table_text
from graphpipe.target import ChosenTarget
from graphpipe.types.fst import Fst
from graphpipe.types.lexicon import Lexicon
from graphpipe.types.tokens import Tokens

from ..keys import ONE_OR_SEVERAL, is_hybrid


class WriteIntermediates(Stage):
    name = "intermediates"
    gives = ("intermediates",)
    commands = BUILD_COMMANDS

    target: ChosenTarget
    wanted: Annotated[tuple[Literal["T", "L", "G", "LG"], ...], ONE_OR_SEVERAL] = setting(
        "intermediates", (), "Further graphs to write to out: any of [T,L,G,LG]."
    )

    def applies(self) -> bool:
        return bool(self.wanted)

    def check_keys(self, pipeline: Pipeline) -> None:
        if is_hybrid(pipeline) and set(self.wanted) != {"G"}:
            raise ConfigError(
                "T, L and LG would have the labels of a CTC model, and not Kaldi's phone ids.",
                "With a Kaldi or Vosk model, only intermediates=G can be written.",
            )

    def run(self, tokens: Tokens, topology: TopologyName, G: Fst, LG: Fst, lexicon: Lexicon) -> OutputFiles:
        output_words = (
            tables.k2_word_symbols(lexicon) if self.target == "k2" else tables.word_symbols(lexicon)
        )
        # L passes optional silence to G, so between the two it has a label.
        words = output_words.extended(lexicon.words.names)
        graphs, texts = {}, {}
        if "T" in self.wanted:
            graphs["T.fst"] = _file(disambiguated_t(topology, tokens, lexicon), OUTPUT_SORTED)
        # icefall's folder has an L.fst already, with icefall's labels.
        if "L" in self.wanted and self.target != "k2":
            graphs["L.fst"] = _file(disambiguated_l(tokens, lexicon, words), OUTPUT_SORTED)
            texts["labels.txt"] = NewFile.of_text(tables.input_labels(tokens, lexicon))
        if "G" in self.wanted:
            graphs["G.fst"] = _file(disambiguated_g(G, lexicon, words), INPUT_SORTED)
        if lexicon.silence is not None and {"L", "G"} & {*self.wanted}:
            texts["G_labels.txt"] = NewFile.of_text(symbol_table_text(words.names))
        if "LG" in self.wanted:
            graphs["LG.fst"] = _file(LG, INPUT_SORTED)
        return OutputFiles({**graphs, **texts}, tuple(graphs))


def _file(fst: Fst, order: int) -> NewFile:
    return NewFile(partial(write_vector_fst, graph=fst.stream(), properties=order))
