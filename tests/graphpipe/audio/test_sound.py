"""Sound files of any rate, channel count and length, and the lists that name them."""

import numpy as np
import pytest

from graphpipe.errors import ConfigError, InputError
from graphpipe.formats.recordings import find_recordings
from tests.support.outside import require_module
from tests.support.speech_models import RATE, chord, write_sound


@pytest.fixture
def sound():
    require_module("soxr"), require_module("soundfile")
    return require_module("graphpipe.audio.sound")


@pytest.mark.parametrize(
    ("name", "rate", "channels"),
    [
        ("a.wav", 8000, 1),
        ("a.WAV", 44100, 2),
        ("a.flac", 48000, 6),
        ("a.aiff", 22050, 1),
        ("a.flac", RATE, 1),
    ],
)
def test_any_rate_and_channels_give_the_same_samples(sound, tmp_path, name, rate, channels):
    samples = np.tile(chord(5, rate)[:, None], channels)
    from_file = sound.read_sound(write_sound(tmp_path / name, samples, rate), RATE)
    for blocks in (from_file, sound.converted_samples((samples * 2**15).astype(np.int16), rate, RATE)):
        heard = np.concatenate(list(blocks))
        assert len(heard) == 5 * RATE
        assert np.abs(heard - chord(5))[200:-200].max() < 2e-3


@pytest.mark.parametrize("name", ["a.mp3", "a.ogg"])
def test_lossy_formats(sound, tmp_path, name):
    heard = np.concatenate(list(sound.read_sound(write_sound(tmp_path / name, chord(2, 48000), 48000), RATE)))
    assert np.corrcoef(heard[:RATE], chord(1))[0, 1] > 0.95


def test_what_is_not_sound_is_refused(sound, tmp_path):
    (tmp_path / "a.wav").write_text("not sound")
    write_sound(tmp_path / "nan.wav", np.full(9, np.nan), subtype="FLOAT")
    for name, cause in [("a.wav", "read as sound"), ("nan.wav", "NaN"), ("absent.wav", "No such file")]:
        with pytest.raises(InputError, match=cause):
            list(sound.read_sound(tmp_path / name, RATE))
    with pytest.raises(ConfigError, match="a row for each sample"):
        sound.converted_samples(np.zeros((2, RATE)), RATE, RATE)
    with pytest.raises(ConfigError, match="sample_rate"):
        sound.converted_samples(chord(1), None, RATE)


def test_a_folder_and_a_wav_scp_name_the_same_files(tmp_path):
    files = {"a": tmp_path / "d/a.wav", "my_b": tmp_path / "d/inner/my b.FLAC"}
    for path in [*files.values(), tmp_path / "d/._a.wav", tmp_path / "d/notes.txt"]:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    (tmp_path / "wav.scp").write_text(f"\ufeffa\t{files['a']} \r\n\r\nmy_b  d/inner/my b.FLAC\r\n")
    assert find_recordings(tmp_path / "d") == find_recordings(tmp_path / "wav.scp") == files
    (tmp_path / "d/inner/a.mp3").touch()
    with pytest.raises(InputError, match="is also that of"):
        find_recordings(tmp_path / "d")


def test_a_command_in_wav_scp_is_never_run(tmp_path):
    (tmp_path / "wav.scp").write_text(f"\na touch {tmp_path}/ran |\n")
    with pytest.raises(InputError, match=r"wav.scp:2: this is a command"):
        find_recordings(tmp_path / "wav.scp")
    assert not (tmp_path / "ran").exists()
