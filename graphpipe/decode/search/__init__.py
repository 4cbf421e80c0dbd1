"""The beam search: a CTC topology, the lexicon and G, composed as the frames come.

network.py      G with its arcs in the order of their spellings, which makes each state a prefix tree
bias.py         a request's hotwords, as an automaton that runs beside the network
frames.py       from a row of the model's scores to the costs of its tokens
hypotheses.py   the table in which equal hypotheses meet
expand.py       what one token, or one epsilon, makes of a hypothesis
advance.py      the loop over frames, with its pruning
lattice.py      the words behind the hypotheses
best_path.py    the best path, and how close each of its words came to losing
nbest.py        the next best paths with other texts
search.py       the Python object that owns the arrays and calls these kernels
"""
