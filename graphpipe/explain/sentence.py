"""Which labels of the graph can stand for each part of a sentence."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from graphpipe.errors import ConfigError, LimitError
from graphpipe.formats.text import split_fields
from graphpipe.lang.alphabet import UNSPACED
from graphpipe.lang.pieces import CONTINUES, OPENS
from graphpipe.letter_case import Recase, fold_for
from graphpipe.types.symbols import SENTENCE_END, SENTENCE_START, Symbols
from graphpipe.types.written import SPACE

MAX_CHARACTERS = 20_000
# The longest piece of an unknown word, and the longest word that is found in text without spaces.
_MAX_PART = 64


def sentences_in(arguments: Sequence[str]) -> list[list[str]]:
    """Each quoted argument is a sentence. Words without quotes make one together."""
    try:
        "".join(arguments).encode()
    except UnicodeEncodeError as error:
        raise ConfigError("The sentence is not UTF-8 text.", "Set the terminal to UTF-8.") from error
    sentences = [split_fields(argument) for argument in arguments]
    return [[word for (word,) in sentences]] if {len(words) for words in sentences} == {1} else sentences


@dataclass(frozen=True)
class Sentence:
    """A place in the sentence is an index into `text`, which has a space before each word."""

    text: str
    # The places without a space at which one word may end and the next begin.
    cuts: frozenset[int]

    def is_between_words(self, place: int) -> bool:
        return place == len(self.text) or self.text[place] == " " or place in self.cuts

    def word_span(self, place: int) -> tuple[int, int]:
        """The word that begins at a place, or that the place is inside of."""
        begin = place
        while not self.is_between_words(begin):
            begin -= 1
        end = place + 1 + (self.text[place] == " ")
        while not self.is_between_words(end):
            end += 1
        return begin, end


@dataclass(frozen=True)
class Matcher:
    """Finds a sentence's text among the graph's words and among the pieces of its open vocabulary."""

    words: Symbols
    # Whether a word also matches in other cases when the vocabulary has it as it is written.
    any_case: bool = False
    token_texts: Sequence[str] = ()  # by label, for an LM over tokens
    spoken: Sequence[str] = ()  # by label: how it is said, such as `jose` for `José`

    def sentence(self, words: list[str], cut_all: bool = False) -> Sentence:
        """Chinese and the like may be cut anywhere, unless it is a known word and `cut_all` is not set."""
        words = words[words[:1] == [SENTENCE_START] : len(words) - (words[-1:] == [SENTENCE_END])]
        if sum(map(len, words)) > MAX_CHARACTERS:
            raise LimitError(
                f"The sentence has more than {MAX_CHARACTERS:,} characters.", "Give a part of it."
            )
        text, cuts = "", set[int]()
        for word in words:
            goes_on = cut_all and UNSPACED.match(text[-1:]) and UNSPACED.match(word)
            start = len(text) + (not goes_on)
            text += word if goes_on else f" {word}"
            if cut_all or word not in self.words:
                for run in UNSPACED.finditer(word):
                    cuts.update(range(start + run.start(), start + run.end() + 1))
        return Sentence(text, frozenset(cut for cut in cuts if text[cut - 1] != " "))

    def moves(self, sentence: Sentence, place: int) -> Iterator[tuple[int, int]]:
        """Each label that can come at a place, and the place after it."""
        if self.token_texts:
            yield from self._token_moves(sentence.text, place)
            return
        text, is_edge = sentence.text, sentence.is_between_words(place)
        begin = place + text.startswith(" ", place)
        word_end = f"{text} ".index(" ", begin)
        for end in {*range(begin, min(begin + _MAX_PART, word_end)), word_end}:
            part = text[begin:end]
            names = [OPENS + part] if is_edge else []
            # A written number may go on in pieces.
            if is_edge and part and (sentence.is_between_words(end) or part[-1].isdigit()):
                names.append(part)
            if begin == place:
                names.append(CONTINUES + part)
            yield from ((label, end) for name in names for label in self.labels(name))
        for label, spaced in self._with_spaces:
            if text.startswith(spaced, place) and sentence.is_between_words(place + len(spaced)):
                yield label, place + len(spaced)
        if is_edge and self._by_spoken_form:
            for end in filter(sentence.is_between_words, range(begin, min(begin + _MAX_PART, len(text)) + 1)):
                yield from (
                    (label, end) for label in self._by_spoken_form.get(self._fold(text[begin:end]), ())
                )

    def _token_moves(self, text: str, place: int) -> Iterator[tuple[int, int]]:
        """The space before the first word needs no token, and the last token may end in one."""
        for begin in (place, 1) if place == 0 else (place,) * (place < len(text)):
            ahead = f"{text} "[begin : begin + _MAX_PART]
            for label, part in enumerate(self.token_texts):
                if part and ahead[: len(part)].lower() == part.lower():
                    yield label, min(begin + len(part), len(text))

    def labels(self, name: str) -> list[int]:
        if name in self.words and not self.any_case:
            return [self.words.ids[name]] if self.words.ids[name] else []
        return self._by_folded_name.get(self._fold(name), [])

    @cached_property
    def _with_spaces(self) -> list[tuple[int, str]]:
        """The labels that write several words, and their text."""
        return [
            (label, f" {name}".replace(SPACE, " ").replace(OPENS, "").replace(f" {CONTINUES}", ""))
            for label, name in enumerate(self.words.names)
            if SPACE in name
        ]

    @cached_property
    def _by_spoken_form(self) -> dict[str, list[int]]:
        labels = defaultdict(list)
        for label, (name, said) in enumerate(zip(self.words.names, self.spoken, strict=False)):
            if " " in said or (said != name and self._fold(said) != self._fold(name)):
                labels[self._fold(said)].append(label)
        return labels

    @cached_property
    def _fold(self) -> Recase:
        return fold_for(self.words.names)

    @cached_property
    def _by_folded_name(self) -> dict[str, list[int]]:
        labels = defaultdict(list)
        for label, name in enumerate(self.words.names[1:], 1):
            labels[self._fold(name)].append(label)
        return labels
