"""Words with marks at their edges or between their parts."""

import pytest

from graphpipe.lang.lexicon import lexicon_speller
from graphpipe.types.tokens import Tokens

PHONES = Tokens(
    ("<eps>", *(phone + mark for phone in "AB" for mark in ("_B", "_I", "_E", "_S"))), 0, is_hybrid=True
)


@pytest.fixture
def phones_of(tmp_path):
    (tmp_path / "lexicon.txt").write_text("ab A B\na A\n")
    speller = lexicon_speller(tmp_path / "lexicon.txt", PHONES, None)
    return lambda word: " ".join(PHONES.names[label - 1] for label in speller.spell([word]).labels)


def test_a_hyphenated_word_begins_and_ends_once(phones_of):
    assert phones_of("ab-a-ab") == "A_B B_I A_I A_I B_E"


@pytest.mark.parametrize("word", ["ab.", "ab?", "ab!", "ab;", "Ab?!", '"ab?"'])
def test_marks_at_an_edge_are_silent(phones_of, word):
    assert phones_of(word) == "A_B B_E"
