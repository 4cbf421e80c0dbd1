"""The export for icefall: LG.pt, HLG.pt and the rest of a lang folder.

k2 has no input epsilon: an arc with label 0 reads a frame as the blank. So all epsilons are folded away.
"""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Annotated, Any, BinaryIO, Literal

import numpy as np

from graphpipe.compile.ctc.expand import expand
from graphpipe.compile.ctc.shapes import SHAPES, Shape, TopologyName
from graphpipe.compile.lexicon_fst import lexicon_fst
from graphpipe.engine.results import NewFile, OutputFiles
from graphpipe.engine.stage import Pipeline, setting
from graphpipe.errors import ConfigError
from graphpipe.export import tables
from graphpipe.export.contract import Contract, checked
from graphpipe.export.fold import fold_epsilons
from graphpipe.formats.k2 import LABEL, SOURCE, TARGET, write_k2_fsa
from graphpipe.formats.openfst import OUTPUT_SORTED, write_vector_fst
from graphpipe.fst.connect import connect
from graphpipe.notes import note
from graphpipe.target import Target, note_graph
from graphpipe.types.arrays import Ints
from graphpipe.types.fst import Fst, FstStream, make_arcs
from graphpipe.types.lexicon import Lexicon
from graphpipe.types.tokens import Tokens

from ..keys import ONE_OR_SEVERAL, MarkSlots
from .intermediates import disambiguated_lexicon_fst


class K2(Target):
    name, decoder = "k2", "icefall"
    files = (("words.txt", tables.k2_words), ("tokens.txt", tables.k2_tokens))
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

    def run(self, tokens: Tokens, topology: TopologyName, LG: Fst, lexicon: Lexicon) -> OutputFiles:
        with ThreadPoolExecutor(1) as background:
            small_files = background.submit(
                lambda: self.table_files(tokens, lexicon) | _lang_files(tokens, lexicon)
            )
            lg, outputs = fold_epsilons(connect(LG), len(lexicon.words))
        num_outputs = len(outputs.offsets) - 1 if outputs else len(lexicon.words)
        contract = Contract(len(tokens.names), tokens.blank_label, num_outputs, False, False)

        def write(name: str, graph: FstStream, file: BinaryIO, **options: Any) -> None:
            states, arcs = write_k2_fsa(file, checked(graph, contract), outputs=outputs, **options)
            note_graph(name, states, arcs, file)

        def write_lg(file: BinaryIO) -> None:
            write("LG.pt", lg.stream(), file, aux_labels=self.aux_labels)

        def write_hlg(file: BinaryIO) -> None:
            hlg = _with_topology(lg, topology, tokens, num_outputs)
            write("HLG.pt", hlg, file, tokens=partial(_started_tokens, SHAPES[topology]))

        note("load", "--lang-dir $OUT (LG.pt: --decoding-method fast_beam_search_nbest_LG)")
        if outputs:
            note("load", "Some arcs have several words, so torch.load needs k2 and weights_only=False.")
        writers = {"LG": write_lg, "HLG": write_hlg}
        graphs = {f"{name}.pt": NewFile(writers[name]) for name in writers if name in self.graphs}
        return OutputFiles({**graphs, **small_files.result()}, tuple(graphs))


def _with_topology(lg: Fst, topology: TopologyName, tokens: Tokens, num_outputs: int) -> FstStream:
    hlg = expand(lg, topology, tokens.blank_label, use_epsilons=False)
    if SHAPES[topology].exact or not SHAPES[topology].token_states:
        return hlg
    return fold_epsilons(hlg.collect(), num_outputs).fst.stream()


def _started_tokens(shape: Shape, rows: Ints) -> Ints:
    """k2's `tokens`: each arc's label, but 0 where the arc only repeats a token."""
    sources, labels = rows[:, SOURCE], rows[:, LABEL]
    if not shape.repeats:
        return labels.copy()
    if shape.exact:
        return labels * (sources != rows[:, TARGET])
    # Here a token's own state has nothing but its repeats, and every other state has a blank arc.
    return labels * (np.isin(sources, sources[labels == 0]) | (labels < 0))


def _lang_files(tokens: Tokens, lexicon: Lexicon) -> dict[str, NewFile]:
    no_loops = np.zeros(0, np.int32)
    plain = lexicon_fst(lexicon.spellings, no_loops, no_loops)
    files = {}
    for name, fst in {"L": plain, "L_disambig": disambiguated_lexicon_fst(tokens, lexicon)}.items():
        fst.arcs["ilabel"] -= 1
        files[f"{name}.pt"] = NewFile(partial(write_k2_fsa, graph=fst.stream(), first_label=0))
        files[f"{name}.fst"] = NewFile(
            partial(write_vector_fst, graph=fst.stream(), properties=OUTPUT_SORTED)
        )
    # icefall would make Linv.pt itself, and then go on using it after a later build.
    arcs = plain.arcs.take(np.lexsort((plain.arcs["target"], plain.arcs["olabel"], plain.sources())))
    inverse = plain._replace(arcs=make_arcs(arcs["olabel"], arcs["ilabel"], arcs["cost"], arcs["target"]))
    return files | {"Linv.pt": NewFile(partial(write_k2_fsa, graph=inverse.stream(), first_label=0))}
