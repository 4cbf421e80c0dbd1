"""Language models: estimating, mixing, pruning, scoring, and turning them into G."""
