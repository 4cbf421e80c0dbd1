"""Spoken dates, times and so on, to stand where the sample's text has a tag."""

from collections.abc import Callable
from random import Random


def _words(text: str) -> list[str]:
    return text.split()


UNITS = _words(
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
    " seventeen eighteen nineteen"
)
TENS = _words("twenty thirty forty fifty sixty seventy eighty ninety")
ORDINALS = _words(
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth"
    " fifteenth sixteenth seventeenth eighteenth nineteenth twentieth thirtieth"
)
MONTHS = _words("january february march april may june july august september october november december")
WEEKDAYS = _words("monday tuesday wednesday thursday friday saturday sunday")
STREETS = _words("main park oak maple lake hill river church market station")
STREET_KINDS = _words("street avenue road lane drive")


def number(value: int) -> str:
    if value < len(UNITS):
        return UNITS[value]
    return TENS[value // 10 - 2] + (f" {UNITS[value % 10]}" if value % 10 else "")


def date(rng: Random) -> str:
    month, day = rng.choice(MONTHS), rng.choice(ORDINALS[:-1])
    return rng.choice([f"{month} {day}", f"the {day} of {month}", f"{rng.choice(WEEKDAYS)} {month} {day}"])


def time(rng: Random) -> str:
    hour, minute = number(rng.randint(1, 12)), number(rng.randrange(10, 60, 5))
    return rng.choice([f"{hour} o'clock", f"{hour} {minute}", f"{hour} {minute} pm", f"half past {hour}"])


def money(rng: Random) -> str:
    amount, cents = number(rng.randint(2, 99)), number(rng.randint(2, 99))
    hundreds = f"{number(rng.randint(1, 9))} hundred"
    return rng.choice([f"{amount} dollars", f"{hundreds} dollars", f"{amount} dollars and {cents} cents"])


def year(rng: Random) -> str:
    return rng.choice([f"nineteen {number(rng.randint(50, 99))}", f"twenty {number(rng.randint(10, 25))}"])


def address(rng: Random) -> str:
    return f"{number(rng.randint(1, 99))} {rng.choice(STREETS)} {rng.choice(STREET_KINDS)}"


SLOT_VALUES: dict[str, Callable[[Random], str]] = {
    "DATE": date,
    "TIME": time,
    "MONEY": money,
    "YEAR": year,
    "ADDRESS": address,
}
# Phones cannot be guessed from letters, so the lexicons also hold what slot grammars are likely to say.
SLOT_WORDS = [
    *UNITS,
    *TENS,
    *ORDINALS,
    *MONTHS,
    *WEEKDAYS,
    *STREETS,
    *STREET_KINDS,
    *_words(
        "oh thousand million dollar cent euro euros pound quarter noon midnight am north south east west"
    ),
    *_words("pence penny midday m p high square boston chicago san francisco seattle dublin toronto"),
    *_words("apartment billion buck bucks coming flat francs grand o pesos point quid rupees s suite till"),
    *_words("u unit us yen yuan"),
]
