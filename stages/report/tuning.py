"""The section on what `graphpipe tune` tried."""

from typing import Any

from graphpipe.engine.record import RunRecord
from graphpipe.html.charts import heat_map
from graphpipe.html.markup import Html, join, tag
from graphpipe.html.page import remark, section, side_by_side

_SCALE, _BONUS, _UNKNOWN_COST = "lm.scale", "lm.word_bonus", "lm.unknown_cost"

GridPoint = dict[str, Any]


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
