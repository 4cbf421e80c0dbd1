"""Decoding and tuning."""

STAGES = ()
