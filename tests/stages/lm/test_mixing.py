import math
import random

import pytest

from graphpipe.errors import ConfigError, InputError
from tests.support.builders import Task
from tests.support.lms import PlainLm, figures, random_text

pytestmark = pytest.mark.bounds


@pytest.mark.parametrize("seed", range(25))
def test_matches_brute_force(make_lm, tmp_path, seed):
    rng = random.Random(seed)
    weights = rng.choice([[0.7, 0.3], [0.5, 0.2, 0.3]])
    parts = [PlainLm.random(rng.random(), rng.sample("abcdefg", 4), rng.randint(1, 4)) for _ in weights]
    main, *others = [part.write(tmp_path / f"{index}.arpa") for index, part in enumerate(parts)]
    mixed = make_lm(
        arpa=main, mix=[{"arpa": a, "weight": w} for a, w in zip(others, weights[1:], strict=True)]
    )

    assert mixed.ngrams.keys() == {ngram for part in parts for ngram in part.ngrams}
    for *history, word in mixed.ngrams.keys() - {("<s>",)}:
        expected = sum(w * part.p(history, word) for w, part in zip(weights, parts, strict=True))
        assert mixed.p(history, word) == pytest.approx(expected, rel=1e-4)
    mixed.assert_normalised()


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("keys", [{"prune": 1e-3}, {"max_words": 3}, {}])
def test_unnormalised_lms_come_out_normalised(make_lm, tmp_path, seed, keys):
    first, second = (Task.random(s, order=3).write(tmp_path / str(s))["lm.arpa"] for s in (seed, seed + 100))
    make_lm(arpa=first, **(keys or {"mix": second})).assert_normalised()


def test_text_is_mixed_as_its_own_lm_would_be(run, make_lm, write):
    main, more = write(random_text(0, 100, 20), "main.txt"), write(random_text(1, 30, 40), "more.txt")
    arpa = write((run({"lm.text": more}, "lm").out / "lm.arpa").read_bytes(), "more.arpa")
    make_lm(text=main, mix=more).assert_same(make_lm(text=main, mix={"arpa": arpa, "weight": 0.5}))


def test_the_order_holds_for_every_part(make_lm, tmp_path):
    main, other = (PlainLm.random(seed, "abcd", 4).write(tmp_path / f"{seed}.arpa") for seed in range(2))
    assert make_lm(arpa=main, mix=other, order=2).order == 2


def test_text_takes_the_case_of_the_main_lm(make_lm, write):
    main = write("take one tablet\n", "main.txt")
    upper = make_lm(text=main, mix=write("TAKE <DOSE_SLOT> ASPIRIN\n"))
    assert upper == make_lm(text=main, mix=write("take <DOSE_SLOT> aspirin\n"))


@pytest.mark.parametrize("fixed", [None, 0.25])
def test_fitted_weights_are_the_best(run, write, tmp_path, fixed):
    rng = random.Random(0)
    parts = [PlainLm.random(seed, words, 2) for seed, words in enumerate(["abcd", "cdef", "adef"])]
    main, second, third = [part.write(tmp_path / f"{index}.arpa") for index, part in enumerate(parts)]
    sentences = [rng.choices("abcdefz", k=5) for _ in range(30)]
    settings = {"lm.arpa": main, "lm.mix": [second, {"arpa": third, "weight": fixed}]}
    settings["lm.mix_dev"] = write("".join(" ".join(words) + "\n" for words in sentences))
    fitted = figures(run(settings, "lm"), "lm")["weights"]

    events = [
        pair for s in sentences for pair in zip(["<s>", *s], [*s, "</s>"], strict=True) if pair[1] != "z"
    ]
    table = [[part.p([before], word) for part in parts] for before, word in events]

    def likelihood(weights):
        return sum(math.log(sum(w * p for w, p in zip(weights, row, strict=True))) for row in table)

    steps = [step / 20 for step in range(1, 20)]
    grid = [(1 - b - c, b, c) for b in steps for c in ([fixed] if fixed else steps) if b + c < 0.99]
    assert likelihood(fitted) >= max(map(likelihood, grid)) - 1e-4
    assert sum(fitted) == pytest.approx(1) and fitted[2] == (fixed or fitted[2])


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"mix": [{"text": "a", "weight": 0.6}, {"text": "b", "weight": 0.4}]}, "sum to less than 1"),
        ({"mix": [{"text": "a", "weight": 0}]}, "greater than 0"),
        ({"mix": [{"weight": 0.5}]}, "either arpa, text or grammar"),
        ({"mix_dev": "dev.txt"}, "no weight to fit"),
        ({"arpa": "a.arpa"}, "lm.arpa and lm.text are set"),
        ({"cutoffs": [2, 1]}, "none below the one before"),
        ({"prune": 50000}, "lm.max_ngrams"),
        ({"max_ngrams": 3}, "lm.max_words"),
        ({"tag_slots": True}, "no slot is a phrase list"),
    ],
)
def test_wrong_settings_are_refused(make_lm, write, keys, message):
    with pytest.raises(ConfigError, match=message):
        make_lm(text=write("a b c\n"), **keys)


def test_cutoffs_without_text_are_refused(make_lm):
    with pytest.raises(ConfigError, match="applies to text"):
        make_lm(arpa="lm.arpa", cutoffs=1)


def test_a_list_is_not_taken_as_a_grammar(make_lm, write):
    with pytest.raises(InputError, match="this is a list"):
        make_lm(text=write("a b\n"), mix=[{"grammar": write("play jazz,3\nstop,1\n", "list.csv")}])
