"""Allows silence between words."""

from graphpipe.engine.stage import Stage
from graphpipe.grammar.silence import SILENCE_WORD, with_silence
from graphpipe.lang.speller import Speller
from graphpipe.notes import note
from graphpipe.types.fst import Fst
from graphpipe.types.lexicon import Lexicon, Spellings


class AllowSilence(Stage):
    name = "silence"
    gives = ("G", "lexicon")
    rank = 500
    stored = False

    def run(self, G: Fst, lexicon: Lexicon, speller: Speller) -> tuple[Fst, Lexicon]:
        if not speller.silence:
            return G, lexicon
        label, probability = speller.silence
        name = SILENCE_WORD
        while name in lexicon.words:
            name = f"<{name}>"
        token = speller.tokens.names[label - 1]
        note("silence", f"{token} may stand between words, with probability {probability:.3g}")
        return with_silence(G, len(lexicon.words), probability), lexicon.extended(
            [name], Spellings.of([0], [[label]])
        )
