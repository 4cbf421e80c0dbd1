"""How the inputs fit each other and how large their graph will be, as lines for `graphpipe check`."""

import numpy as np

from graphpipe.compile.ctc.shapes import SHAPES, TopologyName
from graphpipe.compile.forecast import forecast
from graphpipe.lang.coverage import Coverage
from graphpipe.lang.rows import renumbered
from graphpipe.lm.from_ngrams import ngrams_to_fst
from graphpipe.notes import examples
from graphpipe.types.emissions import Emissions
from graphpipe.types.fst import WordGraph
from graphpipe.types.lexicon import Spellings
from graphpipe.types.ngrams import NgramModel
from graphpipe.types.symbols import EPSILON_NAME, Symbols
from graphpipe.types.tokens import Tokens, shown

Row = tuple[str, str]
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


def size_row(
    lm: NgramModel | WordGraph, spellings: Spellings, placeholders: tuple[str, ...], topology: TopologyName
) -> Row:
    if isinstance(lm, WordGraph):
        grammar, words = lm.fst, lm.words
    else:
        is_spelled = spellings.covers(len(lm.words))
        spelled = (lm.words.names[word] for word in np.flatnonzero(is_spelled).tolist())
        words = Symbols((EPSILON_NAME, *spelled, *placeholders))
        grammar, spellings = ngrams_to_fst(lm, words), renumbered(spellings, np.cumsum(is_spelled))
    size = forecast(grammar, spellings, len(words), SHAPES[topology])
    states, arcs, megabytes = map(_rounded, (size.states, size.arcs, size.file_bytes / 1e6))
    text = f"about {states} states, {arcs} arcs, {megabytes} MB"
    text += f"; about {_rounded(size.memory_bytes / 1e6)} MB of memory to build"
    return "predicted", text + ", before slots and the open vocabulary" * bool(placeholders)


def _rounded(value: float) -> str:
    """To the two digits that a prediction deserves."""
    return f"{float(f'{value:.2g}'):,.10g}"
