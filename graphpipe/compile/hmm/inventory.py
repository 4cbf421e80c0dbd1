"""The distinct HMMs of a model, and which of them each phone has in each context."""

import math
from typing import NamedTuple

import numpy as np

from graphpipe.errors import GraphpipeError, LimitError
from graphpipe.kernels.jit import kernel, subkernel
from graphpipe.types.arrays import Flags, Ints, offsets_of
from graphpipe.types.hmm import (
    LEAF_KEY,
    NO_PHONE,
    PDF_CLASS_KEY,
    WINDOW_NAMES,
    Contexts,
    ContextTree,
    Hmms,
    HmmState,
    TransitionModel,
    Transitions,
    TreeNodes,
)

MAX_WINDOWS = 1 << 28
_LEFT, _RIGHT = -1, 1


class _Classes(NamedTuple):
    of_phone: Ints
    members: Ints  # one phone of each class


class ModelMismatchError(GraphpipeError):
    """The tree and the transition model do not belong together."""


def list_hmms(tree: ContextTree, model: TransitionModel) -> Hmms:
    if (tree.width, tree.centre) not in WINDOW_NAMES:
        raise LimitError(
            f"The tree has a window of {tree.width} phones, which reaches past a phone's two neighbours.",
            "Monophone, biphone and triphone trees can be built. Use Kaldi's mkgraph.sh for this one.",
        )
    if tree.num_pdfs != model.num_pdfs:
        raise ModelMismatchError(f"the tree has {tree.num_pdfs:,} pdfs and the model {model.num_pdfs:,}")
    transitions, forward_ids = _number_transitions(model)
    contexts, rows_of_hmms = _ask_tree(tree, model)
    ids_of_states = [forward_ids[row] for rows in rows_of_hmms for row in rows]
    return Hmms(
        (tree.width, tree.centre),
        np.array(sorted(model.topologies)),
        contexts,
        offsets_of(np.array([len(rows) for rows in rows_of_hmms])),
        offsets_of(np.array([len(ids) for ids in ids_of_states])),
        np.array([id_ for ids in ids_of_states for id_ in ids], np.int32),
        transitions,
        model.num_pdfs,
        model.is_chain,
    )


def _number_transitions(model: TransitionModel) -> tuple[Transitions, list[list[int]]]:
    """All transitions, and for each row the ids of those that leave its state."""
    destinations, self_loops, forward_ids = [0], [0], []
    for phone, state in model.rows[:, :2].tolist():
        own, first = model.topologies[phone][state].destinations, len(destinations)
        destinations += own
        self_loops += [first + own.index(state) if state in own else 0] * len(own)
        forward_ids.append([first + place for place, to in enumerate(own) if to != state])
    self_loop = np.array(self_loops, np.int32)
    # Kaldi's floor for a self-loop that was trained to certainty.
    leaving = np.maximum(-np.expm1(model.log_probs[self_loop]), 1e-10)
    leaving_cost = np.where(self_loop > 0, -np.log(leaving), 0)
    cost = -model.log_probs - np.where(self_loop == np.arange(len(self_loop)), 0, leaving_cost)
    cost[0] = 0
    return Transitions(np.array(destinations, np.int32), self_loop, cost, leaving_cost), forward_ids


def _ask_tree(tree: ContextTree, model: TransitionModel) -> tuple[Contexts, list[list[int]]]:
    """The contexts, and the rows of each HMM's states."""
    phones = np.array([NO_PHONE, *sorted(model.topologies)])
    every_node = np.ones(len(tree.nodes.key), np.bool_)
    left, right = (_neighbour_classes(tree, side, every_node, phones) for side in (_LEFT, _RIGHT))
    shape = len(left.members), int(phones[-1]) + 1, len(right.members)
    if math.prod(shape) > MAX_WINDOWS:
        cause = f"The tree tells {math.prod(shape):,} contexts apart, past the limit of {MAX_WINDOWS:,}."
        raise LimitError(cause, "Use Kaldi's mkgraph.sh for this model.")
    row_numbers = {tuple(row): number for number, row in enumerate(model.rows.tolist())}
    hmm = np.zeros(shape, np.int32)
    rows_of_hmms: list[list[int]] = [[]]
    for phone, states in sorted(model.topologies.items()):
        pdfs, choices = _hmms_of_phone(tree, phone, states, left.members, right.members)
        hmm[:, phone] = len(rows_of_hmms) + choices
        try:
            for pairs in pdfs.tolist():
                rows_of_hmms.append([row_numbers[phone, state, *pair] for state, pair in enumerate(pairs)])
        except KeyError:
            raise ModelMismatchError(f"they give phone {phone} different pdfs") from None
    return Contexts(left.of_phone, right.of_phone, hmm, (hmm != hmm[:, :, :1]).any(axis=2)), rows_of_hmms


def _hmms_of_phone(
    tree: ContextTree, phone: int, states: tuple[HmmState, ...], lefts: Ints, rights: Ints
) -> tuple[Ints, Ints]:
    """Each distinct HMM's forward and self-loop pdfs by state, and the HMM between each two neighbours."""
    # The questions about one phone tell far fewer neighbours apart than those of the whole tree.
    is_asked = np.zeros(len(tree.nodes.key), np.bool_)
    _mark_reached(tree.nodes, tree.centre, phone, is_asked)
    left = _neighbour_classes(tree, _LEFT, is_asked, lefts)
    right = _neighbour_classes(tree, _RIGHT, is_asked, rights)
    classes = np.array([(state.forward_class, state.self_loop_class) for state in states]).ravel()
    pdfs = np.empty((len(left.members), len(right.members), len(classes)), np.int32)
    _find_pdfs(tree.nodes, tree.centre, left.members, phone, right.members, classes, pdfs)
    distinct, places = _distinct_rows(pdfs.reshape(-1, len(classes)))
    choices = places.reshape(pdfs.shape[:2])[np.ix_(left.of_phone[lefts], right.of_phone[rights])]
    return distinct.reshape(len(distinct), -1, 2), choices


def _neighbour_classes(tree: ContextTree, side: int, is_asked: Flags, phones: Ints) -> _Classes:
    """Of these phones, those form a class that give the same answers as the neighbour on that side."""
    nodes, key = tree.nodes, tree.centre + side
    of_phone = np.zeros(phones.max() + 1, np.int32)
    if key >= 0 and len(asking := np.flatnonzero(is_asked & (nodes.key == key))):
        places = nodes.table[asking] + phones[:, None]
        is_listed = places < nodes.table[asking + 1]
        answers = np.tile(nodes.other[asking], (len(phones), 1))
        answers[is_listed] = nodes.children[places[is_listed]]
        of_phone[phones] = _distinct_rows(answers)[1]
    return _Classes(of_phone, phones[np.unique(of_phone[phones], return_index=True)[1]])


def _distinct_rows(table: Ints) -> tuple[Ints, Ints]:
    """As np.unique along the first axis, but many times as fast, because it compares rows as bytes."""
    whole_rows = np.ascontiguousarray(table).view(f"V{table.shape[1] * table.itemsize}").ravel()
    _, firsts, places = np.unique(whole_rows, return_index=True, return_inverse=True)
    return table[firsts], places


@kernel
def _mark_reached(nodes: TreeNodes, centre: int, phone: int, is_reached: Flags) -> None:
    """The nodes that some window around the phone reaches. Each comes after its parent."""
    is_reached[0] = True
    for node in range(len(nodes.key)):
        if not is_reached[node] or nodes.key[node] == LEAF_KEY:
            continue
        if nodes.key[node] == centre:
            is_reached[_child(nodes, node, phone)] = True
        else:
            for value in range(nodes.table[node + 1] - nodes.table[node] + 1):
                is_reached[_child(nodes, node, value)] = True


@kernel
def _find_pdfs(
    nodes: TreeNodes, centre: int, lefts: Ints, phone: int, rights: Ints, classes: Ints, pdfs: Ints
) -> None:
    for left in range(len(lefts)):
        for right in range(len(rights)):
            for place in range(len(classes)):
                window = lefts[left], phone, rights[right]
                pdfs[left, right, place] = _pdf_of(nodes, centre, window, classes[place])


@subkernel
def _pdf_of(nodes: TreeNodes, centre: int, window: tuple[int, int, int], pdf_class: int) -> int:
    node = 0
    while nodes.key[node] != LEAF_KEY:
        value = pdf_class if nodes.key[node] == PDF_CLASS_KEY else window[nodes.key[node] - centre + 1]
        node = _child(nodes, node, value)
    return nodes.other[node]


@subkernel
def _child(nodes: TreeNodes, node: int, value: int) -> int:
    place = nodes.table[node] + value
    return nodes.children[place] if place < nodes.table[node + 1] else nodes.other[node]
