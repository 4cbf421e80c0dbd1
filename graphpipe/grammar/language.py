"""A grammar or a list as the whole language."""

from graphpipe.errors import ConfigError
from graphpipe.notes import note
from graphpipe.types.fst import WordGraph

from .slots.prepare import optimized
from .slots.sources import Source


def language_of(source: Source) -> WordGraph:
    """Made as small as a slot would be, with the tags of slots still in it."""
    if source.format in ("arpa", "openfst"):
        key = "lm.arpa" if source.format == "arpa" else "lm.fst"
        raise ConfigError(
            f"lm.grammar takes JSGF, SRGS or a list, and its file is read as {source.format}.",
            f"Give it as {key}.",
        )
    fst, entry_cost = optimized(source.graph.fst, source)
    graph = WordGraph(fst._replace(finals=fst.finals + entry_cost), source.graph.words)
    note("lm", f"a grammar ({source.format}) of {fst.describe()}", states=fst.num_states, arcs=fst.num_arcs)
    return graph
