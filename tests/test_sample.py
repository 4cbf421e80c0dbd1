"""The bundled sample, and the presets that read it or a folder like it."""

import gzip
import importlib
import shutil

import pytest

import graphpipe
from graphpipe.config.sample import SAMPLE_DIR
from tests.support.lms import PlainLm, figures
from tests.support.outside import PROJECT


@pytest.fixture
def build(tmp_path):
    return lambda *words: graphpipe.build(*words, {"out": tmp_path / "out", "cache_dir": tmp_path / "cache"})


@pytest.fixture
def data(tmp_path):
    """A folder in icefall's layout, still without an LM."""
    shutil.copytree(SAMPLE_DIR / "lang_bpe_500", tmp_path / "data/lang_bpe_500")
    (tmp_path / "data/lm").mkdir()
    return tmp_path / "data"


def test_the_script_makes_the_sample(tmp_path, monkeypatch):
    """But for the BPE model, which another release of SentencePiece may train differently."""
    monkeypatch.syspath_prepend(PROJECT / "scripts/sample")
    importlib.import_module("make").main(tmp_path)
    assert len((tmp_path / "lang_bpe_500/tokens.txt").read_text(encoding="utf-8").splitlines()) == 500
    for made in [*tmp_path.glob("lm/*"), *tmp_path.glob("lang_char/*"), *tmp_path.glob("lang_phone/*")]:
        shipped = SAMPLE_DIR / made.relative_to(tmp_path)
        if made.suffix == ".arpa":
            PlainLm.read(made).assert_same(PlainLm.read(shipped), tolerance=1e-5)
        else:
            assert made.read_bytes() == shipped.read_bytes(), shipped


@pytest.mark.parametrize("lang", ["bpe500", "char", "phone"])
@pytest.mark.parametrize("order", [3, 4])
def test_presets_spell_every_word_of_the_sample(build, lang, order):
    record = build(f"+lang={lang}", f"+lm={order}gram")
    assert record.used_sample and figures(record, "lm")["order"] == order
    words = {line.split()[0] for line in (record.out / "words.txt").read_text().splitlines()}
    assert words >= set((SAMPLE_DIR / "lm/text.txt").read_text().split())


def test_the_phone_lexicon_has_the_words_of_the_shipped_slots(build):
    record = build(
        "+lang=phone",
        "+lm=3gram_slots",
        "+slots=[en_date,en_time,en_money,en_year,en_address]",
        "+slots.STREET=shipped:en/sample_streets.txt",
        "+slots.CITY=shipped:en/sample_cities.txt",
    )
    assert "toronto" in (record.out / "words.txt").read_text().split()
    assert not (record.out / "dropped_slot_entries.txt").exists()


@pytest.mark.parametrize(
    ("preset", "name"),
    [
        ("3gram", "lm/3-gram.pruned.1e-7.arpa"),
        ("3gram", "lm/3-gram.arpa.gz"),
        ("3gram", "../download/lm/3-gram.pruned.1e-7.arpa.gz"),
        ("4gram", "lm/4-gram.arpa"),
        ("4gram", "lm/4gram.arpa.gz"),
    ],
)
def test_presets_find_the_usual_names(build, data, preset, name):
    arpa = (SAMPLE_DIR / f"lm/{preset}.arpa").read_bytes()
    path = (data / name).resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.compress(arpa) if name.endswith(".gz") else arpa)
    record = build("+lang=bpe500", f"+lm={preset}", {"data_dir": data})
    assert not record.used_sample and path.samefile(record.inputs["lm.arpa"].path)


def test_presets_fall_back_on_icefalls_graph_and_keep_its_ids(build, data):
    (data / "lang_bpe_500/words.txt").write_text("<eps> 0\nworld 1\nhello 2\n#0 3\n")
    (data / "lm/G_3_gram.fst.txt").write_text("0 1 2 2 0.5\n1 2 1 1 0.5\n1 0 3 0 1\n2 0\n")
    record = build("+lang=bpe500", "+lm=3gram", {"data_dir": data})
    assert (record.out / "words.txt").read_text().startswith("<eps> 0\nworld 1\nhello 2\n")
