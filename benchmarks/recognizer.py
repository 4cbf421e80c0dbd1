"""The Recognizer on real speech, beside kaldi-decoder, pyctcdecode and flashlight.

Every weight and beam is chosen on `tune`, and the figures are those of `test`.
"""

import argparse
import json
import random
import shutil
import statistics
import sys
import time
import tracemalloc
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from .harness import FOLDER, Bench, measure, print_header, print_row
from .search_peers import unigrams
from .speech_sets import Lists, SpeechSet, Texts

# A peer gets its narrowest beam whose WER on `tune` is within this of its widest beam's.
TOLERANCE = 0.05
KALDI_BEAMS = (6, 7, 8, 9, 10, 11, 12)
PEER_WEIGHTS = {
    "pyctcdecode": {"alpha": (0.2, 0.35, 0.5), "beta": (0.0, 1.0), "unk_score_offset": (-10.0, -5.0, -2.0)},
    "flashlight": {"lm_weight": (0.7, 1.2, 1.8), "word_score": (-1, 0.5), "beam_size": (50,)},
}
PEER_BEAMS = {
    "pyctcdecode": ("beam_width", (3, 5, 10, 20, 100)),
    "flashlight": ("beam_size", (5, 10, 20, 50)),
}
FIRST_RESULT = (
    "import graphpipe, numpy, sys; graphpipe.Recognizer(sys.argv[1]).decode(numpy.load(sys.argv[2]))"
)
NUM_PIECES = 5000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--arpa", type=Path, required=True, help="an unpacked ARPA file in lower case")
    parser.add_argument("--tokens", type=Path, required=True, help="the model's vocab.json")
    parser.add_argument("--speech", type=Path, required=True, help="has tune.*, test.* and rare_words.txt")
    parser.add_argument(
        "--peer-python", type=Path, required=True, help="has pyctcdecode, kenlm, flashlight-text"
    )


def run(args: argparse.Namespace, bench: Bench) -> None:
    import graphpipe

    speech = args.speech.resolve()
    tune, test = SpeechSet.read(speech, "tune"), SpeechSet.read(speech, "test")
    inputs = [
        f"lm.arpa={args.arpa.resolve()}",
        f"lang.tokens={args.tokens.resolve()}",
        "open_vocabulary=true",
    ]
    print_header("Command, with an empty cache", "Seconds", "Peak MB")
    tuned = bench.cold(
        [
            "tune",
            *inputs,
            "target=python",
            f"eval.emissions={tune.emissions}",
            f"eval.text={speech}/tune.text",
        ]
    )
    weights = [f"{key}={value}" for key, value in bench.figures("tune")["best"].items() if key != "wer"]
    print_row(f"tune, which chose {' '.join(weights)}", tuned.seconds, round(tuned.peak_mb))
    built = bench.cold([*inputs, *weights, "target=python"])
    print_row("target=python", built.seconds, round(built.peak_mb))
    folder = Path(shutil.move(bench.out, bench.folder / "recognizer"))
    measure(bench.command([*inputs, *weights]))

    suite = Suite(args, bench, tune, test, graphpipe.Recognizer(folder))
    pool = (speech / "rare_words.txt").read_text(encoding="utf-8").lower().split()
    suite.compare_searches(pool)
    suite.measure_nbest_and_threads()
    suite.measure_start(folder, bench.out / "TLG.fst")
    suite.measure_context(pool, [*inputs, *weights])
    suite.measure_pieces(weights)


@dataclass(frozen=True)
class Suite:
    args: argparse.Namespace
    bench: Bench
    tune: SpeechSet
    test: SpeechSet
    recognizer: Any

    def timed(
        self, work: Callable[[], Any], clock: Callable[[], float] = time.process_time
    ) -> tuple[Any, float]:
        """The median, after one run that is not counted."""
        seconds = []
        for _ in range(self.bench.repeats + 1):
            start, result = clock(), work()
            seconds.append(clock() - start)
        return result, statistics.median(seconds[1:])

    def compare_searches(self, pool: list[str]) -> None:
        test = self.test
        print_header("Decoder", "WER", "U-WER", "B-WER", "CPU seconds", "Times ours")
        heard, ours = self.timed(lambda: {u: self.recognizer.decode(s).text for u, s in test.scores.items()})

        def row(name: str, heard: Texts, seconds: float, lists: Lists | None = None) -> None:
            print_row(name, *test.error_rates(heard, lists), f"{seconds:.3f}", seconds / ours)

        row("graphpipe", heard, ours)
        kaldi = KaldiDecoder(self.bench.out)
        beam = narrowest(
            KALDI_BEAMS, [self.tune.error_rates(kaldi.decode(self.tune.scores, b))[0] for b in KALDI_BEAMS]
        )
        row(f"kaldi-decoder on TLG, beam {beam}", *self.timed(lambda: kaldi.decode(test.scores, beam)))
        for peer in PEER_WEIGHTS:
            for settings, result in self.peer_on_test(peer):
                row(
                    f"{peer}: {' '.join(f'{key}={value}' for key, value in settings.items())}",
                    result["heard"],
                    result["seconds"],
                )
        for name, lists in {
            "lists of 100": test.lists,
            "lists of 100 with no spoken word": test.unspoken_lists(),
            "lists of 2,000": test.longer_lists(pool, 2000),
        }.items():
            start = time.process_time()
            contexts = {u: self.recognizer.context(hotwords=words) for u, words in lists.items()}
            making = time.process_time() - start
            heard, seconds = self.timed(
                lambda c=contexts: {u: self.recognizer.decode(s, c[u]).text for u, s in test.scores.items()}
            )
            row(f"graphpipe, {name} (and {making:.2f} s for their contexts)", heard, seconds, lists)

    def peer_on_test(self, peer: str) -> list[tuple[dict[str, Any], Any]]:
        """At its widest beam and at its narrowest good one, and pyctcdecode with the lists too."""
        grid = [
            dict(zip(PEER_WEIGHTS[peer], values, strict=True))
            for values in product(*PEER_WEIGHTS[peer].values())
        ]
        rates = self.peer_rates(peer, grid)
        best, (key, beams) = grid[rates.index(min(rates))], PEER_BEAMS[peer]
        beam = narrowest(beams, self.peer_rates(peer, [best | {key: each} for each in beams]))
        runs = [{"settings": best | {key: each}} for each in dict.fromkeys((beams[-1], beam))]
        if peer == "pyctcdecode":
            runs.append({"settings": best | {"hotword_weight": 20}, "hotwords": self.test.lists})
        results = self.run_peer(peer, [each | {"emissions": str(self.test.emissions)} for each in runs])
        return [
            (each["settings"], result) for each, result in zip(runs, json.loads(results.stdout), strict=True)
        ]

    def peer_rates(self, peer: str, grid: list[dict[str, Any]]) -> list[float]:
        results = self.run_peer(
            peer, [{"emissions": str(self.tune.emissions), "settings": each} for each in grid]
        )
        return [self.tune.error_rates(result["heard"])[0] for result in json.loads(results.stdout)]

    def run_peer(self, peer: str, runs: list[dict[str, Any]]) -> Any:
        (self.bench.folder / "runs.json").write_text(json.dumps(runs), encoding="utf-8")
        files = self.args.tokens.resolve(), self.args.arpa.resolve()
        return measure(
            [self.args.peer_python.absolute(), FOLDER / "search_peers.py", peer, *files], self.bench.folder
        )

    def measure_nbest_and_threads(self) -> None:
        decode, scores = self.recognizer.decode, self.test.scores

        def ten_best() -> dict[str, Any]:
            results = {utterance: decode(each, nbest=10) for utterance, each in scores.items()}
            return {utterance: result for utterance, result in results.items() if result.words is not None}

        def on_threads(count: int) -> None:
            with ThreadPoolExecutor(count) as pool:
                list(
                    pool.map(
                        lambda first: list(map(decode, 4 * [*scores.values()][first::count])), range(count)
                    )
                )

        results, ten = self.timed(ten_best)
        one, two = (
            self.timed(lambda count=count: on_threads(count), time.perf_counter)[1] for count in (1, 2)
        )
        batch = self.timed(lambda: self.recognizer.decode_batch(4 * [*scores.values()]), time.perf_counter)[1]
        print_header("Figure", "Value")
        print_row("Confidence: area under the ROC curve", f"{self.test.area_under_roc(results):.3f}")
        print_row("Errors of the best of ten, as a share of the first's", self.test.oracle_share(results))
        print_row(
            "Time for ten-best with confidences, over one-best",
            ten / self.timed(lambda: list(map(decode, scores.values())))[1],
        )
        print_row("Speed of two threads, over one", one / two)
        print_row("Speed of decode_batch, over one thread", one / batch)

    def measure_start(self, folder: Path, tlg: Path) -> None:
        import numpy as np

        np.save(utterance := self.bench.folder / "utterance.npy", next(iter(self.test.scores.values())))
        first = self.bench.median([sys.executable, "-c", FIRST_RESULT, folder, utterance])
        load = statistics.median(self.run_peer("pyctcdecode", []).seconds for _ in range(self.bench.repeats))
        size = sum(file.stat().st_size for file in folder.iterdir())
        print_row("The folder, MB (share of TLG.fst)", f"{size / 1e6:.1f} ({size / tlg.stat().st_size:.3f})")
        print_row(
            "A new process's first result, s (share of pyctcdecode's load)",
            f"{first.seconds:.2f} ({first.seconds / load:.2f})",
        )

    def measure_context(self, pool: list[str], settings: list[str]) -> None:
        """The rebuild has all in its cache but the list."""
        import graphpipe

        rng, bench = random.Random(0), self.bench
        names = [" ".join(rng.sample(pool, 2)) for _ in range(2000)]
        (text := bench.folder / "tagged.txt").write_text(
            "call <NAME_SLOT>\ntext <NAME_SLOT> now\n", encoding="utf-8"
        )
        settings = [*settings, f"lm.mix=[{{text:{text},weight:0.1}}]"]
        measure(bench.command([*settings, "+slots.NAME.runtime=true", "target=python"]))
        recognizer, path = graphpipe.Recognizer(bench.out), bench.folder / "names.txt"

        def edit() -> None:
            path.write_text("\n".join([*names, rng.choice(pool)]), encoding="utf-8")

        for kind, key, lists in [
            ("slot", "+slots.NAME", {"slots": {"NAME": names}}),
            ("hotwords", "hotwords.file", {"hotwords": names}),
        ]:
            rebuild = bench.warm([*settings[: None if kind == "slot" else -1], f"{key}={path}"], edit).seconds
            _, seconds = self.timed(lambda lists=lists: recognizer.context(**lists), time.perf_counter)
            tracemalloc.start()
            context, size = recognizer.context(**lists), tracemalloc.get_traced_memory()[0]
            tracemalloc.stop()
            assert not context.dropped
            print_row(
                f"A context of 2,000 names as {kind}: ms (share of a rebuild), MB",
                f"{1000 * seconds:.1f} (1/{rebuild / seconds:.0f}), {size / 1e6:.2f}",
            )

    def measure_pieces(self, weights: list[str]) -> None:
        """There is no such model's output at hand, so the scores are drawn around the transcripts' pieces."""
        import sentencepiece

        import graphpipe

        bench, arpa = self.bench, self.args.arpa.resolve()
        prefix = bench.folder / "pieces"
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(unigrams(str(arpa))),
            model_prefix=prefix,
            vocab_size=NUM_PIECES,
            minloglevel=2,
            model_type="bpe",
            user_defined_symbols=["<blk>"],
        )
        model = sentencepiece.SentencePieceProcessor(f"{prefix}.model")
        said = dict(list(self.test.said.items())[:100])
        scores = {
            u: drawn_scores(model.encode(" ".join(words)), model["<blk>"], seed)
            for seed, (u, words) in enumerate(said.items())
        }
        speech = SpeechSet(Path(), scores, said, self.test.lists)
        settings = [f"lm.arpa={arpa}", f"lang.tokens={prefix}.model", "open_vocabulary=true", *weights]
        measure(bench.command([*settings, "target=python"]))
        recognizer = graphpipe.Recognizer(bench.out)
        measure(bench.command(settings))
        kaldi, frames = KaldiDecoder(bench.out), sum(map(len, scores.values()))
        print_header(f"{NUM_PIECES:,} pieces, synthetic scores", "WER", "Microseconds a frame")
        for name, work in {
            "graphpipe": lambda: {u: recognizer.decode(each).text for u, each in scores.items()},
            "kaldi-decoder on TLG, beam 8": lambda: kaldi.decode(scores, 8),
        }.items():
            heard, seconds = self.timed(work)
            print_row(name, speech.error_rates(heard)[0], 1e6 * seconds / frames)


class KaldiDecoder:
    """On a const FST, which is its faster type."""

    def __init__(self, out: Path) -> None:
        import kaldifst

        self.graph = kaldifst.StdConstFst(kaldifst.StdVectorFst.read(str(out / "TLG.fst")))
        self.words = [
            line.split()[0] for line in (out / "words.txt").read_text(encoding="utf-8").splitlines()
        ]

    def decode(self, scores: dict[str, Any], beam: float) -> Texts:
        import kaldi_decoder
        import kaldifst

        from graphpipe.stages.open_vocabulary.pieces import join_pieces

        decoder, heard = (
            kaldi_decoder.FasterDecoder(self.graph, kaldi_decoder.FasterDecoderOptions(beam, 7000, 1)),
            {},
        )
        for utterance, each in scores.items():
            decoder.decode(kaldi_decoder.DecodableCtc(each))
            labels = kaldifst.get_linear_symbol_sequence(decoder.get_best_path()[1])[2]
            heard[utterance] = " ".join(join_pieces(self.words[label] for label in labels))
        return heard


def narrowest(beams: Sequence[int], rates: Sequence[float]) -> int:
    return next(beam for beam, rate in zip(beams, rates, strict=True) if rate <= rates[-1] + TOLERANCE)


def drawn_scores(pieces: list[int], blank: int, seed: int) -> Any:
    """Log-probabilities: two blanks after each piece, and five rivals at random distances in each frame."""
    import numpy as np

    rng = np.random.default_rng(seed)
    columns = np.array([column for piece in pieces for column in (piece, blank, blank)])
    frames, logits = (
        np.arange(len(columns)),
        rng.normal(-19, 2, (len(columns), NUM_PIECES)).astype(np.float32),
    )
    logits[frames[:, None], rng.integers(NUM_PIECES, size=(len(frames), 5))] = rng.normal(
        -7, 3, (len(frames), 5)
    )
    logits[frames, columns] = 0
    return logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)
