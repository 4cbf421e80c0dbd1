"""The folder that a decoder loads.

targets.py        what each decoder expects
choose.py         the target's defaults, and the choices that it refuses
contract.py       checks on the graph as it is written
tables.py         words.txt, tokens.txt and their like
folder.py         what every export has beside its graphs
openfst.py        the export of one OpenFst file
k2.py             the export of icefall's lang folder
fold.py           removes the epsilons that k2 cannot read; closures.py finds where they lead
intermediates.py  T, L, G and LG on request
"""

from .choose import ChooseTopology
from .intermediates import WriteG, WriteL, WriteLG, WriteT
from .k2 import ExportK2
from .openfst import ExportOpenFst, ReuseGraphFile, WriteGraphFile

STAGES = (
    ChooseTopology,
    ExportOpenFst,
    ExportK2,
    ReuseGraphFile,
    WriteGraphFile,
    WriteT,
    WriteL,
    WriteG,
    WriteLG,
)
