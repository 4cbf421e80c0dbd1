"""G against Kaldi's arpa2fst, on real LMs of many toolkits."""

import math
import random

import pytest

from graphpipe.errors import GraphpipeError
from graphpipe.formats.arpa.read import read_arpa
from graphpipe.formats.openfst import write_vector_fst
from graphpipe.formats.symbol_table import symbol_table_text
from graphpipe.formats.text import read_text
from graphpipe.lm.from_ngrams import ngrams_to_fst
from graphpipe.types.symbols import Symbols
from tests.support.builders import Task
from tests.support.graphs import Graph
from tests.support.outside import kaldi, shared

pytestmark = pytest.mark.bounds


def graph_of(arpa, folder):
    model = read_arpa(arpa)
    words = Symbols(("<eps>", *model.words.names))
    (folder / "words.txt").write_text(symbol_table_text([*words.names, "#0"]), encoding="utf-8")
    with (folder / "ours.fst").open("wb") as file:
        write_vector_fst(file, ngrams_to_fst(model, words).stream())
    return Graph.of(folder, "ours.fst"), words


def random_walk(rng, graph):
    state, labels = graph.start, []
    for _ in range(rng.randint(0, 8)):
        label, _, _, state = rng.choice(graph.arcs[state])
        labels += [label] * bool(label)
    return labels


@pytest.mark.parametrize(
    "name",
    [
        "kaldi-arpa/input.arpa",
        "kaldi-arpa/missing_backoffs.arpa",
        "kaldi-arpa/unused_backoffs.arpa",
        "pocketsphinx/100.lm.bz2",
        "pocketsphinx/100.lm.gz",
        "pocketsphinx/102.lm.gz",
        "pocketsphinx/104.lm.gz",
        "pocketsphinx/turtle.lm",
        "pyctcdecode/bugs_bunny_kenlm.arpa",
        "sphinx4/an4_spelling.bigram.lm",
        "sphinx4/an4_words.trigram.lm",
        "sphinx4/hellongram.trigram.lm",
        "sphinx4/test.lm",
        "sphinx4/weather.lm",
    ],
)
def test_sentences_cost_what_they_do_in_kaldi(tmp_path, name):
    arpa = shared(f"data/public/{name}")
    ours, words = graph_of(arpa, tmp_path)
    (tmp_path / "lm.arpa").write_text(read_text(arpa), encoding="utf-8")
    script = f"""arpa2fst --disambig-symbol='#0' --read-symbol-table=words.txt lm.arpa - |
        fstrmsymbols 'echo {len(words)}|' > kaldi.fst"""
    kaldi(script, cwd=tmp_path)
    theirs, rng = Graph.of(tmp_path, "kaldi.fst"), random.Random(0)
    for labels in (random_walk(rng, rng.choice([ours, theirs])) for _ in range(100)):
        assert ours.readings(labels) == pytest.approx(theirs.readings(labels), abs=1e-3)


def test_the_costs_that_kaldi_expects_of_its_own_example(tmp_path):
    graph, words = graph_of(shared("data/public/kaldi-arpa/input.arpa"), tmp_path)
    for sentence, cost in ((("a", "b"), 4.36082), (("b", "b", "b", "a"), 59.2649)):
        assert graph.readings(words.lookup(sentence)) == pytest.approx({sentence: cost}, abs=1e-3)


def two_word_task(**scores):
    ngrams = {
        ("<s>",): (-99, -1),
        ("</s>",): (-1, None),
        ("x",): (-1, -1),
        ("y",): (-1, -1),
        ("x", "y"): (-2, None),
    }
    ngrams |= {tuple(words.split()): (score, None) for words, score in scores.items()}
    return Task(["<blk>", "a", "b"], [("x", ("a",)), ("y", ("b",))], ngrams)


def test_a_score_of_minus_infinity_gives_no_arc(run, tmp_path):
    graph = Graph.of(run(two_word_task(y="-inf").write(tmp_path)).out)
    assert graph.readings([3]) == {}
    assert graph.readings([2, 3]) == pytest.approx({("x", "y"): 5 * math.log(10)})
    assert all(math.isfinite(cost) for arcs in graph.arcs for _, _, cost, _ in arcs)


def test_an_lm_in_which_no_sentence_ends_is_refused(run, tmp_path):
    with pytest.raises(GraphpipeError, match="No sentence can end"):
        run(two_word_task(**{"</s>": "-inf"}).write(tmp_path))


def test_ngrams_that_are_left_out_are_counted(run, tmp_path):
    impossible = {"<s> <s>": -1, "</s> <s>": -1, "</s> </s>": -1}
    unknown = {"<unk>": -3, "<SPOKEN_NOISE>": -3, "x <unk>": -3, "<unk> y": -3, "<SPOKEN_NOISE> x": -3}
    record = run(two_word_task(**impossible, **unknown, **{"<z>": -3, "<z> x": -3}).write(tmp_path))
    figures = record.figures("lm")
    assert (figures["impossible_ngrams"], figures["unknown_ngrams"], figures["unspelled_ngrams"]) == (3, 5, 2)


def test_an_unknown_word_with_a_spelling_stays(run, tmp_path):
    task = two_word_task(**{"<unk>": -3})
    task.lexicon.append(("<unk>", ("b", "a")))
    assert ("<unk>",) in Graph.of(run(task.write(tmp_path)).out).readings([3, 2])
