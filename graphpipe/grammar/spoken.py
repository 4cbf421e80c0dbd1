"""The text by which a result shows a word as spoken: in the model's letters, and in the LM's case."""

from collections.abc import Sequence

from graphpipe.lang.speller import Speller
from graphpipe.letter_case import Recase
from graphpipe.types.symbols import Symbols

from .hotwords.aliases import as_said


def spoken_forms(words: Symbols, lm_words: Symbols, speller: Speller) -> list[str]:
    """`words` begins with the LM's own, which keep their case."""
    own, added = words.names[: len(lm_words)], words.names[len(lm_words) :]
    plain = speller.plain_forms(own)
    in_lists = spoken_in_lists(added, speller, speller.case_of(lm_words)) if added else []
    return [plain.get(name, name) for name in own] + in_lists


def spoken_in_lists(names: Sequence[str], speller: Speller, lm_case: Recase) -> list[str]:
    said = list(map(as_said, names))
    plain = speller.plain_forms(" ".join(said).split(" "), also_recased=True)
    if plain:
        said = [
            plain.get(text) or " ".join(plain.get(word, word) for word in text.split(" ")) for text in said
        ]
    return list(map(lm_case, said))
