"""Public grammars and the shipped ones accept what their rules say, and nothing else."""

import itertools
import re

import pytest

from graphpipe.formats.jsgf.read import read_jsgf
from graphpipe.stages.slots.determinize import determinized
from graphpipe.stages.slots.options import SHIPPED_FOLDER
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
        "nineteen oh five, twenty twenty six, two thousand and four, eighteen hundred, ten sixty six",
        "nineteen, twenty five, three thousand",
    ),
    "en/date": (
        "tomorrow, next friday, march thirty first, the twenty ninth of february, "
        "monday may the first twenty twenty six",
        "april thirty first, february thirtieth, march, next",
    ),
    "en/time": (
        "seven, seven thirty p m, a quarter to nine, six o'clock in the morning, twenty three oh five, noon",
        "seven sixty, twenty five fifteen, half past, noon p m",
    ),
    "en/money": (
        "one dollar, twelve euros and fifty cents, a hundred pounds, five dollars ninety nine, "
        "two million three hundred thousand and one dollars, fifteen hundred dollars",
        "five, dollars, two dollar, five pounds and ten cents",
    ),
    "en/address": (
        "four twenty one <STREET_SLOT> in <CITY_SLOT>, <STREET_SLOT>, one zero five <STREET_SLOT>",
        "twelve, twelve <CITY_SLOT>",
    ),
    "zh/year": ("二 零 二 六 年, 九 八 年, 两 千 年, 去年", "二 零 二 年, 二 零 二 六"),
    "zh/date": (
        "明天, 下 个 星期 五, 三 月 八 号, 十 二 月 三 十 一 日, 二 零 二 六 年 十 月 一 日 周 四",
        "二 月 三 十 号, 四 月 三 十 一 日, 十 三 月 一 号",
    ),
    "zh/time": (
        "三 点, 下午 两 点 半, 二 十 点 零 五 分, 七 点 一 刻, 差 五 分 八 点",
        "二 十 五 点, 三 点 六 十 分",
    ),
    "zh/money": (
        "五 块 钱, 三 百 五 十 元, 十 二 块 五, 两 块 八 毛 五, 一 千 零 一 十 元, 两 万 美元, 九 点 九 元",
        "三 百, 一 百 十 元, 两 十 元",
    ),
    "zh/address": (
        "<CITY_SLOT> <DISTRICT_SLOT> <STREET_SLOT> 二 十 七 号, <DISTRICT_SLOT>",
        "<STREET_SLOT> <CITY_SLOT>, 二 十 七 号",
    ),
}


@pytest.mark.parametrize("name", SHIPPED)
def test_shipped_grammars(name):
    graph = read_jsgf(SHIPPED_FOLDER / f"{name}.gram", None, "rule", lambda word: word.endswith("_SLOT>"))
    fst = determinized(graph.fst)

    def accepts(phrase):
        state = 0
        for label in graph.words.lookup(phrase.split()):
            arcs = fst.arcs_of(state)
            if label not in arcs["ilabel"]:
                return False
            (state,) = arcs["target"][arcs["ilabel"] == label]
        return fst.finals[state] < float("inf")

    right, wrong = (phrases.split(", ") for phrases in SHIPPED[name])
    assert list(filter(accepts, itertools.chain(right, wrong, [""]))) == right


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
