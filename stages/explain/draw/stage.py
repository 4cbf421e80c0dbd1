"""The stages of `graphpipe draw`, one for each thing that can be drawn."""

from dataclasses import replace
from itertools import chain
from typing import ClassVar, Literal

import numpy as np

from graphpipe.engine.preview import Preview
from graphpipe.engine.results import Printout
from graphpipe.engine.stage import Arguments, Stage, setting
from graphpipe.errors import ConfigError, GraphpipeError
from graphpipe.types.fst import Fst, FstStream

from ..built import BuiltGrammar
from ..lattice import DeadEnd, Lattice, cheapest_path
from ..rejection import reject
from ..sentence import sentences_in

_EPSILON_SHOWN = "ε"


class _Draw(Stage):
    subject: ClassVar[str]
    gives = ("drawing",)
    commands = ("draw",)
    stored = False

    arguments: Arguments
    graph: Literal["pipeline", "G", "LG", "TLG"] | None = setting(
        "draw.graph",
        None,
        "What to draw: pipeline, G, LG or TLG. Default: the pipeline, or G around a sentence.",
    )
    format: Literal["svg", "dot"] = setting("draw.format", "svg", "What draw prints: svg or dot.")

    def applies(self) -> bool:
        return self.subject == (self.graph or ("G" if self.arguments else "pipeline"))

    def printout(self, dot: str) -> Printout:
        from .dot import svg_of

        return Printout(dot if self.format == "dot" else svg_of(dot))


class DrawPipeline(_Draw):
    name, subject = "draw_pipeline", "pipeline"

    def run(self, preview: Preview) -> Printout:
        from .pipeline import pipeline_dot

        if self.arguments:
            raise ConfigError(
                "The pipeline has no part around a sentence.", "Set draw.graph to G, LG or TLG."
            )
        return self.printout(pipeline_dot(preview("build")))


class _DrawGraph(_Draw):
    def draw(self, built: BuiltGrammar, graph: Fst) -> Printout:
        from .graphs import Drawing, check_size

        caption, path = f"{self.subject}: {graph.describe()}", None
        part = (
            self._part_around_sentence(built, graph)
            if self.arguments
            else Lattice(graph, np.arange(graph.num_states))
        )
        check_size(
            f"This part of {self.subject}" if self.arguments else self.subject,
            part.fst.num_states,
            part.fst.num_arcs,
        )
        if self.arguments:
            path = cheapest_path(part.fst)
            caption = f"{' '.join(self.arguments)}\nIn {self.subject}, at a cost of {path.cost:z.4f}"
        words = (_EPSILON_SHOWN, *built.names[1:])
        inputs = words if graph is built.G else (_EPSILON_SHOWN, *built.token_names)

        def state_label(index: int) -> str:
            state = int(part.states[index])
            return _describe_state(built, state) if graph is built.G else str(state)

        return self.printout(Drawing(part.fst, inputs, words, state_label, path).dot(f"{caption}\n "))

    def _part_around_sentence(self, built: BuiltGrammar, graph: Fst) -> Lattice:
        walker = built.walker()
        sentence = walker.matcher.sentence(list(chain(*sentences_in(self.arguments))))
        found = walker.walk(sentence)
        if isinstance(found, DeadEnd):
            raise GraphpipeError(
                "The graph has no path for this sentence.", reject(built, sentence, found).text
            )
        if graph is not built.G:
            free_tokens = np.zeros(len(built.tokens.names) + 1, np.float32)
            found = replace(walker, graph=graph, input_costs=free_tokens).walk(sentence)
            assert isinstance(found, Lattice)
        return found


def _describe_state(built: BuiltGrammar, state: int) -> str:
    history = built.history(state)
    if history is None or built.ngrams is None:
        return f"{built.region_name(state)}\n{state}"
    words = built.ngrams.words_of(history)
    certain = built.from_last_tag(words)
    text = "… " * (certain != words) + " ".join(certain) or "(no history)"
    return f"{text}\n(in a hotword)" if built.is_hotword_copy(state) else text


class DrawG(_DrawGraph):
    name, subject = "draw_G", "G"

    def run(self, built_grammar: BuiltGrammar) -> Printout:
        return self.draw(built_grammar, built_grammar.G)


class DrawLG(_DrawGraph):
    name, subject = "draw_LG", "LG"

    def run(self, built_grammar: BuiltGrammar, LG: Fst) -> Printout:
        return self.draw(built_grammar, LG)


class DrawTLG(_DrawGraph):
    name, subject = "draw_TLG", "TLG"

    def run(self, built_grammar: BuiltGrammar, TLG: FstStream) -> Printout:
        from .graphs import check_size

        if not self.arguments:
            check_size(self.subject, TLG.num_states)
        return self.draw(built_grammar, TLG.collect())
