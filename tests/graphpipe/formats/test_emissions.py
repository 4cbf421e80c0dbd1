import gzip
import pickle

import numpy as np
import pytest

from graphpipe.errors import InputError
from graphpipe.formats.emissions import read_emissions, read_matrices
from tests.support.outside import require_module

COLUMNS = 5
LOGITS = {
    name: np.random.default_rng(n).normal(0, 3, (n, COLUMNS)) for name, n in {"a": 12, "语音": 9}.items()
}
PROBABILITIES = {name: np.exp(x) / np.exp(x).sum(axis=1, keepdims=True) for name, x in LOGITS.items()}


def saved(folder, arrays):
    np.savez(folder / "e.npz", **arrays)
    return folder / "e.npz"


def archived(folder, writer="Float", mode="ark", *method):
    kaldi = require_module("kaldi_native_io")
    with getattr(kaldi, f"{writer}MatrixWriter")(f"{mode}:{folder / 'e.ark'}") as archive:
        for name, scores in LOGITS.items():
            matrix = scores.astype(np.float64 if writer == "Double" else np.float32)
            archive.write(name, matrix, *(getattr(kaldi.CompressionMethod, each) for each in method))
    return folder / "e.ark"


def assert_holds_the_scores(path, tolerance=1e-4, expected=LOGITS):
    emissions = dict(read_emissions(path, COLUMNS))
    assert list(emissions) == list(LOGITS)
    for name, scores in emissions.items():
        assert scores.dtype == np.float32 and scores.flags.c_contiguous
        np.testing.assert_allclose(scores, expected[name].reshape(scores.shape), atol=tolerance)


@pytest.mark.parametrize(
    "form",
    [
        lambda name: LOGITS[name],
        lambda name: LOGITS[name] + 500,
        lambda name: PROBABILITIES[name],
        lambda name: np.log(PROBABILITIES[name]),
        lambda name: LOGITS[name][None],
        lambda name: np.asfortranarray(LOGITS[name].astype(">f4")),
    ],
    ids=["logits", "large logits", "probabilities", "log-probabilities", "batch of one", "other layout"],
)
def test_every_form_of_scores_is_read(tmp_path, form):
    arrays = {name: form(name) for name in LOGITS}
    assert_holds_the_scores(saved(tmp_path, arrays), expected=arrays)


def test_a_folder_is_read_without_other_files(tmp_path):
    for name, scores in LOGITS.items():
        np.save(tmp_path / name, scores.astype(np.float16))
    (tmp_path / "._a.npy").write_text("macOS")
    (tmp_path / "text").write_text("a b")
    assert_holds_the_scores(tmp_path, tolerance=0.02)


@pytest.mark.parametrize(("writer", "mode"), [("Float", "ark"), ("Double", "ark"), ("Float", "ark,t")])
def test_kaldi_archives_plain_or_gzipped(tmp_path, writer, mode):
    path = archived(tmp_path, writer, mode)
    assert_holds_the_scores(path)
    (tmp_path / "e.ark.gz").write_bytes(gzip.compress(path.read_bytes()))
    assert_holds_the_scores(tmp_path / "e.ark.gz")


@pytest.mark.parametrize("method", ["kSpeechFeature", "kTwoByteAuto", "kOneByteAuto"])
def test_compressed_matrices_are_those_that_kaldi_reads(tmp_path, method):
    path = archived(tmp_path, "Compressed", "ark", method)
    with require_module("kaldi_native_io").SequentialFloatMatrixReader(f"ark:{path}") as theirs:
        for (name, scores), (their_name, expected) in zip(read_matrices(path), theirs, strict=True):
            assert name == their_name
            np.testing.assert_allclose(scores, expected, atol=1e-4)


@pytest.mark.parametrize(
    "make", [archived, lambda f: archived(f, "Float", "ark,t"), lambda f: saved(f, LOGITS)]
)
def test_a_file_cut_inside_its_last_utterance_is_refused(tmp_path, make):
    path = make(tmp_path)
    whole = path.read_bytes()
    for size in range(whole.index("语音".encode()) + 1, len(whole) - 2):
        path.write_bytes(whole[:size])
        with pytest.raises(InputError):
            list(read_emissions(path, COLUMNS))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("make", [archived, lambda folder: saved(folder, LOGITS)])
def test_damage_gives_no_other_error(tmp_path, make):
    path, rng, refused = make(tmp_path), np.random.default_rng(0), 0
    whole = np.fromfile(path, np.uint8)
    for _ in range(400):
        damaged = whole.copy()
        damaged[rng.integers(len(whole), size=2)] = rng.integers(256, size=2)
        damaged.tofile(path)
        try:
            list(read_emissions(path, COLUMNS))
        except InputError:
            refused += 1
    assert refused > 10


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"u": LOGITS["a"].T}, "Transpose"),
        ({"u": LOGITS["a"][:, :4]}, "4 columns, for 5 tokens"),
        ({"u": np.full((2, COLUMNS), np.nan)}, "NaN"),
        ({"u": np.full((2, COLUMNS), 1e300)}, "infinite"),
        ({"u": np.zeros((2, 3, COLUMNS))}, "shape"),
        ({"u": np.arange(4)}, "shape"),
        ({"u 1": LOGITS["a"]}, "white space"),
        ({}, "no emissions"),
    ],
)
def test_wrong_arrays_are_named(tmp_path, arrays, message):
    with pytest.raises(InputError, match=message):
        list(read_emissions(saved(tmp_path, arrays), COLUMNS))


def test_a_text_archive_without_line_feeds_is_not_read_as_one_row(tmp_path):
    (tmp_path / "e.ark").write_bytes(b"a [\r1 2\r3 4 ]\rb [\r1 2 ]\r")
    with pytest.raises(InputError, match="Kaldi archive"):
        list(read_matrices(tmp_path / "e.ark"))


def test_impossible_tokens_and_empty_utterances_are_accepted(tmp_path):
    emissions = dict(
        read_emissions(saved(tmp_path, {"sure": np.eye(COLUMNS), "empty": np.zeros((0, 0))}), COLUMNS)
    )
    assert (emissions["sure"] == np.eye(COLUMNS)).all()
    assert emissions["empty"].shape == (0, COLUMNS)


def test_nothing_is_unpickled(tmp_path):
    class Marker:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    np.save(tmp_path / "e.npy", np.array([Marker()]))
    (tmp_path / "e.pkl").write_bytes(pickle.dumps(Marker()))
    for path in (saved(tmp_path, {"u": np.array([Marker()])}), tmp_path, tmp_path / "e.pkl"):
        with pytest.raises(InputError):
            list(read_matrices(path))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("scores", "cause"), [(-np.log(PROBABILITIES["a"]), "costs"), (PROBABILITIES["a"] * 0.9, "sum to 1")]
)
def test_scores_that_only_pass_for_logits_are_refused(tmp_path, scores, cause):
    with pytest.raises(InputError, match=cause):
        list(read_emissions(saved(tmp_path, {"a": scores}), COLUMNS))
