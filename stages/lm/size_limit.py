"""`max_graph_size`: ranks the n-grams once, and finds by trial builds how many of them fit."""

from typing import Annotated

from pydantic import ByteSize

from graphpipe.compile.ctc.shapes import TopologyName
from graphpipe.compile.forecast import LgSize, predict_g, predict_hclg
from graphpipe.engine.record import RunRecord
from graphpipe.engine.results import FollowUp, Trial
from graphpipe.engine.stage import BUILD_COMMANDS, Stage, setting
from graphpipe.export.fit import lg_size
from graphpipe.export.size_limit import fitting_count, sizes_by_count
from graphpipe.lang.coverage import spell_lm
from graphpipe.lang.speller import Speller
from graphpipe.lang.token_lm import token_speller
from graphpipe.lm.prune import keep_best, worth_of_ngrams
from graphpipe.lm.steps import ngrams_for, note_size
from graphpipe.notes import collect_notes, note
from graphpipe.ranks import LmRank
from graphpipe.target import ChosenTarget, chosen_target
from graphpipe.types.arrays import Floats
from graphpipe.types.fst import WordGraph
from graphpipe.types.hmm import Hmms
from graphpipe.types.ngrams import NgramModel
from graphpipe.types.symbols import TAG

from ..keys import LmUnit

_FITTED_KEY = "lm.fitted_ngrams"
FittedNgrams = Annotated[
    int | None,
    setting(_FITTED_KEY, None, "Saved by max_graph_size: the n-grams that fitted. It is tried first.", ge=1),
]


class _SizeLimitStage(Stage):
    limit: ByteSize | None = setting(
        "max_graph_size", None, "Prune the LM just enough for the target's graph to fit, such as 200MB."
    )

    def applies(self) -> bool:
        return self.limit is not None

    def cache_parameters(self) -> dict[str, object]:
        return self.model_dump(by_alias=True, exclude={"limit"})


class RankNgrams(_SizeLimitStage):
    """It is a refiner only to see the LM before it is cut."""

    name = "lm_ranking"
    gives = ("lm", "ngram_worth", "lg_sizes")
    rank = LmRank.RANKING

    unit: LmUnit

    def run(
        self, speller: Speller, lm: NgramModel | WordGraph
    ) -> tuple[NgramModel, Floats, dict[int, LgSize]]:
        model = ngrams_for("max_graph_size", lm)
        # The artifact `placeholders` is made from the finished LM. Any tag may be one.
        tags = tuple(name for name in model.words.names if TAG.fullmatch(name))
        with collect_notes():  # the build tells of dropped words itself
            speller = token_speller(speller, model.words.names, self.unit) or speller
            spellings, coverage = spell_lm(speller, model, tags)
            if fault := coverage.fault(bool(tags), allow_loss=True):
                raise fault
            whole = lg_size(model, spellings, tags)
        worth = worth_of_ngrams(model)
        return model, worth, sizes_by_count(model, worth, spellings, whole)


class KeepFittedNgrams(_SizeLimitStage):
    name = "lm_fitted"
    gives = ("lm",)
    rank = LmRank.FITTED

    count: FittedNgrams

    def applies(self) -> bool:
        return super().applies() and self.count is not None

    def run(self, lm: NgramModel, ngram_worth: Floats) -> NgramModel:
        assert self.count
        if self.count >= sum(lm.counts):
            note("lm", "not pruned: the whole LM is within max_graph_size")
            return lm
        pruned = keep_best(lm, ngram_worth, max(self.count, len(lm.words)))
        note_size(f"pruned to {sum(pruned.counts) / sum(lm.counts):.1%} for max_graph_size", pruned)
        return pruned


class FitGraphSize(_SizeLimitStage):
    name = "fitted_size"
    gives = ("fitted_size",)
    commands = (*BUILD_COMMANDS, "tune", "explain", "lm")

    target: ChosenTarget
    earlier: FittedNgrams

    def run(
        self,
        record: RunRecord,
        trial: Trial,
        lg_sizes: dict[int, LgSize],
        topology: TopologyName,
        hmms: Hmms | None = None,
    ) -> FollowUp:
        assert self.limit is not None
        target = chosen_target(record.config)

        def predict(lg: LgSize) -> float:
            graphs = [predict_hclg(lg, hmms)] if hmms else target.predict(lg, topology).values()
            return max((graph.file_bytes for graph in graphs), default=predict_g(lg).file_bytes)

        def measure(count: int) -> int:
            return max(trial({_FITTED_KEY: count}, "export").values())

        predicted = [predict(lg) for lg in lg_sizes.values()]
        count = fitting_count(self.limit, list(lg_sizes), predicted, measure, self.earlier)
        return FollowUp(record.config_command, {_FITTED_KEY: count})
