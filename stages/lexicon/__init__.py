"""Spellings for the words of the graph."""

from .stage import LexiconStage, SpellerStage

STAGES = (SpellerStage, LexiconStage)
