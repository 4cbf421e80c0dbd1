"""Reads a Kaldi `tree`."""

from pathlib import Path

import numpy as np

from graphpipe.types.arrays import offsets_of
from graphpipe.types.hmm import LEAF_KEY, NO_PDF, PDF_CLASS_KEY, ContextTree, TreeNodes

from .fields import Fields, open_fields

MAX_PHONE = 9_999
_NO_ANSWER = -2  # until the number of the last node, an empty leaf, is known


def read_tree(path: Path) -> ContextTree:
    fields = open_fields(path, "tree", "ContextDependency", "Give the file `tree` from beside final.mdl.")
    width, centre = fields.integer(), fields.integer()
    fields.require(0 <= centre < width, "its centre is outside its window")
    if fields.token("ToPdf", "ToLength") == "ToLength":
        _read_nodes(fields, width)
        fields.token("ToPdf")
    nodes = _read_nodes(fields, width)
    fields.token("EndContextDependency")
    return ContextTree(width, centre, nodes)


def _read_nodes(fields: Fields, width: int) -> TreeNodes:
    """Without recursion: a tree may be thousands of questions deep."""
    keys: list[int] = []
    others: list[int] = []
    tables: list[np.ndarray] = []
    # Each unfinished node, with the values of its question (None for a table), its size and its children.
    unfinished: list[tuple[int, list[int] | None, int, list[int]]] = []
    no_table = np.zeros(0, np.int32)
    while unfinished or not keys:
        node, kind = len(keys), fields.token("CE", "SE", "TE", "NULL")
        if unfinished:
            unfinished[-1][3].append(node)
        tables.append(no_table)
        if kind in ("CE", "NULL"):
            keys.append(LEAF_KEY)
            others.append(fields.integer() if kind == "CE" else NO_PDF)
            fields.require(others[-1] >= NO_PDF, "a pdf is negative")
        else:
            keys.append(fields.integer())
            others.append(_NO_ANSWER)
            fields.require(PDF_CLASS_KEY <= keys[-1] < width, "it asks for a phone outside its window")
            unfinished.append((node, *_read_question(fields, kind), []))
        while unfinished and len(unfinished[-1][3]) == unfinished[-1][2]:
            node, values, _, children = unfinished.pop()
            fields.token(")" if values is None else "}")
            if values is None:
                tables[node] = np.array(children, np.int32)
            else:
                others[node] = children[1]
                tables[node] = np.full(max(values, default=-1) + 1, children[1], np.int32)
                tables[node][values] = children[0]
    others = [len(keys) if other == _NO_ANSWER else other for other in others]
    table = offsets_of(np.array([*map(len, tables), 0]))
    return TreeNodes(
        np.array([*keys, LEAF_KEY], np.int32), np.array([*others, NO_PDF], np.int32), table, np.hstack(tables)
    )


def _read_question(fields: Fields, kind: str) -> tuple[list[int] | None, int]:
    """The values for which the answer is yes, if it is not a table, and the number of children."""
    if kind == "TE":
        size = fields.integer()
        fields.require(size >= 0, "a table has a negative size")
        fields.token("(")
        return None, size
    values = fields.integers()
    is_in_range = min(values, default=0) >= 0 and max(values, default=0) <= MAX_PHONE
    fields.require(is_in_range, f"it asks for a phone outside 0 to {MAX_PHONE:,}")
    fields.token("{")
    return values, 2
