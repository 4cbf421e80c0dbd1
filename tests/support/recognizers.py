"""Small tasks for the search, and what brute force on the exported graph makes of their scores."""

import math
import random
from itertools import product

import numpy as np

from graphpipe import Recognizer
from graphpipe.stages.open_vocabulary.pieces import join_pieces

from .builders import BLANK, random_ngrams
from .graphs import Graph
from .spelled import write_task

WIDE = {"beam": 1000, "max_active": 10**6}
LETTERS = [BLANK, "|", "a", "b"]
PIECES = [BLANK, "▁a", "▁b", "a", "b"]


def noise(seed, frames, columns):
    """Log-probabilities."""
    return np.log(np.random.default_rng(seed).dirichlet([0.4] * columns, frames) + 1e-9).astype(np.float32)


def spelled_task(folder, seed, tokens, more_words=()):
    """A random LM over a few words of `a` and `b`, which are spelled automatically."""
    rng = random.Random(seed)
    words = rng.sample(["a", "b", "aa", "ab", "ba", "bb", "aab"], 4)
    folder.mkdir(exist_ok=True)
    return write_task(folder, tokens, random_ngrams(rng, [*words, *more_words], 1 + seed % 3)) | {
        "report": False
    }


def recognizer_of(run, settings, **options):
    return Recognizer(run(settings | {"target": "python"}).out, **WIDE | options)


def brute_force(graph: Graph, scores):
    """Each text's lowest cost, over every string of frames, cheapest first."""
    costs = {}
    for columns in product(range(scores.shape[1]), repeat=len(scores)):
        acoustic = -sum(float(scores[frame, column]) for frame, column in enumerate(columns))
        for words, cost in graph.readings([column + 1 for column in columns]).items():
            text = " ".join(join_pieces(words))
            costs[text] = min(costs.get(text, math.inf), acoustic + cost)
    return dict(sorted(costs.items(), key=lambda item: item[1]))


def costs_of(result):
    return {each.text: each.cost for each in result.alternatives}
