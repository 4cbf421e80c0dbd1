"""G, the graph over words."""

from .stage import BuildGrammar
from .weights import WeighGrammar

STAGES = (BuildGrammar, WeighGrammar)
