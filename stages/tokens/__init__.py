"""The model's tokens."""

from .stage import TokensStage

STAGES = (TokensStage,)
