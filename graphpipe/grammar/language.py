"""A grammar or a list as the whole language."""

from collections.abc import Callable

from graphpipe.errors import ConfigError
from graphpipe.formats.jsgf.read import is_grammar, read_jsgf
from graphpipe.notes import note
from graphpipe.types.fst import WordGraph

from .slots.options import WHOLE_LANGUAGE, SlotOptions
from .slots.prepare import optimized
from .slots.sources import Source, read_source


def read_language(options: SlotOptions, is_tag: Callable[[str], bool], written: bool) -> WordGraph:
    """Made as small as a slot would be, with the tags of slots still in it."""
    if is_grammar(options.path):
        graph = read_jsgf(options.path, options.rule, "lm.grammar.rule", is_tag, written, joins_public=True)
        source = Source(WHOLE_LANGUAGE, options, "jsgf", graph)
    else:
        source = read_source(WHOLE_LANGUAGE, options, is_tag, written)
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
