"""G, the graph over words."""

STAGES = ()
