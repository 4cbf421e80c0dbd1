"""Disambiguation symbols that make L composed with any G determinizable, and that come off cleanly."""

from typing import NamedTuple

import numpy as np

from graphpipe.compile.lexicon_fst import lexicon_fst
from graphpipe.compile.ranking import ambiguity_marks
from graphpipe.types.arrays import Ints, offsets_of
from graphpipe.types.fst import EPSILON, Fst
from graphpipe.types.lexicon import Lexicon

# Stands for no arc at all. A loop with this label keeps minimization from merging a state between words with
# one inside a word, which could happen before a word without output and would let separators into words.
BETWEEN_WORDS = -1


class Disambiguated(NamedTuple):
    L: Fst  # sorted by output label
    G: Fst  # sorted by input label, deterministic and without input epsilons
    plain_labels: Ints  # by input label of L: the token, epsilon or BETWEEN_WORDS that it stands for


def disambiguate(grammar: Fst, lexicon: Lexicon) -> Disambiguated:
    """A spelling's symbol is fused with its last token instead of following it.

    Determinization then settles every word by its last token, so no word is left on an epsilon arc.
    """
    grammar, word_of_alias = _with_distinct_inputs(grammar, len(lexicon.words))
    aliases = np.arange(1, len(word_of_alias) + 1, dtype=np.int32)
    spellings = lexicon.spellings.of_words(word_of_alias, len(lexicon.words)).renumbered(aliases)

    num_plain = int(spellings.labels.max(initial=0)) + 1
    marks = ambiguity_marks(spellings).astype(np.int64)
    last_tokens = spellings.offsets[1:][marks > 0] - 1
    marked_tokens = marks[marks > 0] * num_plain + spellings.labels[last_tokens]
    fused, numbers = np.unique(marked_tokens, return_inverse=True)
    spellings.labels[last_tokens] = num_plain + numbers

    loops = aliases[word_of_alias == EPSILON]
    plain_loops = np.full(len(loops), EPSILON)
    if np.any((word_of_alias[grammar.arcs["ilabel"] - 1] != EPSILON) & (grammar.arcs["olabel"] == EPSILON)):
        loops, plain_loops = np.append(loops, EPSILON), np.append(plain_loops, BETWEEN_WORDS)
    loop_labels = num_plain + len(fused) + np.arange(len(loops))
    plain_labels = np.concatenate([np.arange(num_plain), fused % num_plain, plain_loops])
    return Disambiguated(lexicon_fst(spellings, loop_labels, loops), grammar, plain_labels)


def _with_distinct_inputs(grammar: Fst, num_words: int) -> tuple[Fst, Ints]:
    """Give the n-th arc of a state with the same word, or with epsilon, the n-th alias of that label.

    This covers back-offs, the ends of slots and grammars that are not deterministic. Aliases count from 1.
    """
    grammar = grammar.sorted_by("ilabel")
    words, position = grammar.arcs["ilabel"], np.arange(grammar.num_arcs)
    starts_run = (np.diff(words, prepend=-1) != 0) | (np.diff(grammar.sources(), prepend=-1) != 0)
    repeat = position - np.maximum.accumulate(np.where(starts_run, position, 0))
    counts = np.zeros(num_words, np.int64)
    np.maximum.at(counts, words, repeat + 1)
    grammar.arcs["ilabel"] = 1 + offsets_of(counts)[words] + repeat
    return grammar, np.repeat(np.arange(num_words), counts)
