"""How the inputs fit each other and how large their graph will be, as lines for `graphpipe check`."""

import numpy as np

from graphpipe.compile.forecast import GraphSize, LgSize, predict_lg
from graphpipe.lang.coverage import Coverage
from graphpipe.lm.from_ngrams import ngrams_to_fst
from graphpipe.notes import examples
from graphpipe.types.emissions import Emissions
from graphpipe.types.fst import WordGraph
from graphpipe.types.lexicon import Spellings
from graphpipe.types.ngrams import NgramModel
from graphpipe.types.symbols import EPSILON_NAME, Symbols
from graphpipe.types.tokens import Tokens, shown

Row = tuple[str, str]
Sizes = dict[str, GraphSize]  # by file name
COMPACT_ADVICE = "topology=compact, which lets a doubled token through without a blank"
_LOST_WORDS_SHOWN = 20


def emissions_row(emissions: Emissions, tokens: Tokens) -> Row:
    wins, count = np.zeros(len(tokens.names), np.int64), 0
    for _, scores in emissions:
        wins += np.bincount(scores.argmax(axis=1), minlength=len(wins))
        count += 1
    text = f"{count:,} utterances with {len(wins):,} columns, as many as the tokens"
    text += f"; the blank wins {wins[tokens.blank] / max(wins.sum(), 1):.0%} of the frames"
    if wins.max() > 2 * wins[tokens.blank]:
        text += f", far fewer than column {wins.argmax()}: check lang.blank"
    return "emissions", text


def word_rows(coverage: Coverage) -> list[Row]:
    shares = f"{1 - coverage.lost_words:.2%} of the LM's words and {1 - coverage.lost_probability:.2%}"
    counts = f"{coverage.kept:,} kept, {len(coverage.dropped):,} dropped"
    rows = [("words", f"{shares} of their probability can be spelled: {counts}")]
    rows += [("words", line) for line in coverage.describe_sources()]
    if coverage.dropped:
        rows.append(("lost", f"likeliest first: {' '.join(coverage.dropped[:_LOST_WORDS_SHOWN])}"))
    return rows


def unused_tokens_row(tokens: Tokens, spellings: Spellings) -> Row:
    uses = np.bincount(spellings.labels, minlength=len(tokens.names) + 1)
    unused = [shown(name) for name, label in tokens.labels.items() if not uses[label]]
    return "unused", f"{len(unused):,} tokens are never used: {examples(unused)}" if unused else "no token"


def lg_size(lm: NgramModel | WordGraph, spellings: Spellings, placeholders: tuple[str, ...]) -> LgSize:
    if isinstance(lm, WordGraph):
        grammar, words = lm.fst, lm.words
    else:
        is_spelled = spellings.covers(len(lm.words))
        spelled = (lm.words.names[word] for word in np.flatnonzero(is_spelled).tolist())
        words = Symbols((EPSILON_NAME, *spelled, *placeholders))
        grammar, spellings = ngrams_to_fst(lm, words), spellings.renumbered(np.cumsum(is_spelled))
    return predict_lg(grammar, spellings, len(words))


def size_rows(lg: LgSize, graphs: Sizes, compact: Sizes, has_placeholders: bool) -> list[Row]:
    """`compact` is what topology=compact would give, where that is a choice."""
    if not graphs:
        return []
    states, arcs, file_bytes, memory_bytes = map(sum, zip(*graphs.values(), strict=True))
    text = f"about {_rounded(states)} states, {_rounded(arcs)} arcs, {_rounded(file_bytes / 1e6)} MB"
    text += (
        f" in {' and '.join(graphs)}; about {_rounded((lg.memory_bytes + memory_bytes) / 1e6)} MB of memory"
    )
    rows = [("predicted", f"{text} to build" + ", before slots and the open vocabulary" * has_placeholders)]
    compact_bytes = sum(graph.file_bytes for graph in compact.values())
    if compact and is_worth_compacting(file_bytes, compact_bytes):
        rows.append(("smaller", f"about {_rounded(compact_bytes / 1e6)} MB with {COMPACT_ADVICE}"))
    return rows


def is_worth_compacting(file_bytes: float, compact_bytes: float) -> bool:
    return file_bytes > 2 * compact_bytes + 20e6


def _rounded(value: float) -> str:
    """To the two digits that a prediction deserves."""
    return f"{float(f'{value:.2g}'):,.10g}"
