"""From G to the decoding graph: LG, and the topologies over it.

Whichever optimizer makes it, LG is sorted by input label, has no disambiguation symbols, and has each word
on an arc of one of the word's own tokens. Its only epsilons are those of G.
"""
