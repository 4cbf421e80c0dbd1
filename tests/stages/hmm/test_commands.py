"""What the commands do with a Kaldi model, and what they refuse."""

import re

import pytest

from graphpipe.errors import GraphpipeError
from tests.support.builders import Task
from tests.support.command import run_command, words_of
from tests.support.hybrid import HybridModel, read_hclg, run_kaldi_recipe, write_hybrid_task

NGRAMS = {(word,): (-0.5, None) for word in ("<s>", "</s>", "a", "cab")}
LEXICON = [("a", "a"), ("cab", "cab")]


@pytest.fixture
def settings(tmp_path):
    return write_hybrid_task(tmp_path, 0, Task([], LEXICON, NGRAMS))


@pytest.fixture
def words(settings, tmp_path):
    return [*words_of(settings), f"cache_dir={tmp_path / 'cache'}"]


@pytest.mark.bounds
def test_the_folder_is_that_of_mkgraph(run, settings):
    out = run(settings).out
    assert (out / "HCLG.fst").read_bytes()[8:13] == b"const"
    assert (out / "phones.txt").read_text().endswith("c_S 17\n#0 18\n")
    assert (out / "phones/silence.csl").read_text() == "1:2:3:4:5\n"
    assert (out / "phones/optional_silence.int").read_text() == "1\n"
    assert (
        (out / "phones/word_boundary.int").read_text().startswith("1 nonword\n2 begin\n3 end\n4 internal\n")
    )
    aligned = (out / "phones/align_lexicon.txt").read_text()
    assert aligned == "a a a_S\ncab cab c_B a_I b_E\n<eps> <eps> SIL\n"
    assert (run(settings | {"export.fst_type": "vector"}).out / "HCLG.fst").read_bytes()[8:14] == b"vector"


def test_the_preset_finds_a_models_files(settings, tmp_path):
    files = {key: settings[key] for key in ("lang.lexicon", "lm.arpa")}
    folders = {"data_dir": tmp_path, "out": tmp_path / "graph", "cache_dir": tmp_path / "cache"}
    summary = run_command("+hmm=kaldi", *words_of(files | folders)).stdout
    assert "triphone model with 17 phones" in summary and " phones/, " in summary


def test_a_vosk_model_without_a_tree_is_sent_to_the_other_preset(settings, tmp_path):
    (tmp_path / "tree").unlink()
    files = {key: settings[key] for key in ("lang.lexicon", "lm.arpa")} | {"data_dir": tmp_path}
    assert "use +hmm=vosk_small" in run_command("+hmm=vosk", *words_of(files), status=1).stderr


def test_the_files_beside_an_old_graph_serve_for_a_new_word(run, settings, tmp_path):
    old = run_kaldi_recipe(settings, tmp_path / "old", 0.1)
    aligned = (run(settings).out / "phones/align_lexicon.txt").read_text()
    (tmp_path / "lexicon.txt").write_text(f"{aligned}back b a c\n")
    (tmp_path / "new.txt").write_text("back\n")
    lm = {"lm.arpa": None, "lm.fst": old / "G.fst", "lm.words": old / "words.txt"}
    out = run(settings | lm | {"hotwords.file": tmp_path / "new.txt"}).out
    assert "back back b_B a_I c_E\n" in (out / "phones/align_lexicon.txt").read_text()
    graph = read_hclg(out)
    assert {graph.words[arc[1]] for arcs in graph.arcs for arc in arcs} == {"<eps>", "a", "cab", "back"}


def test_without_optional_silence(run, settings):
    out = run(settings | {"lang.silence": "none"}).out
    assert "SIL" not in (out / "phones/align_lexicon.txt").read_text()


def test_explain_shows_the_phones(words):
    assert re.search(r"cab +c_B a_I b_E", run_command("explain", "a cab", *words).stdout)


def test_check_names_the_model_and_its_graph(words):
    text = run_command("check", *words).stdout
    assert "triphone model" in text and "in HCLG.fst" in text and "the inputs fit" in text


def test_a_sweep_over_the_self_loop_scale(words, tmp_path):
    run_command("-m", *words, "hmm.self_loop_scale=0.1,1", f"out={tmp_path / 'sweep'}")
    assert len({path.read_bytes() for path in tmp_path.glob("sweep/*/HCLG.fst")}) == 2


@pytest.mark.parametrize(
    ("command", "changes", "message"),
    [
        ("decode", {}, "searches only the output of CTC models"),
        ("tune", {}, "searches only the output of CTC models"),
        ("build", {"eval.emissions": __file__}, "searches only the output of CTC models"),
        ("build", {"open_vocabulary": True}, "open_vocabulary needs a model of letters"),
        ("build", {"topology": "compact"}, "`topology` is for CTC models"),
        *(("build", {"target": name}, f"target={name} is for CTC") for name in ("wenet", "k2", "python")),
        ("build", {"slots": {"NAME": {"runtime": True}}}, "which Kaldi and Vosk cannot do"),
        ("check", {"target": "wenet"}, "target=wenet is for CTC"),
        ("build", {"intermediates": "L"}, "only intermediates=G"),
        ("draw", {"draw.graph": "TLG"}, "has no TLG"),
        ("build", {"hmm.tree": None}, r"hmm.model needs its tree.\n.*\+hmm=vosk_small"),
        ("build", {"hmm.model": None}, "hmm.tree needs its model"),
        ("build", {"hmm.tree": None, "hmm.model": None}, "These are the phones of a Kaldi model"),
        ("build", {"lang.tokens": None}, "No phone table"),
        ("build", {"lang.lexicon": None}, "need pronunciations"),
        ("build", {"hmm.tree": None, "hmm.model": None, "target": "vosk"}, "needs the files of a Vosk model"),
        ("build", {"hmm.lookahead": __file__, "target": "vosk"}, "does not go with hmm.tree"),
        ("build", {"hmm.tree": None, "hmm.model": None, "hmm.lookahead": __file__}, "Add target=vosk"),
        (
            "build",
            {"hmm.tree": None, "hmm.model": None, "hmm.lookahead": __file__, "target": "vosk"},
            "HCLr.fst holds all pronunciations",
        ),
    ],
)
def test_refusals(run, settings, command, changes, message):
    with pytest.raises(GraphpipeError, match=message):
        run(settings | changes, command)


def test_swapped_files_are_refused_by_name(run, settings):
    with pytest.raises(GraphpipeError, match=r"final\.mdl: this is not a Kaldi tree"):
        run(settings | {"hmm.tree": settings["hmm.model"], "hmm.model": settings["hmm.tree"]})


@pytest.mark.parametrize("same_count", [False, True])
def test_the_tree_of_another_model_is_refused_by_name(run, settings, tmp_path, same_count):
    other = HybridModel.random(1).write(tmp_path / "other")["hmm.tree"]
    if same_count:
        swapped = re.sub(
            r"CE (\d+)",
            lambda pdf: f"CE {pdf[1] if int(pdf[1]) > 9 else 9 - int(pdf[1])}",
            (tmp_path / "tree").read_text(),
        )
        (tmp_path / "other/tree").write_text(swapped)
    reason = "they give phone" if same_count else "the tree has"
    with pytest.raises(GraphpipeError, match=rf"other/tree: .* not belong with .*final\.mdl: {reason}"):
        run(settings | {"hmm.tree": other})


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [("a_S", "x_S", "of a needs the phone a_S"), ("SIL 1", "pau 1", "with lang.silence=PHONE")],
)
def test_phones_that_are_missing(run, settings, tmp_path, old, new, message):
    (tmp_path / "phones.txt").write_text((tmp_path / "phones.txt").read_text().replace(old, new))
    with pytest.raises(GraphpipeError, match=message):
        run(settings)
