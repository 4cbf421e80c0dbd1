"""Spells a request's lists, and lays them out as a small network beside the shared one."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from graphpipe.errors import ConfigError, did_you_mean
from graphpipe.formats.entries import Entries
from graphpipe.fst.renumber import relabelled, with_start_first
from graphpipe.grammar.hotwords.aliases import spell_with_aliases, with_written_words, writing_aliases
from graphpipe.grammar.hotwords.gains import HotwordList
from graphpipe.grammar.hotwords.in_tokens import usual_costs
from graphpipe.grammar.hotwords.read import HotwordEntries
from graphpipe.grammar.hotwords.vocabulary import match_phrases
from graphpipe.grammar.silence import SILENCE_WORD, silence_spellings, with_silence
from graphpipe.grammar.slots.runtime import RuntimeSlot
from graphpipe.grammar.spoken import spoken_in_lists
from graphpipe.grammar.weights import weighed
from graphpipe.letter_case import fold
from graphpipe.parallel import limit_threads
from graphpipe.types.arrays import Flags, Ints, offsets_of
from graphpipe.types.fst import EPSILON, NOT_FINAL, Fst, join_blocks, make_arcs
from graphpipe.types.lexicon import Lexicon, Spellings
from graphpipe.types.symbols import EPSILON_NAME, MISSING, Symbols

from .context import Context, Dropped, PackedTexts, SpelledHotwords
from .graph import SearchGraph
from .prepare import vocabulary_of
from .search.network import Network, build_network
from .search.state import NONE, Graph


# The lists are small, and callers serve many requests side by side.
@limit_threads(1)
def make_context(
    graph: SearchGraph,
    slots: Mapping[str, Entries],
    hotwords: Sequence[HotwordEntries],
    for_tuning: bool = False,
) -> Context:
    check_slot_names(graph, list(slots))
    request = _Request(graph)
    parts = [request.slot(slot, slots.get(slot.name)) for slot in graph.runtime_slots]
    spelled, new_words = request.hotwords(hotwords)
    network, starts = request.network([*parts, new_words])
    bias = spelled.bias(graph.default_gain.boosts_of(spelled.phrases, spelled.costs, graph.weights.scale))
    search_graph = Graph(graph.network, graph.topology, network, starts, bias)
    names, kept = PackedTexts(request.lexicon.words.names), spelled if for_tuning else None
    return Context(graph, search_graph, names, tuple(request.dropped), kept)


def check_slot_names(graph: SearchGraph, names: Sequence[str]) -> None:
    known = [slot.name for slot in graph.runtime_slots]
    for name in names:
        if name not in known:
            raise ConfigError(
                f"The graph has no run-time slot {name}.",
                did_you_mean(str(name), known) or f"Build it with +slots.{name}.runtime=true.",
            )


class _Request:
    """Collects the words of one request. In its graphs they have labels of their own."""

    def __init__(self, graph: SearchGraph) -> None:
        self.graph = graph
        self.lexicon = Lexicon(Symbols((EPSILON_NAME,)), Spellings.of([], []))
        self.dropped: list[Dropped] = []
        self._hotword_ids: dict[str, int] = {}

    def slot(self, slot: RuntimeSlot, entries: Entries | None) -> Fst | None:
        graph = self.graph
        filled = slot.filled(entries, graph.speller, graph.letter_case)
        self.dropped += [Dropped(slot.name, phrase, word) for phrase, word in filled.dropped]
        if not filled.fst.num_states:
            return None
        labels = self._labels_of(filled.lexicon.words.names, filled.lexicon.spellings)
        fst = weighed(filled.fst, graph.weights.scale, graph.weights.word_bonus)
        fst = relabelled(fst, labels)
        # In G the call is a word: it has had the bonus, and a pause after it.
        fst.arcs_of(0)["cost"] += np.float32(graph.weights.word_bonus)
        return self._with_pauses(*_with_one_end(fst)) if graph.speller.silence else fst

    def hotwords(self, lists: Sequence[HotwordEntries]) -> tuple[SpelledHotwords, Fst | None]:
        """Also returns a graph of those of their words that the LM has no arc for."""
        graph, phrases = self.graph, HotwordList.joined([self._hotword_list(entries) for entries in lists])
        ids, words = np.unique(phrases.words, return_inverse=True)
        known, own = graph.words.names, self.lexicon.words.names
        names = [known[word] if word < len(known) else own[word - len(known)] for word in ids.tolist()]
        if graph.runtime_slots:
            self._hotword_ids = dict(zip(names, ids.tolist(), strict=True))
        own_spellings = self.lexicon.spellings.of_words((ids - len(known)).clip(0), len(own))
        if graph.token_words:
            lacks, spellings = ids >= len(known), own_spellings
            costs = usual_costs(
                graph.speller.tokens, len(words), graph.weights.scale, graph.weights.word_bonus
            )
        else:
            lacks, costs = graph.word_costs.lacks(ids), graph.word_costs.of(phrases.words)
            in_lm = names[: np.searchsorted(ids, len(known))]
            spellings = spell_with_aliases(in_lm, graph.speller).followed_by(own_spellings)
        spelled = SpelledHotwords(phrases._replace(words=words.astype(np.int32)), ids, spellings, costs)
        is_favoured = np.bincount(words, np.repeat(~(phrases.boosts < 0), np.diff(phrases.offsets))) > 0
        new = np.flatnonzero(lacks & is_favoured)
        if not len(new):
            return spelled, None
        labels = self._labels_of([names[word] for word in new.tolist()], spellings.of_words(new, len(ids)))
        arcs = make_arcs(labels, labels, graph.word_costs.new_word, 1)
        self.lexicon = replace(
            with_written_words(self.lexicon), of_tokens=graph.speller.tokens if graph.token_words else None
        )
        fst = writing_aliases(Fst.from_arcs(np.zeros(len(new)), arcs, [np.inf, 0]), self.lexicon)
        return spelled, self._with_pauses(fst, np.zeros(2, bool)) if graph.speller.silence else fst

    def network(self, parts: Sequence[Fst | None]) -> tuple[Network, Ints]:
        """The parts side by side after one idle state, and the start of each."""
        nothing = Fst.from_arcs([], make_arcs(0, 0, 0, []), [NOT_FINAL])
        firsts = 1 + offsets_of(np.array([part.num_states if part else 0 for part in parts]))[:-1]
        for part, first in zip(parts, firsts, strict=True):
            if part:
                part.arcs["target"] += first
        spoken = spoken_in_lists(self.lexicon.words.names, self.graph.speller, self.graph.letter_case)
        vocabulary = vocabulary_of(self.lexicon, spoken)
        is_said = vocabulary.words != EPSILON
        vocabulary.words[is_said] = self._search_ids(self.lexicon.words.names)[is_said]
        network = build_network(join_blocks(filter(None, [nothing, *parts])), vocabulary)
        return network, np.where([part is None for part in parts], NONE, firsts)

    def _hotword_list(self, entries: HotwordEntries) -> HotwordList:
        if self.graph.token_words:
            matched = self.graph.token_words.match(entries.phrases, self.graph.speller)
        else:
            matched = match_phrases(entries.phrases, self.graph.known_words, self.graph.speller)
        self.dropped += [
            Dropped(None, entries.phrases.text_of(row), word) for row, word in matched.dropped.items()
        ]
        num_known, labels = len(self.graph.words), self._labels_of(matched.new_names, matched.new_spellings)
        return HotwordList.of(entries, matched.renumbered(num_known, num_known + labels, matched.num_words))

    def _labels_of(self, names: Sequence[str], spellings: Spellings) -> Ints:
        self.lexicon = self.lexicon.extended(names, spellings)
        return self.lexicon.words.lookup(names)

    def _search_ids(self, names: Sequence[str]) -> Ints:
        """The graph's own id for a word that it knows, and else one after those.

        A slot's word takes the id of a hotword in another letter case. Else the hotword would gain only
        outside the slot, and draw the speech out of it.
        """
        known = self.graph.known_words.ids
        ids = np.array([known.get(name, MISSING) for name in names])
        by_folded = {fold(name): word for name, word in self._hotword_ids.items()}
        for label, name in enumerate(names if by_folded else ()):
            if name not in self._hotword_ids:
                ids[label] = by_folded.get(fold(name), ids[label])
        return np.where(ids == MISSING, len(self.graph.words) + np.arange(len(names)), ids)

    def _with_pauses(self, fst: Fst, has_no_pause: Flags) -> Fst:
        """After each word, but not at the start, where the word before has one."""
        speller = self.graph.speller
        assert speller.silence
        token, probability = speller.silence
        (label,) = self._labels_of([SILENCE_WORD], silence_spellings(token, speller.tokens.separator_label))
        self.lexicon = replace(self.lexicon, silence=label)
        paused, _, _ = with_silence(fst, label, probability, has_no_pause)
        return with_start_first(paused, paused.arcs_of(0)["target"][0])


def _with_one_end(fst: Fst) -> tuple[Fst, Flags]:
    """An arc that ends a phrase leads to a new last state, which the flags mark."""
    ending = np.flatnonzero(np.isfinite(fst.finals[fst.arcs["target"]]))
    arcs = fst.arcs[ending]
    arcs = make_arcs(
        arcs["ilabel"], arcs["olabel"], arcs["cost"] + fst.finals[arcs["target"]], fst.num_states
    )
    is_end = np.arange(fst.num_states + 1) == fst.num_states
    return fst.with_arcs(fst.sources_of(ending), arcs, np.where(is_end, np.float32(0), NOT_FINAL)), is_end
