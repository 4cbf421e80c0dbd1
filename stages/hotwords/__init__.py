"""Phrases that are favoured anywhere."""

STAGES = ()
