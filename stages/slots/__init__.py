"""Slots: grammars that take the place of tags in the LM."""

from .stage import FillSlots, ListDroppedEntries, TrimLG
from .tags import KeepTags

STAGES = (KeepTags, FillSlots, TrimLG, ListDroppedEntries)
