"""The small files that Kaldi's `mkgraph.sh` puts beside HCLG."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from graphpipe.formats.symbol_table import symbol_table_text
from graphpipe.kernels.jit import kernel
from graphpipe.lang.positions import NO_POSITION, has_positions, plain_phone, position_of
from graphpipe.notes import warn
from graphpipe.types.arrays import Flags, Ints
from graphpipe.types.fst import EPSILON, NOT_FINAL, Fst
from graphpipe.types.lexicon import Lexicon
from graphpipe.types.tokens import Tokens

from .tables import disambiguation_names

HCLG_FILE = "HCLG.fst"
WORD_BOUNDARY_FILE = "phones/word_boundary.int"
_UNSEEN = np.iinfo(np.int32).min


def word_boundaries(tokens: Tokens) -> dict[str, str]:
    phones = list(enumerate(tokens.names))[1:]
    return {
        WORD_BOUNDARY_FILE: "".join(f"{phone} {position_of(name)}\n" for phone, name in phones),
        "phones/word_boundary.txt": "".join(f"{name} {position_of(name)}\n" for _, name in phones),
    }


def phone_lists(tokens: Tokens, lexicon: Lexicon, silence: int | None) -> dict[str, str]:
    """`silence` is the id of the optional silence."""
    names = (*tokens.names, *disambiguation_names(lexicon))
    # Only the phones of silence and noise also exist without a position.
    bare = {name for name in tokens.names[1:] if position_of(name) == NO_POSITION and has_positions(tokens)}
    lists = {
        "disambig": range(len(tokens.names), len(names)),
        "optional_silence": [silence] if silence else [],
        "silence": [n for n, name in enumerate(tokens.names) if n == silence or plain_phone(name) in bare],
    }
    files = {"phones.txt": symbol_table_text(names)}
    for kind, phones in lists.items():
        files[f"phones/{kind}.txt"] = "".join(f"{names[phone]}\n" for phone in phones)
        files[f"phones/{kind}.int"] = "".join(f"{phone}\n" for phone in phones)
        files[f"phones/{kind}.csl"] = ":".join(map(str, phones)) + "\n"
    return files


def align_lexicons(tokens: Tokens, lexicon: Lexicon) -> dict[str, str]:
    """For `lattice-align-words-lexicon`: each word twice and then its phones, by name and by id."""
    spellings = lexicon.spellings
    ids = np.where(spellings.word == lexicon.silence, EPSILON, spellings.word).tolist()
    spans = list(pairwise(spellings.offsets.tolist()))

    def text(word_names: Sequence[str], phone_names: Sequence[str]) -> str:
        phones = np.array(phone_names, object)[spellings.labels - 1].tolist()
        rows = zip(map(word_names.__getitem__, ids), spans, strict=True)
        return "".join(f"{word} {word} {' '.join(phones[begin:end])}\n" for word, (begin, end) in rows)

    numbers = list(map(str, range(max(len(lexicon.words), len(tokens.names)))))
    return {
        "phones/align_lexicon.txt": text(lexicon.words.names, tokens.names),
        "phones/align_lexicon.int": text(numbers, numbers[: len(tokens.names)]),
    }


def whole_words(lexicon: Lexicon, tokens: Tokens) -> Flags:
    """By word: whether its phones run from `begin` to `end`, as those of optional silence do not."""
    begins = np.array([False, *(position_of(name) in ("begin", "singleton") for name in tokens.names)])
    is_whole, spellings = np.zeros(len(lexicon.words), np.bool_), lexicon.spellings
    is_whole[spellings.word] = begins[spellings.labels[spellings.offsets[:-1]]]
    return is_whole


def can_align_words(grammar: Fst, is_spoken: Flags) -> bool:
    """Whether each path outputs as many words as it speaks. If not, Kaldi's word alignment garbles them."""
    leads = np.full(grammar.num_states, _UNSEEN, np.int32)
    if _outputs_keep_pace(grammar, is_spoken, leads, np.empty(grammar.num_states, np.int32)):
        return True
    warn("times", f"outputs are not one for each spoken word, so {WORD_BOUNDARY_FILE} is left out")
    return False


@kernel
def _outputs_keep_pace(grammar: Fst, is_spoken: Flags, leads: Ints, queue: Ints) -> bool:
    """Outputs may lead or lag, but by the same number on all paths to a state, and by none at the end."""
    leads[0], queue[0], done, queued = 0, 0, 0, 1
    while done < queued:
        state, done = queue[done], done + 1
        if leads[state] and grammar.finals[state] != NOT_FINAL:
            return False
        for index in range(grammar.offsets[state], grammar.offsets[state + 1]):
            arc = grammar.arcs[index]
            lead = leads[state] + (arc.olabel != EPSILON) - is_spoken[arc.ilabel]
            if leads[arc.target] == _UNSEEN:
                leads[arc.target], queue[queued], queued = lead, arc.target, queued + 1
            elif leads[arc.target] != lead:
                return False
    return True
