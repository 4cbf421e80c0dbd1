"""Finds the weights with the fewest errors, by decoding the test set once for each that is tried."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from graphpipe.notes import note
from graphpipe.parallel import ordered_map
from graphpipe.progress import with_progress
from graphpipe.types.arrays import Floats
from graphpipe.types.emissions import Emissions

from .alignment import count_errors
from .context import Context
from .contexts import Contexts
from .decoding import best_path
from .graph import Weights
from .pruning import Pruning
from .references import References
from .reweigh import Reweighing
from .surface import Place, descend

SCALE, WORD_BONUS, UNKNOWN_COST, STRENGTH = (
    "lm.scale",
    "lm.word_bonus",
    "lm.unknown_cost",
    "hotwords.strength",
)
Values = dict[str, float]


class Axis(NamedTuple):
    key: str
    first_guess: float
    step: float
    multiplies: bool = False

    def value_at(self, steps: int) -> float:
        """Rounded, as it is saved."""
        value = (
            self.first_guess * self.step**steps if self.multiplies else self.first_guess + self.step * steps
        )
        return float(f"{value:.3g}")


LM_AXES = (
    Axis(SCALE, 0.5, 2**0.5, multiplies=True),
    Axis(WORD_BONUS, 0.0, 1.0),
    Axis(UNKNOWN_COST, 1.5, 1.5),
)
STRENGTH_AXIS = Axis(STRENGTH, 1.0, 1.2, multiplies=True)
_BOOST_STEP = 1.5


def boost_key(slot: str) -> str:
    return f"slots.{slot}.boost"


class Tuning(NamedTuple):
    emissions: Emissions
    references: References
    contexts: Contexts
    slot_boosts: Mapping[str, float]  # of the slots to tune, as they were built
    pruning_at: Callable[[float], Pruning]  # for an LM scale

    def best_values(self, has_open_vocabulary: bool, tunes_hotwords: bool) -> Values:
        length = self.references.length_of([utterance for utterance, _ in self.emissions])
        lm_axes = LM_AXES if has_open_vocabulary else LM_AXES[:2]
        boosts = [Axis(boost_key(name), boost, _BOOST_STEP) for name, boost in self.slot_boosts.items()]
        axes = [*lm_axes, *[STRENGTH_AXIS] * tunes_hotwords, *boosts]

        def values_at(place: Place) -> Values:
            return {axis.key: axis.value_at(steps) for axis, steps in zip(axes, place, strict=True)}

        groups = [range(len(lm_axes)), *([axis] for axis in range(len(lm_axes), len(axes)))]
        best, errors = descend(lambda places: self.count_errors(list(map(values_at, places))), groups)
        points = {
            place: values_at(place) | {"wer": round(100 * errors[place] / length, 3)} for place in errors
        }
        rates = [point["wer"] for point in points.values()]
        spread = f"{self.references.rate_name} {min(rates):.2f} to {max(rates):.2f}%"
        note(
            "tune",
            " ".join(f"{key}={value:g}" for key, value in values_at(best).items())
            + f", chosen among {len(points)} points ({spread})",
            points=list(points.values()),
            best=points[best],
        )
        return values_at(best)

    def count_errors(self, trials: list[Values]) -> list[int]:
        reweighings = [self._reweighing(values) for values in trials]

        def errors_of(task: tuple[str, Floats, Context]) -> list[int]:
            utterance, scores, context = task
            said = self.references.units_of(utterance)
            paths = (
                best_path(
                    scores, each.applied_to(context), self.pruning_at(each.weights.scale), may_widen=False
                )
                for each in reweighings
            )
            return [count_errors(said, self.references.units(path.words)) for path in paths]

        transcribed = (pair for pair in self.emissions if pair[0] in self.references.transcripts)
        tasks = ((utterance, scores, self.contexts[utterance]) for utterance, scores in transcribed)
        return np.sum(
            list(with_progress(ordered_map(errors_of, tasks), "tuning", "utterance")), axis=0
        ).tolist()

    def _reweighing(self, values: Values) -> Reweighing:
        graph = self.contexts.graph
        weights = Weights(
            values[SCALE], values[WORD_BONUS], values.get(UNKNOWN_COST, graph.weights.unknown_cost)
        )
        more_boost = {name: values[boost_key(name)] - boost for name, boost in self.slot_boosts.items()}
        return Reweighing.of(graph, weights, values.get(STRENGTH, graph.default_gain.strength), more_boost)
