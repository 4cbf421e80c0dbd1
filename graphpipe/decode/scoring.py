"""Compares what was decoded with the transcripts."""

import hashlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import compress

from graphpipe.formats.text import split_fields
from graphpipe.lang.punctuation import without_punctuation
from graphpipe.notes import detail, examples, note, warn
from graphpipe.types.artifact import artifact
from graphpipe.types.lexicon import Lexicon
from graphpipe.types.tokens import NO_BOUNDARY, Tokens

from .alignment import GAP, align, count_errors
from .bootstrap import rate_interval
from .decoding import DecodedUtterance
from .detection import Detector, note_biased_rates, note_tallies
from .greedy import TokenText
from .references import References
from .spans import Side, Span, Tally, tallies

_FINGERPRINT_DIGITS = 16


@artifact
@dataclass(frozen=True)
class ScoredUtterance:
    id: str
    pairs: list[tuple[str, str]]  # reference and hypothesis, aligned; GAP where one has nothing
    errors: int
    length: int
    reached_final: bool
    said: list[Span]  # the slots and hotwords of the reference
    heard: list[Span]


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
    tallies: list[Tally]
    is_on_tuning_set: bool


def evaluate(
    decoding: list[DecodedUtterance],
    references: References,
    tokens: Tokens,
    lexicon: Lexicon,
    detector: Detector,
    tuning_set: str | None,
) -> Evaluation:
    """Score the utterances that have a transcript. `tuning_set` is the fingerprint of those `tune` used."""
    ids = [utterance.id for utterance in decoding]
    length, test_set = references.length_of(ids), fingerprint(references, ids)
    _note_unpaired(ids, references)
    decoded = [utterance for utterance in decoding if utterance.id in references.transcripts]
    sides = list(map(detector.sides_of, decoded))
    scored = [_align(utterance, *both) for utterance, both in zip(decoded, sides, strict=True)]
    greedy_errors = _greedy_errors(decoded, references, tokens, lexicon)
    evaluation = Evaluation(
        references.rate_name,
        100 * sum(utterance.errors for utterance in scored) / length,
        *rate_interval([each.errors for each in scored], [each.length for each in scored]),
        None if greedy_errors is None else 100 * greedy_errors / length,
        _note_unknown_words([said for said, _ in sides], references, lexicon, length),
        scored,
        tallies(sides, detector.slots),
        test_set == tuning_set,
    )
    _note_rates(evaluation, length, test_set)
    if None in detector.slots:
        note_biased_rates(
            ((one.pairs, *two) for one, two in zip(scored, sides, strict=True)), evaluation.unit
        )
    note_tallies(evaluation.tallies)
    return evaluation


def fingerprint(references: References, ids: Iterable[str]) -> str:
    """The same for the same utterances with the same transcripts, in any file and order."""
    scored = sorted(references.transcripts.keys() & ids)
    text = "\n".join(" ".join([utterance, *references.transcripts[utterance]]) for utterance in scored)
    return hashlib.sha256(text.encode()).hexdigest()[:_FINGERPRINT_DIGITS]


def _align(utterance: DecodedUtterance, reference: Side, hypothesis: Side) -> ScoredUtterance:
    pairs = align(reference.units, hypothesis.units)
    errors, length = sum(said != heard for said, heard in pairs), len(reference.units)
    return ScoredUtterance(
        utterance.id, pairs, errors, length, utterance.reached_final, reference.spans, hypothesis.spans
    )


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


def _note_rates(evaluation: Evaluation, length: int, test_set: str) -> None:
    pairs = [pair for utterance in evaluation.utterances for pair in utterance.pairs if pair[0] != pair[1]]
    inserted, deleted = (sum(pair[side] == GAP for pair in pairs) for side in (0, 1))
    greedy = evaluation.greedy_rate
    note(
        "wer",
        f"{evaluation.unit} {evaluation.rate:.2f}% {'on the tuning set ' * evaluation.is_on_tuning_set}"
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
        on_tuning_set=evaluation.is_on_tuning_set,
        test_set=test_set,
        utterance_errors=[each.errors for each in sorted(evaluation.utterances, key=lambda each: each.id)],
    )


def _note_unknown_words(said: list[Side], references: References, lexicon: Lexicon, length: int) -> float:
    """Returns their share of the references, in percent. A request's own lists make their words known."""
    known = set(references.units(compress(lexicon.words.names, lexicon.spellings.covers(len(lexicon.words)))))
    unknown = Counter(unit for side in said for unit in side.outside_spans() if unit not in known)
    share = 100 * unknown.total() / length
    units = "characters" if references.by_character else "words"
    text = f"{share:.2f}% of the reference {units} are outside the vocabulary"
    commonest = examples([unit for unit, _ in unknown.most_common()])
    detail(
        "oov", f"{text}: {commonest}" if unknown else text, oov_rate=round(share, 4), count=unknown.total()
    )
    if marked := [unit for unit in unknown if known.issuperset(without_punctuation(unit))]:
        warn(
            "wer",
            f"punctuation in eval.text counts as errors, as in {examples(marked)} "
            "(eval.ignore_punctuation=true takes it off)",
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
