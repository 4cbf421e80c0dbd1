"""The search, and the scoring of its results."""
