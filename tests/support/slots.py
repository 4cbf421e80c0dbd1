"""Builds small graphs with slots, and lists the phrases of graphs by brute force."""

import math

from graphpipe.types.fst import EPSILON

from .builders import BLANK
from .graphs import Graph

# <s> go TAG now </s> and nothing else, so that a sentence costs what its slot does.
FRAME_LM = "0 1 go go\n1 2 {tag} {tag}\n2 3 now now\n3\n"


def write(folder, name, text):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(text, encoding="utf-8")
    return str(folder / name)


def word_task(folder, words, lm=None):
    """Settings for a model with one token for each word. `lm` is OpenFst text."""
    words = list(dict.fromkeys(["go", "now", *words]))
    tokens = [BLANK, *(f"t{index}" for index in range(len(words)))]
    return {
        "lang.tokens": write(folder, "tokens.txt", "".join(f"{t} {i}\n" for i, t in enumerate(tokens))),
        "lang.lexicon": write(folder, "lexicon.txt", "".join(f"{w} t{i}\n" for i, w in enumerate(words))),
        "lm.fst": write(folder, "lm.txt", lm or FRAME_LM.format(tag="<X_SLOT>")),
    }


def words_still_needed(arcs, finals):
    needed, before = [0 if final < math.inf else math.inf for final in finals], None
    while needed != before:
        before = list(needed)
        for state, own in enumerate(arcs):
            needed[state] = min([needed[state], *(needed[target] + bool(word) for word, _, target in own)])
    return needed


def outputs_up_to(start, arcs, finals, length):
    """The best cost of each output of at most `length` words. An arc is (word or None, cost, target)."""
    best, waiting, needed = {(start, ()): 0.0}, [(start, ())], words_still_needed(arcs, finals)
    for state, words in waiting:
        for word, cost, target in arcs[state]:
            after, total = (target, (*words, word) if word else words), best[state, words] + cost
            if len(after[1]) + needed[target] <= length and total < best.get(after, math.inf) - 1e-7:
                best[after] = total
                waiting.append(after)
    phrases = {}
    for (state, words), cost in best.items():
        if cost + finals[state] < phrases.get(" ".join(words), math.inf):
            phrases[" ".join(words)] = cost + finals[state]
    return phrases


def phrases_of(fst, names, length):
    arcs = [
        [(names[o] if o != EPSILON else None, cost, t) for _, o, cost, t in fst.arcs_of(state).tolist()]
        for state in range(fst.num_states)
    ]
    return outputs_up_to(0, arcs, fst.finals.tolist(), length)


def sentences_in(out, length):
    graph = Graph.of(out)
    arcs = [[(graph.words[o] if o else None, cost, t) for _, o, cost, t in own] for own in graph.arcs]
    return outputs_up_to(graph.start, arcs, graph.finals, length)


def slot_phrases(out, length):
    """What stands between the two words of FRAME_LM, in the finished graph."""
    return {" ".join(text.split(" ")[1:-1]): cost for text, cost in sentences_in(out, length + 2).items()}


def slot_notes(record):
    return [note.figures for stage in record.stages for note in stage.notes if note.topic == "slots"]
