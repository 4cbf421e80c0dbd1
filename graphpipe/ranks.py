"""The order in which the shipped refiners run. A plugin takes any rank before, between or after them."""

from enum import IntEnum


class SpellerRank(IntEnum):
    """Further lexicons come last, so that correcting one guess neither changes the others nor learns anew."""

    G2P = 100
    EXTRA_LEXICON = 200


class LmRank(IntEnum):
    ORDER = 100
    MIX = 200
    VOCABULARY = 300
    PRUNE = 400
    RANKING = 500
    FITTED = 600


class GrammarRank(IntEnum):
    """For G, and for the lexicon and the placeholders that go with it."""

    SLOTS = 100
    WEIGHTS = 200
    HOTWORDS = 300
    OPEN_VOCABULARY = 400
    SILENCE = 500
    REJECT = 600


class LgRank(IntEnum):
    SLOT_TRIM = 100
    SEPARATORS = 500


class SearchGraphRank(IntEnum):
    MODEL = 100
    UNSEEN_TLG = 200
