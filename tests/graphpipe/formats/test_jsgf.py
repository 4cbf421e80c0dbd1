import gzip
import math
import random

import pytest

from graphpipe.errors import GraphpipeError, InputError, LimitError
from graphpipe.formats.jsgf import read as jsgf
from graphpipe.formats.jsgf.imports import imported_files
from tests.support.slots import phrases_of, write

HEADER = "#JSGF V1.0;\ngrammar g;\n"


def read(path, rule=None):
    return jsgf.read_jsgf(path, rule, "slots.X.rule", lambda word: word == "<CITY_SLOT>")


@pytest.fixture
def phrases(tmp_path):
    def phrases(rules, length=4, rule=None, header=HEADER):
        write(tmp_path, "g.gram", header + rules)
        graph = read(tmp_path / "g.gram", rule)
        costs = phrases_of(graph.fst, graph.words.names, length)
        return {phrase: math.exp(-cost) for phrase, cost in costs.items()}

    return phrases


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ("public <r> = a | b c;", {"a", "b c"}),
        ("public <r> = <later> a;\n<later> =\n b |\n c\n;", {"b a", "c a"}),
        ("public <r> = [a [b]] (c | d);", {"c", "d", "a c", "a d", "a b c", "a b d"}),
        ("public <r> = a b*;", {"a", "a b", "a b b", "a b b b"}),
        ("public <r> = (a b)+;", {"a b", "a b a b"}),
        ("public <r> = ([a])* b;", {"b", "a b", "a a b", "a a a b"}),
        ("public <r> = <NULL> a <NULL> | <NULL>;", {"a", ""}),
        ("public <r> = a <VOID> | b;", {"b"}),
        ("public <r> = don't C# public grammar;", {"don't C# public grammar"}),
        ('public <r> = "new york" | "a|b" | "say \\"x\\"";', {"new york", "a|b", 'say "x"'}),
        ("public <r> = a {one; \\} <x>} (b c)+ {two} {three};", {"a b c"}),
        ("// public <no> = x;\n/* public <no> = y;\n */ public <r> = a /** b */ c; // d", {"a c"}),
        ("public <r> = a | a b <r> <NULL>;", {"a", "a b a"}),
        ("public <r> = a b [<s>];\n<s> = c <r> | <r>;", {"a b", "a b a b"}),
        ("public <r> = <g.s> <CITY_SLOT>;\n<s> = 到;", {"到 <CITY_SLOT>"}),
        ("public <r> = a\u3000b;", {"a\u3000b"}),
    ],
)
def test_a_rule_accepts_what_it_says(phrases, rules, expected):
    assert set(phrases(rules)) == expected


@pytest.mark.parametrize(
    "header", ["#JSGF v1.0;", "#JSGF V1.0\n", "\ufeff#JSGF V1.0 UTF-8 en; \r\ngrammar a.b;\r\n", ""]
)
def test_headers(phrases, header):
    assert set(phrases("public <r> = a;", header=header)) == {"a"}


def test_weights_are_divided_by_their_sum(phrases):
    assert phrases("public <r> = /3/ a | /1e0F/ (b | c) | /0/ d;") == pytest.approx(
        {"a": 0.75, "b": 0.125, "c": 0.125}
    )


def test_an_option_and_a_repeat_have_even_odds(phrases):
    assert phrases("public <r> = [a] b+;", 2) == pytest.approx({"b": 0.25, "b b": 0.125, "a b": 0.25})


def test_one_of_several_public_rules_can_be_named(phrases):
    assert set(phrases("public <r> = a; public <s> = b;", rule="s")) == {"b"}


def test_imports(tmp_path, phrases):
    write(tmp_path, "com/acme/polite.gram", "import <deep.*>; public <start> = please | <word>; <own> = x;")
    write(tmp_path, "com/acme/deep.gram", "public <word> = kindly;")
    write(tmp_path, "other.jsgf", "public <start> = hey; public <end> = <own>; <own> = thanks;")
    rules = "import <com.acme.polite.start>; public <r> = (<start> | <polite.start> you) <own> <other.end>;"
    expected = {f"{start} go thanks" for start in ("please", "kindly", "please you", "kindly you")}
    assert set(phrases(rules + "<own> = go;")) == expected
    assert {path.name for _, path in imported_files(tmp_path / "g.gram", "key")} == {
        "polite.gram",
        "deep.gram",
        "other.jsgf",
    }


def test_grammars_may_import_each_other(tmp_path, phrases):
    write(tmp_path, "h.gram", "import <g.r>; public <s> = b [<r>];")
    assert set(phrases("import <h.s>; public <r> = a <s>;")) == {"a b", "a b a b"}


def test_a_compressed_grammar(tmp_path):
    (tmp_path / "g.gz").write_bytes(gzip.compress(f"{HEADER}public <r> = a;".encode()))
    assert jsgf.looks_like_jsgf(tmp_path / "g.gz")
    assert read(tmp_path / "g.gz").words.names == ("<eps>", "a")


@pytest.mark.parametrize(
    ("rules", "line", "message"),
    [
        ("<r> = a;", None, "no rule is public"),
        ("public <r> = a; public <s> = b;", None, "2 rules are public: r, s.*\n.*slots.X.rule"),
        ("public <r> = a;\n<unused> = <digits>;\n<digit> = b;", 4, "<digits> is not defined.\nDid you mean"),
        ("import <absent.x>;\npublic <r> = a;", 3, "the grammar absent is not found"),
        ("import <other.hidden>;\npublic <r> = a;", 3, "no public rule <hidden>"),
        ("import <other>;\npublic <r> = a;", 3, "does not name a grammar and a rule"),
        ("import <other.*>; import <more.*>;\npublic <r> = <shown>;", 4, "several imports"),
        ("public <r> = a |\n <r> b;", 4, "<r> uses itself with more to follow"),
        ("public <r> = a <s> b | c;\n<s> = <r>;", 4, "<r> uses itself with more to follow"),
        ("public <r> = a <r>*;", 3, "uses itself"),
        ("public <r> = a <r>;", None, "matches nothing"),
        ("public <r> = <VOID>;", None, "matches nothing"),
        ("public <r> = a;\n<r> = b;", 4, "already defined"),
        ("public <r> = a\n<s> = b;", 4, "no semicolon"),
        ("public <r> = (a | b", 3, "ends inside a rule"),
        ("public <r> = a | ;", 3, "';' is not expected"),
        ("public <r> = /-1/ a | /2/ b;", 3, "/-1/ is not a weight"),
        ("public <r> = /nan/ a;", 3, "not a weight"),
        ("public <r> = /0/ a;", 3, "add up to 0"),
        ('public <r> = "<eps>" | #0;', 3, "reserved"),
    ],
)
def test_refusals(tmp_path, phrases, rules, line, message):
    write(tmp_path, "other.gram", "public <shown> = a; <hidden> = b;")
    write(tmp_path, "more.gram", "public <shown> = c;")
    with pytest.raises(InputError, match=message) as raised:
        phrases(rules)
    assert (raised.value.path.name, raised.value.line) == ("g.gram", line)


def test_nesting_needs_no_recursion(tmp_path):
    depth = 5000
    chain = "".join(f"<r{n}> = <r{n + 1}>;" for n in range(depth))
    write(tmp_path, "g.gram", f"public {chain} <r{depth}> = {'(' * depth}a{')' * depth};")
    fst = read(tmp_path / "g.gram").fst
    assert fst.arcs["ilabel"].tolist().count(1) == 1
    assert fst.num_arcs == fst.num_states - 1


def test_a_grammar_that_doubles_at_each_rule_is_refused(phrases, monkeypatch):
    monkeypatch.setattr(jsgf, "MAX_EXPANDED_ITEMS", 10_000)
    doubling = "".join(f"<r{n}> = <r{n + 1}> <r{n + 1}>;" for n in range(60))
    with pytest.raises(LimitError, match="more than 10,000 words"):
        phrases(f"public {doubling} <r60> = a;")


def test_a_damaged_grammar_is_read_or_refused(phrases):
    rng, refused = random.Random(0), 0
    whole = HEADER + 'import <g.s>; public <r> = /2/ (a [b])* <s> {t} | /1/ "c d"+; <s> = e [<r>]; /* f */'
    for _ in range(400):
        text = list(whole)
        for _ in range(rng.randint(1, 3)):
            place = rng.randrange(len(text))
            text[place : place + rng.randint(0, 2)] = rng.choices('<>()[]{}|*+/;="\\.#\0\n 9r', k=1)
        try:
            phrases("".join(text), 2, header="")
        except GraphpipeError:
            refused += 1
    assert 100 < refused < 400
