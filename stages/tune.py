"""The stage that finds the LM scale, the word bonus and the cost of an unknown word."""

import numpy as np

from graphpipe.decode.references import References
from graphpipe.decode.reweigh import Point
from graphpipe.decode.search import KALDI_BEAM, KALDI_MIN_ACTIVE
from graphpipe.decode.surface import Surface, descend
from graphpipe.decode.trials import Trials
from graphpipe.engine.results import FollowUp
from graphpipe.engine.stage import Pipeline
from graphpipe.errors import ConfigError
from graphpipe.grammar.slots.layout import SlotLayout
from graphpipe.notes import note
from graphpipe.types.arrays import Ints
from graphpipe.types.emissions import Emissions
from graphpipe.types.fst import FstStream
from graphpipe.types.lexicon import Lexicon

from .keys import SearchingStage, UnknownCost, WordBonus, require_emissions

KEYS = ("lm.scale", "lm.word_bonus", "lm.unknown_cost")
FIRST_GUESS = Point(scale=0.5, word_bonus=0.0, unknown_cost=1.5)
# The scale is multiplied by its step.
STEP = Point(scale=2**0.5, word_bonus=1.0, unknown_cost=1.5)


class Tune(SearchingStage):
    name = "tune"
    gives = ("tune",)
    commands = ("tune",)

    word_bonus: WordBonus
    unknown_cost: UnknownCost

    def check_keys(self, pipeline: Pipeline) -> None:
        require_emissions(pipeline)
        if not pipeline.sources("references"):
            raise ConfigError("Tuning needs the transcripts of eval.emissions.", "Add eval.text=FILE.")
        if self.scale == 0:
            raise ConfigError("With lm.scale=0 the graph holds no LM to tune.", "Leave lm.scale out.")

    def run(
        self,
        references: References,
        emissions: Emissions,
        lexicon: Lexicon,
        TLG: FstStream,
        slot_layout: SlotLayout | None = None,
    ) -> FollowUp:
        length = references.length_of([utterance for utterance, _ in emissions])
        built = Point(self.scale, self.word_bonus, self.unknown_cost)
        marks = slot_layout.marks if slot_layout else ()
        # One search serves a whole grid of weights, so it is a wide one.
        pruning = self.pruning_or(KALDI_BEAM, KALDI_MIN_ACTIVE)
        trials = Trials(TLG.collect(), built, lexicon, marks, emissions, references, pruning)

        def count_errors(centre: Ints, places: Ints) -> Ints:
            errors = trials.errors(point_at(centre), [point_at(place) for place in places])
            return np.sum(list(errors.values()), axis=0)

        surface = descend(count_errors, num_axes=3 if self.open_vocabulary else 2)
        _note_surface(surface, length, references.rate_name)
        return FollowUp("decode", _settings_at(surface.places[surface.best()]))


def point_at(place: Ints) -> Point:
    """The values at a place of the surface, rounded as they are saved."""
    scale, word_bonus, unknown_cost = [*place.tolist(), 0][:3]
    return Point(
        float(f"{FIRST_GUESS.scale * STEP.scale**scale:.3g}"),
        FIRST_GUESS.word_bonus + STEP.word_bonus * word_bonus,
        FIRST_GUESS.unknown_cost + STEP.unknown_cost * unknown_cost,
    )


def _settings_at(place: Ints) -> dict[str, float]:
    return dict(zip(KEYS[: len(place)], point_at(place), strict=False))


def _note_surface(surface: Surface, length: int, rate_name: str) -> None:
    rates = (100 * surface.errors / length).round(3).tolist()
    points = [_settings_at(place) | {"wer": rate} for place, rate in zip(surface.places, rates, strict=True)]
    best = points[surface.best()]
    text = " ".join(f"{key}={value:g}" for key, value in best.items() if key in KEYS)
    spread = f"{rate_name} {min(rates):.2f} to {max(rates):.2f}%"
    note("tune", f"{text}, chosen among {len(points)} points ({spread})", points=points, best=best)
