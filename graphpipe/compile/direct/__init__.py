"""LG written down in one pass, without composing or determinizing.

entries.py   pairs each arc of a state of G with its word's spellings, in dictionary order
trees.py     lays those out as a prefix tree, down to where one entry is left
chains.py    spells the rest of each word, shared between all arcs into the same state of G
build.py     runs the first two on blocks of states in parallel, and joins the blocks
"""
