"""Compares what was decoded with the transcripts."""

from collections import Counter
from dataclasses import dataclass
from itertools import compress

import numpy as np

from graphpipe.formats.text import split_fields
from graphpipe.notes import detail, examples, note, warn
from graphpipe.types.artifact import artifact
from graphpipe.types.lexicon import Lexicon
from graphpipe.types.tokens import NO_BOUNDARY, Tokens

from .alignment import GAP, align, count_errors
from .decoding import DecodedUtterance
from .greedy import TokenText
from .references import References

_RESAMPLES = 2000


@artifact
@dataclass(frozen=True)
class ScoredUtterance:
    id: str
    pairs: list[tuple[str, str]]  # reference and hypothesis, aligned; GAP where one has nothing
    errors: int
    length: int
    reached_final: bool


@artifact
@dataclass(frozen=True)
class Evaluation:
    """Rates are in percent. `low` and `high` bound the 95% confidence interval."""

    unit: str  # WER or CER
    rate: float
    low: float
    high: float
    greedy_rate: float | None  # None where the tokens are not letters
    oov_rate: float
    utterances: list[ScoredUtterance]


def evaluate(
    decoding: list[DecodedUtterance], references: References, tokens: Tokens, lexicon: Lexicon
) -> Evaluation:
    """Score the utterances that have a transcript."""
    ids = [utterance.id for utterance in decoding]
    length = references.length_of(ids)
    _note_unpaired(ids, references)
    decoded = [utterance for utterance in decoding if utterance.id in references.transcripts]
    scored = [_align(each, references) for each in decoded]
    greedy_errors = _greedy_errors(decoded, references, tokens, lexicon)
    evaluation = Evaluation(
        references.rate_name,
        100 * sum(utterance.errors for utterance in scored) / length,
        *_confidence_interval(scored),
        None if greedy_errors is None else 100 * greedy_errors / length,
        _note_unknown_words(decoded, references, lexicon, length),
        scored,
    )
    _note_rates(evaluation, length)
    return evaluation


def _align(utterance: DecodedUtterance, references: References) -> ScoredUtterance:
    reference = references.units_of(utterance.id)
    pairs = align(reference, references.units(utterance.words))
    errors = sum(said != heard for said, heard in pairs)
    return ScoredUtterance(utterance.id, pairs, errors, len(reference), utterance.reached_final)


def _greedy_errors(
    decoded: list[DecodedUtterance], references: References, tokens: Tokens, lexicon: Lexicon
) -> int | None:
    finds_units = references.by_character or tokens.boundary != NO_BOUNDARY
    if not (finds_units and TokenText(tokens).writes(lexicon)):
        return None
    return sum(
        count_errors(references.units_of(each.id), references.units(split_fields(each.greedy_text)))
        for each in decoded
    )


def _confidence_interval(scored: list[ScoredUtterance]) -> tuple[float, float]:
    """A bootstrap over whole utterances, because the errors within one come together."""
    counts = np.array([(utterance.errors, utterance.length) for utterance in scored])
    rng = np.random.default_rng(0)
    errors, lengths = np.array([rng.choice(counts, len(counts)).sum(axis=0) for _ in range(_RESAMPLES)]).T
    low, high = np.percentile(100 * errors / lengths.clip(1), [2.5, 97.5]).tolist()
    return low, high


def _note_rates(evaluation: Evaluation, length: int) -> None:
    pairs = [pair for utterance in evaluation.utterances for pair in utterance.pairs if pair[0] != pair[1]]
    inserted, deleted = (sum(pair[side] == GAP for pair in pairs) for side in (0, 1))
    greedy = evaluation.greedy_rate
    note(
        "wer",
        f"{evaluation.unit} {evaluation.rate:.2f}% "
        f"(95% interval {evaluation.low:.2f} to {evaluation.high:.2f}), "
        + ("no greedy result with these tokens" if greedy is None else f"greedy {greedy:.2f}%")
        + f"; {len(pairs) - inserted - deleted:,} substituted, {deleted:,} deleted, {inserted:,} inserted"
        + f" in {length:,}",
        unit=evaluation.unit,
        wer=round(evaluation.rate, 4),
        low=round(evaluation.low, 4),
        high=round(evaluation.high, 4),
        greedy_wer=None if greedy is None else round(greedy, 4),
        errors=len(pairs),
        length=length,
    )


def _note_unknown_words(
    decoded: list[DecodedUtterance], references: References, lexicon: Lexicon, length: int
) -> float:
    """Returns their share of the references, in percent."""
    known = set(references.units(compress(lexicon.words.names, lexicon.spellings.covers(len(lexicon.words)))))
    unknown = Counter(unit for each in decoded for unit in references.units_of(each.id) if unit not in known)
    share = 100 * unknown.total() / length
    units = "characters" if references.by_character else "words"
    text = f"{share:.2f}% of the reference {units} are outside the vocabulary"
    commonest = examples([unit for unit, _ in unknown.most_common()])
    detail(
        "oov", f"{text}: {commonest}" if unknown else text, oov_rate=round(share, 4), count=unknown.total()
    )
    return share


def _note_unpaired(ids: list[str], references: References) -> None:
    decoded = set(ids)
    for lacking, unpaired in {
        "transcript": [utterance for utterance in ids if utterance not in references.transcripts],
        "emissions": [utterance for utterance in references.transcripts if utterance not in decoded],
    }.items():
        if unpaired:
            text = f"{len(unpaired):,} utterances have no {lacking} and are not scored: {examples(unpaired)}"
            warn("unscored", text, **{f"without_{lacking}": len(unpaired)})
