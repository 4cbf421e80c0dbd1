"""Reads a finished graph with OpenFst's own code, and lists what it does by brute force."""

import math

import kaldifst


def read_table(path):
    """A symbol table, from id to name."""
    rows = (line.rpartition(" ") for line in path.read_text(encoding="utf-8").split("\n") if line)
    return {int(index): name for name, _, index in rows}


class Graph:
    def __init__(self, path, words):
        fst = kaldifst.StdVectorFst.read(str(path))
        self.words = read_table(words)
        self.start = fst.start
        self.finals = [fst.final(state).value for state in range(fst.num_states)]
        self.arcs = [
            [
                (arc.ilabel, arc.olabel, arc.weight.value, arc.nextstate)
                for arc in kaldifst.ArcIterator(fst, s)
            ]
            for s in range(fst.num_states)
        ]

    @staticmethod
    def of(out, name="TLG.fst"):
        return Graph(out / name, out / "words.txt")

    def readings(self, labels):
        """The lowest cost of each word sequence that the graph gives for these input labels."""
        reached = self._closed({(self.start, ()): 0.0})
        for label in labels:
            reached = self._closed(self._step(reached, label))
        costs = {}
        for (state, words), cost in reached.items():
            if cost + self.finals[state] < costs.get(words, math.inf):
                costs[words] = cost + self.finals[state]
        return costs

    def _step(self, reached, label):
        after = {}
        for (state, words), cost in reached.items():
            for ilabel, olabel, weight, target in self.arcs[state]:
                if ilabel == label:
                    key = (target, (*words, self.words[olabel]) if olabel else words)
                    after[key] = min(after.get(key, math.inf), cost + weight)
        return after

    def _closed(self, reached):
        fresh = dict(reached)
        while fresh:
            stepped = self._step(fresh, 0)
            fresh = {key: cost for key, cost in stepped.items() if cost < reached.get(key, math.inf) - 1e-9}
            reached |= fresh
        return reached
