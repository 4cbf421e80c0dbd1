"""Turns text as it is written into the words that are spoken."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal
from unicodedata import category, normalize

import numpy as np

from graphpipe.errors import ConfigError
from graphpipe.kernels.jit import kernel
from graphpipe.letter_case import lower, upper
from graphpipe.parallel import ordered_map
from graphpipe.types.arrays import Ints, check_id_range
from graphpipe.types.artifact import artifact
from graphpipe.types.symbols import TAG

from .corpus import END, FIRST_WORD, START, UNKNOWN_WORD, Corpus, Unit

# The code for an undetermined language. Its digits stay.
NO_LANGUAGE = "und"
_WORDS_AT_ONCE = 1 << 14
_KEPT_WHOLE = re.compile(rf"({TAG.pattern[1:-1]}|\[[A-Za-z_-]{{2,30}}\])")
# The marks that speech models write. Quotes, brackets and dashes always go.
_SENTENCE_MARKS = ".,?!¿¡。，、？！،؟।"
# Unicode calls these punctuation, but they are spoken, or are part of a word.
_NO_MARKS = "%％‰&#@'·׳״་"
_OUTSIDE_WORDS = re.compile(r"'(?:(?<![^\W\d_]')|(?![^\W\d_]))|·(?<![lL]·)")
_INVISIBLE = {"\xad": "", "\ufeff": "", "\u200e": "", "\u200f": "", "\u2060": "", "\u200b": " "}
_WORD = re.compile(r"\S+")


@artifact
@dataclass(frozen=True)
class Normalizer:
    language: str | None  # None is English, for a user who has not named one
    case: Literal["lower", "upper", "keep"] = "lower"
    keeps_marks: bool = False  # as words of their own
    sharp_s: str = "SS"  # ß in upper case

    def describe(self) -> str:
        case = "the case as written" if self.case == "keep" else f"{self.case} case"
        marks = "marks as words" if self.keeps_marks else "no punctuation"
        return f"normalized as {self.language or 'English (or name the language)'}: {case}, {marks}"

    def corpus_of(self, blocks: Iterable[str], unit: Unit | None) -> Corpus:
        """As `Corpus.of_text`. Each distinct word is rewritten once, however often it stands."""
        sentences = self._sentences(blocks)
        if unit == "char":
            return Corpus.of_text(map(self.rewrite, sentences), unit)
        written = Corpus.of_text(sentences)
        forms = Corpus.of_text(self._forms(written.words.names[FIRST_WORD:]))
        begins, ends = np.flatnonzero(forms.ids == START) + 2, np.flatnonzero(forms.ids == END)
        counts = np.bincount(written.ids, minlength=len(written.words))
        size = int(counts[:FIRST_WORD].sum() + counts[FIRST_WORD:] @ (ends - begins))
        check_id_range(size, "words")
        ids = np.empty(size, np.int32)
        return Corpus(forms.words, ids[: _put_forms(written.ids, forms.ids, begins, ends, ids)])

    def transcripts_of(self, transcripts: dict[str, list[str]]) -> dict[str, list[str]]:
        text = "\n".join(map(" ".join, transcripts.values()))
        self._check_language(text)
        return dict(zip(transcripts, map(str.split, self.rewrite(text).split("\n")), strict=True))

    def _sentences(self, blocks: Iterable[str]) -> Iterator[str]:
        """A line end stays the end of a sentence. As a paragraph's, it also closes an open quote."""
        from sentencex import segment

        language = (self.language or "en").partition("_")[0]

        def split(block: str) -> str:
            self._check_language(block)
            return "\n".join(segment(language, block.replace("\n", "\n\n")))

        return ordered_map(split, blocks)

    def _check_language(self, text: str) -> None:
        is_other_script = not self.language and 3 * len(text) < 2 * len(text.encode())
        if is_other_script and re.search(r"\d", text):
            raise ConfigError(
                "The text is not in Latin letters, but its numbers would be written in English.",
                "Name its language in place of true, as in lm.normalize=zh or eval.normalize=ru.",
            )

    def _forms(self, words: Sequence[str]) -> Iterator[str]:
        """A line for each word. Each opens with a stand-in, so that none is blank."""
        for first in range(0, len(words), _WORDS_AT_ONCE):
            lines = self.rewrite("\n".join(words[first : first + _WORDS_AT_ONCE]))
            yield f"{UNKNOWN_WORD} " + lines.replace("\n", f"\n{UNKNOWN_WORD} ")

    def rewrite(self, text: str) -> str:
        """Line ends stay where they are."""
        parts = _KEPT_WHOLE.split(text)
        # The text between tags is rewritten in one go. The readers let no NUL through.
        parts[::2] = self._rewrite_plain(" \0 ".join(parts[::2])).split("\0")
        return "".join(parts)

    def _rewrite_plain(self, text: str) -> str:
        from .number_words import number_writer

        language = self.language or "en"
        text = normalize("NFC", text).replace("’", "'")
        if language != NO_LANGUAGE:
            text = number_writer(language).rewrite(text)
        text = _OUTSIDE_WORDS.sub(" ", text)
        if self.keeps_marks:
            text = re.sub(r"\.\.+|…", ".", text)
        for character in set(text):
            text = text if (form := self._form_of(character)) == character else text.replace(character, form)
        return text if self.case == "keep" else self._recased(text, language in ("tr", "az"))

    def _recased(self, text: str, is_turkic: bool) -> str:
        recase = partial(upper, sharp_s=self.sharp_s) if self.case == "upper" else partial(lower)
        if is_turkic or not ("ı" in text or "İ" in text):
            return recase(text, is_turkic)
        # A Turkish name must not change the I of the words around it.
        return _WORD.sub(lambda word: recase(word[0]), text)

    def _form_of(self, character: str) -> str:
        if self.keeps_marks and character in _SENTENCE_MARKS:
            return f" {character} "
        is_mark = category(character)[0] == "P" and character not in _NO_MARKS
        is_blank = character.isspace() and character != "\n"
        return " " if is_mark or is_blank else _INVISIBLE.get(character, character)


def known_language(key: str, wanted: str | bool) -> str | None:
    """CLDR's name for a language such as de or pt-PT. A region without rules of its own is left off."""
    from .number_words import languages

    if not isinstance(wanted, str):
        return None
    known = {language.lower(): language for language in (*languages(), NO_LANGUAGE)}
    known["nb"] = "no"  # which YAML would read as false
    code = wanted.lower().replace("-", "_")
    if found := known.get(code) or known.get(code.partition("_")[0]):
        return found
    raise ConfigError(
        f"{key}={wanted} is not a language whose numbers can be written in words.",
        f"Set {key}={NO_LANGUAGE} to leave digits as they are, or one of: {' '.join(languages())}.",
    )


@kernel
def _put_forms(written: Ints, forms: Ints, begins: Ints, ends: Ints, ids: Ints) -> int:
    """Fill `ids` with each word's form, and return how many there are. Sentences left empty go."""
    size = 0
    for word in written:
        if word >= FIRST_WORD:
            for place in range(begins[word - FIRST_WORD], ends[word - FIRST_WORD]):
                ids[size] = forms[place]
                size += 1
        elif word == END and ids[size - 1] == START:
            size -= 1
        else:
            ids[size] = word
            size += 1
    return size
