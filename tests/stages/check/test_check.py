import re
from itertools import pairwise

import numpy as np
import pytest

from graphpipe.config.sample import SAMPLE_DIR
from tests.support.ctc import TOPOLOGIES
from tests.support.inputs import Public, settings_for, unigrams

LETTERS = ["<blk>", *"|ABCQ"]
SCORES = {"ab": -1, "c": -1, "bac": -1, "x": -3, "y": -1}


def checked(run, settings):
    record = run(settings, "check")
    assert record.out is None
    (printout,) = record.printouts
    return printout


def test_it_says_how_the_inputs_fit_and_builds_nothing(run, tmp_path):
    settings = settings_for(tmp_path, LETTERS, arpa=unigrams(SCORES))
    printout = checked(run, settings)
    assert not printout.failed
    for fact in (
        "the blank is <blk>, in column 0; | separates words",
        "60.00% of the LM's words and 74.81% of their probability can be spelled",
        "3 spelled in the model's letter case",
        "likeliest first: y x",
        "never used: Q",
        "MB of memory",
    ):
        assert fact in printout.text
    assert not {"G", "LG", "export"} & {stage.name for stage in run(settings, "check").stages}


def test_it_reports_in_full_what_a_build_would_refuse(run, tmp_path):
    printout = checked(run, settings_for(tmp_path, LETTERS, arpa=unigrams("xy")))
    assert printout.failed
    assert "no word in common" in printout.text
    assert "likeliest first: x y" in printout.text


@pytest.mark.parametrize(
    ("width", "winner", "failed", "fact"),
    [
        (6, 0, False, "the blank wins 100% of the frames"),
        (6, 5, False, "far fewer than column 5: check lang.blank"),
        (7, 0, True, "has 7 columns, for 6 tokens"),
    ],
)
def test_emissions_are_held_against_the_tokens(run, tmp_path, width, winner, failed, fact):
    np.savez(tmp_path / "e.npz", one=np.tile(np.eye(width, dtype=np.float32)[winner] * 9, (4, 1)))
    settings = settings_for(tmp_path, LETTERS, arpa=unigrams(SCORES))
    printout = checked(run, settings | {"eval.emissions": str(tmp_path / "e.npz")})
    assert (printout.failed, fact in printout.text) == (failed, True)


def sample(lang, lm):
    files = [SAMPLE_DIR / f"lang_{lang}" / name for name in ("tokens.txt", "lexicon.txt")]
    return {
        "tokens": files[0],
        "lexicon": files[1],
        "arpa": next((SAMPLE_DIR / "lm").glob(f"*{lm}*gram.arpa*")),
    }


@pytest.mark.parametrize(
    ("files", "topology"),
    [
        (sample("bpe_500", 3), "standard"),
        (sample("char", 4), "standard"),
        *((sample("phone", 3), name) for name in ("compact", "eesen", "minimal", "selfless")),
        ({"tokens": Public("zh-crosswoz/tokens.txt"), "arpa": Public("zh-crosswoz/lm.arpa")}, "standard"),
        (
            {
                "tokens": Public("nemo-bpe512/tokenizer.model"),
                "arpa": Public("sphinx4/weather.lm"),
                "blank": "last",
            },
            "standard",
        ),
    ],
)
def test_the_predicted_size_is_near_the_built_one(run, tmp_path, files, topology):
    settings = settings_for(tmp_path, **files) | {"topology": topology}
    predicted = re.search(r"about ([\d,]+) states, ([\d,]+) arcs", checked(run, settings).text).groups()
    built = run(settings).figures("graph")
    assert [int(n.replace(",", "")) for n in predicted] == pytest.approx(
        [built["states"], built["arcs"]], rel=0.2
    )


def test_an_lm_that_is_a_graph(run, tmp_path):
    (tmp_path / "G.txt").write_text("0 1 ab ab\n1 2 x x\n1 2 c c\n2\n")
    printout = checked(run, settings_for(tmp_path, LETTERS) | {"lm.fst": str(tmp_path / "G.txt")})
    assert "2 kept, 1 dropped" in printout.text


def predicted_and_built_megabytes(run, settings):
    predicted = re.search(r"arcs, ([\d,.]+) MB", checked(run, settings).text)[1]
    built = sum(note.figures["bytes"] for note in run(settings).notes if note.topic == "graph")
    return float(predicted.replace(",", "")), built / 1e6


@pytest.mark.parametrize(
    "keys",
    [
        *({"target": "k2", "topology": topology} for topology in TOPOLOGIES),
        {"target": "k2", "export.k2_graphs": "LG"},
        {"target": "wenet"},
        {"target": "sherpa_onnx", "export.fst_type": "const"},
    ],
)
def test_the_predicted_bytes_are_those_of_the_targets_graphs(run, tmp_path, keys):
    predicted, built = predicted_and_built_megabytes(
        run, settings_for(tmp_path, **sample("bpe_500", 3)) | keys
    )
    assert predicted == pytest.approx(built, rel=0.15)


def test_the_predicted_size_of_a_recognizers_folder(run, tmp_path):
    settings = settings_for(tmp_path, **sample("bpe_500", 3)) | {"target": "python"}
    predicted, built = predicted_and_built_megabytes(run, settings)
    # The folder also holds the tokenizer, which counts for much beside an LM as small as this.
    assert 0.75 * built < predicted <= built


def test_compact_is_named_where_exact_ctc_is_quadratic(run, tmp_path):
    characters = [chr(0x4E00 + index) for index in range(800)]
    words = [*characters, *map("".join, pairwise(characters))]
    settings = settings_for(tmp_path, ["<blk>", *characters], arpa=unigrams(words))
    assert "topology=compact" not in checked(run, settings).text
    settings |= {"target": "k2"}
    assert "topology=compact" in checked(run, settings).text
    assert any("topology=compact" in note.text for note in run(settings).notes)
    for topology in ("standard", "compact"):
        predicted, built = predicted_and_built_megabytes(run, settings | {"topology": topology})
        assert predicted == pytest.approx(built, rel=0.25)
