"""A path through G that spells unknown words."""

STAGES = ()
