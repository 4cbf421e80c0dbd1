"""Decoding and tuning."""

from .decode import Decode, RequireEmissions, WriteHypotheses
from .references import ReadReferences
from .scoring import Score

STAGES = (RequireEmissions, Decode, WriteHypotheses, ReadReferences, Score)
