"""The folder for graphpipe.Recognizer."""

from typing import TYPE_CHECKING

from graphpipe.compile.ctc.shapes import TopologyName
from graphpipe.compile.forecast import GraphSize, LgSize
from graphpipe.engine.results import NewFile, OutputFiles
from graphpipe.notes import examples, note, warn
from graphpipe.target import Target

if TYPE_CHECKING:
    from graphpipe.decode.graph import SearchGraph


class Python(Target):
    name, decoder = "python", "graphpipe.Recognizer"

    def predict(self, lg: LgSize, topology: TopologyName) -> dict[str, GraphSize]:
        from graphpipe.decode.folder import GRAPH_FILE

        # The memory for LG is counted anyway, and this target builds none.
        return {GRAPH_FILE: lg.network._replace(memory_bytes=lg.network.memory_bytes - lg.memory_bytes)}

    def run(self, search_graph: "SearchGraph") -> OutputFiles:
        from graphpipe.decode.folder import GRAPH_FILE, INDEX_FILE, StoredGraph
        from graphpipe.decode.request import make_context

        if search_graph.runtime_slots and (dropped := make_context(search_graph, {}, []).dropped):
            shown = examples([entry.phrase for entry in dropped])
            warn("slots", f"{len(dropped):,} dropped for want of a spelling: {shown}", dropped=len(dropped))
        stored, network = StoredGraph(search_graph), search_graph.network
        states, arcs = len(network.finals), len(network.arcs)
        text = f"{GRAPH_FILE}: {states:,} states, {arcs:,} arcs, {stored.size / 1e6:,.1f} MB"
        note("graph", text, states=states, arcs=arcs, bytes=stored.size)
        note("load", 'graphpipe.Recognizer("$OUT")')
        files = {GRAPH_FILE: NewFile(stored.write_graph), INDEX_FILE: NewFile.of_text(stored.index_text())}
        return OutputFiles({**files}, graphs=(GRAPH_FILE, INDEX_FILE))
