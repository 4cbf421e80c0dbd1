"""Reads what `graphpipe explain` prints."""

import re
from dataclasses import dataclass, field

NGRAMS = {
    ("<s>",): (-99, -0.5),
    ("</s>",): (-1.0, None),
    ("call",): (-1.1, -0.3),
    ("me",): (-1.2, -0.4),
    ("now",): (-1.3, -0.2),
    ("café",): (-2.0, None),
    ("<s>", "call"): (-0.2, -0.1),
    ("call", "me"): (-0.3, -0.15),
    ("<s>", "call", "me"): (-0.05, None),
}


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
