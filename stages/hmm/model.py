"""The stages that read a Kaldi model, and expand LG with it."""

from graphpipe.compile.hmm.expand import expand_hmms
from graphpipe.compile.hmm.inventory import ModelMismatchError, list_hmms
from graphpipe.engine.stage import FilePath, Pipeline, Stage, setting
from graphpipe.errors import ConfigError, InputError
from graphpipe.export.contract import Contract, checked, checked_epsilon_order
from graphpipe.formats.kaldi.phones import read_phones
from graphpipe.formats.kaldi.transitions import read_transition_model
from graphpipe.formats.kaldi.tree import read_tree
from graphpipe.notes import detail, note
from graphpipe.types.fst import EPSILON, Fst, FstStream
from graphpipe.types.hmm import Hmms
from graphpipe.types.lexicon import Lexicon
from graphpipe.types.tokens import Tokens

from ..keys import HybridModelStage, TokensFile

CHAIN_SELF_LOOP_SCALE, OTHER_SELF_LOOP_SCALE = 1.0, 0.1


class ReadHmms(Stage):
    name = "hmms"
    gives = ("hmms",)

    tree: FilePath | None = setting("hmm.tree", None, "The `tree` of a Kaldi or Vosk model, to build HCLG.")
    model: FilePath | None = setting(
        "hmm.model", None, "That model's final.mdl. Give its phones.txt as lang.tokens."
    )

    def applies(self) -> bool:
        return bool(self.tree or self.model)

    def check_keys(self, pipeline: Pipeline) -> None:
        if not self.model:
            raise ConfigError("hmm.tree needs its model.", "Add hmm.model=FILE: the final.mdl beside it.")
        if not self.tree:
            raise ConfigError(
                "hmm.model needs its tree.",
                "Add hmm.tree=FILE. For a small Vosk model, which has none, use +hmm=vosk_small.",
            )

    def run(self) -> Hmms:
        assert self.tree and self.model
        try:
            hmms = list_hmms(read_tree(self.tree), read_transition_model(self.model))
        except ModelMismatchError as error:
            cause = f"this tree does not belong with {self.model}: {error.cause}."
            raise InputError(self.tree, None, cause, "Give the tree and final.mdl of one model.") from None
        note("model", hmms.describe(), pdfs=hmms.num_pdfs, transition_ids=hmms.num_transitions)
        return hmms


class ReadPhones(HybridModelStage):
    name = "phones"
    gives = ("tokens",)

    phones: TokensFile

    def applies_in(self, pipeline: Pipeline) -> bool:
        return bool(pipeline.sources("hmms"))

    def check_keys(self, pipeline: Pipeline) -> None:
        super().check_keys(pipeline)
        if not self.phones:
            raise ConfigError("No phone table is given.", "Add lang.tokens=FILE: the model's phones.txt.")

    def run(self, hmms: Hmms) -> Tokens:
        assert self.phones
        return read_phones(self.phones, set(hmms.phones.tolist()))


class ExpandHmms(Stage):
    name = "HCLG"
    gives = ("HCLG",)
    # HCLG goes straight into the exported file, and is expanded again from LG when needed.
    stored = False

    self_loop_scale: float | None = setting(
        "hmm.self_loop_scale",
        None,
        "Multiplies the costs of staying in an HMM state and of leaving it. "
        f"Default: {CHAIN_SELF_LOOP_SCALE} for a chain topology, else {OTHER_SELF_LOOP_SCALE}.",
        ge=0,
        le=1000,
    )

    def run(self, hmms: Hmms, LG: Fst, lexicon: Lexicon) -> FstStream:
        scale = self.self_loop_scale
        if scale is None:
            scale = CHAIN_SELF_LOOP_SCALE if hmms.is_chain else OTHER_SELF_LOOP_SCALE
        detail("HCLG", f"the self-loop scale is {scale:g}", self_loop_scale=scale)
        # HMMs add no cycle of epsilons, and LG is the smaller graph.
        checked_epsilon_order(LG)
        contract = Contract(hmms.num_transitions, EPSILON, len(lexicon.words), is_sorted=False)
        return checked(expand_hmms(LG, hmms, scale), contract)
