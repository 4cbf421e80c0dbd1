"""Slot grammars, spliced into G."""

STAGES = ()
