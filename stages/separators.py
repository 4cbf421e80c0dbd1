"""Lets a separator between words repeat, lead, and be absent at the end; and gives tokens all columns."""

from graphpipe.compile.ctc.columns import with_duplicates
from graphpipe.compile.separators import loosened, separator_mode
from graphpipe.engine.stage import Stage
from graphpipe.lang.speller import Speller
from graphpipe.notes import detail
from graphpipe.ranks import LgRank
from graphpipe.types.fst import Fst
from graphpipe.types.lexicon import Lexicon
from graphpipe.types.tokens import shown

from .keys import Separators


class LoosenSeparators(Stage):
    name = "separators"
    gives = ("LG",)
    rank = LgRank.SEPARATORS
    stored = False

    separators: Separators

    def run(self, speller: Speller, lexicon: Lexicon, LG: Fst) -> Fst:
        mode = separator_mode(speller, lexicon, self.separators)
        if mode != "exact":
            freedom = (
                "may repeat, lead, or be absent at the end" if mode == "between" else "may repeat and lead"
            )
            detail("separator", f"{shown(speller.tokens.boundary)} {freedom}")
        return with_duplicates(loosened(LG, speller.tokens, mode), speller.tokens)
