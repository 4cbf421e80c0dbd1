"""Allows silence between words."""

from dataclasses import replace

from graphpipe.engine.stage import Stage
from graphpipe.grammar.provenance import Provenance
from graphpipe.grammar.silence import SILENCE_WORD, silence_spellings, with_silence
from graphpipe.lang.speller import Speller
from graphpipe.notes import detail
from graphpipe.ranks import GrammarRank
from graphpipe.types.fst import Fst
from graphpipe.types.lexicon import Lexicon


class AllowSilence(Stage):
    name = "silence"
    gives = ("G", "lexicon", "provenance")
    rank = GrammarRank.SILENCE
    stored = False

    def run(
        self, G: Fst, lexicon: Lexicon, provenance: Provenance, speller: Speller
    ) -> tuple[Fst, Lexicon, Provenance]:
        if not speller.silence:
            return G, lexicon, provenance
        label, probability = speller.silence
        name = SILENCE_WORD
        while name in lexicon.words:
            name = f"<{name}>"
        token = speller.tokens.names[label - 1]
        detail("silence", f"{token} may stand between words, with probability {probability:.3g}")
        provenance = provenance.of(G)
        is_inside_word = provenance.added_by("open_vocabulary")
        paused, origins, is_pause = with_silence(G, len(lexicon.words), probability, is_inside_word)
        spellings = silence_spellings(label, speller.tokens.separator_label)
        lexicon = replace(lexicon.extended([name], spellings), silence=len(lexicon.words))
        return paused, lexicon, provenance.revised("silence", paused, origins, is_pause)
