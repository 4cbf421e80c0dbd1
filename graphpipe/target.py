"""What a target is made of: a stage that writes the folder for one decoder, and the facts about it."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Annotated, Any, BinaryIO, ClassVar, Literal, get_args

from graphpipe.compile.ctc.shapes import SHAPES, TopologyName
from graphpipe.compile.forecast import GraphSize, LgSize, predict_tlg
from graphpipe.engine.registry import registered_stages
from graphpipe.engine.results import NewFile, OutputFiles
from graphpipe.engine.stage import BUILD_COMMANDS, Pipeline, Stage, setting
from graphpipe.errors import ConfigError
from graphpipe.export import tables
from graphpipe.export.contract import Contract, checked, checked_epsilon_order
from graphpipe.formats.openfst import INPUT_SORTED, write_const_fst, write_vector_fst
from graphpipe.formats.openfst.layout import Tables
from graphpipe.notes import note
from graphpipe.types.fst import Fst, FstStream
from graphpipe.types.lexicon import Lexicon
from graphpipe.types.options import OneOf
from graphpipe.types.tokens import Tokens


@cache
def registered_targets() -> dict[str, type["Target"]]:
    return {stage.name: stage for stage in registered_stages() if issubclass(stage, Target)}


def chosen_target(config: Mapping[str, Any]) -> "Target":
    """The target with its parameters, from a run's dotted keys."""
    target = registered_targets()[config["target"]]
    return target.model_validate({key: config[key] for key in target.fields_by_key() if key in config})


FstType = Literal["vector", "const"]
ChosenTarget = Annotated[
    str, OneOf(registered_targets), setting("target", "kaldi", "The decoder that will load the graph.")
]
ChosenFstType = Annotated[
    FstType | None,
    setting(
        "export.fst_type",
        None,
        "const loads faster and takes less memory, where it is read. Default: vector, but const for HCLG.",
    ),
]
ChosenTopology = Annotated[
    TopologyName | None,
    setting(
        "topology",
        None,
        "How blanks and repeats are read. Default: the target's, mostly standard (exact CTC).",
    ),
]


class Target(Stage):
    """Its `name` is a value of the key `target`. `run` takes any artifacts, and returns OutputFiles."""

    gives = ("export",)
    commands = BUILD_COMMANDS
    # The first goal, so that a blank in the wrong column is refused before the LM is read.
    rank = -1

    decoder: ClassVar[str]  # its name in messages
    # The text files beside the graph: each one's name, and the function that makes its text.
    files: ClassVar[tuple[tuple[str, tables.Table], ...]] = (("words.txt", tables.words),)
    fst_types: ClassVar[tuple[FstType, ...]] = ("vector",)
    # The first is the default. `misreads_topologies` says what the decoder does with those left out.
    topologies: ClassVar[tuple[TopologyName, ...]] = get_args(TopologyName)
    misreads_topologies: ClassVar[str] = "it cannot read that topology"
    blank: ClassVar[Literal["first", "last", "any"]] = "any"
    reads_hmms: ClassVar[bool] = False  # whether the decoder runs Kaldi's hybrid models
    # A beam that the decoder's users cannot change. `decode` and `tune` then search with it.
    fixed_beam: ClassVar[float | None] = None
    # The nearest target that has none of this one's restrictions.
    alternative: ClassVar[str] = "kaldi"

    target: ChosenTarget
    topology: ChosenTopology
    fst_type: ChosenFstType

    def applies(self) -> bool:
        return self.target == self.name

    def check_keys(self, pipeline: Pipeline) -> None:
        if self.topology and self.topology not in self.topologies:
            remedy = f"Use the topology {' or '.join(self.topologies)}"
            raise self.misread(f"topology={self.topology}", self.misreads_topologies, remedy)
        if self.fst_type and self.fst_type not in self.fst_types:
            reason = f"it cannot load a {self.fst_type} FST"
            raise self.misread(
                f"export.fst_type={self.fst_type}", reason, f"Set it to {' or '.join(self.fst_types)}"
            )

    @classmethod
    def check_blank(cls, tokens: Tokens) -> None:
        if tokens.blank != {"first": 0, "last": len(tokens.names) - 1, "any": tokens.blank}[cls.blank]:
            raise cls.misread(
                f"The blank in column {tokens.blank} of {len(tokens.names)}",
                f"it takes the {cls.blank} column for the blank",
                f"Give the tokens of a model whose blank is {cls.blank} "
                f"(with lang.blank={cls.blank} if the file does not list it)",
            )

    @classmethod
    def misread(cls, choice: str, reason: str, remedy: str) -> ConfigError:
        return ConfigError(
            f"{choice} does not suit {cls.decoder} (target={cls.name}): {reason}.",
            f"{remedy}, or use target={cls.alternative}.",
        )

    def predict(self, lg: LgSize, topology: TopologyName) -> dict[str, GraphSize]:
        """The likely size of each graph, by its file's name, for `graphpipe check`."""
        return {}

    def table_files(self, tokens: Tokens, lexicon: Lexicon) -> dict[str, NewFile]:
        return {name: NewFile.of_text(table(tokens, lexicon)) for name, table in self.files}


class OpenFstTarget(Target):
    """For a decoder that loads TLG as one OpenFst file, beside some tables."""

    graph: ClassVar[str] = "TLG.fst"
    flags: ClassVar[str]  # how to load the folder, for which $OUT stands
    words_on_any_arc: ClassVar[bool] = True

    def load_line(self, tokens: Tokens) -> str:
        return self.flags

    def predict(self, lg: LgSize, topology: TopologyName) -> dict[str, GraphSize]:
        return {self.graph: predict_tlg(lg, SHAPES[topology], self.fst_type == "const")}

    def embedded_tables(self, tokens: Tokens, lexicon: Lexicon) -> Tables | None:
        return None

    def run(self, tokens: Tokens, TLG: FstStream, LG: Fst, lexicon: Lexicon) -> OutputFiles:
        # No topology adds a cycle, and LG is the smaller graph.
        checked_epsilon_order(LG)
        contract = Contract(len(tokens.names), tokens.blank_label, len(lexicon.words), self.words_on_any_arc)
        graph = checked(TLG, contract)
        write_fst = write_const_fst if self.fst_type == "const" else write_vector_fst
        embedded = self.embedded_tables(tokens, lexicon)
        note("load", self.load_line(tokens))
        files = graph_file(
            self.graph, lambda file: (TLG.num_states, write_fst(file, graph, INPUT_SORTED, embedded))
        )
        return OutputFiles({**files, **self.table_files(tokens, lexicon)}, graphs=(self.graph,))


def graph_file(name: str, write: Callable[[BinaryIO], tuple[int, int]]) -> dict[str, NewFile]:
    """A file with a line in the summary. `write` returns the graph's numbers of states and arcs."""

    def write_and_note(file: BinaryIO) -> None:
        states, arcs = write(file)
        text = f"{name}: {states:,} states, {arcs:,} arcs, {file.tell() / 1e6:,.1f} MB"
        note("graph", text, states=states, arcs=arcs, bytes=file.tell())

    return {name: NewFile(write_and_note)}
