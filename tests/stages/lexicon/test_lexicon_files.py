import math
import re

import pytest

from tests.support.inputs import (
    Public,
    path_of,
    read_speller,
    refusal,
    settings_for,
    spelled,
    table,
    unigrams,
)

PHONES = ["<blk>", "AH", "B", "K", "5"]
HALF = pytest.approx(math.log(2))

# The lexicon, and then the cost of each spelling of each word.
ACCEPTED = {
    "plain": ("ab AH B\nk K\n", {"ab": {"AH B": 0}, "k": {"K": 0}}),
    "tabs, padding, Windows": ("\ufeff ab\t AH   B \r\n\r\nk\tK", {"ab": {"AH B": 0}, "k": {"K": 0}}),
    "variant as a repeated word": ("a AH\nk K\na B\n", {"a": {"AH": 0, "B": 0}, "k": {"K": 0}}),
    "variant as word(2)": ("a AH\na(2) B\n(2) K\n", {"a": {"AH": 0, "B": 0}, "(2)": {"K": 0}}),
    "comments": (";;; by whom\na AH # place, dutch\n", {"a": {"AH": 0}}),
    "# in words": ("C# K\n#sharp B\n# AH\n", {"C#": {"K": 0}, "#sharp": {"B": 0}, "#": {"AH": 0}}),
    "disambiguation symbols": ("a AH #1\nb AH #2\n", {"a": {"AH": 0}, "b": {"AH": 0}}),
    "probability": ("a 0.5 AH\na 1 B\nk K\n", {"a": {"AH": HALF, "B": 0}, "k": {"K": 0}}),
    "four numbers": ("a 0.5 0.1 1.2 5 AH\nb 1.0 AH\n", {"a": {"AH": HALF}, "b": {"AH": 0}}),
    "digits as phones": ("a 5 AH\nb 0.5 5 5 5 5\n", {"a": {"5 AH": 0}, "b": {"5 5 5 5": HALF}}),
    "the same line twice": ("a AH\na AH\nb 0.25 B\nb 0.5 B\nb 0.1 B\n", {"a": {"AH": 0}, "b": {"B": HALF}}),
    "noise words": ("{LG} AH\n<SIL> B\n", {"{LG}": {"AH": 0}, "<SIL>": {"B": 0}}),
    "no words merged": (
        "'m AH\n’m B\nUS K\nus B\n",
        {"'m": {"AH": 0}, "’m": {"B": 0}, "US": {"K": 0}, "us": {"B": 0}},
    ),
    "other white space": ("a\u3000b\xa0\v AH\n", {"a\u3000b\xa0\v": {"AH": 0}}),
}

REFUSED = {
    "unknown token": ("a AH\nzoo Z UW\n", ":2: zoo is spelled with Z, which the token file lacks"),
    "token in another case": (
        "a ah\n",
        ":1: a is spelled with ah, which the token file lacks (it has AH, in another case)",
    ),
    "the blank": ("a AH <blk>\n", ":1: a is spelled with the blank"),
    "no spelling": ("a AH\n\nb\nk K\n", ":3: b has no spelling"),
    "only a probability": ("a AH\nb 0.5\n", ":2: b has no spelling"),
    "probability above 1": ("a AH\nb 1.5 B\n", ":2: 1.5 after b is neither a token nor a probability"),
    "probability of 0": ("a AH\nb 0 B\n", ":2: 0 after b is neither a token nor a probability"),
    "empty": ("\n", "no spellings"),
    **{word: (f"a AH\n{word} B\n", f":2: {word} has a meaning") for word in ("<eps>", "<s>", "</s>", "#0")},
}

ARPA = unigrams(["ab", "k"])
LEXICON = "ab AH B\nk K\nkab K AH B\n"
KENLM = b"mmap lm http://kheafield.com/code format version 5\n\0\0\0\0\0\0\0\0\0\0\0\x80\x3f"
# The files that replace good ones, and what the error must call the first of them.
WRONG_KINDS = [
    ({"tokens": LEXICON, "lexicon": table(PHONES)}, "a lexicon, not a token file"),
    ({"tokens": Public("zh-crosswoz/lexicon.txt")}, "a lexicon, not a token file"),
    ({"tokens": Public("cmudict/cmudict.dict")}, "a lexicon, not a token file"),
    ({"tokens": ARPA}, "an ARPA language model, not a token file"),
    ({"tokens": KENLM}, "a KenLM binary"),
    ({"lexicon": table(PHONES)}, "a token file, not a lexicon"),
    ({"lexicon": "hello\nworld\nagain\n"}, "a word list, not a lexicon"),
    ({"lexicon": "hello 200\nworld 31\n"}, "a word list, not a lexicon"),
    ({"lexicon": Public("zh-words/dict.txt.small")}, "a word list, not a lexicon"),
    ({"lexicon": ARPA}, "an ARPA language model, not a lexicon"),
    ({"lexicon": {"<pad>": 0, "a": 1}}, "a JSON file, not a lexicon"),
    ({"lexicon": Public("icefall-bpe500/bpe.model")}, "a SentencePiece model, not a lexicon"),
    ({"tokenizer": table(PHONES)}, "a token file, not a SentencePiece model"),
    ({"arpa": KENLM}, "a KenLM binary"),
    ({"arpa": Public("pocketsphinx/turtle.lm.dmp")}, "a Sphinx binary"),
    ({"arpa": LEXICON}, "a lexicon, not an ARPA"),
]

REAL = [
    "zh-crosswoz/lexicon.txt",
    "pocketsphinx/turtle.dic",
    "pocketsphinx/tidigits.dic",
    "sphinx4/test.dic",
    "cmudict/cmudict.dict",
    "cmudict/cmudict.vp",
    "flashlight/words.lst",
    "mfa/english_us_mfa_reduced.dict",
    "mfa/test_mixed_format_dictionary.txt",
    "mfa/test_tabbed_dictionary.txt",
    "mfa/test_xsampa.txt",
    "mfa/test_extra_annotations.txt",
    "mfa/test_chinese_dict.txt",
]


@pytest.mark.parametrize("case", ACCEPTED)
def test_accepted(tmp_path, case):
    content, expected = ACCEPTED[case]
    speller = read_speller(settings_for(tmp_path, table(PHONES), content))
    assert spelled(speller, *speller.given.words.names) == expected


@pytest.mark.parametrize("case", REFUSED)
def test_refused(tmp_path, case):
    content, message = REFUSED[case]
    error = refusal(read_speller, settings_for(tmp_path, table(PHONES), content))
    assert error.startswith(str(tmp_path / "lang.lexicon"))
    assert message in error


def test_numbers_that_are_spelled_in_digits_are_not_the_arcs_of_an_fst(tmp_path):
    speller = read_speller(settings_for(tmp_path, ["<blk>", *"01|"], "0 0 |\n1 1 |\n10 1 0 |\n"))
    assert spelled(speller, "10") == {"10": {"1 0 |": 0}}


def test_a_lexicon_with_commas_shows_what_was_taken_for_its_words(run, tmp_path):
    settings = settings_for(tmp_path, table(PHONES), "ab,AH B\n", arpa=ARPA)
    assert "the lexicon has ab,AH" in refusal(run, settings)


def test_a_hash_that_is_a_token_starts_no_comment(tmp_path):
    speller = read_speller(settings_for(tmp_path, table(["<blk>", "C", "#"]), "C# 1.0 C # C\n"))
    assert spelled(speller, "C#") == {"C#": {"C # C": 0}}


@pytest.mark.parametrize("lexicon", ["ab a b |\n", "ab a b\n", "ab | a b\n", "ab | a b |\nab a b\n"])
def test_a_spelling_ends_in_one_separator(tmp_path, lexicon):
    assert spelled(read_speller(settings_for(tmp_path, table(["<blk>", *"|ab"]), lexicon)), "ab") == {
        "ab": {"a b |": 0}
    }


def test_a_lexicon_names_the_space_token_as_space_in_brackets(tmp_path):
    speller = read_speller(settings_for(tmp_path, ["<blk>", " ", "a"], "a a <space>\n"))
    assert speller.spell(["a"]).labels.tolist() == [3, 2]


@pytest.mark.parametrize("name", REAL)
def test_real_lexicons(tmp_path, name):
    expected = {}
    for line in path_of(None, None, Public(name)).read_text(encoding="utf-8").splitlines():
        if line.strip():
            word, *fields = line.partition(" # ")[0].split()
            numbers = [float(field) for field in fields if re.fullmatch(r"\d\.\d+", field)]
            costs = expected.setdefault(re.sub(r"\(\d\)$", "", word), {})
            spelling = " ".join(fields[len(numbers) :])
            costs[spelling] = min(costs.get(spelling, math.inf), -math.log(numbers[0]) if numbers else 0)
    phones = sorted(
        {phone for costs in expected.values() for spelling in costs for phone in spelling.split()}
    )
    speller = read_speller(settings_for(tmp_path, table(["<blk>", *phones]), Public(name)))
    assert set(speller.given.words.names) == {"<eps>", *expected}
    some = list(expected)[:: len(expected) // 5000 + 1]
    assert spelled(speller, *some) == {word: pytest.approx(expected[word], abs=1e-5) for word in some}


def test_a_real_lexicon_with_the_wrong_tokens(tmp_path):
    settings = settings_for(
        tmp_path, Public("flashlight/letters.lst"), Public("cmudict/cmudict.dict"), blank="last"
    )
    assert "cmudict.dict:1: 'bout is spelled with B" in refusal(read_speller, settings)


@pytest.mark.parametrize(("files", "message"), WRONG_KINDS, ids=[message for _, message in WRONG_KINDS])
def test_a_file_of_the_wrong_kind_is_named(run, tmp_path, files, message):
    good = {"tokens": table(PHONES), "lexicon": LEXICON, "arpa": ARPA}
    assert message in refusal(run, settings_for(tmp_path, **good | files))


def test_a_column_of_probabilities_is_not_taken_for_the_token_1(tmp_path):
    tokens = ["<blk>", "a", "1"]
    assert "1.0" in refusal(read_speller, settings_for(tmp_path, tokens, "a 1 a\naa 0.5 a a\n"))
    speller = read_speller(settings_for(tmp_path, tokens, "a a\none 1 a\n"))
    assert spelled(speller, "one") == {"one": {"1 a": 0}}
