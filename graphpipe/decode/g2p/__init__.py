"""Pronunciations for words that the lexicon lacks, from a joint-sequence model (Bisani and Ney, 2008).

learn.py        from a lexicon to an n-gram over graphones, as a network for the search
stress.py       keeps a word to one primary stress, where the lexicon does
model.py        the search for a word's best graphones, with its letters as frames
speller.py      the Speller that falls back on the model
"""
