"""What strings of frames mean, from the definitions, and the same as the built graphs have it."""

import math
from itertools import groupby, product

import numpy as np
import pytest

from .graphs import Graph
from .recognizers import costs_of, recognizer_of


def collapsed(columns, blanks):
    """Exact CTC."""
    return [column for column, _ in groupby(columns) if column not in blanks]


def sure_frames(tokens, spoken):
    """One frame for each token."""
    return 30 * np.eye(len(tokens), dtype=np.float32)[[tokens.index(name) for name in spoken.split()]]


def assert_reads_as(run, settings, scores, readings_of, text_of=" ".join, **lists):
    """`readings_of` gives the cost of each text for a string of columns. The search gets any `lists`."""
    graph, expected = Graph.of(run(settings).out), {}
    for columns in product(range(scores.shape[1]), repeat=len(scores)):
        readings, in_graph = readings_of(columns), {}
        for words, cost in graph.readings([column + 1 for column in columns]).items():
            in_graph[text_of(words)] = min(cost, in_graph.get(text_of(words), math.inf))
        assert lists or in_graph == pytest.approx(readings, abs=2e-3), columns
        acoustic = -sum(float(scores[frame, column]) for frame, column in enumerate(columns))
        for text, cost in readings.items():
            expected[text] = min(expected.get(text, math.inf), acoustic + cost)
    recognizer = recognizer_of(run, settings)
    result = recognizer.decode(scores, recognizer.context(**lists), nbest=5000)
    assert len(expected) > 3
    assert costs_of(result) == pytest.approx(expected, abs=2e-3)
    assert len(result.alternatives) == len(expected)
    for each in result.alternatives:
        assert [word.word for word in each.words] == each.text.split()
