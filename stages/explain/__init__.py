"""Why a sentence costs what it does, why an utterance was decoded wrongly, and drawings."""

from .draw.stage import DrawG, DrawLG, DrawPipeline, DrawTLG
from .gather import FindHistories, GatherGrammar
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
