"""OpenFst's text and binary files, in the `standard` arc type."""

from .binary import LabelledFst, read_vector_fst
from .layout import INPUT_SORTED, OUTPUT_SORTED
from .user_file import looks_like_fst, read_labelled_fst, read_word_graph
from .write import write_const_fst, write_vector_fst

__all__ = [
    "INPUT_SORTED",
    "OUTPUT_SORTED",
    "LabelledFst",
    "looks_like_fst",
    "read_labelled_fst",
    "read_vector_fst",
    "read_word_graph",
    "write_const_fst",
    "write_vector_fst",
]
