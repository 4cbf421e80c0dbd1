"""A path through G that spells the words that the LM lacks."""

from .stage import EstimateSpellings, KeepUnknownWord, OpenTheVocabulary

STAGES = (KeepUnknownWord, EstimateSpellings, OpenTheVocabulary)
