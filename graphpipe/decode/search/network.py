"""G and its lexicon in the form that the search walks: LG, without ever being written out.

A symbol is one spelling of an arc's input word, together with its output word. Symbols are numbered in
dictionary order, and each state's arcs are sorted by symbol. So the arcs whose words begin with some tokens
are one span, and one prefix tree of the lexicon serves every state.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from graphpipe.compile.direct.entries import (
    ARC_BITS,
    FIELD_MASK,
    RANK_BITS,
    Dictionary,
    index_spellings,
    sorted_entries,
)
from graphpipe.errors import LimitError
from graphpipe.kernels.jit import kernel, subkernel
from graphpipe.kernels.search import lower_bound
from graphpipe.parallel import ordered_map
from graphpipe.types.arrays import (
    Bytes,
    Flags,
    Floats,
    Ints,
    Records,
    check_id_range,
    gather_rows,
    offsets_of,
)
from graphpipe.types.artifact import artifact
from graphpipe.types.fst import EPSILON, Fst
from graphpipe.types.lexicon import Spellings

from .prefix_tree import prefix_tree

NO_CALL = NO_STATE = -1
_ARCS = -1
_FEWEST_COST_BITS = 16
_BLOCK_BITS = 4
_BLOCK = 1 << _BLOCK_BITS
SYMBOL = np.dtype(
    (
        np.record,
        [
            ("first_label", "<i4"),  # its tokens end where the next symbol's begin, and so does its text
            ("first_byte", "<i4"),
            ("word", "<i4"),  # what a hotword must have to match; EPSILON if nothing is said
            ("output", "<i4"),
            ("cost", "<f4"),  # of the pronunciation
            ("call", "<i2"),  # the run-time slot that it enters, or NO_CALL
            ("is_piece", "i1"),  # of a word that is not over yet
            ("edges", "i1"),  # in an LM over tokens: EDGE_BEFORE and EDGE_AFTER
        ],
    )
)


@artifact
class Network(NamedTuple):
    offsets: Ints  # int32: state s has the arcs offsets[s]:offsets[s + 1]
    finals: Floats
    arcs: Ints  # int64: from the highest bits down, the symbol, the target, and the cost's leading bits
    minima: Floats  # the lowest cost of each block of arcs; then of each block of those, and so on
    symbols: Records  # and one more, which ends the last one
    labels: Ints
    text: Bytes  # UTF-8, with a space before each word
    tree: Records
    num_silent: int  # the first symbols take no token
    target_bits: int
    cost_bits: int
    backoff_state: int = NO_STATE  # where words that the LM lacks come in; else between any two words
    has_words: bool = True  # False if its symbols are single tokens, as in a network that was made from LG
    is_over_tokens: bool = False  # the LM's words are tokens, which make words only together
    scale: float = 1.0  # multiplies the costs of the arcs and the finals

    def arcs_between(self, begin: int, end: int) -> tuple[Ints, Floats]:
        """Their symbols and their costs."""
        arcs = self.arcs[begin:end]
        costs = (arcs << 32 - self.cost_bits).astype(np.uint32).view(np.float32)
        return arcs >> self.target_bits + self.cost_bits, costs

    def frozen(self) -> "Network":
        """Read-only, as a mapped file is, so that one compiled search serves both."""
        for field in self:
            if isinstance(field, np.ndarray):
                field.flags.writeable = False
        return self


class Vocabulary(NamedTuple):
    """What the search must know of each label of G."""

    spellings: Spellings
    texts: list[str]  # what it adds to the spoken text
    words: Ints
    calls: Ints
    is_piece: Flags  # of an unknown word, whose closing separator has no output
    says_output: Flags  # it stands for a token, and what is said is the arc's output
    edges: Ints | None = None  # only for an LM over tokens


def build_network(G: Fst, vocabulary: Vocabulary) -> Network:
    """Arcs whose words have no spelling are left out, unless they call a slot."""
    G, inputs, outputs = _with_pairs_as_labels(G, len(vocabulary.texts))
    dictionary = index_spellings(_spellings_of(inputs, vocabulary), len(inputs))
    spellings = dictionary.spellings
    target_bits, cost_bits = _field_widths(len(spellings.word), G.num_states)
    sort_block = partial(_sorted_arcs, dictionary=dictionary, target_bits=target_bits, cost_bits=cost_bits)
    blocks = list(ordered_map(sort_block, G.stream().blocks()))
    sizes, arcs = (np.concatenate(column) for column in zip(*blocks, strict=True))
    check_id_range(len(arcs), "arcs")
    symbols, text = _symbols(spellings, inputs[spellings.word], outputs[spellings.word], vocabulary)
    network = Network(
        offsets_of(sizes).astype(np.int32),
        G.finals.view(),
        arcs,
        np.empty(len(arcs) // (_BLOCK - 1), np.float32),
        symbols,
        spellings.labels,
        text,
        prefix_tree(spellings.offsets, spellings.labels, fewest_rows=2)[0],
        int(np.count_nonzero(spellings.offsets[1:] == 0)),
        target_bits,
        cost_bits,
        is_over_tokens=vocabulary.edges is not None,
    )
    _find_minima(network)
    return network.frozen()


def _field_widths(num_symbols: int, num_states: int) -> tuple[int, int]:
    """The cost gets what is left of 63 bits. With 70,000 words and a million states it has six digits."""
    target_bits = num_states.bit_length()
    cost_bits = min(32, 63 - num_symbols.bit_length() - target_bits)
    if cost_bits < _FEWEST_COST_BITS:
        raise LimitError(
            f"{num_symbols:,} spellings and {num_states:,} states of G are too many for the search.",
            "Prune the LM with lm.prune, or lower lm.max_words.",
        )
    return target_bits, cost_bits


def _with_pairs_as_labels(G: Fst, num_words: int) -> tuple[Fst, Ints, Ints]:
    """Input labels that stand for an input and an output, and these two for each."""
    places = np.flatnonzero(G.arcs["ilabel"] != G.arcs["olabel"])
    keys = G.arcs["ilabel"][places].astype(np.int64) << 32 | G.arcs["olabel"][places]
    pairs, pair_of_arc = np.unique(keys, return_inverse=True)
    if len(places):
        G = G._replace(arcs=G.arcs.view("V16").copy().view(G.arcs.dtype))
        G.arcs["ilabel"][places] = num_words + pair_of_arc
    words = np.arange(num_words)
    return G, np.concatenate([words, pairs >> 32]), np.concatenate([words, pairs & 0xFFFFFFFF])


def _spellings_of(inputs: Ints, vocabulary: Vocabulary) -> Spellings:
    """Numbered by the place in `inputs`. Epsilon and the calls get one without tokens."""
    silent = [EPSILON, *np.flatnonzero(vocabulary.calls != NO_CALL).tolist()]
    spellings = vocabulary.spellings.followed_by(Spellings.of(silent, [()] * len(silent)))
    return spellings.of_words(inputs, len(vocabulary.texts))


def _sorted_arcs(block: Fst, dictionary: Dictionary, target_bits: int, cost_bits: int) -> tuple[Ints, Ints]:
    """The number of arcs of each state, and the arcs."""
    entries, _ = sorted_entries(block, dictionary)
    sizes = np.zeros(block.num_states, np.int32)
    _pack_entries(block, entries, target_bits, cost_bits, sizes)
    return sizes, entries.copy()


@kernel
def _pack_entries(block: Fst, entries: Ints, target_bits: int, cost_bits: int, sizes: Ints) -> None:
    state, dropped_bits = 0, 32 - cost_bits
    for index in range(len(entries)):
        place = (entries[index] >> ARC_BITS + RANK_BITS) + (entries[index] & FIELD_MASK)
        while block.offsets[state + 1] <= place:
            state += 1
        sizes[state] += 1
        arc, symbol = block.arcs[place], entries[index] >> ARC_BITS & FIELD_MASK
        rounded = np.int64(np.float32(arc.cost).view(np.uint32)) + (1 << dropped_bits >> 1) >> dropped_bits
        entries[index] = (symbol << target_bits | arc.target) << cost_bits | rounded


def _symbols(
    spellings: Spellings, inputs: Ints, outputs: Ints, vocabulary: Vocabulary
) -> tuple[Records, Bytes]:
    said = np.where(vocabulary.says_output[inputs], outputs, inputs)
    texts = [text.encode(errors="surrogateescape") for text in vocabulary.texts]
    text_offsets, items = gather_rows(offsets_of(np.fromiter(map(len, texts), np.int64)), said)
    symbols = np.zeros(len(inputs) + 1, SYMBOL)
    symbols["first_label"], symbols["first_byte"] = spellings.offsets, text_offsets
    real = symbols[:-1]
    real["word"], real["output"], real["cost"] = vocabulary.words[said], outputs, spellings.cost
    real["call"], real["is_piece"] = vocabulary.calls[inputs], vocabulary.is_piece[said]
    real["edges"] = 0 if vocabulary.edges is None else vocabulary.edges[said]
    return symbols, np.frombuffer(b"".join(texts), np.uint8)[items]


@subkernel
def symbol_of(network: Network, arc: int) -> int:
    return network.arcs[arc] >> network.target_bits + network.cost_bits


@subkernel
def target_of(network: Network, arc: int) -> int:
    return network.arcs[arc] >> network.cost_bits & (1 << network.target_bits) - 1


@subkernel
def cost_of(network: Network, arc: int) -> np.float32:
    """Before scaling."""
    return np.uint32(network.arcs[arc] << 32 - network.cost_bits).view(np.float32)


@subkernel
def first_arc_from(network: Network, begin: int, end: int, symbol: int) -> int:
    """The first arc of the span whose symbol is not below this one."""
    return lower_bound(network.arcs, begin, end, symbol << network.target_bits + network.cost_bits)


@kernel
def _find_minima(network: Network) -> None:
    level, size, count = _ARCS, len(network.arcs), 0
    while size >= _BLOCK:
        next_level, size = count, size >> _BLOCK_BITS
        for block in range(size):
            network.minima[count] = _lowest_of(network, level, block * _BLOCK, (block + 1) * _BLOCK)
            count += 1
        level = next_level
    for unused in range(count, len(network.minima)):
        network.minima[unused] = 0


@subkernel
def lowest_cost(network: Network, begin: int, end: int) -> float:
    """Of a span of arcs: the look-ahead of a word that is not known yet."""
    lowest, level, next_level, size = np.float32(np.inf), _ARCS, 0, len(network.arcs)
    while end - begin >= 2 * _BLOCK:
        first_block, last_block = (begin + _BLOCK - 1) >> _BLOCK_BITS, end >> _BLOCK_BITS
        lowest = min(lowest, _lowest_of(network, level, begin, first_block * _BLOCK))
        lowest = min(lowest, _lowest_of(network, level, last_block * _BLOCK, end))
        size >>= _BLOCK_BITS
        begin, end, level, next_level = first_block, last_block, next_level, next_level + size
    return float(min(lowest, _lowest_of(network, level, begin, end))) * network.scale


@subkernel
def _lowest_of(network: Network, level: int, begin: int, end: int) -> np.float32:
    """`level` is where its minima begin, or _ARCS."""
    lowest = np.float32(np.inf)
    for index in range(begin, end):
        lowest = min(lowest, cost_of(network, index) if level == _ARCS else network.minima[level + index])
    return lowest
