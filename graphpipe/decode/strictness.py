"""Finds the lm.reject_strength at which a grammar takes most commands, and obeys least that it should not."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from graphpipe.formats.request_lists import RequestLists
from graphpipe.grammar.marks import with_marks
from graphpipe.grammar.provenance import Provenance
from graphpipe.grammar.reject import with_rejection
from graphpipe.notes import note
from graphpipe.types.emissions import Emissions
from graphpipe.types.lexicon import Lexicon

from .contexts import Contexts
from .decoding import decode_all
from .graph import SearchGraph
from .prepare import network_of_grammar
from .references import References

# Of strengths that tie, the first is taken.
STRENGTHS = (1.0, 1.2, 0.85, 1.5, 0.7, 2.0)
# Other speech is at best rejected, so it need not be known which transcripts the grammar has.
REJECTIONS_PER_WRONG_COMMAND = 2


def best_strength(
    emissions: Emissions,
    references: References,
    lists: Mapping[str, RequestLists] | None,
    graph: SearchGraph,
    provenance: Provenance,
    lexicon: Lexicon,
    spoken: Sequence[str],
) -> float:
    def outcomes(strength: float) -> tuple[int, int]:
        grammar = with_marks(with_rejection(provenance.without_rejection(), lexicon, strength), lexicon)
        network = network_of_grammar(
            replace(grammar, spoken=spoken), [slot.name for slot in graph.runtime_slots]
        )
        decoding = decode_all(emissions, Contexts(replace(graph, network=network), lists), may_widen=False)
        scored = [each for each in decoding if each.id in references.transcripts]
        taken = [each for each in scored if not each.rejected]
        wrong = sum(references.units(each.words) != references.units_of(each.id) for each in taken)
        return len(scored) - len(taken), wrong

    tried = {strength: outcomes(strength) for strength in STRENGTHS}
    best = min(tried, key=lambda each: tried[each][0] + REJECTIONS_PER_WRONG_COMMAND * tried[each][1])
    rejected, wrong = tried[best]
    note("tune", f"lm.reject_strength={best:g}: {rejected:,} rejected, {wrong:,} taken as a wrong command")
    return best
