"""Slots: grammars that take the place of tags in the LM."""

from .stage import FillSlots, ListDroppedEntries
from .tags import KeepTags

STAGES = (KeepTags, FillSlots, ListDroppedEntries)
