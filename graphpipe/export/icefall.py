"""The graphs of icefall's lang folder.

k2 has no input epsilon: an arc with label 0 reads a frame as the blank. So all epsilons are folded away.
"""

from collections.abc import Callable
from functools import partial
from itertools import compress, filterfalse
from typing import BinaryIO

import numpy as np

from graphpipe.compile.ctc.columns import passing_blanks, with_loops
from graphpipe.compile.ctc.expand import expand
from graphpipe.compile.ctc.shapes import SHAPES, Shape, TopologyName
from graphpipe.compile.lexicon_fst import lexicon_fst
from graphpipe.formats.k2 import LABEL, SOURCE, TARGET, write_k2_fsa
from graphpipe.formats.openfst import OUTPUT_SORTED, write_vector_fst
from graphpipe.formats.torch_file import Ragged
from graphpipe.fst.connect import connect
from graphpipe.fst.remove_epsilons import remove_epsilons
from graphpipe.lang.punctuation import Passed
from graphpipe.lang.speller import Speller
from graphpipe.notes import warn
from graphpipe.types.arrays import Ints, offsets_of
from graphpipe.types.fst import Fst, make_arcs
from graphpipe.types.lexicon import Lexicon
from graphpipe.types.symbols import RESERVED_SYMBOL
from graphpipe.types.tokens import Tokens

from .contract import Contract, checked, checked_epsilon_order
from .fit import COMPACT_ADVICE, is_worth_compacting
from .intermediates import disambiguated_l
from .tables import k2_word_symbols


class K2Graphs:
    """LG without epsilons. The methods write a graph, and return its numbers of states and arcs."""

    def __init__(self, lg: Fst, tokens: Tokens, num_words: int, passed: Passed) -> None:
        self.tokens, self.passed = tokens, passed
        self.lg, self.outputs = _fold_epsilons(connect(lg), num_words)
        num_outputs = len(self.outputs.offsets) - 1 if self.outputs else num_words
        self.contract = Contract(
            len(tokens.names), tokens.blank_label, num_outputs, words_on_any_arc=False, reads_epsilons=False
        )

    def write_lg(self, file: BinaryIO, aux_labels: bool) -> tuple[int, int]:
        lg = checked(with_loops(self.lg, self.tokens, self.passed).stream(), self.contract)
        return write_k2_fsa(file, lg, outputs=self.outputs, aux_labels=aux_labels)

    def write_hlg(self, file: BinaryIO, topology: TopologyName) -> tuple[int, int]:
        shape = SHAPES[topology]
        hlg = expand(self.lg, topology, self.contract.blank_label, use_epsilons=False)
        if shape.token_states and not shape.exact:
            hlg = _fold_epsilons(hlg.collect(), self.contract.num_outputs)[0].stream()
        hlg = passing_blanks(hlg, self.tokens, self.passed)
        tokens = partial(_started_tokens, shape)
        # icefall's code for word timestamps takes no plain tensor.
        states, arcs = write_k2_fsa(
            file, checked(hlg, self.contract), ragged=True, outputs=self.outputs, tokens=tokens
        )
        compact_arcs = 2 * self.lg.num_arcs + 3 * self.lg.num_states
        if topology == "standard" and is_worth_compacting(file.tell(), file.tell() * compact_arcs / arcs):
            warn("size", f"HLG.pt would be {arcs / compact_arcs:.0f} times smaller with {COMPACT_ADVICE}")
        return states, arcs


def _started_tokens(shape: Shape, rows: Ints) -> Ints:
    """k2's `tokens`: each arc's label, but 0 where the arc only repeats a token."""
    sources, labels = rows[:, SOURCE], rows[:, LABEL]
    if not shape.repeats:
        return labels.copy()
    if shape.exact:
        return labels * (sources != rows[:, TARGET])
    # Here a token's own state has nothing but its repeats, and every other state has a blank arc.
    return labels * (np.isin(sources, sources[labels == 0]) | (labels < 0))


def fully_spelled(lexicon: Lexicon, speller: Speller) -> Lexicon:
    """With spellings for those words of the user's word table that the LM lacks."""
    unspelled = compress(lexicon.words.names, ~lexicon.spellings.covers(len(lexicon.words)))
    words = list(filterfalse(RESERVED_SYMBOL.fullmatch, unspelled))
    return lexicon.extended(words, speller.spell(words))


def lexicon_writers(tokens: Tokens, lexicon: Lexicon) -> dict[str, Callable[[BinaryIO], object]]:
    """For each form of L, by its file's name."""
    lexicon = lexicon.without_silence()
    plain = lexicon_fst(lexicon.spellings)
    writers: dict[str, Callable[[BinaryIO], object]] = {}
    disambiguated = disambiguated_l(tokens, lexicon, k2_word_symbols(lexicon))
    for name, fst in {"L": plain, "L_disambig": disambiguated}.items():
        fst.arcs["ilabel"] -= 1
        writers[f"{name}.pt"] = partial(write_k2_fsa, graph=fst.stream(), first_label=0)
        writers[f"{name}.fst"] = partial(write_vector_fst, graph=fst.stream(), properties=OUTPUT_SORTED)
    # icefall would make Linv.pt itself, and then go on using it after a later build.
    arcs = plain.arcs.take(np.lexsort((plain.arcs["target"], plain.arcs["olabel"], plain.sources())))
    inverse = plain._replace(arcs=make_arcs(arcs["olabel"], arcs["ilabel"], arcs["cost"], arcs["target"]))
    return writers | {"Linv.pt": partial(write_k2_fsa, graph=inverse.stream(), first_label=0)}


def _fold_epsilons(fst: Fst, num_outputs: int) -> tuple[Fst, Ragged | None]:
    """`fst` must be connected and sorted by input label. So is the result, and then by target.

    Also returns the words of each output label, if some arc came to have several. Else labels are words.
    """
    folded, pairs = remove_epsilons(fst, checked_epsilon_order(fst), num_outputs)
    if not len(pairs) or folded.arcs["olabel"].max() < num_outputs:
        return folded, None
    rows: list[tuple[int, ...]] = [(), *((word,) for word in range(1, num_outputs))]
    for first, second in pairs.tolist():
        rows.append(rows[first] + rows[second])
    words = np.array([word for row in rows for word in row], np.int32)
    return folded, Ragged(offsets_of(np.array([len(row) for row in rows])), words)
