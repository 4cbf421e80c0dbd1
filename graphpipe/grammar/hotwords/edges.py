"""The edges of words among tokens. With an LM over tokens, a hotword is matched from edge to edge."""

import numpy as np

from graphpipe.fst.renumber import with_start_first
from graphpipe.lang.alphabet import UNSPACED
from graphpipe.lang.punctuation import is_mark
from graphpipe.lang.token_text import token_texts
from graphpipe.types.arrays import Ints
from graphpipe.types.fst import EPSILON, NOT_FINAL, Fst, make_arcs
from graphpipe.types.lexicon import Lexicon
from graphpipe.types.tokens import NO_BOUNDARY, Tokens

# Stands for an edge among the words of a phrase. A sentence has one at each end.
WORD_EDGE = EPSILON
EDGE_BEFORE, EDGE_AFTER = 1, 2


def texts_by_label(tokens: Tokens) -> list[str]:
    """What each token adds to the text. Where nothing marks words, each is one."""
    space = " " * (tokens.boundary == NO_BOUNDARY)
    return [
        "",
        *(
            text and space + text
            for text in (t.decode(errors="surrogateescape") for t in token_texts(tokens))
        ),
    ]


def edges_of(text: str) -> int:
    """On which sides of a token a word ends. Marks and Chinese characters stand for themselves."""
    bare = text.strip(" ")
    if is_mark(bare) or UNSPACED.fullmatch(bare):
        return EDGE_BEFORE | EDGE_AFTER
    return EDGE_BEFORE * text.startswith(" ") | EDGE_AFTER * text.endswith(" ")


def word_texts(lexicon: Lexicon) -> list[str]:
    """For a lexicon of tokens: the text of each word, which is that of its first spelling."""
    assert lexicon.of_tokens
    by_label, labels = texts_by_label(lexicon.of_tokens), np.zeros(len(lexicon.words), np.int32)
    labels[lexicon.spellings.word[::-1]] = lexicon.spellings.labels[lexicon.spellings.offsets[-2::-1]]
    return [by_label[label] for label in labels.tolist()]


def with_edge_arcs(G: Fst, edges: Ints, edge_label: int) -> tuple[Fst, Ints]:
    """G that reads `edge_label` at every edge, and for each state the old one that it stands for.

    The old states keep their numbers, but for the start. `edges` is by label.
    """
    sources, arcs, old = G.sources(), G.arcs.copy(), G.num_states
    has_before, has_after = (edges[arcs["ilabel"]] & side > 0 for side in (EDGE_BEFORE, EDGE_AFTER))
    left = np.union1d(sources[has_before], np.flatnonzero(G.finals < NOT_FINAL))
    entered = np.union1d(arcs["target"][has_after], [0])
    after_edge, before_edge = old + np.arange(len(left)), old + len(left) + np.arange(len(entered))
    sources[has_before] = after_edge[np.searchsorted(left, sources[has_before])]
    arcs["target"][has_after] = before_edge[np.searchsorted(entered, arcs["target"][has_after])]
    edge_arcs = make_arcs(edge_label, EPSILON, 0, np.concatenate([after_edge, entered]))
    finals = np.full(old + len(left) + len(entered), NOT_FINAL)
    finals[after_edge] = G.finals[left]
    split = Fst.from_arcs(
        np.concatenate([sources, left, before_edge]), np.concatenate([arcs, edge_arcs]), finals
    )
    return with_start_first(split, int(before_edge[0])), np.concatenate([np.arange(old), left, entered])
