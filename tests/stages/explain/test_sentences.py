"""What `explain` says of each word, and why it rejects a sentence."""

import math
import random

import pytest

from graphpipe.errors import ConfigError, GraphpipeError, LimitError
from tests.support.builders import BLANK, Task
from tests.support.explanations import NGRAMS, explain

LN10 = math.log(10)
TAGGED = NGRAMS | {("<WHO>",): (-1.5, -0.1), ("call", "<WHO>"): (-0.6, None), ("<WHO>", "now"): (-0.7, None)}


def settings_of(folder, ngrams=NGRAMS, **files):
    lexicon = [(word, (*word, "|")) for word in ["call", "me", "now", "ann", "lee"]]
    settings = Task([BLANK, "|", *"acelmnow"], lexicon, ngrams).write(folder)
    for name, text in files.items():
        (folder / name).write_text(text)
    return settings


def with_grammar(folder, text):
    return settings_of(folder, G=text) | {"lm.arpa": None, "lm.fst": str(folder / "G")}


def test_ngrams_and_backoffs_are_those_of_the_arpa_file(run, tmp_path):
    (explanation,) = explain(run, settings_of(tmp_path), "call me now")
    assert [word.tokens for word in explanation.words] == [[*"call|"], [*"me|"], [*"now|"], []]
    assert [word.parts for word in explanation.words] == [
        pytest.approx({name: LN10 * score for name, score in parts.items()}, abs=1e-4)
        for parts in [
            {"2-gram [<s> call]": 0.2},
            {"3-gram [<s> call me]": 0.05},
            {"back-off from [call me]": 0.15, "back-off from [me]": 0.4, "1-gram [now]": 1.3},
            {"back-off from [now]": 0.2, "1-gram [</s>]": 1.0},
        ]
    ]


@pytest.mark.parametrize("seed", range(6))
def test_every_part_can_be_looked_up_in_a_random_lm(run, tmp_path, seed):
    task, rng = Task.random(seed, order=seed % 4 + 1), random.Random(seed)
    sentences = [rng.choices([word for word, _ in task.lexicon], k=rng.randint(0, 6)) for _ in range(20)]
    explanations = explain(run, task.write(tmp_path) | {"lm.scale": 0.5}, *map(" ".join, sentences))
    for words, explanation in zip(sentences, explanations, strict=True):
        assert explanation.total == pytest.approx(0.5 * task.sentence_cost(words), abs=1e-3)
        for source, cost in (part for word in explanation.words for part in word.parts.items()):
            score, backoff = task.ngrams[tuple(source.partition("[")[2][:-1].split())]
            listed = (backoff or 0) if source.startswith("back-off") else score
            assert cost == pytest.approx(-0.5 * LN10 * listed, abs=1e-3)


@pytest.mark.parametrize("marks", [False, True])
def test_a_slot_is_named_with_the_ngram_that_leads_into_it(run, tmp_path, marks):
    settings = settings_of(tmp_path, TAGGED, who="ann lee\nann\n")
    settings |= {"slots": {"WHO": str(tmp_path / "who")}, "mark_slots": marks}
    inside, tag = explain(run, settings, "call ann lee now", "call <WHO>")
    parts = {source: cost for word in inside.words for source, cost in word.parts.items()}
    assert parts["into slot WHO, by 2-gram [call <WHO>]"] == pytest.approx(0.6 * LN10, abs=1e-3)
    assert parts["2-gram [<WHO> now]"] == pytest.approx(0.7 * LN10, abs=1e-3)
    in_slot = {word.name: word.parts["slot WHO"] for word in inside.words if "slot WHO" in word.parts}
    assert list(in_slot) == (["→ <WHO>", "ann", "lee", "→ </WHO>"] if marks else ["ann", "lee"])
    assert sum(in_slot.values()) == pytest.approx(math.log(2), abs=1e-3)
    assert ("cannot end here" if marks else "is the tag of a slot") in tag.text


def test_histories_that_share_a_state_after_their_slots_keep_their_own_names(run, tmp_path):
    ngrams = TAGGED | {("<HOW>",): TAGGED["<WHO>",], ("<HOW>", "now"): TAGGED["<WHO>", "now"]}
    settings = settings_of(tmp_path, ngrams, who="ann\n", how="lee\n")
    settings["slots"] = {name: str(tmp_path / name.lower()) for name in ("WHO", "HOW")}
    explanations = explain(run, settings, "ann now", "lee now", "ann me", "lee me")
    assert [next(iter(explanation.words[1].parts)) for explanation in explanations] == [
        "2-gram [<WHO> now]",
        "2-gram [<HOW> now]",
        "back-off from [<WHO>]",
        "back-off from [<HOW>]",
    ]


def test_the_first_word_of_an_lm_and_unk_are_not_said_to_be_missing_from_it(run, tmp_path):
    ngrams = {("über",): (-2.0, None), ("<unk>",): (-2.0, None)} | NGRAMS
    first, unknown = explain(run, settings_of(tmp_path, ngrams), "call über", "call <unk>")
    assert "is in the LM, but has no spelling" in first.text
    assert "stands for any word that the LM lacks" in unknown.text


def test_a_slot_that_is_passed_empty_is_named(run, tmp_path):
    ngrams = TAGGED | {
        ("<WHO>",): (-0.1, None),
        ("call", "<WHO>"): (-0.01, None),
        ("<WHO>", "now"): (-0.01, None),
    }
    settings = settings_of(tmp_path, ngrams, **{"who.gram": "#JSGF V1.0; grammar g; public <a> = [ann];"})
    (explanation,) = explain(run, settings | {"slots": {"WHO": str(tmp_path / "who.gram")}}, "call now")
    assert "empty slot" in explanation.words[1].parts


def test_a_boost_and_a_bonus_stand_apart_from_the_lm(run, tmp_path):
    settings = settings_of(tmp_path, hot="me now\t4\nann\t2\n") | {"lm.word_bonus": 0.5}
    (plain,) = explain(run, settings, "call me now")
    boosted, new = explain(
        run, settings | {"hotwords.file": str(tmp_path / "hot")}, "call me now", "call ann"
    )
    assert sum(word.parts.pop("hotword", 0) for word in boosted.words) == pytest.approx(-4, abs=1e-3)
    assert [word.parts for word in boosted.words] == [
        pytest.approx(word.parts, abs=1e-3) for word in plain.words
    ]
    assert [word.parts.get("word bonus") for word in plain.words] == [-0.5, -0.5, -0.5, None]
    assert "hotword that the LM lacks here, with its boost" in new.words[1].parts


def test_the_open_vocabulary_spells_what_it_can(run, tmp_path):
    spelled, foreign = explain(
        run, settings_of(tmp_path) | {"open_vocabulary": True}, "call clem", "call zed"
    )
    assert (spelled.words[1].name, spelled.words[1].tokens) == ("clem", [*"clem|"])
    assert {"unknown word", "spelling model"} <= spelled.words[1].parts.keys()
    assert "[zed], after [call]," in foreign.text and "cannot spell" in foreign.text


def test_the_cheapest_pronunciation_is_listed(run, tmp_path):
    task = Task([BLANK, "p", "q"], [("me", ("0.25", "p")), ("me", ("0.5", "q", "q"))], NGRAMS)
    (explanation,) = explain(run, task.write(tmp_path) | {"lang.allow_loss": True}, "me")
    assert explanation.words[0].tokens == ["q", "q"]
    assert explanation.words[0].parts["pronunciation"] == pytest.approx(math.log(2), abs=1e-4)


@pytest.mark.parametrize(
    ("sentence", "reason"),
    [
        ("call ann zed", "[ann], after [call], has a spelling, but is not in the LM"),
        ("zed", "[zed], at the start, is not in the LM and has no spelling"),
        ("call café", "[café], after [call], is in the LM, but has no spelling"),
        ("call me, now", "Leave out the punctuation"),
        ("cal me", "Did you mean call?"),
        ("call <eps>", "[<eps>], after [call]"),
    ],
)
def test_the_first_word_that_fails_is_named_with_the_cause(run, tmp_path, sentence, reason):
    (explanation,) = explain(run, settings_of(tmp_path), sentence)
    assert explanation.text.startswith(f"Rejected: {sentence}\n") and reason in explanation.text


def test_a_grammar_says_what_it_expects(run, tmp_path):
    settings = with_grammar(tmp_path, "0 1 call call\n1 2 me me 2\n1 2 ann ann 1\n2\n")
    misplaced, short, long = explain(run, settings, "call call", "call", "call me me")
    assert "cannot come after [call]. The graph expects: ann, me" in misplaced.text
    assert "cannot end here. The graph expects: ann, me" in short.text
    assert "No word can follow" in long.text


def test_a_grammar_that_rewrites_is_explained_from_either_side(run, tmp_path):
    settings = with_grammar(tmp_path, "0 1 ann Dr.Lee 1\n1 2 lee <eps> 2\n2\n")
    written, spoken = explain(run, settings, "Dr.Lee", "ann lee")
    assert [word.name for word in written.words] == ["ann → Dr.Lee", "lee →", "</s>"]
    assert (spoken.words, spoken.total) == (written.words, 3)
    assert spoken.text.startswith("Accepted as speech")


def test_a_cycle_that_gains_without_end_is_refused(run, tmp_path):
    settings = with_grammar(tmp_path, "0 1 call call\n1 1 me <eps>\n1\n") | {"lm.word_bonus": 1}
    with pytest.raises(GraphpipeError, match="no cheapest path"):
        explain(run, settings, "call")


def test_case_spacing_and_sentence_marks_do_not_matter(run, tmp_path):
    settings = settings_of(tmp_path)
    plain, *others = explain(run, settings, "call me", "CALL Me", " call \t me\n", "<s> call me </s>")
    assert [other.words for other in others] == [plain.words] * 3
    assert run(settings | {"arguments": ["call", "me"]}, "explain").printouts[0].text == plain.text


def test_chinese_without_spaces_is_cut_into_the_cheapest_words(run, tmp_path):
    scores = {"<s>": -99, "</s>": -1, "打开": -3, "打": -1, "开": -1, "空调": -1, "空": -1, "调": -1}
    lexicon = [(word, tuple(word)) for word in list(scores)[2:]]
    task = Task([BLANK, *"打开空调"], lexicon, {(word,): (score, None) for word, score in scores.items()})
    whole, cut, unknown = explain(run, task.write(tmp_path), "打开空调", "打开 空调", "打开灯吧")
    assert [word.name for word in whole.words] == ["打", "开", "空调", "</s>"]
    assert [word.name for word in cut.words] == ["打开", "空调", "</s>"]
    assert "[灯], after [打开]" in unknown.text


def test_a_missing_garbled_or_endless_sentence_is_refused(run, tmp_path):
    with pytest.raises(ConfigError, match="nothing to explain"):
        run(settings_of(tmp_path), "explain")
    with pytest.raises(ConfigError, match="not UTF-8"):
        explain(run, settings_of(tmp_path), "caf\udce9")
    with pytest.raises(LimitError, match="20,000 characters"):
        explain(run, settings_of(tmp_path), "call me " * 4000)


def test_a_built_graph_in_out_is_left_alone(run, tmp_path):
    settings = settings_of(tmp_path / "in")
    out = run(settings).out
    before = {path: path.read_bytes() for path in out.iterdir()}
    for command in ("explain", "draw"):
        run(settings | {"arguments": ["call me"], "out": str(out)}, command)
    assert {path: path.read_bytes() for path in out.iterdir()} == before


@pytest.mark.parametrize("is_runtime", [False, True])
def test_a_name_is_taken_as_it_is_spoken(run, tmp_path, is_runtime):
    settings = settings_of(tmp_path, TAGGED, who="Léo Ann-Lee\n")
    settings["slots"] = {"WHO": {"file": str(tmp_path / "who"), "runtime": is_runtime}}
    spoken, written = explain(run, settings, "call leo ann lee now", "call Léo Ann-Lee now")
    assert spoken.total == written.total < math.inf
