"""The folders for Kaldi and the runtimes that load one OpenFst graph. docs/decoders/ has a page for each."""

from graphpipe.engine.results import OutputFiles
from graphpipe.engine.stage import Pipeline
from graphpipe.export import tables
from graphpipe.formats.openfst.layout import Tables
from graphpipe.notes import warn
from graphpipe.target import OpenFstTarget
from graphpipe.types.fst import Fst, FstStream
from graphpipe.types.lexicon import Lexicon
from graphpipe.types.tokens import PIECE_MARKS, Tokens

from ..keys import MarkSlots, is_hybrid


class Kaldi(OpenFstTarget):
    name, decoder = "kaldi", "Kaldi"
    flags = "--acoustic-scale=1 --word-symbol-table=$OUT/words.txt"
    files = (("words.txt", tables.words), ("tokens.txt", tables.model_tokens))
    fst_types = ("vector", "const")
    reads_hmms = True

    def applies_in(self, pipeline: Pipeline) -> bool:
        return not is_hybrid(pipeline)

    def load_line(self, tokens: Tokens) -> str:
        if self.fst_type == "const":
            return f"latgen-faster-mapped {self.flags} MODEL $OUT/TLG.fst"
        return f"decode-faster {self.flags} $OUT/TLG.fst"


class Wenet(OpenFstTarget):
    name, decoder = "wenet", "WeNet"
    flags = "--fst_path $OUT/TLG.fst --dict_path $OUT/words.txt --unit_path $OUT/units.txt"
    files = (("words.txt", tables.words), ("units.txt", tables.units), ("tokens.txt", tables.input_labels))
    # --length_penalty charges each token arc that is no self-loop. In exact CTC that includes blanks.
    topologies = ("compact", "standard", "eesen", "minimal", "selfless")

    def load_line(self, tokens: Tokens) -> str:
        return f"{self.flags} --blank_id {tokens.blank}" if tokens.blank else self.flags


class PaddleSpeech(OpenFstTarget):
    name, decoder = "paddlespeech", "PaddleSpeech"
    flags = "--graph_path=$OUT/TLG.fst --word_symbol_table=$OUT/words.txt"
    files = (("words.txt", tables.words), ("tokens.txt", tables.input_labels))
    fst_types = ("vector", "const")


class FunAsr(OpenFstTarget):
    name, decoder = "funasr", "FunASR"
    # Its default scale of 10 would leave a tenth of every weight and boost in the graph.
    flags = "--lm-dir $OUT --am-scale 1 --global-beam 16 --lattice-beam 8"
    files = (
        ("config.yaml", tables.funasr_config),
        ("lexicon.txt", tables.funasr_lexicon),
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
    flags = "{0}.strategy=wfst {0}.wfst.search_type=riva {0}.wfst.wfst_lm_path=$OUT/TLG.fst"
    files = (("words.txt", tables.nemo_words), ("tokens.txt", tables.model_tokens))
    blank = "last"

    def load_line(self, tokens: Tokens) -> str:
        in_config, in_script = map(self.flags.format, ("decoding", "ctc_decoding"))
        return f"{in_config} or, for transcribe_speech.py, {in_script}"

    def run(self, tokens: Tokens, TLG: FstStream, LG: Fst, lexicon: Lexicon) -> OutputFiles:
        if tokens.boundary not in PIECE_MARKS:
            warn("nemo", "these tokens are not word pieces, and NeMo's WFST search refuses a character model")
        return super().run(tokens, TLG, LG, lexicon)

    def embedded_tables(self, tokens: Tokens, lexicon: Lexicon) -> Tables:
        return tables.nemo_tables(tokens, lexicon)
