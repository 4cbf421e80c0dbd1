import random

import pytest

from graphpipe.config.sample import SAMPLE_DIR
from graphpipe.errors import ConfigError
from graphpipe.lm.corpus import Corpus
from graphpipe.lm.normalize import Normalizer, known_language
from graphpipe.lm.number_words import languages
from tests.support.lms import PlainLm, figures

pytestmark = pytest.mark.bounds


def text_of(corpus):
    words = " ".join(corpus.words.names[word] for word in corpus.ids)
    return words.removeprefix("<s> ").removesuffix(" </s>").replace("</s> <s>", "/")


@pytest.mark.parametrize(
    ("language", "written", "spoken"),
    [
        (
            "en",
            "Dr. Ott didn’t come. “Why?”\n--\nA well-known 'fact'",
            "dr ott didn't come / why / a well known fact",
        ),
        ("en", "Call <NAME_SLOT>, $CITY or <unk> [noise].", "call <NAME_SLOT> $CITY or <unk> [noise]"),
        (
            "en",
            "1,200 or 3.05 or -4 or .5",
            "one thousand two hundred or three point zero five or minus four or point five",
        ),
        ("en", "the 21st, 1984, the 1990s", "the twenty first nineteen eighty four the nineteen nineties"),
        (
            "en",
            "$1 & $3.50, 5% at 3:30",
            "one dollar and three dollars fifty cents five percent at three thirty",
        ),
        ("en", "agent 007, 2-3 mp3", "agent zero zero seven two three mp three"),
        (
            "de",
            "Z.B. 1.200 € für 2,5 Äpfel. Ja!",
            "z b eintausendzweihundert euro für zwei komma fünf äpfel / ja",
        ),
        ("fr", "L’an 2\u202f000\xa0!", "l'an deux mille"),
        ("fr_BE", "70 71", "septante septante et un"),
        ("pl", "3,05", "trzy przecinek zero pięć"),
        ("tr", "IŞIK İKİ 3", "ışık iki üç"),
        ("hi", "२ किताबें हैं। ठीक", "दो किताबें हैं / ठीक"),
        ("und", "Page 12.", "page 12"),
    ],
)
def test_written_text_becomes_spoken_words(language, written, spoken):
    assert text_of(Normalizer(language).corpus_of([written], None)) == spoken


def test_chinese_is_counted_by_characters():
    corpus = Normalizer("zh").corpus_of(["2008年，105人。去<CITY_SLOT>！涨3.5%"], "char")
    assert text_of(corpus).replace(" ", "") == "二零零八年一百零五人/去<CITY_SLOT>/涨百分之三点五"


def test_marks_and_capitals_stay_on_request():
    corpus = Normalizer("en", "keep", True).corpus_of(['Well, "Ann" has 2... Why?'], None)
    assert text_of(corpus) == "Well , Ann has two . / Why ?"


def test_rewriting_distinct_words_is_the_same_as_rewriting_each_line():
    draw, normalizer = random.Random(0), Normalizer("en")
    parts = ["a", "B", "'", "-", ",", "1", "20", "$", "%", "st", "<X>", "é", " ", " ", "\xa0", "\u2028"]
    lines = {str(line): "".join(draw.choices(parts, k=8)).split(" ") for line in range(2000)}
    by_line = Corpus.of_text(map(" ".join, normalizer.transcripts_of(lines).values()))
    by_word = normalizer.corpus_of(["\n".join(map(" ".join, lines.values()))], None)
    assert text_of(by_word).replace("/ ", "") == text_of(by_line).replace("/ ", "")


def test_every_language_writes_small_numbers():
    for language in languages():
        [words] = Normalizer(language).transcripts_of({"u": ["7", "12,5", "-3", "1984", "9" * 12]}).values()
        assert words[0] != "7", language


def test_a_language_is_known_or_refused():
    assert [known_language("key", code) for code in ("en-US", "pt-pt", True)] == ["en", "pt_PT", None]
    with pytest.raises(ConfigError, match="normalize=und"):
        known_language("lm.normalize", "german")
    with pytest.raises(ConfigError, match="Name its language"):
        Normalizer(None).corpus_of(["У нас 5 книг."], None)


def test_every_text_is_normalized_in_the_models_case(run, write):
    settings = {
        "lang.tokens": write("<blk>\n|\n" + "\n".join("ABCDEFGHIJKLMNOPQRSTUVWXYZ"), "tokens.txt"),
        "lm.text": write("I have 2 cats. You too?"),
        "lm.mix": write("Three, or 4.", "more.txt"),
        "eval.text": write("You have 4 cats!", "test.txt"),
        "eval.text_ids": False,
        "lm.normalize": True,
    }
    record = run(settings)
    words = {word for ngram in PlainLm.read(record.out / "lm.arpa").ngrams for word in ngram}
    assert words - {"<s>", "</s>", "<unk>"} == {
        "I",
        "HAVE",
        "TWO",
        "CATS",
        "YOU",
        "TOO",
        "THREE",
        "OR",
        "FOUR",
    }
    assert figures(record, "perplexity")["unknown_words"] == 0


def test_transcripts_take_the_same_step(run, write):
    clean = SAMPLE_DIR / "eval/text"
    written = write("".join(f"{line}.\n" for line in clean.read_text().splitlines()))
    settings = {
        "lang.tokens": str(SAMPLE_DIR / "lang_char/tokens.txt"),
        "lm.arpa": str(SAMPLE_DIR / "lm/3gram.arpa"),
        "eval.emissions": str(SAMPLE_DIR / "eval/char.npz"),
    }
    expected = figures(run(settings | {"eval.text": str(clean)}, "decode"), "perplexity")
    record = run(settings | {"eval.text": written, "eval.normalize": True}, "decode")
    assert figures(record, "perplexity") == expected


def test_it_is_refused_where_it_would_change_nothing(run, make_lm, write, tmp_path):
    arpa, text = PlainLm.random(0, "abc", 2).write(tmp_path / "main.arpa"), write("A 2.\n")
    for keys in ({}, {"lm.mix": arpa}, {"eval.text": text, "eval.normalize": False}):
        with pytest.raises(ConfigError, match="no text to work on"):
            run({"lm.arpa": arpa, "lm.normalize": True} | keys, "lm")
    assert ("two",) in make_lm(arpa=arpa, mix=text, normalize=True).ngrams
    run({"lm.arpa": arpa, "lm.normalize": True, "eval.text": text}, "lm")
