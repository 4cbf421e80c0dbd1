"""The sections on decoding: the output aligned with the references, and what `graphpipe tune` tried."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Any

from graphpipe.decode.spans import Span, covered
from graphpipe.engine.record import RunRecord
from graphpipe.html.charts import bar, bar_chart, heat_map
from graphpipe.html.page import Html, folded, join, remark, section, side_by_side, table, tag
from graphpipe.units import counted, shown_rate

if TYPE_CHECKING:
    from graphpipe.decode.scoring import Evaluation, ScoredUtterance

MAX_UTTERANCES = 1000
_UNFOLDED_UTTERANCES = 10
_COMMON_ERRORS = 6
_GAP = "∅"
_SCALE, _BONUS, _UNKNOWN_COST = "lm.scale", "lm.word_bonus", "lm.unknown_cost"

GridPoint = dict[str, Any]


def detection_section(evaluation: "Evaluation") -> Html | None:
    if not evaluation.tallies:
        return None
    rows = (
        [
            one.name,
            *(f"{count:,}" for count in (one.said, one.right)),
            bar(one.recall or 0, 100),
            *map(shown_rate, (one.recall, one.precision)),
            f"{one.false_alarms:,}",
        ]
        for one in evaluation.tallies
    )
    head = ["", "said", "heard right", "", "recall", "precision", "false alarms"]
    return section(
        "Slots and hotwords heard",
        table(head, rows, numeric=list(filter(None, head))),
        remark("A phrase is heard right if all its words are. Any other that is heard is a false alarm."),
    )


def errors_section(evaluation: "Evaluation") -> Html:
    wrong = [
        one
        for one in evaluation.utterances
        if one.errors or not one.reached_final or set(one.said) != set(one.heard)
    ]
    total = counted(len(evaluation.utterances), "utterance")
    if not wrong:
        return section("Errors", remark(f"No errors in {total}."))
    wrong.sort(key=lambda utterance: (utterance.reached_final, -utterance.errors))
    space = " " if evaluation.unit == "WER" else ""
    shown = [_aligned(utterance, space) for utterance in wrong[:MAX_UTTERANCES]]
    first, rest = shown[:_UNFOLDED_UTTERANCES], shown[_UNFOLDED_UTTERANCES:]
    return section(
        "Errors",
        _tallies(Counter(pair for utterance in wrong for pair in utterance.pairs if pair[0] != pair[1])),
        remark(
            f"Errors in {len(wrong):,} of {total}; the worst come first. ",
            join(tag("del", "The reference"), " stands above ", tag("ins", "the decoder's output"), ". "),
            join(tag("code", "graphpipe explain ID"), " tells why."),
        ),
        *first,
        folded(f"The next {len(rest):,}", *rest) if rest else None,
    )


def _tallies(errors: Counter[tuple[str, str]]) -> Html:
    kinds = dict.fromkeys(["substituted", "deleted", "inserted"], 0)
    for (said, heard), count in errors.items():
        kinds["inserted" if not said else "deleted" if not heard else "substituted"] += count
    common = {
        f"{said or _GAP} → {heard or _GAP}": n for (said, heard), n in errors.most_common(_COMMON_ERRORS)
    }
    return side_by_side(
        *(
            tag("div", tag("h3", title), bar_chart(counts.items(), "{:,}".format))
            for title, counts in (("By kind", kinds), ("Most common", common))
        )
    )


def _aligned(utterance: "ScoredUtterance", space: str) -> Html:
    said_units, heard_units = zip(*utterance.pairs, strict=True) if utterance.pairs else ((), ())
    columns = zip(
        _with_marks(said_units, utterance.said), _with_marks(heard_units, utterance.heard), strict=True
    )
    parts: list[object] = []
    for is_right, pairs in groupby(columns, key=lambda pair: pair[0] == pair[1]):
        said, heard = (Html(space.join(filter(None, side)) or _GAP) for side in zip(*pairs, strict=True))
        parts += [
            said if is_right else tag("span", tag("del", said), tag("ins", heard), class_="pair"),
            space,
        ]
    return tag(
        "div",
        tag("code", utterance.id),
        tag("small", f" · {utterance.errors:,} wrong of {utterance.length:,} "),
        None if utterance.reached_final else tag("span", "reached no final state", class_="badge bad"),
        tag("p", *parts),
        class_="utterance",
    )


def _with_marks(units: Sequence[str], spans: list[Span]) -> list[Html]:
    """One side of an alignment, with its slots in brackets and its hotwords in bold."""
    marked, places = list(map(join, units)), [place for place, unit in enumerate(units) if unit]
    for place in covered(span for span in spans if span.slot is None):
        marked[places[place]] = tag("b", marked[places[place]])
    for slot, begin, end in reversed(spans):
        if slot and begin < end:
            first, last = places[begin], places[end - 1]
            marked[first] = join(tag("span", f"[{slot} ", class_="slot"), marked[first])
            marked[last] = join(marked[last], tag("span", "]", class_="slot"))
    return marked


def tuning_section(record: RunRecord) -> Html | None:
    figures = record.figures("tune")
    if "points" not in figures:
        return None
    points, best = figures["points"], figures["best"]
    keys = [key for key in best if key != "wer"]
    chosen = ", ".join(f"{key}={best[key]:g}" for key in keys)
    return section(
        "Tuning",
        remark(f"Error rates, in percent. The frame marks the choice: {chosen}."),
        side_by_side(
            *(_plane(points, best, keys, across) for across in (_BONUS, _UNKNOWN_COST) if across in best)
        ),
    )


def _plane(points: list[GridPoint], best: GridPoint, keys: list[str], across: str) -> Html:
    """The LM scale against one other key, with the rest held where the choice is."""
    held = [key for key in keys if key not in (_SCALE, across)]
    rates = {
        (point[across], point[_SCALE]): point["wer"]
        for point in points
        if all(point[key] == best[key] for key in held)
    }
    caption = join(*(remark(f"At {key}={best[key]:.3g}") for key in held))
    return tag("div", heat_map(rates, across, _SCALE, (best[across], best[_SCALE])), caption)
