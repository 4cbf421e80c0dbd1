"""A prefix tree over rows of labels that are in dictionary order."""

import numpy as np

from graphpipe.kernels.jit import kernel, subkernel
from graphpipe.types.arrays import Ints, Records

ROOT = 0
NO_NODE = -1
# Node n has the children first_child[n]:first_child[n + 1], in the order of their labels. The rows below it
# begin at `first_row`, with those that end at the node.
NODE = np.dtype((np.record, [("label", "<i4"), ("first_child", "<i4"), ("first_row", "<i4")]))


def prefix_tree(offsets: Ints, labels: Ints, fewest_rows: int = 1) -> tuple[Records, Ints]:
    """The nodes, with one more that ends the last one's children; and the node that each label leads to.

    A node below the root has no children if it has fewer rows than `fewest_rows`.
    """
    nodes, node_of_label = np.empty(len(labels) + 2, NODE), np.empty(len(labels), np.int32)
    spans = np.empty((len(nodes), 2), np.int32)
    return nodes[: _grow(offsets, labels, fewest_rows, nodes, spans, node_of_label)].copy(), node_of_label


@kernel
def _grow(
    offsets: Ints, labels: Ints, fewest_rows: int, nodes: Records, spans: Ints, node_of_label: Ints
) -> int:
    """Breadth first. `spans` holds each node's depth, and the row after its last."""
    nodes[ROOT].label = nodes[ROOT].first_row = spans[ROOT, 0] = 0
    spans[ROOT, 1] = len(offsets) - 1
    parent, count = 0, 1
    while parent < count:
        nodes[parent].first_child = count
        first, end = nodes[parent].first_row, spans[parent, 1]
        for row in range(first, end if parent == ROOT or end - first >= fewest_rows else first):
            position = offsets[row] + spans[parent, 0]
            if position == offsets[row + 1]:
                continue
            if count == nodes[parent].first_child or nodes[count - 1].label != labels[position]:
                nodes[count].label, nodes[count].first_row = labels[position], row
                spans[count, 0] = spans[parent, 0] + 1
                count += 1
            spans[count - 1, 1] = row + 1
            node_of_label[position] = count - 1
        parent += 1
    nodes[count].label = nodes[count].first_row = 0
    nodes[count].first_child = count
    return count + 1


@subkernel
def child_of(nodes: Records, parent: int, label: int) -> int:
    child = nodes[parent].first_child + 0
    size = nodes[parent + 1].first_child - child
    if size == 0:
        return NO_NODE
    while size > 1:
        half = size >> 1
        child += half * (nodes[child + half - 1].label < label)
        size -= half
    return child if nodes[child].label == label else NO_NODE
