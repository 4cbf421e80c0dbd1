"""TLG: LG with blanks and repeats. T is never built; each state of LG is expanded in place.

shapes.py       what sets the five topologies apart
last_tokens.py  which tokens can have been read just before each state of LG
groups.py       lets many last tokens share the arcs of a wide state
layout.py       which states of TLG each state of LG becomes
states.py       writes their arcs
expand.py       runs these, on blocks of states in parallel
columns.py      arcs for a token's other columns, and for what passes like a blank
transducer.py   T itself, for users who compose on their own
"""
