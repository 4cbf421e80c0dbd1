"""The lists of each utterance in a test set, as contexts."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

from graphpipe.formats.request_lists import NO_LISTS, RequestLists
from graphpipe.grammar.hotwords.read import HotwordEntries, hotword_entries
from graphpipe.notes import examples, warn

from .context import Context, Dropped
from .graph import SearchGraph
from .request import make_context

# Utterances often share their lists: those of one user, for example.
_CONTEXTS_KEPT = 1024


class Contexts:
    def __init__(
        self,
        graph: SearchGraph,
        lists: Mapping[str, RequestLists] | None,
        for_all: Sequence[HotwordEntries] = (),
    ) -> None:
        self.graph = graph
        self._lists = lists or {}
        self._for_all = for_all
        self._dropped: dict[Dropped, None] = {}
        self._asked: dict[str, None] = {}
        self._context = lru_cache(_CONTEXTS_KEPT)(self._make)

    def __getitem__(self, utterance: str) -> Context:
        self._asked[utterance] = None
        return self._context(self._lists.get(utterance, NO_LISTS))

    def warn_of_losses(self) -> None:
        if dropped := sorted({entry.phrase for entry in self._dropped}):
            text = f"{len(dropped):,} entries have no spelling and are dropped: {examples(dropped)}"
            warn("lists", text, dropped=len(dropped))
        if self._lists and (without := [each for each in self._asked if each not in self._lists]):
            text = f"{len(without):,} utterances have no line in eval.lists: {examples(sorted(without))}"
            warn("lists", text, without_lists=len(without))

    def _make(self, lists: RequestLists) -> Context:
        hotwords = [hotword_entries(lists.hotwords.phrases())] if lists.hotwords else []
        context = make_context(self.graph, dict(lists.slots), [*self._for_all, *hotwords], for_tuning=True)
        self._dropped |= dict.fromkeys(context.dropped)
        return context
