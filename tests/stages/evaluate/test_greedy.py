import pytest

from graphpipe.decode.greedy import TokenText
from graphpipe.types.tokens import Tokens
from tests.support.builders import BLANK
from tests.support.emissions import clear_speech


@pytest.mark.parametrize(
    ("boundary", "spoken", "words"),
    [
        ("|", ["t", "o", "o", "|", "<unk>", "a"], ["too", "a"]),
        (" ", ["t", "o", " ", "a"], ["to", "a"]),
        ("▁", ["▁to", "o", "▁", "a"], ["too", "a"]),
        ("▁", ["▁caf", "<0xC3>", "<0xA9>"], ["café"]),
        ("@@", ["to@@", "o", "a"], ["too", "a"]),
        ("##", ["to", "##o", "a"], ["too", "a"]),
        ("Ġ", ["to", "Ġcaf", "Ã©"], ["to", "café"]),
    ],
)
def test_tokens_are_joined_by_their_kind_of_boundary(boundary, spoken, words):
    names = [*dict.fromkeys(spoken), BLANK]
    scores = clear_speech(names, spoken).repeat(2, axis=0)
    assert TokenText(Tokens(tuple(names), len(names) - 1, boundary)).of_best_tokens(scores).split() == words
