import pytest

from graphpipe.errors import InputError
from graphpipe.formats.transcripts import read_transcripts


@pytest.mark.parametrize(
    "text", ["u1 a b\nu2\n", "\ufeffu1\ta  b \r\n\r\nu2", "u1 a b\ru2\r", "u1 a b\nu2\nu1 a b\n"]
)
def test_the_ways_of_saving_give_the_same(tmp_path, text):
    (tmp_path / "text").write_bytes(text.encode())
    assert read_transcripts(tmp_path / "text") == {"u1": ["a", "b"], "u2": []}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("u1 a\nu1 b\n", "text:2: the utterance u1"),
        ("", "no transcripts"),
        ("u1\u3000a b\n", "wide space"),
        ("u1,a\n", "no tr"),
    ],
)
def test_bad_files_are_refused(tmp_path, text, message):
    (tmp_path / "text").write_text(text)
    with pytest.raises(InputError, match=message):
        read_transcripts(tmp_path / "text")
