"""The language model."""

STAGES = ()
