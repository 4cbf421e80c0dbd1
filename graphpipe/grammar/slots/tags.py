"""The words by which an LM or a grammar calls a slot."""

import re
from collections.abc import Callable, Iterable

import numpy as np

from graphpipe.errors import ConfigError, GraphpipeError
from graphpipe.fst.replace import NO_CALL
from graphpipe.types.arrays import Ints, Records
from graphpipe.types.fst import EPSILON
from graphpipe.types.symbols import EPSILON_NAME, MISSING, SENTENCE_END, SENTENCE_START, Symbols

# Stands for a slot's name where lm.grammar is read like a slot. No slot's name has a space.
WHOLE_LANGUAGE = "the grammar"
# The one form that is a tag even where no slot is configured for it.
EVIDENT_TAG = re.compile("<(.+)_SLOT>")


def tags_of(name: str) -> tuple[str, ...]:
    return (name,) if name.startswith("$") else (f"<{name}_SLOT>", f"<{name}>", f"${name}")


def marks_of(name: str) -> tuple[str, str]:
    return f"<{name}>", f"</{name}>"


def number_tags(names: Iterable[str]) -> dict[str, int]:
    """Each tag's slot, by its place in `names`."""
    names, slots = list(names), dict[str, int]()
    for slot, name in enumerate(names):
        if not name or re.search(r"[ \t\n]", name):
            raise ConfigError(f"{name!r} cannot be the name of a slot.", "A tag is one word.")
        for tag in tags_of(name):
            if tag in (EPSILON_NAME, SENTENCE_START, SENTENCE_END):
                raise ConfigError(f"slots.{name} would replace {tag}.", "Give the slot another name.")
            if slots.setdefault(tag, slot) != slot:
                raise ConfigError(f"slots.{names[slots[tag]]} and slots.{name} both fill {tag}.", "Keep one.")
    return slots


def tag_test(names: Iterable[str]) -> Callable[[str], bool]:
    """Tells whether a word of a grammar calls a slot, if the slots have these names."""
    tags = number_tags(names)
    return lambda word: word in tags or bool(EVIDENT_TAG.fullmatch(word))


def slots_by_label(words: Symbols, tags: dict[str, int]) -> Ints:
    """For each word, the slot whose tag it is, or NO_CALL."""
    labels, slots = words.lookup(tags), np.full(len(words), NO_CALL, np.int16)
    slots[labels[labels != MISSING]] = np.array(list(tags.values()))[labels != MISSING]
    return slots


def slots_called(arcs: Records, slot_of_label: Ints) -> Ints:
    """For each arc, the slot whose tag it has on either side, or NO_CALL."""
    called = slot_of_label[arcs["olabel"]]
    return np.where(called == NO_CALL, slot_of_label[arcs["ilabel"]], called)


def check_tags_stand_alone(arcs: Records, slot_of_label: Ints, words: Symbols) -> None:
    """A slot takes the place of its tag's whole arc, so a word on the other side would be lost."""
    arcs = arcs.compress(arcs["ilabel"] != arcs["olabel"])
    has_both = (arcs["ilabel"] != EPSILON) & (arcs["olabel"] != EPSILON)
    for arc in arcs[has_both & (slot_of_label[arcs["ilabel"]] != slot_of_label[arcs["olabel"]])]:
        raise GraphpipeError(
            f"The arc {words.names[arc['ilabel']]}:{words.names[arc['olabel']]} has a word beside a tag.",
            "Give the word an arc of its own, and put the tag or <eps> in its place.",
        )
