"""Why an utterance was decoded wrongly: its reference, forced through the graph, beside the winner."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from graphpipe.columns import aligned
from graphpipe.decode.context import Context
from graphpipe.decode.contexts import Contexts
from graphpipe.decode.decoding import BestPath, best_path
from graphpipe.decode.prepare import network_of_grammar
from graphpipe.decode.pruning import Pruning
from graphpipe.decode.references import References
from graphpipe.decode.request import make_context
from graphpipe.errors import ConfigError
from graphpipe.grammar.marks import MarkedGrammar
from graphpipe.grammar.reject import REJECT_WORD, reject_labels
from graphpipe.notes import examples
from graphpipe.progress import with_progress
from graphpipe.types.arrays import Floats
from graphpipe.types.emissions import Emissions
from graphpipe.types.fst import Fst
from graphpipe.units import counted

from .built import BuiltGrammar
from .lists import with_lists
from .rejection import reject
from .text import accounts_table
from .walk import DeadEnd, SentenceGraph, Walker

Blame = Literal["vocabulary", "LM", "beam", "acoustic model", "rejection"]

# Costs that differ by less are equal but for rounding.
_TIE = 1e-3
_NO_PRUNING = Pruning(math.inf, 2**31 - 1, 0)
_COSTS = ("acoustic", "graph", "total")
_WIDEN = "Raise eval.beam or eval.max_active."


@dataclass(frozen=True)
class Verdict:
    blame: Blame | None  # None for an utterance that was decoded rightly
    text: str


@dataclass(frozen=True)
class Judge:
    built: BuiltGrammar
    references: References
    contexts: Contexts
    may_widen: bool

    @cached_property
    def _walker(self) -> Walker:
        return self.built.spoken_walker(any_case=True)

    @cached_property
    def _without_lists(self) -> Context:
        return make_context(self.contexts.graph, {}, [])

    def judge(self, utterance: str, scores: Floats, in_detail: bool) -> Verdict:
        said, context = self.references.transcripts[utterance], self.contexts[utterance]
        winner = best_path(scores, context, context.graph.pruning, self.may_widen)
        if not in_detail and self.references.units(said) == self.references.units(winner.words):
            return Verdict(None, "")
        built = with_lists(self.built, context, [*said, *winner.words])
        judge = self if built is self.built else replace(self, built=built)
        return judge._verdict(utterance, scores, winner, in_detail)

    def _verdict(self, utterance: str, scores: Floats, winner: BestPath, in_detail: bool) -> Verdict:
        said, heard = self.references.transcripts[utterance], winner.words
        is_right = self.references.units(said) == self.references.units(heard)
        sentence = self._walker.matcher.sentence(said, cut_all=self.references.by_character)
        found = self._walker.walk(sentence)
        forced = self._force(found.fst, scores) if isinstance(found, SentenceGraph) else None
        blame: Blame | None
        if is_right:
            blame, reason = None, "Decoded rightly."
        elif isinstance(found, DeadEnd) and winner.result.rejected:
            blame, reason = None, f"Rejected rightly. {reject(self.built, sentence, found).text}"
        elif isinstance(found, DeadEnd) and reject_labels(self.contexts.graph.words):
            cause = reject(self.built, sentence, found).text
            blame, reason = "rejection", f"A higher lm.reject_strength may reject it. {cause}"
        elif winner.result.rejected:
            blame, reason = (
                "rejection",
                "The grammar has this sentence. A lower lm.reject_strength may take it.",
            )
        elif isinstance(found, DeadEnd):
            rejection = reject(self.built, sentence, found)
            blame, reason = "vocabulary" if rejection.is_vocabulary else "LM", rejection.text
        else:
            blame, reason = _compare(forced, winner, self._missed_unknown_words(said, heard))
        shown = REJECT_WORD if winner.result.rejected else " ".join(heard)
        rows = [
            [utterance, *_COSTS, "words"],
            ["reference", *_costs(forced), " ".join(said)],
            ["winner", *_costs(winner), shown + " (unfinished)" * (not winner.reached_final)],
        ]
        text = f"{aligned(rows, right=_COSTS)}\n" + (f"Blame: {blame}. {reason}" if blame else reason)
        if in_detail:
            text += self._word_table("reference", found)
            if blame and not winner.result.rejected:
                text += self._word_table("winner", self._walker.walk(self._walker.matcher.sentence(heard)))
        return Verdict(blame, text)

    def _force(self, graph: Fst, scores: Floats) -> BestPath | None:
        """Search the graph of this sentence alone, without a beam. It has the costs of the lists already."""
        arcs, context = graph.arcs.copy(), self._without_lists
        arcs["cost"] -= self.built.spelling_costs[arcs["ilabel"]]
        lexicon = self.built.lexicon
        used = lexicon.spellings.take(np.flatnonzero(np.isin(lexicon.spellings.word, arcs["ilabel"])))
        grammar = MarkedGrammar(graph._replace(arcs=arcs), replace(lexicon, spellings=used), None, ())
        alone = context.search_graph._replace(main=network_of_grammar(grammar, []))
        best = best_path(scores, replace(context, search_graph=alone), _NO_PRUNING, may_widen=False)
        return best if best.reached_final else None

    def _missed_unknown_words(self, said: list[str], heard: list[str]) -> list[str]:
        """The reference's words that only the open vocabulary has, and that the winner lacks."""
        if not self.built.has_open_vocabulary or self.references.by_character:
            return []
        missed = set(self.references.units(said)) - set(self.references.units(heard))
        units = zip(said, self.references.units(said), strict=True)
        return [word for word, unit in units if unit in missed and not self._walker.matcher.labels(word)]

    def _word_table(self, whose: str, found: SentenceGraph | DeadEnd) -> str:
        return (
            f"\n\nThe {whose}'s words:\n{accounts_table(self.built, found)}"
            if isinstance(found, SentenceGraph)
            else ""
        )


def explain_utterances(judge: Judge, emissions: Emissions, ids: Sequence[str]) -> str:
    """These utterances in detail, or without `ids` all the wrong ones."""
    transcripts = judge.references.transcripts
    wanted = dict.fromkeys(ids or transcripts)
    verdicts = {
        utterance: judge.judge(utterance, scores, in_detail=bool(ids))
        for utterance, scores in with_progress(emissions, "explaining", "utterance")
        if utterance in wanted and utterance in transcripts
    }
    missing = [utterance for utterance in wanted if utterance not in verdicts]
    if missing and (ids or not verdicts):
        raise ConfigError(
            f"These utterances are not in both the test speech and eval.text: {examples(missing)}",
            "Check the ids.",
        )
    return "\n\n".join(verdicts[one].text for one in wanted) if ids else _errors_text([*verdicts.values()])


def _errors_text(verdicts: list[Verdict]) -> str:
    """The wrong utterances, and then a tally."""
    wrong = [verdict for verdict in verdicts if verdict.blame]
    tally = f"Errors in {len(wrong):,} of {counted(len(verdicts), 'utterance')}."
    if counts := Counter(verdict.blame for verdict in wrong).most_common():
        tally += f" Blame: {', '.join(f'{blame} {count:,}' for blame, count in counts)}."
    return "\n\n".join([*(verdict.text for verdict in wrong), tally])


def _compare(forced: BestPath | None, winner: BestPath, unknown_words: list[str]) -> tuple[Blame, str]:
    if forced is None:
        return (
            "acoustic model",
            "The reference's tokens do not fit in the frames, or have no probability there.",
        )
    acoustic, graph = forced.acoustic_cost - winner.acoustic_cost, forced.graph_cost - winner.graph_cost
    if not winner.reached_final:
        return "beam", f"The search lost every path that can end. {_WIDEN}"
    if acoustic + graph < -_TIE:
        return (
            "beam",
            f"The reference is cheaper by {-acoustic - graph:.2f}, but was pruned. {_WIDEN}",
        )
    if acoustic > _TIE:
        side = (
            f"The graph prefers the reference by only {-graph:.2f}."
            if graph < -_TIE
            else "The graph does not help."
        )
        return "acoustic model", f"It prefers the winner by {acoustic:.2f}. {side}"
    sounds = f"sounds better by {-acoustic:.2f}" if acoustic < -_TIE else "sounds the same"
    reason = f"The reference {sounds}, but costs {graph:z.2f} more in the graph."
    if unknown_words:
        return "vocabulary", f"{reason} It must spell out [{unknown_words[0]}]."
    return "LM", reason


def _costs(path: BestPath | None) -> list[str]:
    if path is None:
        return ["-", "-", "-"]
    return [
        f"{cost:z.4f}" for cost in (path.acoustic_cost, path.graph_cost, path.acoustic_cost + path.graph_cost)
    ]
