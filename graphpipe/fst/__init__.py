"""General algorithms on weighted transducers, each under its textbook name."""
