"""Written forms reach every decoder's output, and change nothing on the spoken side."""

import string

import numpy as np
import pytest

from graphpipe import Recognizer
from graphpipe.stages.open_vocabulary.pieces import join_pieces
from tests.support.builders import BLANK
from tests.support.decoders import sherpa_offline
from tests.support.emissions import clear_speech, read_lines, write_test_set
from tests.support.explanations import explain
from tests.support.graphs import Graph, read_table
from tests.support.k2_files import K2Graph
from tests.support.slots import sentences_in, word_task, write
from tests.support.spelled import frames_of

TOKENS = [BLANK, "|", "'", *string.ascii_lowercase]
SPOKEN = "pay twenty five dollars and fifty cents in nyc at seven thirty p m"
WRITTEN = "pay $25.50 in New York City at 7:30 PM"


@pytest.fixture
def task(tmp_path):
    cities = "public <city> = nyc {New York City} | los angeles {LAX} | boston;"
    money = "public <money> = (twenty five dollars) {$25} [(and fifty cents) {<+>.50}];"
    times = """public <time> = (<h> <m>) {<h>:<m>} [(p m) {PM}] | <h> {<h>:00} (p m) {PM};
        <h> = seven {7} | ten {10}; <m> = thirty {30} | forty {40};"""
    return {
        "lang.tokens": write(tmp_path, "tokens.txt", "".join(f"{t} {i}\n" for i, t in enumerate(TOKENS))),
        "lm.text": write(tmp_path, "lm.txt", "pay <MONEY> in <CITY> at <TIME>\nseven in <CITY>\nat <TIME>\n"),
        "slots": {
            "CITY": write(tmp_path, "city.gram", cities),
            "MONEY": write(tmp_path, "money.gram", money),
            "TIME": write(tmp_path, "time.gram", times),
        },
        "report": False,
    }


def letters(text):
    return text.replace(" ", "|") + "|"


def speech(text):
    return clear_speech(TOKENS, letters(text))


def written_by(run, tmp_path, rules, words="a b c", **settings):
    slot = {"X": write(tmp_path, "x.gram", rules)}
    out = run(word_task(tmp_path, words.split()) | {"slots": slot, "written_forms": True} | settings).out
    return {" ".join(join_pieces(text.split())[1:-1]): cost for text, cost in sentences_in(out, 5).items()}


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ("a b {X} | c", {"X", "c"}),
        ("a (b) {X}", {"a X"}),
        ("a {1} b {<+>2} c {}", {"12"}),
        ("a { San  José }", {"San José"}),
        ("(<d> b <e>) {<e>/<d>}; <d> = a {1} | c; <e> = c {3}", {"3/1", "3/c"}),
        ("(<d> <d>) {#<d>}; <d> = a {1}", {"#11"}),
        ('a {out="ON";} | b {$=7} | c {out.x = rules.y;}', {"ON", "7", "c"}),
        ("a {$X} | b {<eps>} | c {#0}", {"$X", "<eps>", "#0"}),
        ("a [b] {X}", {"a", "a X"}),
        ("a+ {many}", {"a", "a a", "a a a"}),
    ],
)
def test_what_tags_write(run, tmp_path, rules, expected):
    assert written_by(run, tmp_path, f"public <x> = {rules};").keys() == expected


@pytest.mark.parametrize("tag", ["<Y_SLOT>", "$Y"])
def test_a_tag_on_a_slot_leaves_it_its_words(run, tmp_path, tag):
    rules = f"public <x> = a {tag} {{who}};"
    slots = {"X": write(tmp_path, "x.gram", rules), "Y": write(tmp_path, "y.gram", "public <y> = b {B};")}
    assert written_by(run, tmp_path, rules, slots=slots).keys() == {"a B"}


def test_a_written_form_cannot_double_without_end(run, tmp_path):
    rules = "".join(f"<r{n + 1}> = <r{n}> {{<r{n}><r{n}>}};" for n in range(60))
    (text,) = written_by(run, tmp_path, f"<r0> = a; {rules} public <x> = <r60>;")
    assert text == "a" * 512


def test_tags_keep_the_costs(run, tmp_path):
    found = written_by(run, tmp_path, "public <x> = (/3/ <d> | /1/ c) {<d>!}; <d> = a {1} | b {2};")
    assert found == pytest.approx({"1!": -np.log(3 / 8), "2!": -np.log(3 / 8), "!": np.log(4)}, abs=1e-4)


def test_a_written_grammar_drops_no_phrase_and_adds_none(run, tmp_path):
    write(tmp_path, "x.written.gram", "public <x> = /9/ a {1} | /1/ c {3};")
    found = written_by(run, tmp_path, "public <x> = /3/ a | /1/ a b {2};")
    assert found == pytest.approx({"1": -np.log(3 / 4), "2": np.log(4)}, abs=1e-4)
    write(tmp_path, "x.written.gram", "public <x> = a {one};")
    assert written_by(run, tmp_path, "public <x> = a;").keys() == {"one"}


def test_by_default_tags_leave_a_static_graph_as_it_is(run, tmp_path):
    files = []
    for rules in ("a {1} (b | c {x}) {2} <NULL> {3} [a]", "a (b | c) [a]"):
        slot = {"X": write(tmp_path, "x.gram", f"public <x> = {rules};")}
        out = run(word_task(tmp_path, "abc") | {"slots": slot}).out
        files.append([(out / name).read_bytes() for name in ("TLG.fst", "words.txt")])
    assert files[0] == files[1]


@pytest.mark.parametrize(
    "more",
    [
        {},
        {"target": "k2"},
        {"open_vocabulary": True},
        {"optimize": "determinize_star"},
        {"optimize": "determinize"},
    ],
)
def test_a_static_graph_writes_them(run, task, more):
    out = run(task | more | {"written_forms": True}).out
    graph = K2Graph(out / "HLG.pt") if "target" in more else Graph.of(out)
    readings = graph.readings(frames_of(TOKENS, letters(SPOKEN)))
    assert " ".join(join_pieces(min(readings, key=readings.get))) == WRITTEN


def test_offline_sherpa_onnx_writes_them(run, task, tmp_path):
    task["slots"] |= {"MONEY": "shipped:en/money.gram", "TIME": "shipped:en/time.gram"}
    out = run(task | {"written_forms": True, "target": "sherpa_onnx"}).out
    (result,) = sherpa_offline(out, [speech(SPOKEN) - 12], tmp_path)
    words = read_table(out / "words.txt")
    assert " ".join(join_pieces(words[label] for label in result.words)) == WRITTEN


def test_the_recognizer_gives_both_sides_and_hotwords_match_the_spoken_one(run, task):
    recognizer = Recognizer(run(task | {"target": "python"}).out)
    result = recognizer.decode(speech(SPOKEN))
    assert (result.text, result.written) == (SPOKEN, WRITTEN)
    assert [(slot.spoken, slot.written) for slot in result.slots] == [
        ("twenty five dollars and fifty cents", "$25.50"),
        ("nyc", "New York City"),
        ("seven thirty p m", "7:30 PM"),
    ]
    boosted = recognizer.decode(speech(SPOKEN), context=recognizer.context(hotwords={"seven thirty": 2}))
    assert (boosted.written, boosted.cost) == (WRITTEN, pytest.approx(result.cost - 2, abs=1e-2))


def test_built_in_hotwords_match_the_spoken_side(run, task, tmp_path):
    task |= {"target": "python"}
    plain = Recognizer(run(task).out).decode(speech(SPOKEN)).cost
    out = run(task | {"hotwords.file": write(tmp_path, "hot.txt", "at seven thirty\t2\n")}).out
    boosted = Recognizer(out).decode(speech(SPOKEN))
    assert (boosted.written, boosted.cost) == (WRITTEN, pytest.approx(plain - 2, abs=1e-2))


def test_written_forms_keep_their_case_in_an_upper_case_lm(run, task, tmp_path):
    slots = {"DATE": {"file": "shipped:en/date.gram", "match_case": True}}
    task |= {"lm.text": write(tmp_path, "lm.txt", "ON <DATE>\n"), "slots": slots, "target": "python"}
    result = Recognizer(run(task).out).decode(speech("on may third"))
    assert (result.text, result.written) == ("ON MAY THIRD", "ON May 3")


@pytest.mark.parametrize("target", ["kaldi", "python"])
@pytest.mark.parametrize(("written_forms", "expected"), [(False, SPOKEN), (True, WRITTEN)])
def test_hyp_txt_is_a_static_graphs_and_scoring_is_spoken(
    run, task, tmp_path, target, written_forms, expected
):
    task |= write_test_set(tmp_path, {"u": speech(SPOKEN)}, {"u": SPOKEN})
    record = run(task | {"target": target, "written_forms": written_forms}, "decode")
    assert read_lines(record.out / "hyp.txt") == {"u": expected}
    assert record.figures("wer")["errors"] == 0


def test_tune_chooses_the_same_with_written_forms(run, task, tmp_path):
    rng, texts = np.random.default_rng(0), {"a": "at seven thirty", "b": "at ten p m", "c": "seven in nyc"}
    noisy = {u: speech(text) / 2 + rng.normal(0, 2, speech(text).shape) for u, text in texts.items()}
    task |= write_test_set(tmp_path, noisy, texts)
    spoken, written = (run(task | {"written_forms": flag}, "tune") for flag in (False, True))
    assert written.figures("tune") == spoken.figures("tune")
    assert read_lines(written.out / "hyp.txt")["a"] == "at 7:30"


def test_explain_and_draw_take_either_side(run, task, tmp_path):
    task |= {"written_forms": True}
    (plain,) = explain(run, task | {"written_forms": False}, SPOKEN)
    for found in explain(run, task, SPOKEN, WRITTEN):
        assert "thirty → 7:30" in found.text
        assert found.total == pytest.approx(plain.total, abs=1e-2)
    assert "[dollars] is in the vocabulary, but cannot come" in explain(run, task, "in dollars")[0].text
    for graph in ("G", "LG"):
        for sentence in ("at seven thirty", "at 7:30"):
            drawn = run(task | {"draw.graph": graph, "arguments": [sentence]}, "draw").printouts[0].text
            assert "7:30" in drawn


def test_explain_judges_an_utterance_by_its_spoken_words(run, task, tmp_path):
    task |= write_test_set(tmp_path, {"u": speech("at seven forty")}, {"u": "at seven thirty"})
    (printout,) = run(task | {"written_forms": True, "arguments": ["u"]}, "explain").printouts
    assert "Blame: acoustic model" in printout.text
