"""Phrases that are favoured anywhere in a sentence."""

from .stage import BoostHotwords, ListDroppedHotwords, ReadHotwords

STAGES = (ReadHotwords, BoostHotwords, ListDroppedHotwords)
