"""A grammar as the whole language, in each of its formats, and as an entry of lm.mix."""

import math
from pathlib import Path

import numpy as np
import pytest

from graphpipe import Recognizer
from graphpipe.errors import InputError
from graphpipe.formats.jsgf.read import read_jsgf
from graphpipe.lm.corpus import Corpus
from graphpipe.lm.from_grammar import model_of_grammar
from graphpipe.lm.scoring import score_corpus
from tests.support.builders import BLANK
from tests.support.command import run_command
from tests.support.decoders import kaldi_decoder
from tests.support.emissions import clear_speech
from tests.support.slots import phrases_of, write

JSGF = "#JSGF V1.0; grammar g; public <g> = (/3/ a | /1/ b) [c];"
ABNF = "#ABNF 1.0 UTF-8;\nlanguage en-US; root $g;\n$g = (/3/ a {A} | $b) c<0-1>; $b = b $NULL;"
XML = """<?xml version="1.0"?><grammar xmlns="http://www.w3.org/2001/06/grammar" root="g"><rule id="g">
<one-of><item weight="3">a<tag>A</tag></item><item>b</item></one-of>
<item repeat="0-1">c</item></rule></grammar>"""
MODELS = {
    "letters": ([BLANK, "|", "a", "b", "c"], lambda word: [*word, "|"]),
    "pieces": ([BLANK, "▁a", "▁b", "▁c", "a", "b", "c"], lambda word: [f"▁{word[0]}", *word[1:]]),
    "phones": ([BLANK, "A", "B", "C"], lambda word: [*word.upper()]),
}


def read(folder, text):
    return read_jsgf(Path(write(folder, "grammar.txt", text)), None, "rule", lambda _: False)


@pytest.mark.parametrize("text", [JSGF, ABNF, XML])
def test_the_formats_mean_the_same(tmp_path, text):
    graph = read(tmp_path, text)
    costs = sorted(phrases_of(graph.fst, graph.words.names, 3).values())
    assert costs == pytest.approx([-math.log(p) for p in (3 / 8, 3 / 8, 1 / 8, 1 / 8)], abs=1e-5)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (XML.replace("?><", '?><!DOCTYPE grammar [<!ENTITY e SYSTEM "x.txt">]><'), "entity e"),
        (XML.replace("<item>b", '<item><ruleref uri="x.grxml"/>'), "never followed"),
        (ABNF.replace("0-1", "0-1001"), "out of range"),
    ],
)
def test_srgs_has_limits(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text)


def test_jsgf_is_read_in_its_encoding(tmp_path):
    (tmp_path / "g.gram").write_bytes("#JSGF V1.0 GB2312; grammar g; public <g> = 你好;".encode("gb2312"))
    assert "你好" in read_jsgf(tmp_path / "g.gram", None, "rule", lambda _: False).words


def test_a_grammar_gives_its_expected_counts(tmp_path):
    costs = score_corpus(model_of_grammar(read(tmp_path, JSGF), 2), Corpus.of_text(["a c"])).costs
    # A sentence has 2.5 words with its end, and a tenth of each bigram is the unigram's.
    wanted = [0.9 * bigram + 0.1 * count / 2.5 for bigram, count in ((0.75, 0.75), (0.5, 0.5), (1, 1))]
    assert np.exp(-costs) == pytest.approx(wanted, abs=1e-5)


@pytest.mark.parametrize("scale", [0.1, 3])
@pytest.mark.parametrize("model", MODELS)
def test_only_a_whole_command_is_taken(tmp_path, model, scale):
    tokens, spell = MODELS[model]
    command, other = "ab ba ab ba ab ba", "cc cc cc"
    keys = [
        f"lang.tokens={write(tmp_path, 'tokens.txt', chr(10).join(tokens))}",
        f"lm.grammar={write(tmp_path, 'commands.txt', command + chr(10) + 'ba ba')}",
        f"lm.scale={scale}",
    ]
    if model == "phones":
        keys.append(f"lang.lexicon={write(tmp_path, 'lexicon.txt', 'ab A B' + chr(10) + 'ba B A')}")
    said = [command, other, f"{other} {command}", f"{command} {other}", "ab ba ab"]
    speech = [clear_speech(tokens, [one for word in text.split() for one in spell(word)]) for text in said]
    for target in ("python", "sherpa_onnx"):
        run_command("build", *keys, f"target={target}", f"out={tmp_path / target}")

    results = map(Recognizer(tmp_path / "python").decode, [*speech, speech[0][1::2], speech[0][:0]])
    assert [(each.text, each.rejected) for each in results] == [(command, False), *[("", True)] * 6]
    words = (tmp_path / "sherpa_onnx/words.txt").read_text().split()[::2]
    heard = kaldi_decoder(tmp_path / "sherpa_onnx/HLG.fst", speech)
    assert [" ".join(words[word] for word in each) for each in heard] == [command, *["<reject>"] * 4]


@pytest.mark.parametrize(
    ("command", "experiment", "line"),
    [("decode", "general_lm_slots", "left out"), ("tune", "commands", "7 rejected, 0 taken as a wrong")],
)
def test_the_experiments(tmp_path, command, experiment, line):
    assert line in run_command(command, f"+experiment={experiment}", f"out={tmp_path / 'out'}").stdout


def test_a_table_with_accents_is_tuned_and_rerun(tmp_path):
    tokens, spell = MODELS["letters"]
    np.savez(tmp_path / "speech.npz", u=clear_speech(tokens, [*spell("cab"), *spell("abba")]))
    tuned = run_command(
        "tune",
        f"lang.tokens={write(tmp_path, 'tokens.txt', chr(10).join(tokens))}",
        f"lm.grammar={write(tmp_path, 'commands.csv', 'Say,Note' + chr(10) + 'cab Ábba,x')}",
        "lm.grammar.columns.spoken=Say",
        f"eval.emissions={tmp_path / 'speech.npz'}",
        f"eval.text={write(tmp_path, 'text', 'u cab abba')}",
        f"out={tmp_path / 'first'}",
    )
    assert "0 rejected, 0 taken as a wrong" in tuned.stdout
    run_command("rerun", str(tmp_path / "first"), f"out={tmp_path / 'second'}")
    assert (tmp_path / "first/TLG.fst").read_bytes() == (tmp_path / "second/TLG.fst").read_bytes()


def test_a_row_with_a_tag_takes_no_written_form(run, tmp_path):
    settings = {
        "lang.tokens": write(tmp_path, "tokens.txt", "\n".join(MODELS["letters"][0])),
        "lm.grammar": write(tmp_path, "commands.csv", "spoken,written\nab,AB\ncab <WHO_SLOT>,CALL\n"),
        "slots": {"WHO": write(tmp_path, "who.txt", "abba\n")},
    }
    with pytest.raises(InputError, match=r"commands\.csv:3: a phrase with a slot's tag"):
        run(settings | {"written_forms": True})
