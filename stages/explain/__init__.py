"""Why a sentence costs what it does, why an utterance was decoded wrongly, and drawings."""

from .built import FindHistories, GatherGrammar
from .draw.stage import DrawG, DrawLG, DrawPipeline, DrawTLG
from .stage import ExplainSentences, ExplainUtterances, RequireSubject

STAGES = (
    FindHistories,
    GatherGrammar,
    RequireSubject,
    ExplainSentences,
    ExplainUtterances,
    DrawPipeline,
    DrawG,
    DrawLG,
    DrawTLG,
)
