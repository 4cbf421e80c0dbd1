import json
from dataclasses import dataclass

import numpy as np
import pytest

from graphpipe.engine.codec import DamagedEntry, Decoder, Encoder
from graphpipe.types.artifact import artifact


@artifact
@dataclass(frozen=True)
class Parcel:
    content: object


def round_trip(value, folder):
    return Decoder(folder).decode(json.loads(json.dumps(Encoder(folder).encode(value))))


@pytest.mark.parametrize(
    "value",
    [
        None,
        2**70,
        float("inf"),
        "中\udcff",
        b"",
        b"\0a",
        (),
        [1, (2, "a")],
        {(1, 2): {"array": 3}},
        Parcel((Parcel(1),)),
    ],
    ids=ascii,
)
def test_plain_values_come_back_with_their_types(value, tmp_path):
    assert repr(round_trip(value, tmp_path)) == repr(value)


@pytest.mark.parametrize(
    "array",
    [
        np.zeros((0, 3)),
        np.arange(12).reshape(3, 4).T,
        np.array([True]),
        np.ones(2, [("a", "i4"), ("b", "f4")]),
    ],
)
def test_arrays_come_back_and_writing_to_them_leaves_the_cache_alone(array, tmp_path):
    loaded = round_trip(array, tmp_path)
    assert (loaded.shape, loaded.tolist()) == (array.shape, array.tolist())
    before = (tmp_path / "1.bin").read_bytes()
    loaded[...] = 0
    assert (tmp_path / "1.bin").read_bytes() == before


@pytest.mark.parametrize("value", [{1, 2}, np.array([object()])])
def test_what_cannot_be_stored_is_refused(value, tmp_path):
    with pytest.raises(TypeError):
        Encoder(tmp_path).encode(value)


@pytest.mark.parametrize(
    "name", ["argparse.Namespace", "graphpipe.errors.GraphpipeError", "graphpipe.gone.Class"]
)
def test_only_marked_classes_are_rebuilt(name, tmp_path):
    with pytest.raises(DamagedEntry):
        Decoder(tmp_path).decode({"class": name, "fields": {}})


def test_an_array_that_occurs_twice_is_written_once(tmp_path):
    array = np.arange(5)
    first, again = Decoder(tmp_path).decode(Encoder(tmp_path).encode([array, {"again": array}]))
    assert first.tolist() == again["again"].tolist() == array.tolist()
    assert len(list(tmp_path.iterdir())) == 1
