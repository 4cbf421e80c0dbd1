"""The folders for the runtimes that load one OpenFst graph. docs/decoders/ has a page for each."""

from graphpipe.engine.stage import Pipeline
from graphpipe.export import tables
from graphpipe.formats.openfst.layout import Tables
from graphpipe.target import OpenFstTarget
from graphpipe.types.lexicon import Lexicon
from graphpipe.types.tokens import Tokens

from ..keys import MarkSlots


class Wenet(OpenFstTarget):
    name, decoder = "wenet", "WeNet"
    flags = "--fst_path $OUT/TLG.fst --dict_path $OUT/words.txt --unit_path $OUT/units.txt"
    files = (("words.txt", tables.words), ("units.txt", tables.units), ("tokens.txt", tables.input_labels))

    def load_line(self, tokens: Tokens) -> str:
        return f"{self.flags} --blank_id {tokens.blank}" if tokens.blank else self.flags


class PaddleSpeech(OpenFstTarget):
    name, decoder = "paddlespeech", "PaddleSpeech"
    flags = "--graph_path=$OUT/TLG.fst --word_symbol_table=$OUT/words.txt"
    files = (("words.txt", tables.words), ("tokens.txt", tables.input_labels))
    fst_types = ("vector", "const")


class FunAsr(OpenFstTarget):
    name, decoder = "funasr", "FunASR"
    flags = "--lm-dir $OUT"
    files = (
        ("config.yaml", tables.funasr_config),
        ("lexicon.txt", tables.spellings),
        ("words.txt", tables.words),
    )
    fst_types = ("vector", "const")
    topologies = ("compact", "minimal", "eesen")
    misreads_topologies = "Paraformer puts no blank between doubled tokens, so they would be rejected"


class SherpaOnnxOnline(OpenFstTarget):
    name, decoder = "sherpa_onnx_online", "sherpa-onnx's online decoder"
    graph = "HLG.fst"
    flags = "--tokens=$OUT/tokens.txt --ctc-graph=$OUT/HLG.fst"
    files = (("words.txt", tables.words), ("tokens.txt", tables.sherpa_tokens))
    fst_types = ("vector", "const")
    fixed_beam = 16.0


class SherpaOnnx(SherpaOnnxOnline):
    name, decoder = "sherpa_onnx", "sherpa-onnx's offline decoder"
    flags = "--tokens=$OUT/tokens.txt --ctc.graph=$OUT/HLG.fst (online: --ctc-graph)"
    topologies = ("standard", "selfless")
    misreads_topologies = "it loses a word that begins with the token before it"
    blank = "first"
    words_on_any_arc = False
    alternative = "sherpa_onnx_online"

    mark_slots: MarkSlots

    def check_keys(self, pipeline: Pipeline) -> None:
        super().check_keys(pipeline)
        if self.mark_slots:
            raise self.misread("mark_slots=true", "it loses labels that start no token", "Leave the key out")


class Nemo(OpenFstTarget):
    name, decoder = "nemo", "NeMo"
    flags = "decoding.strategy=wfst decoding.wfst.search_type=riva decoding.wfst.wfst_lm_path=$OUT/TLG.fst"
    files = (("words.txt", tables.nemo_words), ("tokens.txt", tables.model_tokens))
    blank = "last"

    def embedded_tables(self, tokens: Tokens, lexicon: Lexicon) -> Tables:
        return tables.nemo_tables(tokens, lexicon)
