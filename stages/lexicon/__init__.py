"""Spellings for the words of the graph, and what may stand between words."""

from .separators import LoosenSeparators
from .silence import AllowSilence
from .sources import ReadSpeller
from .stage import ListDroppedWords, SpellWords

STAGES = (ReadSpeller, SpellWords, ListDroppedWords, AllowSilence, LoosenSeparators)
