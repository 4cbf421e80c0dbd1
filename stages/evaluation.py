"""Counts the errors of a decoding."""

from graphpipe.decode.decoding import Decoding
from graphpipe.decode.references import References
from graphpipe.decode.scoring import Evaluation, evaluate
from graphpipe.engine.stage import BUILD_COMMANDS, Pipeline, Stage
from graphpipe.grammar.slots.layout import SlotLayout
from graphpipe.types.lexicon import Lexicon
from graphpipe.types.tokens import Tokens


class Score(Stage):
    name = "evaluation"
    gives = ("evaluation",)
    commands = BUILD_COMMANDS
    rank = 110

    def applies_in(self, pipeline: Pipeline) -> bool:
        return bool(pipeline.sources("emissions") and pipeline.sources("references"))

    def run(
        self,
        references: References,
        decoding: Decoding,
        tokens: Tokens,
        lexicon: Lexicon,
        slot_layout: SlotLayout | None = None,
    ) -> Evaluation:
        return evaluate(decoding, references, tokens, lexicon, slot_layout.marks if slot_layout else ())
