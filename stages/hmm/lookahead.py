"""A small Vosk model has no tree. It composes HCLr.fst with Gr.fst as it runs, so Gr.fst can be replaced."""

import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Annotated, BinaryIO

from graphpipe.engine.results import NewFile, OutputFiles
from graphpipe.engine.stage import BUILD_COMMANDS, FilePath, Pipeline, Stage, setting
from graphpipe.errors import ConfigError
from graphpipe.export.contract import checked_epsilon_order
from graphpipe.export.kaldi_tables import WORD_BOUNDARY_FILE, can_align_words
from graphpipe.export.lookahead import in_lookahead_labels
from graphpipe.formats.kaldi.lookahead import read_lookahead_words
from graphpipe.formats.openfst import INPUT_SORTED, write_const_fst
from graphpipe.formats.symbol_table import symbol_table_text
from graphpipe.formats.text import open_bytes
from graphpipe.lang.coverage import Coverage
from graphpipe.lang.lexicon import vocabulary_speller
from graphpipe.lang.speller import Speller
from graphpipe.notes import note, warn
from graphpipe.target import Target, graph_file
from graphpipe.types.fst import Fst
from graphpipe.types.lexicon import Lexicon
from graphpipe.types.symbols import Symbols
from graphpipe.types.tokens import Tokens

from ..keys import HybridModelStage, LexiconFile, TokensFile

GRAPH = "Gr.fst"

LookaheadFile = Annotated[
    FilePath | None,
    setting("hmm.lookahead", None, "The HCLr.fst of a small Vosk model, to build a new Gr.fst for it."),
]


class _LookaheadStage(Stage):
    hcl: LookaheadFile

    def applies(self) -> bool:
        return self.hcl is not None

    def beside(self, name: str) -> Path:
        assert self.hcl
        return self.hcl.parent / name

    def if_present(self, *names: str) -> Path | None:
        return next((path for path in map(self.beside, names) if path.is_file()), None)


class ReadLookaheadWords(_LookaheadStage, HybridModelStage):
    name = "lookahead_words"
    gives = ("lookahead_words", "tokens", "speller")

    phones: TokensFile
    lexicon: LexiconFile

    def check_keys(self, pipeline: Pipeline) -> None:
        if pipeline.sources("hmms"):
            raise ConfigError("hmm.lookahead does not go with hmm.tree or hmm.model.", "Set only one kind.")
        if self.target != "vosk":
            raise ConfigError("hmm.lookahead builds a Gr.fst, which is for Vosk.", "Add target=vosk.")
        super().check_keys(pipeline)
        if self.lexicon or self.phones:
            raise ConfigError(
                "HCLr.fst holds all pronunciations, so lang.lexicon and lang.tokens cannot add any.",
                "Leave them out. New words need a model that has a tree, and +hmm=vosk.",
            )

    def input_files(self) -> Iterator[tuple[str, Path]]:
        yield from super().input_files()
        yield GRAPH, self.beside(GRAPH)
        if table := self.if_present("words.txt"):
            yield table.name, table

    def run(self) -> tuple[Symbols, Tokens, Speller]:
        assert self.hcl
        words = read_lookahead_words(self.hcl, self.beside(GRAPH), self.if_present("words.txt"))
        speller = vocabulary_speller(words)
        count = len(speller.given.spellings.word) if speller.given else 0
        note("model", f"HCLr.fst has {count:,} words", words=count)
        return words, speller.tokens, speller


class LookaheadFolder(_LookaheadStage):
    name = "vosk_small"
    gives = ("export",)
    commands = BUILD_COMMANDS
    rank = Target.rank

    def input_files(self) -> Iterator[tuple[str, Path]]:
        return iter(self._kept_files().items())

    def _kept_files(self) -> dict[str, Path]:
        """The rest of the model's graph folder, by its name in `out`."""
        assert self.hcl
        kept = {"HCLr.fst": self.hcl, "disambig_tid.int": self.beside("disambig_tid.int")}
        boundaries = self.if_present(WORD_BOUNDARY_FILE, "word_boundary.int")
        return kept | ({WORD_BOUNDARY_FILE: boundaries} if boundaries else {})

    def run(self, lookahead_words: Symbols, G: Fst, lexicon: Lexicon, coverage: Coverage) -> OutputFiles:
        checked_epsilon_order(G)
        grammar, words = in_lookahead_labels(G, lexicon, lookahead_words)
        kept = self._kept_files()
        if WORD_BOUNDARY_FILE in kept and not can_align_words(
            G, lexicon.spellings.covers(len(lexicon.words))
        ):
            del kept[WORD_BOUNDARY_FILE]
        tables = lookahead_words, words
        files = graph_file(
            GRAPH,
            lambda file: (grammar.num_states, write_const_fst(file, grammar.stream(), INPUT_SORTED, tables)),
        )
        note("load", "in a copy of the model, put $OUT in the place of graph/, leaving no HCLG.fst")
        if coverage.dropped:
            warn("vosk", "the dropped words are not in HCLr.fst; only a model with a tree can learn new ones")
        warn("vosk", "take any rescore/ and rnnlm/ out of that copy: they were made for the old LM")
        files |= {name: NewFile(partial(_copy, path)) for name, path in kept.items()}
        files["words.txt"] = NewFile.of_text(symbol_table_text(words.names))
        return OutputFiles({**files}, graphs=(GRAPH,))


def _copy(path: Path, copy: BinaryIO) -> None:
    with open_bytes(path) as file:
        shutil.copyfileobj(file, copy)
