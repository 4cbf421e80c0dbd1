"""What a frame's token, or an arc without tokens, makes of a hypothesis."""

from graphpipe.grammar.hotwords.edges import EDGE_AFTER, EDGE_BEFORE, WORD_EDGE
from graphpipe.grammar.hotwords.trie import ROOT as NO_MATCH
from graphpipe.grammar.hotwords.trie import PhraseTrie, after_word
from graphpipe.kernels.jit import subkernel
from graphpipe.types.fst import EPSILON

from .bias import after_token, continuing_node, gain_ahead
from .hypotheses import draft, is_in_beam, offer
from .lattice import add_symbol
from .network import NO_CALL, NO_STATE, Network, cost_of, first_arc_from, lowest_cost, symbol_of, target_of
from .prefix_tree import NO_NODE, ROOT, child_of
from .state import NONE, Graph, Record, Workspace, network_of

_FIRST_ALLOWANCE, _ALLOWANCE_A_TOKEN = 5.0, 2.0
_SLOT_ALLOWANCE = 12.0


@subkernel
def follow_column(graph: Graph, work: Workspace, source: Record, column: int) -> None:
    topology = graph.topology
    is_new_token = column != topology.blank and not (topology.is_exact and column == source.token)
    is_repeat = topology.tokens_repeat and column == source.token
    is_spare_separator = (
        topology.labels[column] == topology.separator + 1
        and topology.separator_repeats
        and graph.main.has_words
        and is_new_token
        and source.place == ROOT
        and not source.is_in_pieces
    )
    if column == topology.blank or is_repeat or is_spare_separator:
        offer(work, _after_frame(graph, work, source, column))
    if is_new_token:
        _follow_token(graph, work, source, column)


@subkernel
def _after_frame(graph: Graph, work: Workspace, source: Record, column: int) -> Record:
    status, topology, new = work.status[0], graph.topology, draft(work, source)
    new.cost += work.costs[column]
    new.acoustic_cost += work.costs[column]
    new.doubt = max(new.doubt, status.frame_cost + work.costs[column]) if source.place != ROOT else 0
    is_remembered = column != topology.blank and (topology.is_exact or topology.tokens_repeat)
    new.token = column if is_remembered else NONE
    if column != topology.blank and column != topology.separator:
        new.last_end = status.frame + 1
    return new


@subkernel
def _follow_token(graph: Graph, work: Workspace, source: Record, column: int) -> None:
    network = network_of(graph, source)
    is_known, label = source.place < 0, graph.topology.labels[column]
    if is_known:
        node, begin, longer, end = NO_NODE, 0, 1, 1
        if network.labels[~source.place] != label:
            return
    else:
        node, begin, longer, end = _narrow(network, source, label)
    # One hypothesis for each arc that is certain now, and one for all those that are still open.
    for arc in range(begin, min(longer + 1, end)):
        new = _after_token(graph, work, source, column)
        if is_known:
            new.place -= 1
            gain = new.look_ahead
        elif arc < longer:
            cost = _take_arc(network, new, arc)
            gain = max(-cost, 0)
            _set_look_ahead(new, gain)
        else:
            new.place, new.begin, new.end = node, arc, end
            cost = lowest_cost(network, arc, end)
            gain = max(-cost, 0)
            _set_look_ahead(new, cost + gain)
        _set_allowance(graph, new, gain)
        if new.place < 0 and ~new.place == network.symbols[new.begin + 1].first_label:
            _end_symbol(graph, work, new, new.begin)
        offer(work, new)


@subkernel
def _narrow(network: Network, source: Record, label: int) -> tuple[int, int, int, int]:
    """The next node and its span of arcs. Those before `longer` end at the node, or are alone."""
    tree = network.tree
    node = child_of(tree, source.place, label)
    if node == NO_NODE:
        return node, 0, 0, 0
    begin, end = first_arc_from(network, source.begin, source.end, tree[node].first_row), source.end + 0
    if node + 1 < tree[source.place + 1].first_child:
        end = first_arc_from(network, begin, end, tree[node + 1].first_row)
    longer, first_child = end, tree[node].first_child
    if end - begin > 1 and first_child < tree[node + 1].first_child:
        longer = begin
        while longer < end and symbol_of(network, longer) < tree[first_child].first_row:
            longer += 1
    return node, begin, longer, end


@subkernel
def _after_token(graph: Graph, work: Workspace, source: Record, column: int) -> Record:
    status, new = work.status[0], _after_frame(graph, work, source, column)
    if source.place == ROOT:
        new.start, new.previous_end, new.depth = status.frame, source.last_end, 0
        new.doubt = status.frame_cost + work.costs[column]
        new.continuing, new.opening = continuing_node(graph.bias, new.match), graph.bias.first_nodes[NO_MATCH]
    new.depth += 1
    new.continuing = after_token(graph.bias, new.continuing, graph.topology.labels[column])
    new.opening = after_token(graph.bias, new.opening, graph.topology.labels[column])
    return new


@subkernel
def _set_allowance(graph: Graph, new: Record, gain: float) -> None:
    """A gain is paid at the word's end: sooner, it would push the other words out of the beam.

    Until then it widens the word's own beam, more with each token that fits.
    """
    gain = max(gain, gain_ahead(graph.bias, new.continuing), gain_ahead(graph.bias, new.opening))
    earned = graph.bias.phrases.advance[new.match] + _FIRST_ALLOWANCE + _ALLOWANCE_A_TOKEN * new.depth
    new.allowance = max(min(gain, earned), _allowance_in_slot(graph, new))


@subkernel
def _allowance_in_slot(graph: Graph, new: Record) -> float:
    """A name is often misheard, and pays for its whole list at once, while its rivals pay as they go."""
    new_words = graph.starts[-1]  # they come after the slots
    is_in_slot = new.caller != NONE and (new_words == NONE or new.state < new_words)
    return _SLOT_ALLOWANCE if is_in_slot else 0.0


@subkernel
def _set_look_ahead(new: Record, look_ahead: float) -> None:
    new.cost += look_ahead - new.look_ahead
    new.look_ahead = look_ahead


@subkernel
def _take_arc(network: Network, new: Record, arc: int) -> float:
    """Returns its cost."""
    symbol = symbol_of(network, arc)
    cost = cost_of(network, arc) * network.scale + network.symbols[symbol].cost
    new.cost += cost
    new.state, new.begin = target_of(network, arc), symbol
    new.place = ~(network.symbols[symbol].first_label + new.depth)
    return cost


@subkernel
def _end_symbol(graph: Graph, work: Workspace, new: Record, symbol: int) -> None:
    network, phrases = network_of(graph, new), graph.bias.phrases
    entry = network.symbols[symbol]
    if entry.word != EPSILON:
        if entry.edges & EDGE_BEFORE:
            _match(phrases, new, WORD_EDGE)
        _match(phrases, new, entry.word)
        if entry.edges & EDGE_AFTER:
            _match(phrases, new, WORD_EDGE)
    _set_look_ahead(new, 0.0)
    new.allowance = max(phrases.advance[new.match], _allowance_in_slot(graph, new))
    if symbol >= network.num_silent:
        new.is_in_pieces = entry.is_piece
    if is_in_beam(work, new, 0.0) and (symbol >= network.num_silent or entry.output != EPSILON):
        new.history = add_symbol(work, symbol + (new.caller != NONE) * len(graph.main.symbols), new)
    enter_state(graph, new, new.state, new.caller)


@subkernel
def _match(phrases: PhraseTrie, new: Record, word: int) -> None:
    new.match = after_word(phrases, new.match, word)
    new.cost -= phrases.gain[new.match]


@subkernel
def enter_state(graph: Graph, new: Record, state: int, caller: int) -> None:
    new.state, new.caller, new.place, new.has_epsilons_due = state, caller, ROOT, True
    network = network_of(graph, new)
    new.begin, new.end = network.offsets[state], network.offsets[state + 1]
    new.start, new.previous_end, new.doubt = NONE, NONE, 0
    if state == network.backoff_state:
        new.is_in_pieces = False


@subkernel
def follow_epsilons(graph: Graph, work: Workspace, source: Record) -> None:
    """Back-off arcs and the like, and the ways into and out of the request's network."""
    network = network_of(graph, source)
    silent_end = source.begin + 0
    while silent_end < source.end and symbol_of(network, silent_end) < network.num_silent:
        silent_end += 1
    for arc in range(source.begin, silent_end + 1):
        new = draft(work, source)
        if arc < silent_end:
            is_open = _take_silent_arc(graph, work, new, arc)
        elif source.caller == NONE:
            is_open = _takes_new_words(graph, source) and _call(graph, new, len(graph.starts) - 1)
        else:
            new.cost += network.finals[source.state] * network.scale
            enter_state(graph, new, source.caller, NONE)
            is_open = True
        if is_open:
            offer(work, new)


@subkernel
def _take_silent_arc(graph: Graph, work: Workspace, new: Record, arc: int) -> bool:
    network = network_of(graph, new)
    symbol = symbol_of(network, arc)
    _take_arc(network, new, arc)
    if network.symbols[symbol].call != NO_CALL:
        return _call(graph, new, network.symbols[symbol].call)
    _end_symbol(graph, work, new, symbol)
    return True


@subkernel
def _takes_new_words(graph: Graph, source: Record) -> bool:
    backoff_state = graph.main.backoff_state
    return source.state == backoff_state or (backoff_state == NO_STATE and not source.is_in_pieces)


@subkernel
def _call(graph: Graph, new: Record, callee: int) -> bool:
    """The hypothesis keeps the state to return to, so nothing is copied and the LM's history survives."""
    if graph.starts[callee] == NONE:
        return False
    enter_state(graph, new, graph.starts[callee], new.state)
    return True
