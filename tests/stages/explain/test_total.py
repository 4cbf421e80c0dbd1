"""The total that `explain` prints is the cost that Kaldi's decoder finds in the exported graph."""

import math
import random
import re

import kaldi_decoder
import kaldifst
import numpy as np
import pytest

from tests.support.builders import BLANK, Task, random_ngrams
from tests.support.explanations import explain
from tests.support.graphs import read_table
from tests.support.outside import kaldi

pytestmark = pytest.mark.bounds

WORDS = ["a", "b", "ab", "ba", "abb", "cab", "cc"]
OTHER_WORDS = ["bc", "ca", "acb"]
FEATURES = [
    "weights", "pronunciations", "separator", "silence", "hotwords", "slots", "open", "fst", "determinize",
]  # fmt: skip


def random_settings(rng, folder, features):
    ending = ("|",) if "separator" in features else ()
    tokens = [*"abc", *ending, *["SIL"] * ("silence" in features)]
    tokens.insert(rng.randint(0, len(tokens)), BLANK)
    lexicon = [(word, (*word, *ending)) for word in WORDS + OTHER_WORDS]
    if "pronunciations" in features:
        lexicon += [(word, (*rng.choices("abc", k=2), *ending)) for word in rng.sample(WORDS, 3)]
        lexicon = [(word, (f"{rng.uniform(0.1, 1):.3f}", *spelling)) for word, spelling in lexicon]
    extra = ["<X_SLOT>"] * ("slots" in features) + ["<unk>"] * rng.randint(0, 1)
    settings = Task(tokens, lexicon, random_ngrams(rng, WORDS + extra, rng.randint(1, 4))).write(folder)
    settings["topology"] = rng.choice(["standard", "compact", "minimal", "selfless"])

    def file(name, lines):
        (folder / name).write_text("".join(f"{line}\n" for line in lines))
        return str(folder / name)

    def phrases():
        return [" ".join(rng.choices(WORDS + OTHER_WORDS, k=rng.randint(1, 2))) for _ in range(4)]

    if "fst" in features:
        arcs = [(state, (state + 1) % 4, word) for state, word in enumerate(rng.sample(WORDS, 4))]
        arcs += [(rng.randrange(4), rng.randrange(4), word) for word in 2 * (WORDS + extra)]
        lines = [f"{a} {b} {word} {word} {rng.uniform(0, 3):.3f}" for a, b, word in arcs]
        del settings["lm.arpa"]
        settings["lm.fst"] = file("G.txt", [*lines, "0 2 <eps> <eps> 0.4", "3 1 <eps> <eps> 1", "1 0.5", "2"])
    if "weights" in features:
        settings |= {"lm.scale": rng.uniform(0.3, 2), "lm.word_bonus": rng.uniform(-1, 1)}
    if "silence" in features:
        settings |= {"lang.silence": "SIL", "lang.silence_probability": rng.choice([0.2, 0.7])}
    if "hotwords" in features:
        settings["hotwords.file"] = file("hotwords.txt", phrases())
    if "slots" in features:
        is_shared = rng.random() < 0.3 and "fst" not in features
        options = {"file": file("x.txt", phrases()), "share": is_shared, "boost": rng.uniform(0, 1)}
        settings |= {"slots": {"X": options}, "mark_slots": rng.random() < 0.3}
    if "open" in features:
        settings |= {"open_vocabulary": True, "lm.unknown_cost": rng.uniform(-1, 1)}
    if "determinize" in features:
        settings |= {"optimize": "determinize_star", "determinize.semiring": "tropical"}
    return settings


def outputs_of(sentence, names):
    """An acceptor of all label strings that a user would read as the sentence."""
    text, lines = "".join(f" {word}" for word in sentence.split()), []
    for label, name in names.items():
        is_whole = not name.startswith(("<w>", "<+>"))
        piece = "" if name in ("<X>", "</X>") else f" {name}" if is_whole else name.replace("<w>", " ")
        piece = piece.removeprefix("<+>")
        for place in range(len(text) + 1):
            end = place + len(piece)
            if (
                label
                and text[place:end] == piece
                and not (piece and is_whole and text[end : end + 1].strip())
            ):
                lines.append((place, f"{place} {end} {label} {label}"))
    lines = ["0 0 999999 999999", *(line for _, line in sorted(lines)), str(len(text))]
    return kaldifst.compile("\n".join(lines), keep_state_numbering=True)


def decode(graph, scores):
    """The graph cost and the output labels of the best path."""
    if not graph.num_states:
        return math.inf, []
    decoder = kaldi_decoder.FasterDecoder(graph, kaldi_decoder.FasterDecoderOptions(beam=1e4))
    decoder.decode(kaldi_decoder.DecodableCtc(scores))
    assert decoder.reached_final()
    _, _, words, weight = kaldifst.get_linear_symbol_sequence(decoder.get_best_path()[1])
    return weight.value1, words


def check_totals(run, folder, seed, features):
    rng = random.Random(seed)
    settings = random_settings(rng, folder / "in", features)
    out = run(settings).out
    graph, names = kaldifst.StdVectorFst.read(str(out / "TLG.fst")), read_table(out / "words.txt")
    kaldifst.arcsort(graph, sort_type="olabel")
    pool = WORDS * 4 + OTHER_WORDS + ["bcb"]
    sentences = [" ".join(rng.choices(pool, k=rng.randint(1, 4))) for _ in range(20)]
    for name in ("hotwords.txt", "x.txt"):
        if (folder / "in" / name).exists():
            sentences += [f"a {line} b" for line in (folder / "in" / name).read_text().splitlines()]
    # With every token equally likely in every frame, only the graph's costs count.
    scores = np.zeros((60, len(read_table(out / "tokens.txt"))), np.float32)
    explanations = explain(run, settings, *sentences)
    for sentence, explanation in zip(sentences, explanations, strict=True):
        wanted = outputs_of(sentence, names)
        kaldifst.arcsort(wanted, sort_type="ilabel")
        cost, _ = decode(kaldifst.compose(graph, wanted), scores)
        tolerance = 2e-2 if "determinize" in features else 1e-3
        assert explanation.total == pytest.approx(cost, abs=tolerance), explanation.text
        if cost < math.inf:
            assert sum(word.cost for word in explanation.words) == pytest.approx(explanation.total, abs=1e-3)
            spoken = [word.name for word in explanation.words[:-1] if "→" not in word.name]
            assert spoken == sentence.split(), explanation.text
    assert any(explanation.words for explanation in explanations)


@pytest.mark.parametrize("feature", ["none", *FEATURES])
def test_each_feature_alone(run, tmp_path, feature):
    check_totals(run, tmp_path, feature, {feature} | ({"separator"} if feature == "open" else set()))


@pytest.mark.parametrize("seed", range(16))
def test_features_together(run, tmp_path, seed):
    rng = random.Random(seed)
    features = {feature for feature in FEATURES[:-1] if rng.random() < 0.5}
    check_totals(run, tmp_path, seed, features | ({"separator"} if "open" in features else set()))


def test_kaldis_own_program_finds_the_total_when_given_the_listed_tokens(run, tmp_path):
    settings = random_settings(random.Random(1), tmp_path / "in", {"separator", "weights", "hotwords"})
    out = run(settings | {"topology": "standard"}).out
    columns = {name: column for column, name in read_table(out / "tokens.txt").items()}
    (explanation,) = explain(run, settings, "cab abb a cc")
    frames = [frame for word in explanation.words for token in word.tokens for frame in (token, BLANK)]
    scores = np.where(np.eye(len(columns))[[columns[frame] for frame in frames]], 0, -1000)
    (tmp_path / "scores.ark").write_text(
        "u [\n" + "\n".join(" ".join(map(str, row)) for row in scores) + " ]\n"
    )
    log = kaldi(
        f"decode-faster --acoustic-scale=1 --beam=100 {out}/TLG.fst ark:scores.ark ark:words 2>&1", tmp_path
    )
    per_frame = float(re.search(r"Overall log-likelihood per frame is (\S+)", log)[1])
    assert -per_frame * len(frames) == pytest.approx(explanation.total, abs=1e-3)
