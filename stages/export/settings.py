"""The config keys that several export stages read."""

from typing import Annotated, Literal

from pydantic import BeforeValidator

from graphpipe.engine.stage import setting

from .targets import FstType, TargetName

# So that `key=LG` means the same as `key=[LG]`.
ONE_OR_SEVERAL = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)

ChosenTarget = Annotated[TargetName, setting("target", "kaldi", "The decoder that will load the graph.")]
ChosenFstType = Annotated[
    FstType,
    setting("export.fst_type", "vector", "const loads faster and takes less memory, where it is read."),
]
K2Graphs = Annotated[
    tuple[Literal["LG", "HLG"], ...],
    ONE_OR_SEVERAL,
    setting(
        "export.k2_graphs",
        ("LG", "HLG"),
        "With target=k2: LG for transducers, HLG for CTC, or both.",
        min_length=1,
    ),
]
AuxLabels = Annotated[
    bool,
    setting("export.aux_labels", True, "With target=k2: whether LG.pt has its words. icefall needs them."),
]
