"""The model's tokens."""

STAGES = ()
