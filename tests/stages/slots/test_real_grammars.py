"""Public grammars and the shipped ones accept what their rules say, and nothing else."""

import calendar
import itertools
import re

import pytest

from graphpipe.formats.jsgf.read import read_jsgf
from graphpipe.fst.determinize import determinized
from graphpipe.types.options import SHIPPED_FOLDER
from tests.support.graphs import Graph
from tests.support.outside import kaldi, shared
from tests.support.slots import slot_phrases, word_task

# Each rule again, as a regular expression over words.
RANK = "(ace|two|three|four|five|six|seven|eight|nine|ten|jack|queen|king|lady)"
CARD = f"({RANK} (of)? (clubs|hearts|diamonds|spades))"
ONE_TO_NINE = "one|two|three|four|five|six|seven|eight|nine"
NUMBER = f"(oh|zero|{ONE_TO_NINE})+ (point (oh|zero|{ONE_TO_NINE})+)?"
START, END = "(please|kindly|could you|oh mighty computer)?", "(please|thanks|thank you)?"
UNIT = "(METER|CENTIMETER|MILE)"
IN_BOTH = [
    ("polite", "startPolite", START, 4),
    ("polite", "endPolite", END, 4),
    ("test", "rightRecursion", "(stop|start) (and (stop|start))*", 7),
    ("test", "nulltest", "one (and)? one two (and)? two three (and)? three", 10),
    ("test", "command", f"{START} ((go)*|(stop)+) {END}", 6),
]
RULES = [
    *((f"{tool}/{name}", *rest) for tool in ("pocketsphinx", "sphinx4") for name, *rest in IN_BOTH),
    ("pocketsphinx/polite", "allPolite", "(please|kindly|could you|oh mighty computer|thanks|thank you)*", 4),
    ("pocketsphinx/test", "nestedRightRecursion", "something|another", 4),
    ("pocketsphinx/test", "kleene", "(please|kindly|oh mighty computer)* don't crash", 6),
    ("pocketsphinx/cards", None, f"{CARD}{{1,3}}|{RANK} {CARD}|{RANK} {RANK}", 4),
    ("pocketsphinx/goforward", "move", "go forward ten meters", 5),
    ("pocketsphinx/goforward", "move2", f"go (forward|backward) ({ONE_TO_NINE}|ten) (meter|meters)?", 5),
    (
        "pocketsphinx/right_recursion_53",
        None,
        f"WHAT IS YOUR NAME|({ONE_TO_NINE.upper()}|TEN|HUNDRED|THOUSAND)+ {UNIT} EQUAL TO (HOW MANY)? {UNIT}",
        7,
    ),
    ("sphinx4/test", "repeatTest", "(please|kindly|could you|oh mighty computer)* don't crash", 6),
    ("sphinx4/weights", None, "(one|zero)*", 6),
    (
        "sphinx4/dialog",
        None,
        "digits|(go to (the)?)? bank account|weather forecast|exit ((the)? program)?|(show|check)? balance"
        f"|(deposit|withdraw) {NUMBER}|back",
        4,
    ),
]


def matches_up_to(items, length):
    """The word sequences of a parsed regular expression in which each character is a word."""
    found = {""}
    for place, (kind, content) in enumerate(items):
        room = max(length - items[:place].getwidth()[0] - items[place + 1 :].getwidth()[0], 0)
        if kind.name == "LITERAL":
            endings = {chr(content)}
        elif kind.name == "IN":
            endings = {chr(letter) for _, letter in content}
        elif kind.name == "MAX_REPEAT":
            once, endings, repeated = matches_up_to(content[2], room), set(), {""}
            for count in range(min(content[1], room) + 1):
                endings |= repeated if count >= content[0] else set()
                repeated = joined(repeated, once, room)
        else:
            parts = content[1] if kind.name == "BRANCH" else [content[3]]
            endings = set().union(*(matches_up_to(part, room) for part in parts))
        found = joined(found, endings, length)
    return found


def joined(firsts, seconds, length):
    by_length = [[text for text in seconds if len(text) <= room] for room in range(length + 1)]
    return {first + second for first in firsts for second in by_length[length - len(first)]}


def phrases_matching(pattern, length):
    words = sorted(set(re.findall("[A-Za-z']+", pattern)))
    short = re.sub("[A-Za-z']+", lambda word: chr(0x4E00 + words.index(word[0])), pattern).replace(" ", "")
    found = matches_up_to(re._parser.parse(short), length)
    return words, {" ".join(words[ord(letter) - 0x4E00] for letter in text) for text in found}


@pytest.mark.parametrize(("name", "rule", "pattern", "length"), RULES, ids=[f"{r[0]}-{r[1]}" for r in RULES])
def test_public_jsgf(tmp_path, run, name, rule, pattern, length):
    words, expected = phrases_matching(pattern, length)
    slot = {"file": shared(f"data/public/{name}.gram"), "rule": rule, "drop_unspellable": False}
    record = run(word_task(tmp_path, words) | {"slots": {"X": slot}})
    assert set(slot_phrases(record.out, length)) == expected


def test_the_address_slot_of_paddlespeech(tmp_path, run):
    path = shared("data/public/paddlespeech-slot/address_slot.txt")
    arcs = [line.split() for line in path.read_text(encoding="utf-8").splitlines()[:-1]]

    def phrases_from(state):
        onward = [
            (word, *rest) for source, to, word, _ in arcs if source == state for rest in phrases_from(to)
        ]
        return onward or [()]

    expected = {" ".join(phrase).replace(" <eps>", ""): 0 for phrase in phrases_from("0")}
    record = run(word_task(tmp_path, [arc[2] for arc in arcs if arc[2] != "<eps>"]) | {"slots": {"X": path}})
    assert {"杭州", "杭州 东站", "苏州", "苏州 高铁 站"} < set(expected)
    assert slot_phrases(record.out, 5) == expected


SHIPPED = {
    "en/year": (
        "nineteen oh five, nineteen o five, twenty twenty six, two thousand and four, eighteen hundred, "
        "ten sixty six",
        "nineteen, twenty five, three thousand",
    ),
    "en/date": (
        "tomorrow, tonight, next friday, this coming friday, next week, friday the thirteenth, may three, "
        "june twenty ten, the fifth of next month, monday may the first twenty twenty six",
        "april thirty one, february thirty, march, next",
    ),
    "en/time": (
        "seven, seven thirty p m, a quarter to nine, ten till six, six o'clock in the morning, twelve noon, "
        "eight tonight, twenty three oh five, oh eight hundred hours, half past midnight",
        "seven sixty, twenty five fifteen, half past, noon p m",
    ),
    "en/money": (
        "one dollar, twelve euros and fifty cents, a hundred and fifty thousand pounds, ten bucks, "
        "five dollars ninety nine, fifteen hundred dollars, two point five billion dollars, "
        "half a million euros, two million three hundred thousand and one dollars",
        "five, dollars, two dollar, five pounds and ten cents, one thousand million dollars",
    ),
    "en/address": (
        "four twenty one <STREET_SLOT> in <CITY_SLOT>, <STREET_SLOT>, one zero five <STREET_SLOT>, "
        "two thousand <STREET_SLOT> apartment four",
        "twelve, twelve <CITY_SLOT>",
    ),
    "zh/year": ("二零二六年, 九八年, 两千年, 两千零一十年, 去年", "二零二年, 二零二六"),
    "zh/date": (
        "明天, 大后天, 下个星期五, 这周末, 下个月五号, 三月八, 二零二六年三月, 正月初一, "
        "二零二六年十月一日周四",
        "十三月一号, 下个, 正月初十一",
    ),
    "zh/time": (
        "三点, 下午两点半, 今晚八点, 二十点零五分, 十四时三十分, 七点一刻, 差五分八点, 八点差五分",
        "二十五点, 三点六十分",
    ),
    "zh/money": (
        "五块钱, 三百五十元, 十二块五, 两块八毛五, 两块五毛钱, 两万美元, 九点九元, 一点五万元, 一亿两千万元, "
        "一百多块, 五百元整, 一百元人民币",
        "三百, 一百十元, 两十元",
    ),
    "zh/address": (
        "<CITY_SLOT><DISTRICT_SLOT><STREET_SLOT>二十七号, <DISTRICT_SLOT>, "
        "<STREET_SLOT>幺零八号三号楼二单元五零一室",
        "<STREET_SLOT><CITY_SLOT>, 二十七号",
    ),
}


def accepted(name, phrases):
    graph = read_jsgf(SHIPPED_FOLDER / f"{name}.gram", None, "rule", lambda word: word.endswith("_SLOT>"))
    fst, gap = determinized(graph.fst), " " if name.startswith("en/") else ""
    words = [word + gap for word in graph.words.names]

    def accepts(text, state=0):
        if not text:
            return fst.finals[state] < float("inf")
        steps = ((words[label], target) for label, _, _, target in fst.arcs_of(state).tolist())
        return any(text.startswith(word) and accepts(text[len(word) :], target) for word, target in steps)

    return [phrase for phrase in phrases if accepts(phrase + gap)]


@pytest.mark.parametrize("name", SHIPPED)
def test_shipped_grammars(name):
    right, wrong = (phrases.split(", ") for phrases in SHIPPED[name])
    assert accepted(name, [*right, *wrong, ""]) == right


def test_the_shipped_dates_are_those_of_the_calendar():
    units = ["", *"一二三四五六七八九"]
    chinese = [*units, *(tens + unit for tens in ("十", "二十", "三十") for unit in units)]
    ordinals = ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth"]
    teens = [f"{stem}teenth" for stem in ("thir", "four", "fif", "six", "seven", "eigh", "nine")]
    english = ["", *ordinals, "tenth", "eleventh", "twelfth", *teens, "twentieth"]
    english += [*(f"twenty {one}" for one in ordinals), "thirtieth", "thirty first", "thirty second"]
    days = list(itertools.product(range(1, 13), range(1, 33)))
    is_real = [day <= calendar.monthrange(2024, month)[1] for month, day in days]
    for name, phrases in [
        ("en/date", [f"{calendar.month_name[month].lower()} {english[day]}" for month, day in days]),
        ("zh/date", [f"{chinese[month]}月{chinese[day]}号" for month, day in days]),
    ]:
        assert accepted(name, phrases) == list(itertools.compress(phrases, is_real))


def test_the_five_slot_experiment_reads_off_the_values(tmp_path):
    kaldi("graphpipe +experiment=five_slots lang=char mark_slots=true out=out", tmp_path)
    rows = (tmp_path / "out/tokens.txt").read_text(encoding="utf-8").splitlines()
    labels = {token: int(column) + 1 for token, column in map(str.split, rows)}
    said = "meet me at twelve main street in boston on may first ".replace(" ", "|")
    readings = Graph.of(tmp_path / "out").readings([n for c in said for n in (labels[c], labels["<blk>"])])
    assert " ".join(min(readings, key=readings.get)) == (
        "meet me at <ADDRESS> twelve <STREET> main street </STREET> in <CITY> boston </CITY> </ADDRESS> "
        "on <DATE> may first </DATE>"
    )
