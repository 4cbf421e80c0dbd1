"""The stage that adds blanks and repeats to LG."""

from graphpipe.compile.ctc.columns import passing_blanks
from graphpipe.compile.ctc.expand import expand
from graphpipe.compile.ctc.shapes import TopologyName
from graphpipe.engine.stage import Pipeline, Stage
from graphpipe.errors import ConfigError
from graphpipe.lang.punctuation import Passed
from graphpipe.types.fst import Fst, FstStream
from graphpipe.types.lexicon import Lexicon
from graphpipe.types.tokens import Tokens

from .keys import is_hybrid


class ExpandLG(Stage):
    name = "TLG"
    gives = ("TLG",)
    # TLG goes straight into the exported file.
    stored = False

    def check_keys(self, pipeline: Pipeline) -> None:
        if is_hybrid(pipeline):
            raise ConfigError("A Kaldi model has no TLG.", "Ask for G or LG, or build its HCLG.")

    def run(self, tokens: Tokens, topology: TopologyName, lexicon: Lexicon, LG: Fst) -> FstStream:
        return passing_blanks(expand(LG, topology, tokens.blank_label), tokens, Passed.of(tokens, lexicon))
