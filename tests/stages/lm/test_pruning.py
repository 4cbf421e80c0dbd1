import math
import random

import pytest

from graphpipe.errors import ConfigError
from tests.support.lms import PlainLm, figures
from tests.support.outside import kaldi, require_program, shared

pytestmark = pytest.mark.bounds


def perplexity_rise(lm, ngram):
    """Take the n-gram out, and sum the relative entropy over the whole vocabulary."""
    history = ngram[:-1]
    without = PlainLm({other: scores for other, scores in lm.ngrams.items() if other != ngram})
    without.order = lm.order
    without.set_backoff(history)
    frequency = math.prod(
        lm.p(history[:place], "</s>" if word == "<s>" else word) for place, word in enumerate(history)
    )
    loss = sum(lm.p(history, w) * math.log(lm.p(history, w) / without.p(history, w)) for w in lm.words)
    return math.expm1(frequency * loss)


def pruned_by_brute_force(lm, threshold):
    useful = [ngram for ngram in lm.ngrams if len(ngram) == 1 or perplexity_rise(lm, ngram) >= threshold]
    kept = {ngram[begin:end] for ngram in useful for end in range(len(ngram) + 1) for begin in range(end)}
    return PlainLm.with_backoffs({ngram: 10 ** lm.ngrams[ngram][0] for ngram in lm.ngrams if ngram in kept})


@pytest.mark.parametrize("seed", range(40))
def test_matches_brute_force(make_lm, tmp_path, seed):
    lm = PlainLm.random(seed, "abcdef", order=1 + seed % 5)
    threshold = 10 ** random.Random(seed).uniform(-5, -1)
    pruned = make_lm(arpa=lm.write(tmp_path / "in.arpa"), prune=threshold)
    pruned.assert_same(pruned_by_brute_force(lm, threshold))
    pruned.assert_normalised()


@pytest.mark.parametrize("seed", range(5))
def test_a_budget_keeps_what_a_threshold_of_that_size_would(make_lm, tmp_path, seed):
    lm = PlainLm.random(seed, "abcdef", order=4)
    expected = pruned_by_brute_force(lm, 1e-3)
    make_lm(arpa=lm.write(tmp_path / "in.arpa"), max_ngrams=len(expected.ngrams)).assert_same(expected)


def test_a_budget_is_met_exactly_among_ties(make_lm, write):
    text = write("".join(f"a{n} b{n} c{n}\n" for n in range(4)))
    for budget in range(15, 44, 2):
        lm = make_lm(text=text, max_ngrams=budget)
        assert len(lm.ngrams) == budget
        assert all(ngram[:-1] in lm.ngrams for ngram in lm.ngrams if len(ngram) > 1)
        lm.assert_normalised()


@pytest.mark.parametrize("order", [1, 2, 3, 4, 9])
def test_cutting_keeps_the_lower_orders(make_lm, tmp_path, order):
    lm = PlainLm.random(order, "abcd", 4)
    cut = make_lm(arpa=lm.write(tmp_path / "in.arpa"), order=order)
    lower = {n: (score, backoff * (len(n) < order)) for n, (score, backoff) in lm.ngrams.items()}
    cut.assert_same(PlainLm({ngram: scores for ngram, scores in lower.items() if len(ngram) <= order}))
    cut.assert_normalised()


@pytest.mark.parametrize("seed", range(10))
def test_the_vocabulary_limit_keeps_the_likeliest_words_and_the_tags(make_lm, tmp_path, seed):
    lm = PlainLm.random(seed, [*"abcdef", "<unk>", "<A_SLOT>", "$B"], 3)
    limited = make_lm(arpa=lm.write(tmp_path / "in.arpa"), max_words=3)
    dropped = set(sorted("abcdef", key=lambda word: lm.p((), word))[:3])
    assert limited.ngrams.keys() == {ngram for ngram in lm.ngrams if not dropped & {*ngram}}
    limited.assert_normalised()


@pytest.mark.parametrize("keys", [{"prune": 1e-8}, {"order": 2}, {"max_words": 5}, {}])
def test_a_graph_is_refused_as_the_lm(make_lm, write, keys):
    with pytest.raises(ConfigError, match="works on n-grams"):
        make_lm(fst=write("0 0 a a 1\n0\n", "G.txt"), **keys)


@pytest.mark.parametrize("threshold", [1e-6, 1e-4])
def test_no_worse_than_ngramshrink_at_the_same_size(run, write, tmp_path, threshold):
    require_program("ngramshrink")
    folder = shared("data/public/zh-crosswoz")
    rows = (folder / "heldout.tsv").read_text(encoding="utf-8").splitlines()
    heldout = write("".join(f"{number} {row.split(chr(9))[0]}\n" for number, row in enumerate(rows)))
    kaldi(
        f"ngramread --ARPA --renormalize_arpa {folder / 'lm.arpa'}"
        f" | ngramshrink --method=relative_entropy --theta={threshold} | ngramprint --ARPA > peer.arpa",
        tmp_path,
    )
    peer = run({"lm.arpa": str(tmp_path / "peer.arpa"), "eval.text": heldout, "eval.text_ids": True}, "lm")
    size = sum(figures(peer, "lm")["ngrams"])
    ours = run(
        {
            "lm.arpa": str(folder / "lm.arpa"),
            "lm.max_ngrams": size,
            "eval.text": heldout,
            "eval.text_ids": True,
        },
        "lm",
    )
    assert sum(figures(ours, "lm")["ngrams"]) == size
    # Rounding decides the last few n-grams differently.
    assert figures(ours, "perplexity")["perplexity"] <= 1.0005 * figures(peer, "perplexity")["perplexity"]
