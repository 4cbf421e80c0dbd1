"""LG: G with its words spelled in tokens."""

STAGES = ()
