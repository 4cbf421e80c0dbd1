import json
import pickle
import shutil
import subprocess
import sys
import tracemalloc
from itertools import groupby
from pathlib import Path

import numpy as np
import pytest

from graphpipe import GraphpipeError, Recognizer
from graphpipe.decode.folder import GRAPH_FILE, INDEX_FILE
from tests.support.emissions import clear_speech, sample_settings
from tests.support.outside import require_module


@pytest.fixture
def folder(run):
    return run(sample_settings() | {"open_vocabulary": True, "lm.scale": 0.5, "target": "python"}).out


@pytest.fixture
def recognizer(folder):
    return Recognizer(folder)


def sample_scores(lang="char"):
    with np.load(sample_settings(lang)["eval.emissions"]) as emissions:
        return [scores.astype(np.float32) for scores in emissions.values()]


def greedy_words(tokens, scores):
    """Each word's text, first frame and the frame after its last."""
    words, frame, is_open = [], 0, False
    for column, run in groupby(scores.argmax(axis=1)):
        token, start, frame = tokens[column].lower(), frame, frame + len(list(run))
        is_open &= token != "|" and not token.startswith("▁")
        if token not in ("<blk>", "|"):
            text, start, _ = words.pop() if is_open else ("", start, None)
            words.append((text + token.removeprefix("▁"), start, frame))
            is_open = True
    return words


@pytest.mark.parametrize("lang", ["char", "bpe500"])
def test_word_times_are_those_of_greedy_decoding(run, lang):
    settings = sample_settings(lang) | {"open_vocabulary": True, "lm.scale": 0.01, "eval.frame_ms": 1000}
    recognizer, compared = Recognizer(run(settings | {"target": "python"}).out), 0
    for scores in sample_scores(lang):
        words = [(word.word, word.start, word.end) for word in recognizer.decode(scores).words]
        expected = greedy_words(recognizer.tokens, scores)
        if [word for word, _, _ in words] == [word for word, _, _ in expected]:
            assert words == expected
            compared += 1
    assert compared >= 8


def test_a_word_with_a_close_rival_has_less_confidence(recognizer):
    letters = [name.lower() for name in recognizer.tokens]
    scores = clear_speech(letters, "play|the|zebra")
    scores[2 * len("play|the|z"), letters.index("i")] = 12
    result = recognizer.decode(scores, nbest=2)
    assert {each.text for each in result.alternatives} == {"play the zebra", "play the zibra"}
    play, the, zebra = (word.confidence for word in result.words)
    assert 0 < zebra < 0.6 < 0.9 < min(play, the) < 1
    assert [word.confidence for word in result.alternatives[1].words][:2] == [play, the]


def test_every_kind_of_scores_gives_the_same(recognizer):
    torch = require_module("torch")
    scores = sample_scores()[0]
    scores -= np.logaddexp.reduce(scores, axis=1, keepdims=True)
    expected = recognizer.decode(scores)
    logits = scores + np.arange(len(scores))[:, None]
    tensor = torch.tensor(scores, requires_grad=True)
    for form in (logits, np.exp(scores), np.asfortranarray(scores), scores[None], scores.tolist(), tensor):
        result = recognizer.decode(form)
        assert (result.text, result.cost) == (expected.text, pytest.approx(expected.cost, abs=1e-3))
    assert (
        recognizer.decode(tensor.bfloat16()).text
        == recognizer.decode(scores.astype("f2")).text
        == expected.text
    )
    padded = torch.stack([tensor, tensor.flip(0)])
    assert recognizer.decode_batch(padded, lengths=torch.tensor([len(scores), 0]))[0] == expected


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda scores: scores[:, 1:], "28 columns, for 29 tokens"),
        (lambda scores: scores.T, "Transpose"),
        (lambda scores: np.stack([scores, scores]), "decode_batch"),
        (lambda scores: [scores, scores[:5]], "different shapes.\n.*decode_batch"),
        (lambda scores: scores.argmax(axis=1), "Give floats"),
        (lambda scores: np.where(np.arange(len(scores))[:, None] == 7, np.nan, scores), "Frame 7 .* NaN"),
        (lambda scores: np.where(np.arange(29) == 28, np.nan, scores), "Frame 0 .* NaN"),
        (lambda scores: np.where(np.arange(29) == 3, np.inf, scores), "Frame 0"),
        (lambda scores: scores - np.inf, "Frame 0"),
    ],
)
def test_bad_scores_get_a_clear_error(recognizer, change, message):
    with pytest.raises(GraphpipeError, match=message):
        recognizer.decode(change(sample_scores()[0]))


@pytest.mark.parametrize("length", [-3, 0.9, 16000])
def test_lengths_that_are_not_frames_are_refused(recognizer, length):
    scores = sample_scores()[0]
    with pytest.raises(GraphpipeError, match=f"Utterance 1 of the batch: Its length is {length}"):
        recognizer.decode_batch([scores, scores], lengths=[len(scores), length])


def test_lengths_cut_the_frames_of_a_batch_of_one(recognizer):
    scores = sample_scores()[0]
    assert recognizer.decode_batch([scores[None]], lengths=[20]) == [recognizer.decode(scores[:20])]


@pytest.mark.parametrize("padding", [0, -100])
def test_no_hotword_is_heard_in_the_padding_of_a_batch(recognizer, padding):
    scores, context = sample_scores()[0], recognizer.context(hotwords=["zydeco"])
    padded = np.pad(scores, ((0, 30), (0, 0)), constant_values=padding)
    assert recognizer.decode_batch([padded], context) == [recognizer.decode(scores, context)]


def test_limits_may_be_infinite(folder, recognizer):
    scores = sample_scores()[0]
    assert Recognizer(folder, max_active=np.inf).decode(scores) == recognizer.decode(scores)


def test_a_slot_in_the_wrong_letter_case_is_named(run):
    settings = {"lm.arpa": str(sample_settings()["lm.arpa"]).replace("3gram", "3gram_slots")}
    slots = {name: {"runtime": True} for name in ("DATE", "TIME", "MONEY", "YEAR", "ADDRESS")}
    recognizer = Recognizer(run(sample_settings() | settings | {"slots": slots, "target": "python"}).out)
    with pytest.raises(GraphpipeError, match="Did you mean ADDRESS"):
        recognizer.context({"address": []})


def test_a_pickled_recognizer_opens_its_folder_again(folder, monkeypatch):
    monkeypatch.chdir(folder)
    recognizer, scores = Recognizer(".", frame_ms=40, beam=3), sample_scores()[0]
    expected, pickled = recognizer.decode(scores), pickle.dumps(recognizer)
    monkeypatch.chdir(folder.parent)
    assert len(pickled) < 1000 and pickle.loads(pickled).decode(scores) == expected


def test_an_unknown_word_begins_with_the_piece_that_opens_it(run):
    settings = sample_settings("bpe500") | {"open_vocabulary": True, "lm.scale": 0.1, "eval.frame_ms": 1000}
    recognizer = Recognizer(run(settings | {"target": "python"}).out)
    scores = clear_speech([name.lower() for name in recognizer.tokens], ["▁the", "▁", "z", "y", "x"])
    words = [(word.word, word.start, word.end) for word in recognizer.decode(scores).words]
    assert words == greedy_words(recognizer.tokens, scores) == [("the", 0, 1), ("zyx", 2, 9)]


def test_settling_leaves_close_rivals_their_weight(recognizer, monkeypatch):
    letters = [name.lower() for name in recognizer.tokens]
    sentence = clear_speech(letters, "play|to|day|")
    sentence[2 * len("play|to"), letters.index("<blk>")] = sentence.max() - 4
    scores = np.tile(sentence, (100, 1))

    def confidences(settling_frames):
        monkeypatch.setattr("graphpipe.decode.stream.SETTLING_FRAMES", settling_frames)
        return [word.confidence for word in recognizer.decode(scores).words]

    monkeypatch.setattr("graphpipe.decode.stream.OPEN_FRAMES", 100)
    assert confidences(200) == pytest.approx(confidences(len(scores) + 1), abs=0.01)


def test_no_frames_and_tokens_without_probability(recognizer):
    assert recognizer.decode(np.empty((0, 29))).words == recognizer.stream().finish().words == []
    sure = clear_speech([name.lower() for name in recognizer.tokens], "play|jazz|", margin=1)
    assert recognizer.decode(sure).text == "play jazz"


def test_partial_results_grow_and_a_finished_stream_takes_no_more(recognizer):
    stream, letters = recognizer.stream(), [name.lower() for name in recognizer.tokens]
    texts = [stream.feed(clear_speech(letters, chunk)).text for chunk in ("play|", "the|", "news|")]
    assert texts[:2] == ["play", "play the"]
    assert stream.finish().text == stream.finish().text == "play the news"
    with pytest.raises(GraphpipeError, match="finished"):
        stream.feed(clear_speech(letters, "a"))


def test_hours_of_speech_cost_only_their_words(recognizer):
    speech, stream = np.concatenate(sample_scores()), recognizer.stream(nbest=3)
    num_words = len(recognizer.decode(speech).words)
    repeats = 2 * 3600 * 50 // len(speech)
    for _ in range(repeats // 10):
        stream.feed(speech)
    tracemalloc.start()
    for _ in range(repeats):
        stream.feed(speech)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 1e6 + 100 * num_words * repeats
    assert stream.finish().words[-1].end == pytest.approx((repeats + repeats // 10) * len(speech) / 50, abs=1)


def test_a_result_is_plain_data(recognizer):
    result = recognizer.decode(sample_scores()[0], nbest=3)
    assert pickle.loads(pickled := pickle.dumps(result)) == result and len(pickled) < 5000
    assert json.loads(json.dumps(result.to_dict()))["words"][0]["word"] == result.text.split()[0]


def test_a_moved_folder_works_alone_and_loads_no_engine(folder, tmp_path):
    expected = Recognizer(folder).decode(sample_scores()[0]).text
    (moved := tmp_path / "moved").mkdir()
    for name in (GRAPH_FILE, INDEX_FILE):
        shutil.move(folder / name, moved)
    np.save(tmp_path / "scores.npy", sample_scores()[0])
    script = (
        "import sys, numpy, graphpipe\n"
        "recognizer = graphpipe.Recognizer('moved')\n"
        "print(recognizer.decode(numpy.load('scores.npy'), recognizer.context(hotwords=['xyzzy'])).text)\n"
        "heavy = ('hydra', 'omegaconf', 'pydantic', 'graphpipe.engine', 'graphpipe.stages')\n"
        "print([name for name in sys.modules if name.startswith(heavy)])"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout == f"{expected}\n[]\n", done.stderr


@pytest.mark.parametrize("name", [GRAPH_FILE, INDEX_FILE])
def test_a_damaged_folder_is_refused(folder, name):
    whole = (folder / name).read_bytes()
    places = [place for place in range(0, len(whole), len(whole) // 60) if whole[place] not in b" \n"]
    flipped = [whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :] for place in places]
    for content in [*flipped, whole[: len(whole) // 2], b""]:
        (folder / name).write_bytes(content)
        with pytest.raises(GraphpipeError, match=r"damaged|version"):
            Recognizer(folder)
    (folder / name).unlink()
    with pytest.raises(GraphpipeError, match=name.removeprefix("recognizer.")):
        Recognizer(folder)


def test_a_later_format_and_a_static_graph_are_named(run, folder):
    index = json.loads((folder / INDEX_FILE).read_text())
    (folder / INDEX_FILE).write_text(json.dumps(index | {"format_version": 99}))
    with pytest.raises(GraphpipeError, match="Upgrade graphpipe"):
        Recognizer(folder)
    with pytest.raises(GraphpipeError, match="target=python"):
        Recognizer(run(sample_settings() | {"out": str(folder.parent / "static")}).out)


def test_a_folder_of_format_version_1_opens_whole():
    """It was built once, and stays as it is."""
    recognizer = Recognizer(Path(__file__).parent / "stored_folder")
    context = recognizer.context(slots={"NAME": ["Abba"]}, hotwords=["baba"])
    heard = [
        recognizer.decode(clear_speech(list(recognizer.tokens), spoken), context)
        for spoken in ("cab|bac", "cab|abba|", "ab|baba|ccc")
    ]
    assert [result.written for result in heard] == ["cab Bác", "cab Abba", "ab baba ccc"]
    assert [(slot.name, slot.spoken, slot.start) for slot in heard[0].slots] == [("NAME", "bac", 0.32)]
    assert [result.cost for result in heard] == pytest.approx([4.728, 4.728, 12.772], abs=1e-3)
