"""Decodes with pyctcdecode or flashlight, and prints JSON. It runs in an environment of its own.

Usage: search_peers.py DECODER VOCAB_JSON ARPA, with a JSON list of runs in runs.json. A run has `emissions`,
the decoder's `settings`, and perhaps each utterance's `hotwords`. The LM is in lower case.
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

Decode = Callable[[Any, Any], str]


def pyctcdecode(tokens: list[str], arpa: str) -> Callable[..., Decode]:
    from pyctcdecode import build_ctcdecoder

    decoder = build_ctcdecoder(tokens, arpa)

    def with_settings(alpha: float, beta: float, unk_score_offset: float, **search: Any) -> Decode:
        decoder.reset_params(alpha=alpha, beta=beta, unk_score_offset=unk_score_offset)
        return lambda scores, hotwords: decoder.decode(scores, hotwords=hotwords, **search)

    return with_settings


def flashlight(tokens: list[str], arpa: str) -> Callable[..., Decode]:
    from flashlight.lib.text import decoder as fl
    from flashlight.lib.text.decoder.kenlm import KenLM
    from flashlight.lib.text.dictionary import Dictionary

    names = [word for word in unigrams(arpa) if set(word) <= set(tokens)]
    words, separator = Dictionary([*names, "<unk>"]), tokens.index("|")
    lm, trie = KenLM(arpa, words), fl.Trie(len(tokens), separator)
    for word, name in enumerate(names):
        trie.insert([*map(tokens.index, name), separator], word, lm.score(lm.start(False), word)[1])
    trie.smear(fl.SmearingMode.MAX)

    def with_settings(lm_weight: float, word_score: float, beam_size: int) -> Decode:
        options = fl.LexiconDecoderOptions(
            beam_size, len(tokens), 25, lm_weight, word_score, float("-inf"), 0, False, fl.CriterionType.CTC
        )
        decoder = fl.LexiconDecoder(
            options, trie, lm, separator, tokens.index("<pad>"), len(names), [], False
        )

        def decode(scores: Any, _: Any) -> str:
            best = decoder.decode(scores.ctypes.data, *scores.shape)[0]
            return " ".join(names[word] for word in best.words if 0 <= word < len(names))

        return decode

    return with_settings


def unigrams(arpa: str) -> list[str]:
    with Path(arpa).open(encoding="utf-8") as file:
        lines = iter(file.readline, "\\2-grams:\n")
        return [fields[1] for fields in map(str.split, lines) if len(fields) > 1 and fields[0][0] == "-"]


def main(decoder: str, vocabulary: str, arpa: str) -> None:
    import numpy as np

    columns = json.loads(Path(vocabulary).read_text(encoding="utf-8"))
    tokens = [token.lower() for token in sorted(columns, key=columns.get)]
    with_settings = {"pyctcdecode": pyctcdecode, "flashlight": flashlight}[decoder](tokens, arpa)
    results = []
    for run in json.loads(Path("runs.json").read_text(encoding="utf-8")):
        with np.load(run["emissions"]) as archive:
            scores = {name: archive[name].astype(np.float32) for name in archive}
        decode, hotwords, start = (
            with_settings(**run["settings"]),
            run.get("hotwords", {}),
            time.process_time(),
        )
        heard = {name: decode(each, hotwords.get(name)) for name, each in scores.items()}
        results.append({"seconds": time.process_time() - start, "heard": heard})
    print(json.dumps(results))


if __name__ == "__main__":
    main(*sys.argv[1:])
