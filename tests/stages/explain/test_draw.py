import random
import re

import pytest
from pygraphviz import AGraph

from graphpipe.errors import GraphpipeError, LimitError
from tests.support.builders import BLANK, Task, random_ngrams
from tests.support.graphs import Graph
from tests.support.pages import AWKWARD_WORDS, svg_texts


def drawn(run, settings, *arguments, **keys):
    changes = {f"draw.{key}": value for key, value in keys.items()} | {"arguments": list(arguments)}
    return run(settings | changes, "draw").printouts[0].text


def stage_states(run, settings):
    labels = (node.attr["label"].split("\\n") for node in AGraph(string=drawn(run, settings, format="dot")))
    return {name: state.partition(":")[0] for name, state, *_ in labels}


def test_the_pipeline_shows_what_the_next_build_does(run, tmp_path):
    settings = Task.random(0).write(tmp_path / "in")
    assert set(stage_states(run, settings).values()) == {"compute"}
    run(settings)
    settings |= {"topology": "compact"}
    states, stages = stage_states(run, settings), run(settings).stages
    assert states["LG"] == "cached"
    assert {name for name, state in states.items() if state == "compute"} - {"report"} == {
        stage.name for stage in stages if not stage.cached
    }


def test_svg_needs_no_program_and_is_quiet(run, tmp_path, monkeypatch, capfd):
    monkeypatch.setenv("PATH", "")
    assert {"LG", "reads lm.arpa"} <= set(svg_texts(drawn(run, Task.random(0).write(tmp_path))))
    assert capfd.readouterr().err == ""


def test_a_whole_tlg_has_the_arcs_of_the_exported_file(run, tmp_path):
    settings = Task.random(1, order=1, num_words=3).write(tmp_path / "in")
    graph = Graph.of(run(settings).out)
    arrows = re.findall(r'(\d+) -> (\d+) \[label="(.*?)"', drawn(run, settings, graph="TLG", format="dot"))
    pairs = [(int(source), int(target)) for source, target, label in arrows for _ in label.split("\\n")]
    assert sorted(pairs) == sorted((state, arc[3]) for state, arcs in enumerate(graph.arcs) for arc in arcs)


@pytest.mark.parametrize("graph", ["G", "LG", "TLG"])
def test_the_path_around_a_sentence_has_its_words_and_cost(run, tmp_path, graph):
    task, words = Task.random(2), ["w1", "w0", "w1"]
    drawing = AGraph(string=drawn(run, task.write(tmp_path), *words, graph=graph, format="dot"))
    assert float(drawing.graph_attr["label"].split()[-1].removesuffix("\\n")) == pytest.approx(
        task.sentence_cost(words), abs=1e-3
    )
    onward = {edge[0]: edge for edge in drawing.edges() if edge.attr["penwidth"]}
    state, labels = "0", []
    while state in onward:
        labels.append(onward[state].attr["label"].partition("/")[0].rpartition(":")[2])
        state = onward[state][1]
    assert [label for label in labels if label.startswith("w")] == words
    assert drawing.get_node(state).attr["peripheries"] == "2"


def test_a_tangled_graph_is_laid_out_by_springs(run, tmp_path):
    settings = Task.random(3, num_words=20).write(tmp_path)
    assert 'layout="neato"' in drawn(run, settings, graph="TLG", format="dot")
    assert any(text.startswith("TLG: ") for text in svg_texts(drawn(run, settings, graph="TLG")))


def test_words_stay_text(run, tmp_path):
    ngrams = {(word,): (-1, None) for word in ["<s>", "</s>", *AWKWARD_WORDS]}
    ngrams |= {(word, "</s>"): (-1, None) for word in AWKWARD_WORDS}
    settings = Task([BLANK, "a"], [(word, ("a",)) for word in AWKWARD_WORDS], ngrams).write(tmp_path)
    texts = svg_texts(drawn(run, settings, *AWKWARD_WORDS))
    assert {" ".join(AWKWARD_WORDS), *AWKWARD_WORDS, *(f"{word}/2.30" for word in AWKWARD_WORDS)} <= set(
        texts
    )


def test_what_cannot_be_drawn_is_refused(run, tmp_path):
    words = [f"w{number}" for number in range(1200)]
    task = Task([BLANK, "a"], [(word, ("a",)) for word in words], random_ngrams(random.Random(0), words, 1))
    settings = task.write(tmp_path)
    with pytest.raises(LimitError, match="too many to draw"):
        drawn(run, settings, graph="G")
    with pytest.raises(GraphpipeError, match=r"\[nowhere\], after \[w1\]"):
        drawn(run, settings, "w1 nowhere")
    with pytest.raises(GraphpipeError, match="no part around a sentence"):
        drawn(run, settings, "w1", graph="pipeline")
