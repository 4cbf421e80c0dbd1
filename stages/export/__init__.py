"""The folder that a decoder loads."""

from .intermediates import WriteG, WriteL, WriteLG, WriteT
from .stage import Export

STAGES = (Export, WriteT, WriteL, WriteG, WriteLG)
