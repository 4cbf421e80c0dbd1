from hypothesis import example, given
from hypothesis import strategies as st

from graphpipe.compile.direct.entries import index_spellings
from graphpipe.types.lexicon import Spellings


@example([[1], [], [1, 2], []])
@example([[]])
@given(st.lists(st.lists(st.sampled_from([1, 2, 300, 70_000]), max_size=4), min_size=1))
def test_a_dictionary_has_the_order_of_sorted_lists_with_empty_spellings_first(rows):
    dictionary = index_spellings(Spellings.of(range(len(rows)), rows), len(rows))
    assert dictionary.spellings.word.tolist() == sorted(range(len(rows)), key=rows.__getitem__)
