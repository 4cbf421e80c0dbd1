"""The joint-sequence model, on a made-up language whose rules are the oracle."""

import random
import re

import numpy as np
import pytest

from graphpipe.decode.g2p import model
from graphpipe.decode.g2p.learn import learn_g2p
from graphpipe.decode.g2p.speller import GuessingSpeller
from graphpipe.errors import ConfigError
from graphpipe.lang.lexicon import lexicon_speller
from graphpipe.types.tokens import Tokens
from tests.support.outside import shared

pytestmark = pytest.mark.bounds

SOUNDS = {"sh": "SH", "x": "K S", "ce": "S E", "c": "K", "ll": "L"}


def said(word):
    return " ".join(SOUNDS.get(part, part.upper()) for part in re.findall("sh|ce|ll|.", word))


def draw_words(seed, count):
    draw = random.Random(seed)
    onsets = ["sh", "x", "c", "ll", "l", "s", "t", "m"]
    syllables = (range(draw.randint(2, 6)) for _ in range(count))
    return sorted({"".join(draw.choice(onsets) + draw.choice("aeo") for _ in each) for each in syllables})


KNOWN = draw_words(0, 1500)
NEW = sorted(set(draw_words(1, 300)) - set(KNOWN))


def speller_of(entries, folder):
    (folder / "lexicon.txt").write_text("".join(f"{word} {phones}\n" for word, phones in entries))
    tokens = Tokens(("<blk>", *sorted({phone for _, phones in entries for phone in phones.split()})), 0)
    plain = lexicon_speller(folder / "lexicon.txt", tokens, None)
    return GuessingSpeller.of(plain, learn_g2p(plain.given, tokens))


def guesses(speller, words):
    spellings, names = speller.spell(words), speller.tokens.names
    return {
        words[word]: " ".join(names[label - 1] for label in spellings.labels_of(row))
        for row, word in enumerate(spellings.word)
    }


@pytest.fixture(scope="module")
def speller(tmp_path_factory):
    odd = [("tom", "M O T"), ("m2", "M T O"), ("<unk>", "SPN"), ("t", "T E A T E A T E")]
    return speller_of([(word.upper(), said(word)) for word in KNOWN] + odd, tmp_path_factory.mktemp("g2p"))


def test_the_rules_are_learned(speller):
    assert guesses(speller, NEW) == {word: said(word) for word in NEW}


def test_a_guess_does_not_depend_on_the_other_words(speller, monkeypatch):
    draw = random.Random(0)
    words = sorted({"".join(draw.choices("aeoshxcltm", k=draw.randint(3, 9))) for _ in range(200)})
    alone = {word: phones for word in words for phones in guesses(speller, [word]).values()}
    assert guesses(speller, words) == alone
    monkeypatch.setattr(model, "_SCORES_A_BATCH", 100)
    assert guesses(speller, words[::-1]) == alone


def test_no_letter_is_lost_to_the_beam(speller, monkeypatch):
    words = ["xxaxx", "aoaoxx", "oxxoa"]
    monkeypatch.setattr(model, "_PRUNING", model._PRUNING._replace(beam=0.1))
    assert guesses(speller, words) == {word: said(word) for word in words}


@pytest.mark.parametrize(
    ("word", "phones"),
    [
        ("ShaXoMeTaLo", said("shaxometalo")),
        ("shàxométalo", said("shaxometalo")),
        ("tom-shaxometalo", "M O T " + said("shaxometalo")),
        ("Tom", "M O T"),
        *((word, None) for word in ("shazo", "ma2", "шама", "<mato>", "$mato", "ma_to", "-", "", "ma" * 40)),
    ],
)
def test_words_as_they_are_written(speller, word, phones):
    assert guesses(speller, [word]).get(word) == phones


def test_a_word_has_one_primary_stress(tmp_path):
    draw = random.Random(0)

    def stressed(word):
        marks = ["1", *"0" * (len(word) - len(re.sub("[aeo]", "", word)) - 1)]
        draw.shuffle(marks)
        return re.sub("[AEO]", lambda vowel: vowel[0] + marks.pop(), said(word))

    found = guesses(speller_of([(word, stressed(word)) for word in KNOWN], tmp_path), NEW)
    assert [phones.count("1") for phones in found.values()] == [1] * len(NEW)


def test_hangul_is_learned_by_its_jamo(tmp_path):
    entries = [("가", "g a"), ("노", "n o"), ("가노", "g a n o"), ("노가", "n o g a")]
    assert guesses(speller_of(entries, tmp_path), ["고나"]) == {"고나": "g o n a"}


def test_a_lexicon_without_letters_is_refused(tmp_path):
    with pytest.raises(ConfigError, match="no word of letters"):
        speller_of([("1", "W AH N")], tmp_path)


def test_english(tmp_path):
    lines = shared("data/en-us/phone/lexicon.txt").read_text().splitlines()
    entries = [line.split(" ", 1) for line in lines[::4]]
    held_out = dict(entries[::20])
    found = guesses(speller_of([each for each in entries if each[0] not in held_out], tmp_path), [*held_out])
    assert np.mean([found.get(word) == phones for word, phones in held_out.items()]) > 0.5
