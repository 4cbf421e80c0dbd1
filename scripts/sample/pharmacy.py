"""Sentences of a domain that the sample's LMs do not know, for trying out mixing."""

from random import Random

DRUGS = ["aspirin", "insulin", "ibuprofen", "penicillin", "codeine", "vitamins", "cough syrup", "eye drops"]
AILMENTS = ["a headache", "a fever", "a sore throat", "a rash", "back pain", "a cold", "an allergy"]
DOSES = ["one tablet", "two tablets", "one capsule", "half a tablet", "a spoonful", "ten milligrams"]
WHEN = ["every morning", "before meals", "after dinner", "twice a day", "at night", "with water"]
PEOPLE = ["my son", "my daughter", "my mother", "my father", "the baby"]
FRAMES = [
    "refill my prescription for {drug}",
    "is my {drug} ready",
    "do you have {drug} in stock",
    "i need {drug} for {person}",
    "what can i take for {ailment}",
    "{person} has {ailment}",
    "can i take {drug} for {ailment}",
    "take {dose} {when}",
    "remind me to take {dose} {when}",
    "should i take {drug} {when}",
    "what are the side effects of {drug}",
    "ask the pharmacist about {ailment}",
]


def pharmacy_sentences(count: int) -> list[str]:
    """All different."""
    rng = Random(0)
    fillers = {"drug": DRUGS, "ailment": AILMENTS, "dose": DOSES, "when": WHEN, "person": PEOPLE}
    sentences: dict[str, None] = {}
    while len(sentences) < count:
        sentences[rng.choice(FRAMES).format(**{key: rng.choice(each) for key, each in fillers.items()})] = (
            None
        )
    return rng.sample(list(sentences), count)
