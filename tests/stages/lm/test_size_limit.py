"""`max_graph_size`, by the sizes of the files that it leaves."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import graphpipe
from graphpipe.errors import ConfigError
from graphpipe.export.size_limit import fitting_count

SAMPLE = ["+lang=bpe500", "+lm=3gram"]


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def graph_of(record):
    graphs = [file for file in record.outputs if file.path.endswith(("LG.fst", "LG.pt", ".bin"))]
    return max(graphs, key=lambda file: file.size)


def smallest_size(*settings):
    with pytest.raises(ConfigError, match="only the LM's 1-grams") as refusal:
        graphpipe.build(*settings, "max_graph_size=1kB", "out=refused")
    return re.search(r"Set max_graph_size=(\S+)", str(refusal.value))[1]


@pytest.mark.parametrize(
    "settings",
    [
        SAMPLE,
        [*SAMPLE, "target=k2"],
        [*SAMPLE, "target=python"],
        [*SAMPLE, "target=wenet", "hotwords.file=hot.txt"],
        ["+lang=char", "+lm=4gram", "open_vocabulary=true"],
        ["+experiment=five_slots"],
    ],
    ids=" ".join,
)
def test_the_graph_is_just_within_the_limit_and_reruns_to_the_same_bytes(settings, tmp_path):
    (tmp_path / "hot.txt").write_text("kitchen timer\nzebra crossing\n")
    whole = graph_of(graphpipe.build(*settings, "out=whole"))
    smallest = graph_of(graphpipe.build(*settings, f"max_graph_size={smallest_size(*settings)}", "out=least"))
    limit = (whole.size + smallest.size) // 2
    fitted = graph_of(graphpipe.build(*settings, f"max_graph_size={limit}", "out=fitted"))
    assert 0.9 * limit <= fitted.size <= limit < whole.size
    assert graph_of(graphpipe.rerun("fitted", "out=again", "cache_dir=other")) == fitted
    assert graph_of(graphpipe.rerun("fitted", f"max_graph_size={2 * whole.size}", "out=roomy")) == whole
    assert (
        graph_of(graphpipe.rerun("fitted", f"max_graph_size={fitted.size - 1}", "out=less")).size
        < fitted.size
    )


def test_a_second_run_computes_nothing_and_all_commands_see_one_lm(tmp_path, monkeypatch):
    monkeypatch.setattr("graphpipe.engine.destination.MAX_KEPT_BYTES", 1000)
    settings = [*SAMPLE, f"max_graph_size={graph_of(graphpipe.build(*SAMPLE)).size * 2 // 3}"]
    first = graphpipe.build(*settings, "out=out")
    written = (tmp_path / "out/manifest.json").stat().st_ctime_ns
    assert all(stage.cached for stage in graphpipe.build(*settings, "out=out").stages)
    assert (tmp_path / "out/manifest.json").stat().st_ctime_ns == written
    for command in ("lm", "decode", "tune"):
        record = graphpipe.run(command, *settings, "+eval=bpe500", f"out={command}")
        assert record.figures("lm")["ngrams"] == first.figures("lm")["ngrams"]


@given(st.integers(1000, 400_000), st.integers(0, 50_000), st.floats(0.2, 3), st.floats(0.5, 1.2))
def test_the_search_lands_in_range_however_wrong_the_prediction(limit, overhead, slope, power):
    def size(count):
        return round(overhead + slope * 10_000 * (count / 1000) ** power)

    def search():
        return fitting_count(limit, [100, 10_000], [1000, 100_000], size)

    if size(100) > limit:
        with pytest.raises(ConfigError, match=f"{size(100):,}"):
            search()
    else:
        count = search()
        assert size(count) <= limit
        assert size(count) >= 0.9 * limit or count == 10_000
