"""Drawings and the HTML report."""

STAGES = ()
