"""Slots: grammars that take the place of tags in the LM."""
