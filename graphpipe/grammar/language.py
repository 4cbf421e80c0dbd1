"""A grammar or a list as the whole language."""

from collections.abc import Callable

from graphpipe.errors import ConfigError
from graphpipe.notes import note
from graphpipe.types.fst import WordGraph

from .slots.options import SlotOptions
from .slots.prepare import optimized
from .slots.sources import format_of, read_source
from .slots.tags import WHOLE_LANGUAGE


def read_language(options: SlotOptions, is_tag: Callable[[str], bool], written: bool) -> WordGraph:
    """Made as small as a slot would be, with the tags of slots still in it."""
    if (format := format_of(options)) in ("arpa", "openfst"):
        key = "lm.arpa" if format == "arpa" else "lm.fst"
        raise ConfigError(
            f"lm.grammar takes JSGF, SRGS or a list, and its file is read as {format}.",
            f"Give it as {key}.",
        )
    source = read_source(WHOLE_LANGUAGE, options, is_tag, written)
    fst, entry_cost = optimized(source.graph.fst, source)
    graph = WordGraph(fst._replace(finals=fst.finals + entry_cost), source.graph.words)
    note("lm", f"a grammar ({source.format}) of {fst.describe()}", states=fst.num_states, arcs=fst.num_arcs)
    return graph
