"""The language model."""

from .arpa import ReadArpa

STAGES = (ReadArpa,)
