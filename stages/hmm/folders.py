"""The graph folders of Kaldi and Vosk that hold an HCLG."""

from graphpipe.engine.results import NewFile, OutputFiles
from graphpipe.engine.stage import BUILD_COMMANDS, Pipeline, Stage
from graphpipe.errors import ConfigError
from graphpipe.export import kaldi_tables, tables
from graphpipe.export.kaldi_tables import HCLG_FILE
from graphpipe.formats.openfst import write_const_fst, write_vector_fst
from graphpipe.lang.positions import has_positions
from graphpipe.lang.speller import Speller
from graphpipe.notes import note, warn
from graphpipe.target import ChosenFstType, ChosenTarget, FstType, Target, graph_file
from graphpipe.types.fst import Fst, FstStream
from graphpipe.types.hmm import Hmms
from graphpipe.types.lexicon import Lexicon
from graphpipe.types.tokens import Tokens


class ListWordBoundaries(Stage):
    name = "word_boundaries"
    gives = ("word_boundaries",)

    def run(self, tokens: Tokens, G: Fst, lexicon: Lexicon) -> dict[str, str]:
        if has_positions(tokens) and kaldi_tables.can_align_words(
            G, kaldi_tables.whole_words(lexicon, tokens)
        ):
            return kaldi_tables.word_boundaries(tokens)
        return {}


class KaldiFolder(Stage):
    name = "kaldi_HCLG"
    gives = ("export",)
    commands = BUILD_COMMANDS
    rank = Target.rank

    target: ChosenTarget
    fst_type: ChosenFstType

    def applies(self) -> bool:
        return self.target == "kaldi"

    def applies_in(self, pipeline: Pipeline) -> bool:
        return bool(pipeline.sources("hmms"))

    def run(
        self, speller: Speller, hmms: Hmms, word_boundaries: dict[str, str], HCLG: FstStream, lexicon: Lexicon
    ) -> OutputFiles:
        tokens, silence = speller.tokens, speller.silence[0] - 1 if speller.silence else None
        texts = {
            "words.txt": tables.words(tokens, lexicon),
            "num_pdfs": f"{hmms.num_pdfs}\n",
            "disambig_tid.int": "",
            **kaldi_tables.phone_lists(tokens, lexicon, silence),
            **kaldi_tables.align_lexicons(tokens, lexicon),
        }
        scales = "--acwt 1.0 --post-decode-acwt 10.0 " if hmms.is_chain else ""
        note("load", f"decode.sh {scales}$OUT DATA DECODE_DIR")
        return _folder(HCLG, self.fst_type, texts | word_boundaries)


class Vosk(Target):
    name, decoder = "vosk", "Vosk"
    fst_types = ("const", "vector")
    reads_hmms = True

    def applies_in(self, pipeline: Pipeline) -> bool:
        return not pipeline.sources("lookahead_words")

    def check_keys(self, pipeline: Pipeline) -> None:
        if not pipeline.sources("hmms"):
            raise ConfigError(
                "target=vosk needs the files of a Vosk model.",
                "Add +hmm=vosk data_dir=MODEL, or +hmm=vosk_small if the model has no tree.",
            )

    def run(
        self, tokens: Tokens, word_boundaries: dict[str, str], HCLG: FstStream, lexicon: Lexicon
    ) -> OutputFiles:
        note("load", "in a copy of the model, put $OUT in the place of graph/, leaving no HCLr.fst or Gr.fst")
        warn("vosk", "take any rescore/ and rnnlm/ out of that copy: their word ids no longer fit")
        return _folder(HCLG, self.fst_type, {"words.txt": tables.words(tokens, lexicon), **word_boundaries})


def _folder(hclg: FstStream, fst_type: FstType | None, texts: dict[str, str]) -> OutputFiles:
    write_fst = write_vector_fst if fst_type == "vector" else write_const_fst
    graph = graph_file(HCLG_FILE, lambda file: (hclg.num_states, write_fst(file, hclg)))
    files = {name: NewFile.of_text(text) for name, text in texts.items()}
    return OutputFiles({**graph, **files}, graphs=(HCLG_FILE,))
