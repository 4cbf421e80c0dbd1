"""The language model: read or estimated, then cut, mixed and pruned."""

from .fst import ReadFst
from .goals import MeasurePerplexity, WriteChangedLm, WriteLm
from .refiners import CutOrder, LimitVocabulary, MixLms, PruneLm
from .sources import EstimateLm, ReadArpa, ReadSlotPhrases

STAGES = (
    ReadArpa,
    ReadFst,
    ReadSlotPhrases,
    EstimateLm,
    CutOrder,
    MixLms,
    LimitVocabulary,
    PruneLm,
    WriteLm,
    WriteChangedLm,
    MeasurePerplexity,
)
