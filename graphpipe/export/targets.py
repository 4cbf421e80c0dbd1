"""What each decoder expects. docs/decoders/ has a page for each."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal

from graphpipe.compile.ctc.shapes import TopologyName
from graphpipe.formats.openfst.layout import Tables
from graphpipe.types.lexicon import Lexicon
from graphpipe.types.tokens import Tokens

from . import tables

TargetName = Literal[
    "kaldi", "wenet", "paddlespeech", "funasr", "sherpa_onnx", "sherpa_onnx_online", "k2", "nemo"
]
FstType = Literal["vector", "const"]
_ANY_TOPOLOGY: tuple[TopologyName, ...] = ("standard", "compact", "eesen", "minimal", "selfless")


@dataclass(frozen=True)
class Target:
    decoder: str
    # How to load the graph, for each type of FST that the decoder reads. $OUT stands for the folder.
    flags: Mapping[FstType, str]
    files: Mapping[str, Callable[[Tokens, Lexicon], str]]
    graph: str = "TLG.fst"
    embedded_tables: Callable[[Tokens, Lexicon], Tables] | None = None
    # The first is the default. `misreads_topologies` says what the decoder does with the others.
    topologies: tuple[TopologyName, ...] = _ANY_TOPOLOGY
    misreads_topologies: str = ""
    blank: Literal["first", "last", "any"] = "any"
    # Tells the decoder of a blank that is not in column 0.
    blank_flag: str = ""
    words_on_any_arc: bool = True
    # The nearest target that has none of this one's restrictions.
    alternative: TargetName = "kaldi"


def _either_type(flags: str) -> dict[FstType, str]:
    return {"vector": flags, "const": flags}


_SHERPA_FILES = {"words.txt": tables.words, "tokens.txt": tables.sherpa_tokens}

TARGETS: dict[TargetName, Target] = {
    "kaldi": Target(
        decoder="Kaldi",
        flags={
            "vector": "decode-faster --acoustic-scale=1 --word-symbol-table=$OUT/words.txt $OUT/TLG.fst",
            "const": "latgen-faster-mapped --acoustic-scale=1 --word-symbol-table=$OUT/words.txt "
            "MODEL $OUT/TLG.fst",
        },
        files={"words.txt": tables.words, "tokens.txt": tables.model_tokens},
    ),
    "wenet": Target(
        decoder="WeNet",
        flags={"vector": "--fst_path $OUT/TLG.fst --dict_path $OUT/words.txt --unit_path $OUT/units.txt"},
        blank_flag="--blank_id",
        files={"words.txt": tables.words, "units.txt": tables.units, "tokens.txt": tables.input_labels},
    ),
    "paddlespeech": Target(
        decoder="PaddleSpeech",
        flags=_either_type("--graph_path=$OUT/TLG.fst --word_symbol_table=$OUT/words.txt"),
        files={"words.txt": tables.words, "tokens.txt": tables.input_labels},
    ),
    "funasr": Target(
        decoder="FunASR",
        flags=_either_type("--lm-dir $OUT"),
        files={
            "config.yaml": tables.funasr_config,
            "lexicon.txt": tables.spellings,
            "words.txt": tables.words,
        },
        topologies=("compact", "minimal", "eesen"),
        misreads_topologies="Paraformer puts no blank between doubled tokens, so they would be rejected",
    ),
    "sherpa_onnx": Target(
        decoder="sherpa-onnx's offline decoder",
        flags=_either_type("--tokens=$OUT/tokens.txt --ctc.graph=$OUT/HLG.fst (online: --ctc-graph)"),
        files=_SHERPA_FILES,
        graph="HLG.fst",
        topologies=("standard", "selfless"),
        misreads_topologies="it loses a word that begins with the token before it",
        blank="first",
        words_on_any_arc=False,
        alternative="sherpa_onnx_online",
    ),
    "sherpa_onnx_online": Target(
        decoder="sherpa-onnx's online decoder",
        flags=_either_type("--tokens=$OUT/tokens.txt --ctc-graph=$OUT/HLG.fst"),
        files=_SHERPA_FILES,
        graph="HLG.fst",
    ),
    "k2": Target(
        decoder="icefall",
        flags={"vector": "--lang-dir $OUT (LG.pt: --decoding-method fast_beam_search_nbest_LG)"},
        files={"words.txt": tables.k2_words, "tokens.txt": tables.k2_tokens},
        graph="HLG.pt",
        blank="first",
    ),
    "nemo": Target(
        decoder="NeMo",
        flags={
            "vector": "decoding.strategy=wfst decoding.wfst.search_type=riva "
            "decoding.wfst.wfst_lm_path=$OUT/TLG.fst"
        },
        files={"words.txt": tables.nemo_words, "tokens.txt": tables.model_tokens},
        embedded_tables=tables.nemo_tables,
        blank="last",
    ),
}
