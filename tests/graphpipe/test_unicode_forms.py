from dataclasses import replace
from unicodedata import normalize

import pytest

from graphpipe.decode.references import References
from graphpipe.lang.automatic import speller_from_tokens
from graphpipe.lang.lexicon import lexicon_speller
from graphpipe.lang.speller import Speller
from graphpipe.lang.unicode_forms import CharacterSet
from graphpipe.letter_case import fold, fold_for, in_case_of
from graphpipe.lm.corpus import Corpus
from graphpipe.lm.tagging import tag_corpus
from graphpipe.types.symbols import Symbols
from graphpipe.types.tokens import Tokens


def spelled(letters, words, dotless_i=None):
    tokens = Tokens(("<blk>", *dict.fromkeys(letters)), 0)
    found = Speller(tokens, None, speller_from_tokens(tokens, None, True), dotless_i=dotless_i).spell(words)
    texts = {
        word: "".join(tokens.names[label - 1] for label in found.labels_of(row))
        for row, word in enumerate(found.word)
    }
    return [texts.get(word) for word in range(len(words))]


@pytest.mark.parametrize(
    ("word", "written"),
    [
        ("cafe\u0301", "café"),
        ("CAFÉ", "cafe\u0301"),
        ("việt", "viê\u0323t"),
        ("\u095bर", "ज\u093cर"),
        ("ज\u093cर", "\u095bर"),
        ("Ａﬁ", "afi"),
        ("か\u3099", "が"),
        ("Straße", "strasse"),
        ("Straße", "STRASSE"),
        ("ΟΔΟΣ", "οδος"),
        ("οδος", "οδοσ"),
        ("İZMİR", "izmir"),
        ("izmir", "İZMİR"),
        ("Işık", "ışık"),
        ("한국", normalize("NFD", "한국")),
        (normalize("NFD", "한국"), "한국"),
        ("닭과", "ㄷㅏㄺㄱㅘ"),
        ("닭꽈", "ㄷㅏㄹㄱㄱㄱㅗㅏ"),
    ],
)
def test_a_word_is_spelled_in_the_characters_that_the_model_has(word, written):
    assert spelled(written, [word]) == [written]


@pytest.mark.parametrize(
    ("letters", "words", "written"),
    [
        ("kıiz", ["KIZ", "İKİ"], ["kız", "iki"]),
        ("KIİZ", ["kız", "iki"], ["KIZ", "İKİ"]),
        ("ABCDEFGHIJKLMSTRß", ["straße"], ["STRAßE"]),
        ("eé\u0301", ["e\u0301"], ["é"]),
        (["ı", *map(chr, range(0x430, 0x500)), "i", "t"], ["IT"], ["it"]),
        ("ıichä", ["Ich"], ["ich"]),
        ("ıiylmazvnä", ["Yılmaz", "Ivan"], ["yılmaz", "ivan"]),
    ],
)
def test_of_several_spellings_the_one_that_the_model_writes_is_taken(letters, words, written):
    assert spelled(letters, words) == written


@pytest.mark.parametrize(
    ("letters", "dotless_i", "written"), [("kıizä", True, "kız"), ("kıiz", False, "kiz")]
)
def test_a_key_says_whether_the_model_has_the_turkish_i(letters, dotless_i, written):
    assert spelled(letters, ["KIZ"], dotless_i) == [written]


def test_every_hangul_syllable_has_compatibility_jamo():
    letters = set(map(chr, range(0x3131, 0x3164)))
    characters = CharacterSet(letters)
    forms = {characters.rewrite(chr(code)) for code in range(0xAC00, 0xD7A4)}
    assert len(forms) == 11172
    assert set("".join(forms)) == letters


def test_folding_ignores_case_and_normal_form_but_keeps_letters_apart():
    assert fold("CAFE\u0301") == fold("café") != fold("cafe")
    assert fold("İki") == fold("I\u0307KI\u0307") == "iki"
    turkish = fold_for(["sır", "sir"])
    assert turkish("SIR") == turkish("sır") != turkish("sir") == turkish("SİR")


@pytest.mark.parametrize(("others", "small", "capital"), [("iiiiiiiii", "kız", "KIZ"), ("ııı", "it", "IT")])
def test_texts_match_whatever_share_of_their_letters_is_turkish(others, small, capital):
    assert in_case_of(Symbols((others, small)), [capital]) == [small]
    for said, listed in ((small, capital), (capital, small)):
        tagged = tag_corpus(Corpus.of_text([f"{others} {said}"]), {"<A_SLOT>": Corpus.of_text([listed])})
        assert tagged.words.names[-2:] == (others, "<A_SLOT>")


@pytest.mark.parametrize(("dotless_i", "others", "word"), [(True, "iiiiiiiii", "kız"), (False, "ııı", "kiz")])
def test_lexicon_and_transcripts_are_cased_as_the_model_is(tmp_path, dotless_i, others, word):
    (tmp_path / "lexicon.txt").write_text(f"{others} a\n{word} b\n", encoding="utf-8")
    speller = lexicon_speller(tmp_path / "lexicon.txt", Tokens(("<blk>", "a", "b"), 0), None)
    speller = replace(speller, dotless_i=dotless_i, transliterates=False)
    assert speller.spell(["KIZ"]).labels.tolist() == [3]
    references = References.in_unit_of_script({"u": [others, "KIZ"]}, speller.is_turkic)
    assert references.units_of("u") == [others, word]
