"""`graph_file` is TLG as a const FST, whatever the target, for stages that decode with it.

It loads so much faster than a vector FST, and in so much less memory, that writing it pays.
"""

from graphpipe.engine.results import NewFile, OutputFiles, StoredFile
from graphpipe.engine.stage import Pipeline, Stage
from graphpipe.formats.openfst import INPUT_SORTED, write_const_fst
from graphpipe.target import OpenFstTarget
from graphpipe.types.fst import FstStream


class ReuseGraphFile(Stage):
    name = "exported_graph"
    gives = ("graph_file",)
    stored = False

    def applies_in(self, pipeline: Pipeline) -> bool:
        return _is_exported(pipeline)

    def run(self, export: OutputFiles) -> NewFile | StoredFile:
        return export.files[export.graphs[0]]


class WriteGraphFile(Stage):
    name = "graph_file"
    gives = ("graph_file",)

    def applies_in(self, pipeline: Pipeline) -> bool:
        return not _is_exported(pipeline)

    def run(self, TLG: FstStream) -> NewFile:
        return NewFile(lambda file: write_const_fst(file, TLG, INPUT_SORTED))


def _is_exported(pipeline: Pipeline) -> bool:
    return any(isinstance(stage, OpenFstTarget) and stage.fst_type == "const" for stage in pipeline.stages)
