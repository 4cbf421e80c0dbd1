"""HCLG: LG with the HMMs of a Kaldi model. H and C are never built, and nothing is determinized.

inventory.py   asks the tree for the HMM of each phone in each context
context.py     CLG: gives each state of LG its phone contexts, and each arc an HMM
branching.py   splices in the HMMs that have more than one path
self_loops.py  adds the self-loops, in Kaldi's reordered form
expand.py      runs these, and spells all other HMMs as `direct` spells words
"""
