"""The loop over frames, and the pruning."""

import numpy as np

from graphpipe.decode.pruning import Pruning
from graphpipe.grammar.hotwords.edges import WORD_EDGE
from graphpipe.grammar.hotwords.trie import after_word
from graphpipe.kernels.jit import kernel, subkernel
from graphpipe.types.arrays import Floats, Ints

from .expand import enter_state, follow_column, follow_epsilons
from .frames import NOT_A_NUMBER, read_frame
from .hypotheses import draft, is_in_beam, offer
from .state import NONE, Graph, Workspace

# The beam moves by this factor a frame, and by no more than MAX_WIDENING in all.
_BEAM_STEP, MAX_WIDENING = 1.25, 3.0
_NARROWEST_BEAM = 0.05
# Any token fits in an unknown word, and a spelling model seldom overrules the sound. So one token may use
# only this share of the beam there.
_SHARE_FOR_PIECES = 0.25
# Past this, a hotword would try every token of a large model in every frame, and find nothing more.
_MOST_TOKEN_ALLOWANCE = 6.0
# The table of the next frame needs no more room than this many times max_active.
TABLE_FACTOR = 8


@kernel
def advance(graph: Graph, work: Workspace, pruning: Pruning, scores: Floats, is_last: bool) -> int:
    """Returns how many rows were used. The status tells why those are not all, or why there is more to do."""
    status, topology = work.status[0], graph.topology
    needs_closing = is_last and topology.may_end_open and graph.main.has_words
    # The row before the first leads into the graph, and the one after the last closes an open word.
    for row in range(-(status.num_active == 0), len(scores) + needs_closing):
        is_frame = 0 <= row < len(scores)
        best, status.frame_cost, second = NONE, 0.0, 0.0
        if is_frame:
            best, status.frame_cost, second = read_frame(scores[row], work.costs)
            if best == NOT_A_NUMBER:
                return row
            _pass_as_blanks(topology.marks, topology.blank, work.costs)
            _pass_as_blanks(topology.tags, topology.blank, work.costs)
        elif row >= 0:
            best = _offer_free_separator(graph, work.costs)
        is_blank = best == topology.blank and second > _token_beam(work)
        if not (is_blank and status.is_after_blank) and not _step(graph, work, pruning, best):
            return max(row, 0)
        status.is_after_blank = is_blank
        status.acoustic_cost += status.frame_cost
        status.frame += is_frame
    return len(scores)


@subkernel
def _pass_as_blanks(columns: Ints, blank: int, costs: Floats) -> None:
    for column in columns:
        costs[blank] = min(costs[blank], costs[column])


@subkernel
def _offer_free_separator(graph: Graph, costs: Floats) -> int:
    for column in range(len(costs)):
        costs[column] = 0 if column == graph.topology.blank or column == graph.topology.separator else np.inf
    return graph.topology.blank


@subkernel
def _token_beam(work: Workspace) -> float:
    return work.status[0].beam + min(work.status[0].allowance, _MOST_TOKEN_ALLOWANCE)


@subkernel
def _step(graph: Graph, work: Workspace, pruning: Pruning, best_column: int) -> bool:
    """One frame, or with NONE what comes before the first. It changes nothing if it runs out of room."""
    status = work.status[0]
    num_nodes = status.num_nodes
    while True:
        status.num_next, status.num_nodes, status.best = 0, num_nodes, np.inf
        status.table_is_full = status.lattice_is_full = False
        if best_column == NONE:
            start = draft(work, work.active[0])
            enter_state(graph, start, 0, NONE)
            if graph.main.is_over_tokens:
                start.match = after_word(graph.bias.phrases, start.match, WORD_EDGE)
            offer(work, start)
        else:
            _follow_frame(graph, work, best_column)
        _follow_all_epsilons(graph, work)
        may_grow = len(work.next) < TABLE_FACTOR * pruning.max_active
        if status.lattice_is_full or (status.table_is_full and may_grow):
            status.num_nodes = num_nodes
            return False
        if not status.table_is_full or status.beam < _NARROWEST_BEAM:
            status.table_is_full = False
            _prune(work, pruning)
            return True
        status.beam /= 2


@subkernel
def _follow_frame(graph: Graph, work: Workspace, best_column: int) -> None:
    """The best token and the blank come first: what they reach tells which other tokens have a chance."""
    status, blank = work.status[0], graph.topology.blank
    work.columns[0], work.columns[1] = best_column, blank
    num_first = 1 if best_column == blank else 2
    index, count = 0, num_first
    while index < count and not status.table_is_full:
        column = work.columns[index]
        suits_pieces = work.costs[column] <= _SHARE_FOR_PIECES * status.beam
        for source in work.active[: status.num_active]:
            if is_in_beam(work, source, work.costs[column]) and (suits_pieces or not source.is_in_pieces):
                follow_column(graph, work, source, column)
        index += 1
        if index == num_first:
            limit = max(status.best, 0) + _token_beam(work)
            for column in range(len(work.costs)):
                if work.costs[column] <= limit and column != blank and column != best_column:
                    work.columns[count] = column
                    count += 1


@subkernel
def _follow_all_epsilons(graph: Graph, work: Workspace) -> None:
    status = work.status[0]
    while status.has_epsilons_due:
        status.has_epsilons_due, index = False, 0
        while index < status.num_next:
            source = work.next[index]
            if source.has_epsilons_due:
                source.has_epsilons_due = False
                if is_in_beam(work, source, 0.0):
                    follow_epsilons(graph, work, source)
            index += 1


@subkernel
def _prune(work: Workspace, pruning: Pruning) -> None:
    """The survivors become the active hypotheses, with the best one first and at a cost of 0."""
    status = work.status[0]
    while status.num_next > pruning.max_active and _count_in_beam(work) > pruning.max_active:
        if status.beam < _NARROWEST_BEAM:
            break
        status.beam /= 1.05
    count, status.allowance = 0, 0
    for hypothesis in work.next[: status.num_next]:
        is_best = hypothesis.cost == status.best
        if is_in_beam(work, hypothesis, 0.0) and (count < pruning.max_active or is_best):
            hypothesis.cost -= status.best
            status.allowance = max(status.allowance, hypothesis.allowance - hypothesis.cost)
            place = min(count, pruning.max_active - 1)
            if is_best:
                work.active[place], place = work.active[0], 0
            work.active[place] = hypothesis
            count = min(count + 1, pruning.max_active)
    if count:
        status.num_active = count
        status.cost += status.best
    widest = pruning.beam * (MAX_WIDENING if count < pruning.min_active else 1)
    status.beam = min(status.beam * _BEAM_STEP, max(widest, status.beam / _BEAM_STEP))


@subkernel
def _count_in_beam(work: Workspace) -> int:
    count = 0
    for hypothesis in work.next[: work.status[0].num_next]:
        count += is_in_beam(work, hypothesis, 0.0)
    return count
