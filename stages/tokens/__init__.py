"""The model's tokens."""

from .stage import ReadTokens

STAGES = (ReadTokens,)
