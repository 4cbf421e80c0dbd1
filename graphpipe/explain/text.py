"""A sentence's explanation as text."""

from collections.abc import Sequence
from itertools import chain

from graphpipe.columns import aligned
from graphpipe.decode.context import Context

from .account import WordAccount, account_for
from .built import BuiltGrammar
from .lists import with_lists, with_tags_as_calls
from .rejection import reject
from .sentence import sentences_in
from .walk import SentenceGraph, Walker


def explain_sentences(built: BuiltGrammar, arguments: Sequence[str], context: Context | None = None) -> str:
    """`context` has the phrases that are always in the run-time slots."""
    sentences = [with_tags_as_calls(words, context) for words in sentences_in(arguments)]
    built = with_lists(built, context, list(chain(*sentences)))
    walker = built.walker()
    return "\n\n".join(_explain_sentence(built, walker, words) for words in sentences)


def _explain_sentence(built: BuiltGrammar, walker: Walker, words: list[str]) -> str:
    sentence = walker.matcher.sentence(words)
    found = walker.walk(sentence)
    if isinstance(found, SentenceGraph):
        return f"Accepted: {' '.join(words)}\n{accounts_table(built, found)}"
    spoken = built.spoken_walker().walk(sentence)
    if isinstance(spoken, SentenceGraph):
        return (
            f"Accepted as speech, but written otherwise: {' '.join(words)}\n{accounts_table(built, spoken)}"
        )
    furthest = spoken if spoken.place > found.place else found
    return f"Rejected: {' '.join(words)}\n{reject(built, sentence, furthest).text}"


def accounts_table(built: BuiltGrammar, graph: SentenceGraph) -> str:
    path = graph.cheapest_path()
    rows = [["word", "tokens", "cost", "part", "from"]]
    for word in account_for(built, graph, path.arcs):
        lead = [_name_of(word), " ".join(word.tokens), f"{sum(word.parts.values()):z.4f}"]
        for name, cost in word.parts.items():
            rows.append([*lead, f"{cost:z.4f}", name])
            lead = ["", "", ""]
    scaled = f"with lm.scale={built.scale:g}" if built.scale != 1 else ""
    rows.append(["total", "", f"{path.cost:z.4f}", "", scaled])
    return aligned(rows, right=("cost", "part"))


def _name_of(word: WordAccount) -> str:
    return word.spoken if word.spoken == word.written else f"{word.spoken} → {word.written}".strip()
