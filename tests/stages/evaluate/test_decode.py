from pathlib import Path

import jiwer
import numpy as np
import pytest

from graphpipe.errors import ConfigError, InputError
from tests.support.builders import BLANK
from tests.support.emissions import clear_speech, read_lines, sample_settings, write_test_set
from tests.support.outside import kaldi
from tests.support.spelled import LETTERS, write_task


def unigrams(*words):
    return {(word,): (-1, None) for word in ("<s>", "</s>", *words)}


@pytest.fixture
def letters(tmp_path):
    """Settings for a graph of three words, and for a test set of {id: (spoken tokens, transcript)}."""

    def letters(utterances, margin=12.0):
        emissions = {u: clear_speech(LETTERS, spoken, margin) for u, (spoken, _) in utterances.items()}
        texts = {u: text for u, (_, text) in utterances.items() if text is not None}
        return write_task(tmp_path, LETTERS, unigrams("ab", "cab", "dad")) | write_test_set(
            tmp_path, emissions, texts
        )

    return letters


@pytest.mark.parametrize("lang", ["bpe500", "char", "phone"])
def test_a_build_scores_the_sample_as_jiwer_does(run, lang):
    settings = sample_settings(lang)
    record = run(settings)
    said, heard = read_lines(Path(settings["eval.text"])), read_lines(record.out / "hyp.txt")
    figures = record.figures("wer")
    assert figures["wer"] == pytest.approx(
        100 * jiwer.wer([*said.values()], [heard[u] for u in said]), abs=1e-3
    )
    assert figures["low"] < figures["wer"] < figures["high"]
    assert figures["greedy_wer"] is None if lang == "phone" else figures["greedy_wer"] > figures["wer"]
    assert record.figures("oov")["count"] == 2
    assert record.figures("decode")["real_time_factor"] > 0


def test_kaldis_own_program_hears_the_same(run, tmp_path):
    settings = sample_settings() | {"eval.beam": 40}
    out = run(settings, "decode").out
    with np.load(settings["eval.emissions"]) as emissions:
        rows = {u: "\n".join(" ".join(map(str, row)) for row in emissions[u]) for u in emissions}
    (tmp_path / "e.ark").write_text("".join(f"{u} [\n{text} ]\n" for u, text in rows.items()))
    printed = kaldi("decode-faster --beam=40 --acoustic-scale=1 TLG.fst ark:../e.ark ark,t:-", out)
    names = dict(line.split()[::-1] for line in (out / "words.txt").read_text().splitlines())
    theirs = {u: " ".join(map(names.get, ids)) for u, *ids in map(str.split, printed.splitlines())}
    assert read_lines(out / "hyp.txt") == theirs
    assert read_lines(run(settings | {"eval.emissions": str(tmp_path / "e.ark")}).out / "hyp.txt") == theirs


@pytest.mark.parametrize(
    ("target", "fst_type"),
    [(target, "vector") for target in ("wenet", "paddlespeech", "funasr", "sherpa_onnx", "k2")]
    + [(target, "const") for target in ("kaldi", "paddlespeech", "funasr", "sherpa_onnx")],
)
def test_every_target_decodes(run, letters, target, fst_type):
    settings = letters({"u": ("cab|abc|", "cab abc")}, margin=30) | {
        "open_vocabulary": True,
        "target": target,
        "export.fst_type": fst_type,
    }
    assert read_lines(run(settings, "decode").out / "hyp.txt") == {"u": "cab abc"}


def test_threads_give_the_result_of_one(run, tmp_path):
    alone = read_lines(run(sample_settings() | {"threads": 1}).out / "hyp.txt")
    record = run(sample_settings() | {"threads": 3, "cache_dir": str(tmp_path / "other")})
    assert list(read_lines(record.out / "hyp.txt").items()) == list(alone.items())


def test_a_bad_utterance_after_good_ones_is_named(run, tmp_path, letters):
    settings = letters({"u": ("ab|", "ab")}) | {"threads": 2}
    good = clear_speech(LETTERS, "ab|" * 400)
    np.savez(settings["eval.emissions"], a=good, b=good, c=good, wide=np.zeros((3, 9)))
    with pytest.raises(InputError, match="wide has 9 columns"):
        run(settings)
    assert not (tmp_path / "out").exists()


def test_case_is_no_error_and_hyp_keeps_the_graphs(run, letters):
    record = run(letters({"u": ("ab|cab|", "AB Cab")}))
    assert (record.figures("wer")["wer"], record.figures("wer")["greedy_wer"]) == (0, 0)
    assert record.figures("oov")["oov_rate"] == 0
    assert read_lines(record.out / "hyp.txt") == {"u": "ab cab"}


def test_an_utterance_without_a_final_state_is_named_and_scored(run, tmp_path, letters):
    (tmp_path / "G.txt").write_text("0 1 ab ab\n1 2 cab cab\n2\n")
    settings = letters({"whole": ("ab|cab|", "ab cab"), "cut": ("a", "ab cab"), "empty": ("", "ab")})
    record = run(settings | {"lm.arpa": None, "lm.fst": str(tmp_path / "G.txt")})
    assert record.figures("decode")["unfinished"] == ["cut", "empty"]
    assert list(read_lines(record.out / "hyp.txt")) == ["whole", "cut", "empty"]
    assert (record.figures("wer")["errors"], record.figures("wer")["length"]) == (3, 5)


def test_a_search_that_loses_every_ending_is_repeated_wider(run, tmp_path, letters):
    (tmp_path / "G.txt").write_text("0 1 ab ab\n1 2 cab cab\n2\n0 3 dad dad\n3\n")
    settings = letters({"u": ("ab|", "dad")}, margin=5) | {"lm.arpa": None, "lm.fst": str(tmp_path / "G.txt")}
    record = run(settings | {"eval.beam": 4, "eval.min_active": 1})
    assert record.figures("decode")["unfinished"] == []
    assert read_lines(record.out / "hyp.txt") == {"u": "dad"}


@pytest.mark.parametrize("lang", ["bpe500", "char"])
@pytest.mark.parametrize("is_open", [False, True])
@pytest.mark.parametrize("scale", [0.5, 1])
def test_the_default_search_gets_right_what_a_wide_one_does(run, lang, is_open, scale):
    settings = sample_settings(lang) | {"lm.scale": scale, "open_vocabulary": is_open}
    said = read_lines(Path(settings["eval.text"])).items()
    default, wide = (
        said & read_lines(run(settings | search).out / "hyp.txt").items()
        for search in ({}, {"eval.beam": 24, "eval.min_active": 200})
    )
    assert default == wide != set()


def test_one_array_is_known_by_its_file_name_even_after_renaming(run, tmp_path, letters):
    settings = letters({"first": ("ab|", "ab"), "second": ("ab|", "dad")})
    np.save(tmp_path / "first.npy", clear_speech(LETTERS, "ab|"))
    record = run(settings | {"eval.emissions": str(tmp_path / "first.npy")})
    assert (read_lines(record.out / "hyp.txt"), record.figures("wer")["wer"]) == ({"first": "ab"}, 0)
    record = run(settings | {"eval.emissions": str((tmp_path / "first.npy").rename(tmp_path / "second.npy"))})
    assert (read_lines(record.out / "hyp.txt"), record.figures("wer")["wer"]) == ({"second": "ab"}, 100)


def test_slot_marks_are_written_but_not_scored(run, tmp_path, letters):
    settings = letters({"u": ("ab|dad|", "ab dad")}) | write_task(
        tmp_path, LETTERS, unigrams("ab", "<X_SLOT>")
    )
    (tmp_path / "x.txt").write_text("dad\n")
    record = run(settings | {"slots": {"X": str(tmp_path / "x.txt")}, "mark_slots": True})
    assert read_lines(record.out / "hyp.txt") == {"u": "ab <X> dad </X>"}
    assert record.figures("wer")["wer"] == 0


def test_chinese_is_scored_by_character_however_it_is_segmented(run, tmp_path):
    tokens = [BLANK, *"北京你好"]
    settings = write_task(tmp_path, tokens, unigrams("北京", "你好"))
    speech = clear_speech(tokens, "你好北京")
    settings |= write_test_set(tmp_path, {"a": speech, "b": speech}, {"a": "你好北京", "b": "你 好 南京"})
    record = run(settings)
    figures = record.figures("wer")
    assert (figures["unit"], figures["wer"], figures["greedy_wer"]) == ("CER", 12.5, 12.5)
    assert record.figures("oov")["oov_rate"] == 12.5
    assert run(settings | {"eval.unit": "word"}).figures("wer")["length"] == 4


def test_utterances_on_one_side_only_are_counted(run, letters):
    settings = letters({"both": ("ab|", "ab"), "untranscribed": ("cab|", None)})
    with Path(settings["eval.text"]).open("a") as text:
        text.write("unheard dad\n")
    record = run(settings)
    assert record.figures("unscored") == {"without_transcript": 1, "without_emissions": 1}
    assert read_lines(record.out / "hyp.txt") == {"both": "ab", "untranscribed": "cab"}


@pytest.mark.parametrize("command", ["decode", "tune"])
def test_ids_that_never_match_are_refused(run, letters, command):
    settings = letters({"u.wav": ("ab|", None)})
    Path(settings["eval.text"]).write_text("u ab\n")
    with pytest.raises(ConfigError, match=r"u\.wav"):
        run(settings, command)


def test_each_key_works_alone_and_commands_ask_for_theirs(run, letters):
    settings = letters({"u": ("ab|", "ab")})
    assert not (run(settings | {"eval.emissions": None}).out / "hyp.txt").exists()
    assert read_lines(run(settings | {"eval.text": None}).out / "hyp.txt") == {"u": "ab"}
    for command, key in [("decode", "eval.emissions"), ("tune", "eval.emissions"), ("tune", "eval.text")]:
        with pytest.raises(ConfigError, match=f"Add {key}"):
            run(settings | {key: None}, command)


def test_new_transcripts_need_no_new_search(run, letters):
    settings = letters({"u": ("ab|", "ab")})
    run(settings)
    Path(settings["eval.text"]).write_text("u dad\n")
    record = run(settings)
    assert {stage.name: stage.cached for stage in record.stages}["decoding"]
    assert record.figures("wer")["wer"] == 100


def test_the_interval_is_the_binomial_one_for_independent_words(run, letters):
    figures = run(letters({f"u{n}": ("ab|", "ab" if n % 5 else "dad") for n in range(400)})).figures("wer")
    margin = 100 * 1.96 * (0.2 * 0.8 / 400) ** 0.5
    assert (figures["low"], figures["high"]) == pytest.approx((20 - margin, 20 + margin), abs=0.4)


@pytest.mark.parametrize(("text", "is_named"), [("Ab, cab.", True), ("ab bad", False)])
def test_punctuation_in_transcripts_names_its_key(run, letters, text, is_named):
    record = run(letters({"u": ([*"ab|cab|"], text)}))
    assert any("eval.ignore_punctuation" in note.text for note in record.notes) == is_named
