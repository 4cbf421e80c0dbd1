import pytest

from tests.support.graphs import read_table
from tests.support.inputs import Public, reader_of, refusal, settings_for, table, unigrams

LETTERS = ["<blk>", *"|ABC"]


def summary(record):
    return "\n".join(note.text for note in record.notes)


def test_words_are_spelled_in_the_models_case_and_output_in_the_lms(run, tmp_path):
    record = run(settings_for(tmp_path, LETTERS, arpa=unigrams(["ab", "Ab", "C"])))
    assert set(reader_of(record, LETTERS)("AB|C|")) == {("ab", "C"), ("Ab", "C")}
    assert "2 spelled in the model's letter case" in summary(record)


def test_dropped_words_are_counted_and_listed_likeliest_first(run, tmp_path):
    scores = {"x": -3, "a": -1, "<unk>": -0.5, "y": -2, "b": -1}
    record = run(settings_for(tmp_path, LETTERS, arpa=unigrams(scores)))
    assert (record.out / "dropped_words.txt").read_text() == "<unk>\ny\nx\n"
    assert record.figures("words") == {
        "kept": 2,
        "dropped": 3,
        "recased": 2,
        "lost_probability": pytest.approx(0.011 / 0.211),
    }
    run(settings_for(tmp_path, LETTERS, arpa=unigrams(["a"])))
    assert not (record.out / "dropped_words.txt").exists()


@pytest.mark.parametrize(
    ("scores", "message"),
    [
        ({"x": -1, "y": -1}, "no word in common: the LM has x, y"),
        ({"<unk>": -1}, "no word in common"),
        ({"a": -1, "x": -1, "y": -1}, "67% of the LM's words, with 67% of its probability"),
        ({"a": -3, "b": -3, "x": -0.1}, "33% of the LM's words, with 100% of its probability"),
        ({"a": -1, "<CITY_SLOT>": -1}, "+slots.CITY=FILE"),
    ],
)
def test_a_useless_graph_is_refused(run, tmp_path, scores, message):
    assert message in refusal(run, settings_for(tmp_path, LETTERS, arpa=unigrams(scores)))
    assert not (tmp_path / "out").exists()


def test_losing_many_rare_words_or_the_unknown_word_is_no_reason_to_refuse(run, tmp_path):
    scores = {"a": -2, "<unk>": -0.01, "x": -4, "y": -4, "z": -4}
    assert run(settings_for(tmp_path, LETTERS, arpa=unigrams(scores))).figures("words")["kept"] == 1


def test_a_loss_can_be_allowed_but_an_empty_graph_cannot(run, tmp_path):
    assert (
        run(settings_for(tmp_path, LETTERS, arpa=unigrams("axy"), allow_loss=True)).figures("words")["kept"]
        == 1
    )
    assert "no word in common" in refusal(
        run, settings_for(tmp_path, LETTERS, arpa=unigrams("x"), allow_loss=True)
    )


@pytest.mark.parametrize("source", ["lm.arpa", "lm.fst"])
def test_the_ids_of_a_word_table_are_kept(run, tmp_path, source):
    words = ["<eps>", "!SIL", "b", "x", "a"]
    (tmp_path / "words").write_text(table([*words, "#0", "<s>", "</s>"]))
    (tmp_path / "lm").write_text(unigrams("abx") if source == "lm.arpa" else "0 0 4 4\n0 0 2 2\n0 0 3 3\n0\n")
    record = run(
        settings_for(tmp_path, LETTERS) | {source: str(tmp_path / "lm"), "lm.words": str(tmp_path / "words")}
    )
    assert list(read_table(record.out / "words.txt").values()) == [*words, "#0", "<s>", "</s>"]
    assert set(reader_of(record, LETTERS)("A|B|")) == {("a", "b")}
    assert (record.out / "dropped_words.txt").read_text() == "x\n"


@pytest.mark.parametrize(("auto_spell", "kept"), [(None, 200_000), (False, 23_350)])
def test_a_real_lexicon_that_lacks_most_of_its_lm(run, tmp_path, auto_spell, kept):
    files = [Public(f"flashlight/{name}") for name in ("letters.lst", "words.lst")]
    record = run(
        settings_for(tmp_path, *files, arpa=Public("flashlight/lm.arpa"), blank="last", auto_spell=auto_spell)
    )
    assert record.figures("words")["kept"] == kept
    # Of the 176,653 words without a spelling, two are <s> and </s>.
    assert "176,651" in summary(record)


def test_real_slot_tags_are_not_dropped_as_unknown_words(run, tmp_path):
    settings = settings_for(
        tmp_path, Public("zh-crosswoz/tokens.txt"), arpa=Public("zh-crosswoz/lm.slots.arpa")
    )
    assert "_SLOT> has no grammar" in refusal(run, settings)
