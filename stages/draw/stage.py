"""The stages of `graphpipe draw`, one for each thing that can be drawn."""

from typing import TYPE_CHECKING, ClassVar, Literal

from graphpipe.compile.ctc.shapes import TopologyName
from graphpipe.engine.preview import Preview
from graphpipe.engine.results import Printout
from graphpipe.engine.stage import Arguments, Pipeline, Stage, setting
from graphpipe.errors import ConfigError
from graphpipe.explain.draw.dot import svg_of
from graphpipe.types.fst import Fst, FstStream

from .pipeline import pipeline_dot

if TYPE_CHECKING:
    from graphpipe.decode.context import Context
    from graphpipe.explain.built import BuiltGrammar


class _Draw(Stage):
    subject: ClassVar[str]
    gives = ("drawing",)
    commands = ("draw",)
    stored = False

    arguments: Arguments
    graph: Literal["pipeline", "T", "L", "G", "LG", "TLG"] | None = setting(
        "draw.graph",
        None,
        "What to draw. Default: the pipeline, or G around a sentence.",
    )
    format: Literal["svg", "dot"] = setting("draw.format", "svg", "What draw prints.")

    def applies(self) -> bool:
        return self.subject == (self.graph or ("G" if self.arguments else "pipeline"))

    def check_keys(self, pipeline: Pipeline) -> None:
        if self.arguments and self.subject in ("pipeline", "T", "L"):
            raise ConfigError(
                f"draw.graph={self.subject} has no part around a sentence.", "Set draw.graph to G, LG or TLG."
            )

    def printout(self, dot: str) -> Printout:
        return Printout(dot if self.format == "dot" else svg_of(dot))

    def draw(self, built: "BuiltGrammar", graph: Fst) -> Printout:
        from graphpipe.explain.draw.parts import graph_dot

        return self.printout(graph_dot(built, self.subject, graph, self.arguments))


class DrawPipeline(_Draw):
    name, subject = "draw_pipeline", "pipeline"

    def run(self, preview: Preview) -> Printout:
        return self.printout(pipeline_dot(preview("build")))


class DrawT(_Draw):
    name, subject = "draw_T", "T"

    def run(self, built_grammar: "BuiltGrammar", topology: TopologyName) -> Printout:
        from graphpipe.explain.draw.parts import topology_dot

        return self.printout(topology_dot(built_grammar, topology))


class DrawL(_Draw):
    name, subject = "draw_L", "L"

    def run(self, built_grammar: "BuiltGrammar") -> Printout:
        from graphpipe.explain.draw.parts import lexicon_dot

        return self.printout(lexicon_dot(built_grammar))


class DrawG(_Draw):
    name, subject = "draw_G", "G"

    def run(self, built_grammar: "BuiltGrammar", fixed_phrases: "Context | None" = None) -> Printout:
        from graphpipe.explain.draw.parts import grammar_dot

        return self.printout(grammar_dot(built_grammar, self.arguments, fixed_phrases))


class DrawLG(_Draw):
    name, subject = "draw_LG", "LG"

    def run(self, built_grammar: "BuiltGrammar", LG: Fst) -> Printout:
        return self.draw(built_grammar, LG)


class DrawTLG(_Draw):
    name, subject = "draw_TLG", "TLG"

    def run(self, built_grammar: "BuiltGrammar", TLG: FstStream) -> Printout:
        from graphpipe.explain.draw.graphs import check_size

        if not self.arguments:
            check_size(self.subject, TLG.num_states)
        return self.draw(built_grammar, TLG.collect())
