"""Lets a separator between words repeat, lead, and be absent at the end."""

from graphpipe.compile.separators import loosened, separator_mode
from graphpipe.engine.stage import Stage
from graphpipe.lang.speller import Speller
from graphpipe.notes import detail
from graphpipe.ranks import LgRank
from graphpipe.types.fst import Fst
from graphpipe.types.tokens import shown

from .keys import Separators


class LoosenSeparators(Stage):
    name = "separators"
    gives = ("LG",)
    rank = LgRank.SEPARATORS
    stored = False

    separators: Separators

    def run(self, speller: Speller, LG: Fst) -> Fst:
        mode = separator_mode(speller, self.separators)
        if mode != "exact":
            freedom = (
                "may repeat, lead, or be absent at the end" if mode == "between" else "may repeat and lead"
            )
            detail("separator", f"{shown(speller.tokens.boundary)} {freedom}")
        return loosened(LG, speller, mode)
