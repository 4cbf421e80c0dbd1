"""Real LMs and lexicons, judged from outside with Kaldi's decoder."""

import lzma
import shutil
import subprocess
import sys

import pytest

from tests.support.outside import require_module, shared

pytestmark = pytest.mark.xdist_group("real-workloads")


@pytest.fixture(scope="module")
def english_lm(tmp_path_factory):
    path = tmp_path_factory.mktemp("en-us") / "lm.arpa"
    with lzma.open(shared("data/en-us/lm.arpa.xz")) as packed, path.open("wb") as plain:
        shutil.copyfileobj(packed, plain)
    yield path
    path.unlink()


@pytest.fixture(autouse=True)
def remove_large_graphs(tmp_path):
    yield
    shutil.rmtree(tmp_path)


def judge(check, out, *arguments):
    require_module("jiwer")
    command = [sys.executable, shared("tools/check_graph.py"), check, out / "TLG.fst", out / "words.txt"]
    done = subprocess.run([*command, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def build_and_judge_costs(run, lang, arpa):
    files = lang / "tokens.txt", lang / "lexicon.txt", arpa
    record = run(dict(zip(["lang.tokens", "lang.lexicon", "lm.arpa"], map(str, files), strict=True)))
    assert judge("costs", record.out, *files).startswith("0 wrong of ")
    return record


# Kaldi's programs give 17,572,063, 26,395,146, 26,341,898 and 2,262,203 arcs, and a WER of 9.73.
@pytest.mark.parametrize(("lang", "max_arcs"), [("bpe500", 0.8 * 17_572_063), ("phone", 26_341_898)])
def test_english_costs_and_size(run, english_lm, lang, max_arcs):
    record = build_and_judge_costs(run, shared(f"data/en-us/{lang}"), english_lm)
    assert record.figures("graph")["arcs"] <= max_arcs


def test_english_characters_decode_real_speech_as_well_as_kaldi(run, english_lm):
    record = build_and_judge_costs(run, shared("data/en-us/char"), english_lm)
    assert record.figures("graph")["arcs"] <= 1.05 * 26_395_146
    speech = shared("data/speech")
    result = judge("wer", record.out, speech / "emissions.npz", speech / "text", "--scale=2")
    assert float(result.split()[1]) <= 9.73 + 0.1


def test_chinese_costs_and_size(run):
    folder = shared("data/public/zh-crosswoz")
    assert build_and_judge_costs(run, folder, folder / "lm.arpa").figures("graph")["arcs"] <= 0.25 * 2_262_203
