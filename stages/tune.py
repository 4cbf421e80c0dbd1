"""Finds the weights of the LM, of unknown words, of hotwords and of slots."""

from functools import partial
from typing import TYPE_CHECKING, Any

from graphpipe.decode.pruning import MAX_ACTIVE, Pruning
from graphpipe.decode.references import References
from graphpipe.engine.results import FollowUp
from graphpipe.engine.stage import Pipeline, Stage
from graphpipe.errors import ConfigError
from graphpipe.formats.request_lists import RequestLists
from graphpipe.grammar.hotwords.read import HotwordEntries
from graphpipe.grammar.marks import MarkedGrammar
from graphpipe.grammar.provenance import Provenance
from graphpipe.notes import warn
from graphpipe.types.emissions import Emissions
from graphpipe.types.lexicon import Lexicon

from .keys import LmScale, SearchKeys, require_emissions

if TYPE_CHECKING:
    from graphpipe.decode.graph import SearchGraph

MAX_TUNED_SLOTS = 20
# Each point is a search of its own. Few frames have more hypotheses, and those would take most of the time.
MAX_ACTIVE_IN_TRIALS = 500


def _rejects(pipeline: Pipeline) -> bool:
    return any(stage.name == "reject" and stage.applies_in(pipeline) for stage in pipeline.refiners("G"))


class _TuneStage(Stage):
    gives = ("tuned",)
    commands = ("tune",)

    def check_keys(self, pipeline: Pipeline) -> None:
        require_emissions(pipeline)
        if not pipeline.sources("references"):
            raise ConfigError("Tuning needs the transcripts of eval.emissions.", "Add eval.text=FILE.")


class TuneRejection(_TuneStage):
    """Word errors would reward a grammar for taking other speech as commands."""

    name = "tuned_rejection"

    def applies_in(self, pipeline: Pipeline) -> bool:
        return _rejects(pipeline)

    def run(
        self,
        references: References,
        emissions: Emissions,
        search_graph: "SearchGraph",
        provenance: Provenance,
        lexicon: Lexicon,
        marked_grammar: MarkedGrammar,
        lists: dict[str, RequestLists] | None = None,
    ) -> FollowUp:
        from graphpipe.decode.scoring import fingerprint
        from graphpipe.decode.strictness import best_strength

        strength = best_strength(
            emissions, references, lists, search_graph, provenance, lexicon, marked_grammar.spoken
        )
        tuned_on = fingerprint(references, [utterance for utterance, _ in emissions])
        return FollowUp("decode", {"lm.reject_strength": strength, "eval.tuned_on": tuned_on})


class Tune(_TuneStage, SearchKeys):
    name = "tuned"

    scale: LmScale

    def applies_in(self, pipeline: Pipeline) -> bool:
        return not _rejects(pipeline)

    def check_keys(self, pipeline: Pipeline) -> None:
        super().check_keys(pipeline)
        if self.scale == 0:
            raise ConfigError("With lm.scale=0 the graph holds no LM to tune.", "Leave lm.scale out.")

    def run(
        self,
        references: References,
        emissions: Emissions,
        search_graph: "SearchGraph",
        lists: dict[str, RequestLists] | None = None,
        hotword_entries: HotwordEntries | None = None,
    ) -> FollowUp:
        from graphpipe.decode.contexts import Contexts
        from graphpipe.decode.scoring import fingerprint
        from graphpipe.decode.tuning import Tuning, boost_key

        is_on_words = search_graph.network.has_words
        built_in = [hotword_entries] if hotword_entries and is_on_words else []
        boosts = {name: options.boost for name, options in self.slots.items() if is_on_words}
        if len(boosts) > MAX_TUNED_SLOTS:
            warn("tune", f"the boosts of more than {MAX_TUNED_SLOTS} slots are not tuned")
            boosts = {}
        pruning_at = partial(self._trial_pruning, num_columns=search_graph.num_columns)
        tuning = Tuning(emissions, references, Contexts(search_graph, lists, built_in), boosts, pruning_at)
        has_hotwords = bool(built_in) or any(each.hotwords for each in (lists or {}).values())
        best: dict[str, Any] = tuning.best_values(self.open_vocabulary, has_hotwords)
        if boosts:
            best["slots"] = {
                name: options.model_dump(mode="json", exclude_unset=True)
                | {"boost": best.pop(boost_key(name))}
                for name, options in self.slots.items()
            }
        best["eval.tuned_on"] = fingerprint(references, [utterance for utterance, _ in emissions])
        return FollowUp("decode", best)

    def _trial_pruning(self, scale: float, num_columns: int) -> Pruning:
        pruning = self.pruning_at(scale, num_columns)
        return pruning._replace(max_active=MAX_ACTIVE_IN_TRIALS) if self.max_active == MAX_ACTIVE else pruning
