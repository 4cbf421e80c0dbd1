"""The language model: read or estimated, then cut, mixed and pruned."""
