"""What the stages that search a graph with `eval.emissions` have in common."""

from collections.abc import Iterator
from pathlib import Path

from graphpipe.engine.stage import Stage, setting

from ..grammar.weights import LmScale
from ..open_vocabulary.settings import OpenVocabulary
from .search import KALDI_MIN_ACTIVE, Pruning
from .settings import EmissionsFile

# A good path falls behind by its sound and by its words, and only the latter grow with the LM's scale.
ACOUSTIC_BEAM, LM_BEAM = 6.0, 10.0


class SearchingStage(Stage):
    emissions: EmissionsFile
    scale: LmScale
    open_vocabulary: OpenVocabulary
    beam: float | None = setting(
        "eval.beam", None, "The beam of the search, as a cost. Default: 6, plus 10 times lm.scale.", gt=0
    )
    max_active: int = setting(
        "eval.max_active", 7000, "The most states that the search keeps a frame.", ge=2, lt=2**31
    )
    min_active: int | None = setting(
        "eval.min_active",
        None,
        "The beam widens where it would hold fewer states than this. Default: 20, or 1 with open_vocabulary.",
        ge=0,
    )

    def input_files(self) -> Iterator[tuple[str, Path]]:
        yield from super().input_files()
        # An .npy file's name is its utterance's id, so it must be part of the cache key.
        if self.emissions and self.emissions.suffix.lower() == ".npy":
            yield self.emissions.name, self.emissions

    def pruning(self) -> Pruning:
        # Spare states get a search out of dead ends, and an open vocabulary has none.
        return self.pruning_or(
            ACOUSTIC_BEAM + LM_BEAM * self.scale, 1 if self.open_vocabulary else KALDI_MIN_ACTIVE
        )

    def pruning_or(self, beam: float, min_active: int) -> Pruning:
        """The user's limits, and these where there are none."""
        return Pruning(
            self.beam or beam, self.max_active, min_active if self.min_active is None else self.min_active
        )
