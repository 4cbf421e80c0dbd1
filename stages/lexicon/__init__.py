"""Spellings for the words of the graph."""

from .between_words import AllowBetweenWords
from .sources import ReadSpeller
from .stage import ListDroppedWords, SpellWords

STAGES = (ReadSpeller, SpellWords, ListDroppedWords, AllowBetweenWords)
