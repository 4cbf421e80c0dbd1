"""Counts the errors of a decoding."""

from typing import TYPE_CHECKING

from graphpipe.decode.references import References
from graphpipe.engine.stage import BUILD_COMMANDS, Pipeline, Stage
from graphpipe.types.lexicon import Lexicon
from graphpipe.types.tokens import Tokens

if TYPE_CHECKING:
    from graphpipe.decode.decoding import DecodedUtterance
    from graphpipe.decode.scoring import Evaluation


class Score(Stage):
    name = "evaluation"
    gives = ("evaluation",)
    commands = BUILD_COMMANDS
    rank = 110

    def applies_in(self, pipeline: Pipeline) -> bool:
        return bool(pipeline.sources("emissions") and pipeline.sources("references"))

    def run(
        self, references: References, decoding: "list[DecodedUtterance]", tokens: Tokens, lexicon: Lexicon
    ) -> "Evaluation":
        from graphpipe.decode.scoring import evaluate

        return evaluate(decoding, references, tokens, lexicon)
