"""A path through G that spells the words that the LM lacks."""
