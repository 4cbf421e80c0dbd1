"""LG: G with its words spelled in tokens.

Whichever optimizer makes it, LG is sorted by input label, has no disambiguation symbols, and has each word
on an arc of one of the word's own tokens. Its only epsilons are those of G.
"""

from .stage import DeterminizeLG, DirectLG

STAGES = (DirectLG, DeterminizeLG)
