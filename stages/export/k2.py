"""The folder for icefall: LG.pt, HLG.pt and the rest of a lang folder."""

from concurrent.futures import ThreadPoolExecutor
from typing import Annotated, Literal

from graphpipe.compile.ctc.shapes import SHAPES, TopologyName
from graphpipe.compile.forecast import GraphSize, LgSize, predict_k2_hlg, predict_k2_lg
from graphpipe.engine.results import NewFile, OutputFiles
from graphpipe.engine.stage import Pipeline, setting
from graphpipe.errors import ConfigError
from graphpipe.export import tables
from graphpipe.export.icefall import K2Graphs, fully_spelled, lexicon_writers
from graphpipe.lang.punctuation import Passed
from graphpipe.lang.speller import Speller
from graphpipe.notes import note
from graphpipe.target import Target, graph_file
from graphpipe.types.fst import Fst
from graphpipe.types.lexicon import Lexicon
from graphpipe.types.tokens import Tokens

from ..keys import ONE_OR_SEVERAL, MarkSlots


class K2(Target):
    name, decoder = "k2", "icefall"
    files = (
        ("words.txt", tables.k2_words),
        ("tokens.txt", tables.k2_tokens),
        ("lexicon.txt", tables.k2_lexicon),
    )
    blank = "first"

    graphs: Annotated[tuple[Literal["LG", "HLG"], ...], ONE_OR_SEVERAL] = setting(
        "export.k2_graphs",
        ("LG", "HLG"),
        "With target=k2: LG for transducers, HLG for CTC, or both.",
        min_length=1,
    )
    aux_labels: bool = setting(
        "export.aux_labels", True, "With target=k2: whether LG.pt has its words. icefall needs them."
    )
    mark_slots: MarkSlots

    def check_keys(self, pipeline: Pipeline) -> None:
        super().check_keys(pipeline)
        if self.mark_slots and not self.aux_labels:
            raise ConfigError("export.aux_labels=false would drop the labels of mark_slots.", "Set only one.")

    def predict(self, lg: LgSize, topology: TopologyName) -> dict[str, GraphSize]:
        sizes = {"LG": predict_k2_lg(lg), "HLG": predict_k2_hlg(lg, SHAPES[topology])}
        return {f"{name}.pt": sizes[name] for name in self.graphs}

    def run(
        self, tokens: Tokens, topology: TopologyName, LG: Fst, lexicon: Lexicon, speller: Speller
    ) -> OutputFiles:
        with ThreadPoolExecutor(1) as background:
            writers = background.submit(lexicon_writers, tokens, lexicon)
            texts = background.submit(lambda: self.table_files(tokens, fully_spelled(lexicon, speller)))
            k2 = K2Graphs(LG, tokens, len(lexicon.words), Passed.of(tokens, lexicon))
        # icefall's default scales, 0.6 and 0.01, would weaken every weight and boost in the graph.
        flags = {
            "LG": "LG.pt: --decoding-method fast_beam_search_nbest_LG --ngram-lm-scale 1",
            "HLG": "HLG.pt: --decoding-method 1best --hlg-scale 1",
        }
        note("load", f"--lang-dir $OUT ({'; '.join(flags[name] for name in self.graphs)})")
        if k2.outputs:
            note("load", "Some arcs have several words, so torch.load needs k2 and weights_only=False.")
        graphs: dict[str, NewFile] = {}
        if "LG" in self.graphs:
            graphs |= graph_file("LG.pt", lambda file: k2.write_lg(file, self.aux_labels))
        if "HLG" in self.graphs:
            graphs |= graph_file("HLG.pt", lambda file: k2.write_hlg(file, topology))
        lexicons = {name: NewFile(write) for name, write in writers.result().items()}
        return OutputFiles({**graphs, **texts.result(), **lexicons}, tuple(graphs))
