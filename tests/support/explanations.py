"""Reads what `graphpipe explain` prints."""

import re
from dataclasses import dataclass, field


@dataclass
class Word:
    name: str
    tokens: list
    cost: float
    parts: dict = field(default_factory=dict)


@dataclass
class Explanation:
    text: str
    words: list
    total: float  # infinite for a rejected sentence

    @staticmethod
    def of(text):
        if text.startswith("Rejected"):
            return Explanation(text, [], float("inf"))
        _, _, *rows, last = text.split("\n")
        words = []
        for row in rows:
            *lead, part, source = re.split("  +", row)
            if any(lead):
                words.append(Word(lead[0], " ".join(lead[1:-1]).split(), float(lead[-1])))
            words[-1].parts[source] = float(part)
        return Explanation(text, words, float(last.split()[1]))

    @property
    def sources(self):
        return [list(word.parts) for word in self.words]


def explain(run, settings, *sentences):
    """A last argument of two words keeps single words from being joined into one sentence."""
    (printout,) = run(settings | {"arguments": [*sentences, "- -"]}, "explain").printouts
    return [Explanation.of(text) for text in printout.text.split("\n\n")[:-1]]
