"""`model`, `eval.audio` and `transcribe`, against what Transformers itself makes of the same model."""

import json
import os
import pickle
import shlex
import shutil
import subprocess
import sys

import numpy as np
import pytest

import graphpipe
from graphpipe.audio.description import describe_model
from graphpipe.errors import ConfigError, GraphpipeError
from tests.support.command import computed, run_command
from tests.support.manual import blocks_of
from tests.support.outside import PROJECT, require_module, shared
from tests.support.speech_models import LETTERS, RATE, chord, tiny_wav2vec2, write_sound

# Importing torch takes seconds, which one worker can pay for all.
pytestmark = pytest.mark.xdist_group("torch")
SENTENCES = "call <CONTACT> now\nthe cat sat\na dog ran\n"


@pytest.fixture
def task(tmp_path):
    (tmp_path / "lm.txt").write_text(SENTENCES)
    return {
        "model": str(tiny_wav2vec2(tmp_path / "model")),
        "lm.text": str(tmp_path / "lm.txt"),
        "slots": {"CONTACT": {"runtime": True}},
        "target": "python",
        "report": False,
    }


def logits_of(model, samples):
    transformers = require_module("transformers")
    features = transformers.AutoFeatureExtractor.from_pretrained(model)
    inputs = features(samples, sampling_rate=RATE, return_tensors="pt")
    return transformers.AutoModelForCTC.from_pretrained(model)(**inputs).logits[0].detach()


def scores_of(model, samples):
    speech_model = require_module("graphpipe.audio.model").SpeechModel(describe_model(str(model)))
    return np.concatenate(list(speech_model.scores(np.array_split(samples, 7))))


def edit_config(model, **changes):
    path = model / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize("seconds", [1, 30, 30.01, 54, 83.3])
def test_windows_join_to_the_frames_of_one_pass(tmp_path, seconds):
    model, samples = tiny_wav2vec2(tmp_path), chord(seconds)
    assert scores_of(model, samples) == pytest.approx(
        logits_of(model, samples).log_softmax(-1).numpy(), abs=1e-2
    )


@pytest.mark.parametrize("width", [len(LETTERS), len(LETTERS) + 5])
def test_the_model_gives_tokens_blank_and_frame_length(run, task, tmp_path, width):
    tiny_wav2vec2(tmp_path / "model", vocab_size=width, add_adapter=True, num_adapter_layers=1)
    transcriber = graphpipe.Transcriber(run(task).out)
    assert (transcriber.model, len(transcriber.tokens)) == (task["model"], width)
    scores = np.full((20, width), -30.0)
    scores[np.arange(20), [LETTERS.index("[PAD]")] * 17 + [LETTERS.index(each) for each in "cat"]] = 0
    (word,) = graphpipe.Recognizer(tmp_path / "out").decode(scores).words
    assert (word.word, word.start) == ("cat", pytest.approx(17 * 0.08))
    assert len(scores_of(task["model"], chord(8))) == 100


def test_a_pickled_transcriber_loads_its_model_again(run, task):
    transcriber = graphpipe.Transcriber(run(task).out)
    pickled, expected = pickle.dumps(transcriber), transcriber.transcribe(chord(2), sample_rate=RATE)
    assert len(pickled) < 5000 and pickle.loads(pickled).transcribe(chord(2), sample_rate=RATE) == expected


def test_a_model_of_pieces_spells_with_its_own_tokenizer(run, task, tmp_path):
    transformers, tokenizers = require_module("transformers"), require_module("tokenizers")
    pieces = ["<unk>", "▁", "▁c", "at", "▁ca", *"abcdefghijklmnopqrstuvwxyz", "<pad>"]
    scored = [(piece, -1.0 if piece in ("▁ca", "t") else -9.0) for piece in pieces]
    tokenizer = tokenizers.Tokenizer(tokenizers.models.Unigram(scored, 0))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace()
    model = tiny_wav2vec2(tmp_path / "pieces", tokens=pieces)
    (model / "vocab.json").unlink()
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer).save_pretrained(model)
    record = run(task | {"model": str(model), "arguments": ["the cat sat"]}, "explain")
    assert " ▁ca t " in record.printouts[0].text


@pytest.mark.parametrize("family", ["Wav2Vec2Bert", "Parakeet", "Lasr"])
def test_frame_lengths_of_models_on_filter_banks(tmp_path, family):
    transformers = require_module("transformers")
    small = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
    output = {"vocab_size": len(LETTERS), "pad_token_id": len(LETTERS) - 1}
    if family == "Wav2Vec2Bert":
        config = transformers.Wav2Vec2BertConfig(**small, **output, add_adapter=True)
        features = {"feature_extractor_type": "SeamlessM4TFeatureExtractor", "stride": 2}
    else:
        config = getattr(transformers, f"{family}CTCConfig")(encoder_config=small, **output)
        features = {"hop_length": 160}
    network = transformers.AutoModelForCTC.from_config(config).eval()
    network.save_pretrained(tmp_path)
    (tmp_path / "preprocessor_config.json").write_text(json.dumps(features | {"sampling_rate": RATE}))
    (tmp_path / "vocab.json").write_text(json.dumps(LETTERS))
    rows_a_second, columns = (
        (50, 160) if family == "Wav2Vec2Bert" else (100, config.encoder_config.num_mel_bins)
    )
    frames = len(network(require_module("torch").zeros(1, 8 * rows_a_second, columns)).logits[0])
    assert describe_model(str(tmp_path)).frame_ms == pytest.approx(8000 / frames, rel=0.03)


def test_the_model_runs_again_only_for_other_sound_or_weights(run, task, tmp_path):
    for seed, name in enumerate("ab"):
        write_sound(tmp_path / f"audio/{name}.wav", chord(2, seed=seed), subtype="FLOAT")
    write_sound(tmp_path / "audio/empty.wav", chord(0))
    (tmp_path / "text").write_text("a zebra\nb yak\nempty\n")
    task |= {"eval.audio": str(tmp_path / "audio"), "eval.text": str(tmp_path / "text")}

    def listens(**changes):
        return "audio_scores" in computed(run(task | changes, "decode").out)

    assert run(task, "lm").figures("perplexity")["words"] == 2
    assert listens()
    heard = graphpipe.Recognizer(tmp_path / "out").decode(logits_of(task["model"], chord(2, seed=1)))
    assert heard.text and f"\nb {heard.text}\nempty\n" in (tmp_path / "out/hyp.txt").read_text()
    (tmp_path / "lm.txt").write_text(SENTENCES + "one more\n")
    assert not listens(**{"lm.scale": 0.5})
    tiny_wav2vec2(tmp_path / "model", seed=1)
    assert listens()
    (tmp_path / "audio/b.wav").rename(tmp_path / "audio/c.wav")
    assert listens()


def test_transcribe_prints_what_the_recognizer_makes_of_the_logits(run, task, tmp_path, monkeypatch):
    graph = run(task).out
    monkeypatch.chdir(tmp_path)
    write_sound(tmp_path / "a.wav", chord(3), subtype="FLOAT")
    write_sound(tmp_path / "short.flac", chord(0.001))
    (tmp_path / "empty.wav").touch()
    (tmp_path / "bad.wav").write_text("not sound")
    (tmp_path / "names.txt").write_text("jo\nq\n")
    recognizer, lists = (
        graphpipe.Recognizer(graph),
        ("--slot", "CONTACT=names.txt", "--hotwords", "names.txt"),
    )
    context = recognizer.context({"CONTACT": ["jo", "q"]}, ["jo", "q"])
    wanted = recognizer.decode(logits_of(task["model"], chord(3)), context, nbest=2)

    def lines(*words, status=0):
        return run_command("transcribe", graph, *words, *lists, status=status).stdout.splitlines()

    assert wanted.words and lines("a.wav") == [wanted.written]
    assert lines("bad.wav", "empty.wav", "a.wav", status=1) == ["empty", f"a {wanted.written}"]
    first, short = map(json.loads, lines("a.wav", "short.flac", "--format=json", "--nbest=2"))
    assert [each["text"] for each in first["alternatives"]] == [each.text for each in wanted.alternatives]
    assert (first["cost"], short["id"]) == (pytest.approx(wanted.cost, abs=1e-2), "short")
    rows = [line.split() for line in lines("a.wav", "--format", "ctm")]
    assert [(row[0], float(row[2]), row[4]) for row in rows] == [
        ("a", pytest.approx(word.start), word.word) for word in wanted.words
    ]
    assert graphpipe.Transcriber(graph).transcribe(chord(3), sample_rate=RATE).text


def test_models_that_do_not_fit_are_refused(run, task, tmp_path):
    graph = run(task).out
    with pytest.raises(ConfigError, match=r"has a in column 0, but the graph has \|"):
        graphpipe.Transcriber(graph, tiny_wav2vec2(tmp_path / "other", tokens=["a", "|", *LETTERS[2:]]))
    with pytest.raises(ConfigError, match=r"leave out lang\.tokens"):
        run(task | {"lang.tokens": str(tmp_path / "other/vocab.json")})
    with pytest.raises(ConfigError, match="is not a folder"):
        run(task | {"model": str(tmp_path / "absent")})
    edit_config(tmp_path / "model", num_hidden_layers=1)
    with pytest.raises(ConfigError, match="has no weights for"):
        graphpipe.Transcriber(graph)
    edit_config(tmp_path / "model", architectures=["WhisperForConditionalGeneration"])
    with pytest.raises(GraphpipeError, match="not a CTC model"):
        run(task)


def test_nothing_in_a_model_is_run(run, task, tmp_path):
    torch, graph, model = require_module("torch"), run(task).out, tmp_path / "model"

    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    (model / "own.py").write_text(f"import os\nos.mkdir({str(tmp_path / 'ran')!r})\n")
    edit_config(model, auto_map={"AutoModelForCTC": "own.Model", "AutoConfig": "own.Config"})
    weights = require_module("safetensors.torch").load((model / "model.safetensors").read_bytes())
    (model / "model.safetensors").unlink()
    torch.save(weights, model / "pytorch_model.bin")
    assert graphpipe.Transcriber(graph).transcribe(chord(3), sample_rate=RATE).text
    torch.save(weights | {"lm_head.bias": MakesFolder()}, model / "pytorch_model.bin")
    with pytest.raises(ConfigError, match="cannot be loaded"):
        graphpipe.Transcriber(graph)
    assert not (tmp_path / "ran").exists()


def test_transcribe_names_the_missing_extra_and_loads_no_hydra(run, task):
    script = (
        "import sys; from graphpipe.cli.main import exit_status; sys.modules['torch'] = None;"
        "print(exit_status(sys.argv[1:]), {'hydra', 'omegaconf'} & sys.modules.keys())"
    )
    words = ["transcribe", run(task).out, task["lm.text"]]
    done = subprocess.run([sys.executable, "-c", script, *words], capture_output=True, text=True)
    assert done.stdout == "1 set()\n" and "pip install 'graphpipe-asr[audio]'" in done.stderr


def test_the_readme_goes_from_a_model_name_to_text(tmp_path, monkeypatch, capsys):
    require_module("transformers")
    transcripts = shared("data/librispeech/tune.text").read_text().splitlines()
    monkeypatch.chdir(tmp_path)
    shutil.copy(shared("data/librispeech/audio/5484-24317-0018.flac"), "call.flac")
    (tmp_path / "sentences.txt").write_text("".join(line.partition(" ")[2] + "\n" for line in transcripts))
    shutil.copy(graphpipe.run("lm", "lm.text=sentences.txt").out / "lm.arpa", "lm.arpa")
    (tmp_path / "contacts.txt").write_text("Chrysippus\nMary Ann\n")
    lines = [line for block in blocks_of(PROJECT / "README.md") for line in block.text.splitlines()]
    build, transcribe = (
        shlex.split(line)[1:] for line in lines if " model=" in line or " transcribe " in line
    )
    run_command(*build)
    assert "chrysippus" not in run_command(*transcribe[:3]).stdout.lower()
    assert "chrysippus" in run_command(*transcribe).stdout.lower()
    (example,) = [block for block in blocks_of(PROJECT / "README.md") if "Transcriber" in block.text]
    exec(example.text, {})
    assert "chrysippus" in capsys.readouterr().out.lower()
