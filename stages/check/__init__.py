"""Says how the inputs fit together, without building."""

STAGES = ()
