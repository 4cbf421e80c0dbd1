"""The language model."""

from .arpa import ReadArpa
from .fst import ReadFst

STAGES = (ReadArpa, ReadFst)
