"""Says how the inputs fit together, without building."""

from .stage import CheckInputs

STAGES = (CheckInputs,)
