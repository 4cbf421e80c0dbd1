import shutil
import time

import pytest

from graphpipe.config import schema
from graphpipe.config.sample import SAMPLE_DIR
from graphpipe.engine import registry
from graphpipe.engine.stage import Stage
from graphpipe.errors import InputError
from graphpipe.formats.emissions import read_emissions
from graphpipe.stages import emissions as emissions_stage
from graphpipe.types.emissions import Emissions

SAVED = SAMPLE_DIR / "eval/char.npz"
SETTINGS = {
    "lang.tokens": SAMPLE_DIR / "lang_char/tokens.txt",
    "lm.arpa": SAMPLE_DIR / "lm/3gram.arpa",
    "eval.text": SAMPLE_DIR / "eval/text",
}


class Listen(Stage):
    name = "listen"
    gives = ("emissions",)
    stored = False

    def run(self, tokens):
        return Emissions(lambda: read_emissions(SAVED, len(tokens.names)))


def test_any_stage_can_give_the_emissions(run, monkeypatch):
    expected = run(SETTINGS | {"eval.emissions": SAVED}, "decode").figures("wer")
    stages = (*registry.registered_stages(), Listen)
    monkeypatch.setattr(schema, "registered_stages", lambda: stages)
    assert run(SETTINGS, "decode").figures("wer") == expected != {}


def test_a_file_that_changes_while_it_is_decoded_stops_the_run(run, monkeypatch, tmp_path):
    def read_and_edit(path, num_tokens):
        yield from read_emissions(path, num_tokens)
        time.sleep(0.02)  # a tick of the file system's clock
        path.write_bytes(b"other")

    monkeypatch.setattr(emissions_stage, "read_emissions", read_and_edit)
    settings = {
        key: shutil.copy(path, tmp_path) for key, path in (SETTINGS | {"eval.emissions": SAVED}).items()
    }
    with pytest.raises(InputError, match="changed during the build"):
        run(settings, "decode")
