"""Allows silence between words."""

import numpy as np

from graphpipe.engine.stage import Stage
from graphpipe.grammar.silence import SILENCE_WORD, silence_spellings, with_silence
from graphpipe.lang.speller import Speller
from graphpipe.notes import note
from graphpipe.types.fst import Fst
from graphpipe.types.lexicon import Lexicon


class AllowSilence(Stage):
    name = "silence"
    gives = ("G", "lexicon")
    rank = 500
    stored = False

    def run(
        self, G: Fst, lexicon: Lexicon, speller: Speller, spelling_states: tuple[int, int] = (0, 0)
    ) -> tuple[Fst, Lexicon]:
        if not speller.silence:
            return G, lexicon
        label, probability = speller.silence
        name = SILENCE_WORD
        while name in lexicon.words:
            name = f"<{name}>"
        token = speller.tokens.names[label - 1]
        note("silence", f"{token} may stand between words, with probability {probability:.3g}")
        is_inside_word = np.zeros(G.num_states, bool)
        is_inside_word[slice(*spelling_states)] = True
        spellings = silence_spellings(label, speller.tokens.separator_label)
        paused = with_silence(G, len(lexicon.words), probability, is_inside_word)
        return paused, lexicon.extended([name], spellings)
