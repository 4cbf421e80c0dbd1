"""Spellings for the words of the graph."""

STAGES = ()
