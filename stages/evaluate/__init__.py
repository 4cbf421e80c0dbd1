"""Decoding and tuning."""

from .decode import Decode, WriteHypotheses
from .references import ReadReferences
from .required import RequireEmissions, RequireTranscripts
from .scoring import Score
from .tune import Tune

STAGES = (RequireEmissions, RequireTranscripts, ReadReferences, Decode, WriteHypotheses, Score, Tune)
