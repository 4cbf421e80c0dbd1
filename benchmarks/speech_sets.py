"""Test speech with a list of hotwords for each utterance, and its error rates."""

import json
import random
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Texts = Mapping[str, str]
Lists = Mapping[str, Sequence[str]]


@dataclass(frozen=True)
class SpeechSet:
    emissions: Path
    scores: dict[str, Any]
    said: dict[str, list[str]]
    lists: Lists

    @staticmethod
    def read(folder: Path, name: str) -> "SpeechSet":
        import numpy as np

        with np.load(emissions := folder / f"{name}.npz") as archive:
            scores = {utterance: archive[utterance].astype(np.float32) for utterance in archive}
        lines = map(str.split, (folder / f"{name}.text").read_text(encoding="utf-8").splitlines())
        said = {utterance: [word.lower() for word in words] for utterance, *words in lines}
        rows = map(json.loads, (folder / f"{name}.lists.jsonl").read_text(encoding="utf-8").splitlines())
        return SpeechSet(emissions, scores, said, {row["id"]: row["hotwords"] for row in rows})

    def longer_lists(self, pool: list[str], length: int) -> Lists:
        rng = random.Random(0)
        return {
            utterance: list(dict.fromkeys([*words, *rng.sample(pool, length)]))[:length]
            for utterance, words in self.lists.items()
        }

    def unspoken_lists(self) -> Lists:
        return {
            name: [word for word in words if word not in self.said[name]]
            for name, words in self.lists.items()
        }

    def error_rates(self, heard: Texts, lists: Lists | None = None) -> tuple[float, float, float]:
        """WER, and that off and on the lists, as Le et al. (2021) split it."""
        from rapidfuzz.distance import Levenshtein

        words, errors = Counter[bool](), Counter[bool]()
        for utterance, said in self.said.items():
            listed, found = set((lists or self.lists)[utterance]), heard[utterance].lower().split()
            words.update(word in listed for word in said)
            for edit, source, target in Levenshtein.editops(said, found):
                errors[(found[target] if edit == "insert" else said[source]) in listed] += 1
        off, on = (100 * errors[is_listed] / max(words[is_listed], 1) for is_listed in (False, True))
        return 100 * errors.total() / words.total(), off, on

    def area_under_roc(self, results: Mapping[str, Any]) -> float:
        """How often a right word has more confidence than a wrong one."""
        import numpy as np
        from rapidfuzz.distance import Levenshtein

        right, wrong = [], []
        for utterance, result in results.items():
            edits = Levenshtein.editops(self.said[utterance], result.text.split())
            wrong_places = {target for edit, _, target in edits if edit != "delete"}
            for place, word in enumerate(result.words):
                (wrong if place in wrong_places else right).append(word.confidence)
        return float(np.sign(np.subtract.outer(right, wrong)).mean() + 1) / 2

    def oracle_share(self, results: Mapping[str, Any]) -> float:
        """The errors of each utterance's best alternative, as a share of those of its first."""
        from rapidfuzz.distance import Levenshtein

        errors = [
            [Levenshtein.distance(self.said[utterance], each.text.split()) for each in result.alternatives]
            for utterance, result in results.items()
        ]
        return sum(map(min, errors)) / sum(each[0] for each in errors)
