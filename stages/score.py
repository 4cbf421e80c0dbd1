"""Counts the errors of a decoding."""

from graphpipe.decode.decoding import Decoding
from graphpipe.decode.references import References
from graphpipe.decode.scoring import (
    Evaluation,
    _align,
    _confidence_interval,
    _greedy_errors,
    _note_rates,
    _note_unknown_words,
    _note_unpaired,
)
from graphpipe.decode.words import spoken_words
from graphpipe.engine.stage import BUILD_COMMANDS, Stage
from graphpipe.grammar.slots.layout import SlotLayout
from graphpipe.types.lexicon import Lexicon
from graphpipe.types.tokens import Tokens

from .keys import EmissionsFile, TranscriptsFile


class Score(Stage):
    name = "score"
    gives = ("evaluation",)
    commands = BUILD_COMMANDS
    rank = 110

    emissions: EmissionsFile
    text: TranscriptsFile

    def applies(self) -> bool:
        return self.emissions is not None and self.text is not None

    def run(
        self,
        references: References,
        decoding: Decoding,
        tokens: Tokens,
        lexicon: Lexicon,
        slot_layout: SlotLayout | None = None,
    ) -> Evaluation:
        ids = [utterance.id for utterance in decoding.utterances]
        length = references.length_of(ids)
        _note_unpaired(ids, references)
        decoded = [utterance for utterance in decoding.utterances if utterance.id in references.transcripts]
        marks = slot_layout.marks if slot_layout else ()
        scored = [_align(each, spoken_words(each.labels, lexicon, marks), references) for each in decoded]
        greedy_errors = _greedy_errors(decoded, references, tokens, lexicon)
        evaluation = Evaluation(
            references.rate_name,
            100 * sum(utterance.errors for utterance in scored) / length,
            *_confidence_interval(scored),
            None if greedy_errors is None else 100 * greedy_errors / length,
            _note_unknown_words(decoded, references, lexicon, length),
            scored,
        )
        _note_rates(evaluation, length)
        return evaluation
