import json
import math
from pathlib import Path

import pytest
from omegaconf import OmegaConf

from graphpipe.errors import ConfigError, GraphpipeError, InputError, LimitError
from tests.support.builders import BLANK, arpa_text
from tests.support.graphs import Graph
from tests.support.outside import kaldi
from tests.support.slots import FRAME_LM, sentences_in, slot_notes, slot_phrases, word_task, write
from tests.support.spelled import frames_of, write_task

WORDS = ["a", "b", "c", "d", "66", "<UNK>", "$5"]
OPTIMIZERS = ["direct", "determinize_star", "determinize"]
JSGF = "#JSGF V1.0; grammar g; public <r> = {};"


@pytest.fixture
def build(tmp_path, run):
    """Builds with each slot given as its text, or as its text and options."""

    def build(settings=(), lm=None, **slots):
        configured = {}
        for name, slot in slots.items():
            text, options = slot if isinstance(slot, tuple) else (slot, {})
            configured[name] = {"file": write(tmp_path, f"{name}.txt", text), **options}
        return run(word_task(tmp_path, WORDS, lm) | {"slots": configured} | dict(settings))

    return build


def probabilities(record, length=4):
    return {phrase: math.exp(-cost) for phrase, cost in slot_phrases(record.out, length).items()}


@pytest.mark.parametrize(
    ("slot", "expected"),
    [
        ("a\na b\nc 66\na\n", {"a": 1 / 3, "a b": 1 / 3, "c 66": 1 / 3}),
        ("a\t6\nb c\t1\nd\t0\nc\na\t2\n", {"a": 0.75, "b c": 0.125, "c": 0.125}),
        (("a 3\nb 1\n", {"counts": True}), {"a": 0.75, "b": 0.25}),
        (("a\t0.5\nb\t0.25\n", {"normalize": False}), {"a": 0.5, "b": 0.25}),
        (("a\nb\n", {"boost": math.log(3)}), {"a": 1.5, "b": 1.5}),
        (("66 66 a\n", {"format": "phrases"}), {"66 66 a": 1}),
        ("0 1 a a\n0 1 b b 1\n1\n", {"a": 1, "b": 1 / math.e}),
        (("0 1 a\n0 1 b\n1 2 c\n1\n2\n", {"normalize": True}), dict.fromkeys(["a", "b", "a c", "b c"], 0.25)),
        ("0 1 a <eps>\n1 2 b AB\n2 3 <eps> !\n3\n", {"AB !": 1}),
        (JSGF.format("/3/ a | /1/ [b]"), {"a": 0.75, "b": 0.125, "": 0.125}),
        ((JSGF.format("[a]"), {"boost": math.log(4)}), {"a": 2, "": 0.5}),
        ((JSGF.format("A | B"), {"match_case": True}), {"a": 0.5, "b": 0.5}),
    ],
)
def test_weights(build, slot, expected):
    assert probabilities(build(X=slot)) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("optimize", OPTIMIZERS)
@pytest.mark.parametrize("determinize", [True, False])
def test_a_phrase_costs_its_best_way(build, optimize, determinize):
    grammar = "0 1 a a 1\n0 2 a a 0.5\n0 3 <eps> <eps> 2\n3 1 a a\n1 4 b b\n2 4 b b 1\n4\n"
    record = build({"optimize": optimize}, X=(grammar, {"determinize": determinize}))
    assert slot_phrases(record.out, 3) == pytest.approx({"a b": 1}, abs=2e-3)


def test_a_grammar_with_no_deterministic_form_is_used_as_written(build, monkeypatch):
    monkeypatch.setattr("graphpipe.fst.determinize.MAX_ARCS", 20_000)
    grammar = JSGF.format("(a | b)+ c | (a | b | now)+")
    phrases = slot_phrases(build(X=grammar).out, 3)
    assert phrases["a b c"] == pytest.approx(-math.log(1 / 2 * (1 / 2 * 1 / 2) ** 2), abs=1e-3)
    assert phrases["a b now"] == pytest.approx(-math.log(1 / 2 * (1 / 3 * 1 / 2) ** 3), abs=1e-3)
    assert "a now c" not in phrases
    with pytest.raises(GraphpipeError, match="grows past"):
        build(X=(grammar, {"determinize": True}))


@pytest.mark.parametrize("tag", ["<X_SLOT>", "<X>", "$X"])
def test_each_form_of_tag(build, tag):
    assert set(probabilities(build(lm=FRAME_LM.format(tag=tag), X="a <UNK> $5\n"))) == {"a <UNK> $5"}


@pytest.mark.parametrize("optimize", OPTIMIZERS)
def test_marks_enclose_the_words_of_nested_slots(build, optimize):
    record = build({"mark_slots": True, "optimize": optimize}, X=JSGF.format("[a <Y>]"), Y="b\nb c\n")
    expected = {"": 0.5, "<X> a <Y> b </Y> </X>": 0.25, "<X> a <Y> b c </Y> </X>": 0.25}
    assert probabilities(record, 8) == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize(
    ("slots", "error", "message"),
    [
        ({}, ConfigError, r"<X_SLOT>.*\n.*\+slots.X=FILE"),
        ({"X": "a <Y_SLOT>\n"}, InputError, r"X.txt.*<Y_SLOT> has no grammar.\nAdd \+slots.Y=FILE"),
        ({"X": "a\n", "Y": "b\n"}, ConfigError, "slot Y has no tag.*\n.*slots.Y=null"),
        ({"X": "$Y\n", "Y": "<Z>\n", "Z": "a\n<Y>\n"}, ConfigError, "cycle: Y uses Z uses Y"),
        ({"X": "a\n", "X_SLOT": "a\n"}, ConfigError, "both fill <X_SLOT>"),
        ({"X": "a\n", "s": "a\n"}, ConfigError, "would replace <s>"),
        ({"X": "\n"}, InputError, "no phrase"),
        ({"X": "a\t0\n"}, InputError, "every count is 0"),
        ({"X": "a\t1\nb\t-2\n"}, InputError, "X.txt:2: the count -2 is negative"),
        ({"X": "a é\n"}, InputError, "slot X is left empty.*é"),
        ({"X": JSGF.format("<NULL>")}, GraphpipeError, "X.txt: this slot is empty"),
        ({"X": ("a\né\n", {"drop_unspellable": False})}, InputError, "spelled: é(.|\n)*X.drop_unspellable"),
        ({"X": "0 1 a a\n0 1 é é\n1\n"}, InputError, "cannot be spelled: é(.|\n)*slots.X.drop_unspellable"),
        ({"X": "66 66 a\n"}, InputError, "slots.X.format=phrases"),
        ({"X": "0 1 1 1\n1\n"}, InputError, "slots.X.words"),
        ({"X": ("a\n", {"rule": "r"})}, ConfigError, "slots.X.rule is for the format jsgf"),
        ({"X": ("a\n", {"file": None})}, ConfigError, r"no file.\n.*\+slots.X=FILE"),
        ({"X": ("a\n", {"bost": 1})}, ConfigError, "Unknown key slots.X.bost"),
        ({"X": ("0 0 a a\n0\n", {"normalize": True})}, GraphpipeError, "no finite sum.\n.*slots.X.normalize"),
        ({"X": "0 1 <eps> a\n0 1 b b\n1\n"}, GraphpipeError, "output but no input"),
        ({"X": "0 1 a a\n1 1 <eps> b\n1\n"}, GraphpipeError, "output but no input"),
    ],
)
def test_refusals(build, slots, error, message):
    with pytest.raises(error, match=message):
        build(**slots)


@pytest.mark.parametrize("labels", ["$Y a", "a $Y"])
def test_a_word_on_the_arc_of_a_tag_is_refused_and_not_lost(build, labels):
    with pytest.raises(GraphpipeError, match="a word beside a tag"):
        build(lm=f"0 1 go go\n1 2 {labels}\n2\n", Y="b\n")
    with pytest.raises(GraphpipeError, match=r"X\.txt: .* a word beside a tag"):
        build(X=f"0 1 {labels}\n1\n", Y="b\n")


def test_a_negative_loop_through_an_empty_slot_is_refused(build):
    with pytest.raises(GraphpipeError, match=r"slots X match the empty phrase.*negative cost"):
        build(lm="0 0 <X> <X> 1\n0\n", X="0 1 a a\n1\n0 -2\n")


def test_a_missing_file(build, tmp_path):
    with pytest.raises(InputError, match=r"no such file.\n.*slots.X.file"):
        build({"slots": {"X": str(tmp_path / "absent.gram")}})


def test_an_entry_that_cannot_be_spelled_is_dropped_whole_and_listed(build):
    record = build(X="a\nc é d ü\nb <Y>\n", Y=("0 1 a a\n0 1 ß ß\n1\n", {"drop_unspellable": True}))
    assert probabilities(record) == pytest.approx({"a": 0.5, "b a": 0.5})
    listed = (record.out / "dropped_slot_entries.txt").read_text(encoding="utf-8")
    assert listed == "X\tc é d ü\té ü\nY\tß\tß\n"
    assert not {"c", "d", "é"} & set(Graph.of(record.out).words.values())
    assert not (build(X="a\n").out / "dropped_slot_entries.txt").exists()


def unigrams(*words):
    return {(word,): (-1, None) for word in ("<s>", "</s>", *words)}


def test_unsegmented_chinese_is_spelled_by_its_characters(tmp_path, run):
    tokens = [BLANK, *"去北京南站"]
    settings = write_task(tmp_path, tokens, unigrams("去", "<CITY_SLOT>"), {"去": "去"})
    record = run(settings | {"slots": {"CITY": write(tmp_path, "cities.txt", "北京南站\n南京\n上海\n")}})
    readings = Graph.of(record.out).readings(frames_of(tokens, "去北京南站"))
    assert readings == pytest.approx({("去", "北京南站"): 3 * math.log(10) + math.log(2)})


def tagged_trigram(tmp_path):
    """After the tag, `c` is likely if `a` or `d` came before it, and not otherwise."""
    ngrams = {(word,): (-1, 0) for word in ("<s>", "</s>", "a", "b", "c", "d", "<X_SLOT>")}
    ngrams |= {
        ("<X_SLOT>", "c"): (-0.8, 0),
        ("b", "<X_SLOT>"): (-0.5, 0),
        ("b", "<X_SLOT>", "d"): (-0.1, None),
    }
    for word in "ad":
        ngrams |= {(word, "<X_SLOT>"): (-0.5, 0), (word, "<X_SLOT>", "c"): (-0.1, None)}
    return {"lm.fst": None, "lm.arpa": write(tmp_path, "lm.arpa", arpa_text(ngrams))}


@pytest.mark.parametrize(("share", "copies", "after_a"), [(False, 3, 0.1), (True, 1, 0.8)])
def test_a_shared_slot_forgets_the_words_before_it(tmp_path, build, share, copies, after_a):
    record = build(tagged_trigram(tmp_path), X=("66\n", {"share": share}))
    costs = {words: cost / math.log(10) - 2.5 for words, cost in sentences_in(record.out, 3).items()}
    assert [costs[f"{word} 66 c"] for word in "adb"] == pytest.approx([after_a, after_a, 0.8], abs=1e-5)
    assert slot_notes(record)[0]["copies"] == copies
    assert kaldi("fstconnect TLG.fst | fstprint", record.out) == kaldi("fstprint TLG.fst", record.out)


def test_the_summary_says_that_a_slot_inside_another_is_not_shared(tmp_path, build):
    record = build(tagged_trigram(tmp_path), X="$Y\n", Y=("a\n", {"share": True}))
    assert [note.text[0] for note in record.notes if "cannot be shared" in note.text] == ["Y"]


def test_sharing_needs_a_back_off_lm(build):
    with pytest.raises(ConfigError, match="cannot be shared"):
        build(lm="0 1 <X> <X>\n1 2 <X> <X>\n2\n", X=("a\n", {"share": True}))


def test_the_size_limit_names_sharing(tmp_path, build):
    settings = tagged_trigram(tmp_path) | {"max_slot_arcs": 11}
    with pytest.raises(LimitError, match=r"add 12 token arcs.*4, in 3 copies.\nSet slots.X.share=true"):
        build(settings, X="a b\nc d\n")
    build(settings, X=("a b\nc d\n", {"share": True}))


def test_slots_that_double_at_each_level_are_refused_before_any_copy(build):
    slots = {f"N{level}": f"$N{level + 1} $N{level + 1}\n" for level in range(70)}
    with pytest.raises(LimitError, match="max_slot_arcs"):
        build(X="$N0\n", N70="a\n", **slots)


def test_an_edit_to_a_grammar_or_its_import_redoes_the_slots_but_not_the_lm(tmp_path, build):
    for word in "ab":
        write(tmp_path, "more.gram", f"public <word> = {word};")
        record = build(tagged_trigram(tmp_path), X=JSGF.format("<more.word> 66"))
    assert {"slots", "LG"} <= (ran := {stage.name for stage in record.stages if not stage.cached})
    assert not {"lm_arpa", "lm_lexicon", "G"} & ran
    assert {words for words in sentences_in(record.out, 2) if "66" in words} == {"b 66"}


def test_the_saved_config_keeps_the_options(build):
    record = build(X=("a\n", {"boost": 2}))
    saved = OmegaConf.load(record.out / "config.yaml").slots.X
    assert (Path(saved.file).name, saved.boost) == ("X.txt", 2)


def test_a_folder_in_the_layout_of_paddlespeech(tmp_path, run):
    values = {"ADDRESS": "北京", "DATE": "明天", "MONEY": "五元", "TIME": "三点", "YEAR": "去年"}
    tags, units = [f"<{name}_SLOT>" for name in values], ["<blank>", "<unk>", *"到北京明天五元三点去年"]
    words = ["<eps>", *tags, "ROOT", "到", *values.values(), "#0", "<s>", "</s>"]
    for name, symbols in {"tokens.txt": ["<eps>", *units, "#0", "#1"], "words.txt": words}.items():
        write(tmp_path, name, "".join(f"{symbol} {index}\n" for index, symbol in enumerate(symbols)))
    write(tmp_path, "lm.arpa", arpa_text(unigrams("到", "<unk>", *tags)))
    for name, value in values.items():
        compile_it = f"fstcompile --isymbols=words.txt --osymbols=words.txt - {name.lower()}_slot.fst"
        kaldi(f"printf '0 1 {value} {value}\\n1\\n' | {compile_it}", tmp_path)
    kaldi("graphpipe +experiment=paddlespeech_slots data_dir=. out=out", tmp_path)
    readings = Graph.of(tmp_path / "out").readings(
        [units.index(name) + 1 for name in "明天三点到北京五元去年"]
    )
    assert readings == pytest.approx({("明天", "三点", "到", "北京", "五元", "去年"): 7 * math.log(10)})
    assert len(json.loads((tmp_path / "out/manifest.json").read_text())["inputs"]) == 12
