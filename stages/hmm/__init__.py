"""Kaldi's hybrid models, which Vosk runs too: they take the place of the tokens and the CTC topology."""
