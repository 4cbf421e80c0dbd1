"""The keys of the open vocabulary that other stages read too."""

from typing import Annotated

from graphpipe.engine.stage import setting

OpenVocabulary = Annotated[
    bool, setting("open_vocabulary", False, "Let the graph spell words that the LM lacks.")
]
UnknownCost = Annotated[
    float, setting("lm.unknown_cost", 0.0, "Added to the cost of each word that the open vocabulary spells.")
]
