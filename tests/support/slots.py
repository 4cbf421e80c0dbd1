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


def outputs_up_to(start, arcs_of, final_of, length):
    """The best cost of each output of at most `length` words. An arc is (word or None, cost, target)."""
    best, waiting = {(start, ()): 0.0}, [(start, ())]
    for state, words in waiting:
        for word, cost, target in arcs_of(state):
            after, total = (target, (*words, word) if word else words), best[state, words] + cost
            if len(after[1]) <= length and total < best.get(after, math.inf) - 1e-7:
                best[after] = total
                waiting.append(after)
    phrases = {}
    for (state, words), cost in best.items():
        if cost + final_of(state) < phrases.get(" ".join(words), math.inf):
            phrases[" ".join(words)] = cost + final_of(state)
    return phrases


def phrases_of(fst, names, length):
    arcs = [
        [(names[o] if o != EPSILON else None, cost, t) for _, o, cost, t in fst.arcs_of(state).tolist()]
        for state in range(fst.num_states)
    ]
    return outputs_up_to(0, arcs.__getitem__, fst.finals.tolist().__getitem__, length)


def sentences_in(out, length):
    graph = Graph.of(out)

    def arcs_of(state):
        return [(graph.words[o] if o else None, cost, target) for _, o, cost, target in graph.arcs[state]]

    return outputs_up_to(graph.start, arcs_of, graph.finals.__getitem__, length)


def slot_phrases(out, length):
    """What stands between the two words of FRAME_LM, in the finished graph."""
    return {" ".join(text.split(" ")[1:-1]): cost for text, cost in sentences_in(out, length + 2).items()}


def slot_notes(record):
    return [note.figures for stage in record.stages for note in stage.notes if note.topic == "slots"]
