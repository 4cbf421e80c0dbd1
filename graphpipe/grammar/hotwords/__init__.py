"""Phrases that are favoured anywhere in a sentence."""
