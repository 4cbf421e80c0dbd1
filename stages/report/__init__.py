"""The page that describes a run."""

from .stage import WriteReport

STAGES = (WriteReport,)
