"""The finished graph against fstreplace and Kaldi's programs."""

import itertools
import math
import random
import sys

import kaldifst
import pytest

from graphpipe.formats.openfst import read_word_graph
from graphpipe.fst.topological_sort import epsilon_order
from tests.support.builders import Task, arpa_text, random_ngrams
from tests.support.graphs import Graph, read_table
from tests.support.outside import PROJECT, kaldi, shared
from tests.support.slots import slot_notes, word_task, write
from tests.support.spelled import frames_of

pytestmark = pytest.mark.bounds
TAGS = {"A": "<A_SLOT>", "B": "<B>", "C": "$C"}
WORDS = [f"w{index}" for index in range(6)]


def random_grammar(rng, inner_tags):
    """The options of a slot, its file, and its meaning as OpenFst text. Slot and LM share words."""
    labels = [*rng.sample(WORDS, 3), *inner_tags]
    if rng.random() < 0.4:
        counts = {tuple(rng.choices(labels, k=rng.randint(1, 3))): rng.randint(1, 9) for _ in range(4)}
        lines, fresh = ["1"], itertools.count(2)
        for phrase, count in counts.items():
            states, cost = [0, *(next(fresh) for _ in phrase[1:]), 1], math.log(sum(counts.values()) / count)
            for place, word in reversed(list(enumerate(phrase))):
                lines.append(f"{states[place]} {states[place + 1]} {word} {word} {0 if place else cost}")
        listed = "".join(f"{' '.join(phrase)}\t{count}\n" for phrase, count in counts.items())
        return {}, listed, "\n".join(reversed(lines)) + "\n"
    # A word always leads to a later pair of states, and an epsilon may lead back within a pair.
    arcs = [(0, 2, labels[0]), (2, 4, labels[-1]), (4, 4, labels[1])][: rng.randint(2, 3)]
    for _ in range(rng.randint(2, 7)):
        source, target = sorted(rng.choices(range(5), k=2), key=lambda state: state // 2)
        arcs.append(
            (source, target, rng.choice([*labels, "<eps>"]) if source // 2 < target // 2 else "<eps>")
        )
    text = ""
    for source, target, word in arcs:
        output = rng.choice([word, word, "<eps>", "written"]) if word in WORDS else word
        text += f"{source} {target} {word} {output} {rng.uniform(0.1, 2):.3f}\n"
    text += f"4 0.5\n{rng.randrange(4)} 1.5\n"
    return {"determinize": rng.random() < 0.8}, text, text


def write_words(folder):
    names = ["<eps>", *WORDS, "written", "#0", "<s>", "</s>", *TAGS.values()]
    write(folder, "words.txt", "".join(f"{name} {index}\n" for index, name in enumerate(names)))
    return names


def replace_with_openfst(folder, meanings):
    """G by fstreplace, as a Graph whose input labels are word ids."""
    names, slots = write_words(folder), ""
    for name, text in meanings.items():
        write(folder, f"{name}.meaning", text)
        slots += f" <(fstcompile --isymbols=words.txt --osymbols=words.txt {name}.meaning)"
        slots += f" {names.index(TAGS[name])}"
    kaldi(
        f"""arpa2fst --disambig-symbol='#0' --read-symbol-table=words.txt lm.arpa root.fst
        fstreplace --epsilon_on_replace root.fst 99 {slots} |
            fstrmsymbols <(echo {names.index("#0")}) > replaced.fst""",
        folder,
    )
    return Graph(folder / "replaced.fst", folder / "words.txt"), names


@pytest.mark.parametrize(
    ("seed", "optimize"),
    [(seed, "direct") for seed in range(24)]
    + [(seed, optimize) for seed in range(24, 28) for optimize in ("determinize_star", "determinize")],
)
def test_random_nested_grammars(tmp_path, run, seed, optimize):
    rng, spelled = random.Random(seed), Task.random(seed)
    ngrams = random_ngrams(rng, [*WORDS[:3], TAGS["A"], TAGS["B"]], order=rng.randint(1, 4))
    task = Task(spelled.tokens, spelled.lexicon, ngrams)
    slots, meanings = {}, {}
    for name, inner in {"A": [TAGS["B"]], "B": [TAGS["C"]], "C": []}.items():
        text = ""
        while not text or not all(tag in text for tag in inner):
            options, text, meanings[name] = random_grammar(rng, inner)
        slots[name] = {"file": write(tmp_path, f"{name}.txt", text), **options}
    run(task.write(tmp_path) | {"slots": slots, "optimize": optimize})
    ours, (reference, names) = Graph.of(tmp_path / "out"), replace_with_openfst(tmp_path, meanings)

    compared = 0
    for _ in range(25):
        tokens = [token for _, word in rng.choices(task.lexicon, k=rng.randint(0, 3)) for token in word][:5]
        expected = {}
        for spoken in task.sentences_spelled(tokens):
            for written, cost in reference.readings(map(names.index, spoken)).items():
                expected[written] = min(cost, expected.get(written, math.inf))
        assert ours.readings(frames_of(task.tokens, tokens)) == pytest.approx(expected, abs=0.01)
        compared += len(expected)
    assert compared
    graph = read_word_graph(tmp_path / "out/TLG.fst", any_table(tmp_path), "words").fst
    assert epsilon_order(graph) is not None


def any_table(folder):
    write(folder, "any.txt", "<eps> 0\n" + "".join(f"label{n} {n}\n" for n in range(1, 50)))
    return folder / "any.txt"


def test_an_lm_as_a_slot(tmp_path, run):
    rng, spelled = random.Random(1), Task.random(1)
    inner = Task(spelled.tokens, spelled.lexicon, random_ngrams(rng, WORDS[2:], order=3))
    task = Task(spelled.tokens, spelled.lexicon, random_ngrams(rng, [*WORDS[:3], TAGS["A"]], order=3))
    run(task.write(tmp_path) | {"slots": {"A": write(tmp_path, "inner.lm", arpa_text(inner.ngrams))}})
    write_words(tmp_path)
    text = kaldi(
        """arpa2fst --disambig-symbol='#0' --read-symbol-table=words.txt inner.lm |
            fstprint --isymbols=words.txt --osymbols=words.txt""",
        tmp_path,
    )
    ours, (reference, names) = Graph.of(tmp_path / "out"), replace_with_openfst(tmp_path, {"A": text})
    for words in itertools.product(task.lexicon[:6], repeat=2):
        spoken = tuple(word for word, _ in words)
        found = ours.readings(frames_of(task.tokens, [token for _, tokens in words for token in tokens]))
        assert found[spoken] == pytest.approx(reference.readings(map(names.index, spoken))[spoken], abs=1e-3)


def test_stochasticity_is_that_of_fstisstochastic(tmp_path, run):
    root = "0 1 w0 w0 0.9\n0 1 <A_SLOT> <A_SLOT> 0.7\n1 0 <eps> <eps> 0.4\n1 0.5\n"
    grammar = "".join(f"0 1 {word} {word}\n" for word in WORDS) + "1 2 w0 w0 3.0\n2\n"
    record = run(word_task(tmp_path, WORDS, root) | {"slots": {"A": write(tmp_path, "a.txt", grammar)}})
    printed = kaldi(
        f"""for f in lm a; do fstcompile --isymbols=words.txt --osymbols=words.txt $f.txt $f.fst; done
        fstisstochastic lm.fst || true
        fstreplace --epsilon_on_replace lm.fst 99 a.fst {write_words(tmp_path).index("<A_SLOT>")} |
            fstisstochastic || true""",
        tmp_path,
    )
    (figures,) = (figures for figures in slot_notes(record) if "stochasticity_before" in figures)
    found = figures["stochasticity_before"] + figures["stochasticity_after"]
    assert found == pytest.approx(list(map(float, printed.split())), abs=1e-4)


def chain(labels):
    text = "".join(f"{place} {place + 1} {label}\n" for place, label in enumerate(labels))
    return kaldifst.compile(f"{text}{len(labels)}\n", acceptor=True)


def cost_in(graph, ids, labels, words):
    paths = kaldifst.compose(chain(labels), graph)
    kaldifst.arcsort(paths, sort_type="olabel")
    best = kaldifst.shortest_path(kaldifst.compose(paths, chain([ids[word] for word in words])))
    assert best.num_states, words
    return kaldifst.get_linear_symbol_sequence(best)[3].value


def test_the_held_out_sentences_of_crosswoz_cost_what_they_do_with_kaldi(tmp_path, run):
    data = shared("data/public/zh-crosswoz")
    lists = {name.upper(): data / f"{name}.txt" for name in ("hotel", "restaurant", "attraction")}
    files = [data / name for name in ("tokens.txt", "lexicon.txt", "lm.slots.arpa")]
    run(dict(zip(["lang.tokens", "lang.lexicon", "lm.arpa"], files, strict=True)) | {"slots": lists})
    slots = " ".join(f"--slot '{name}={path}'" for name, path in lists.items())
    quoted = " ".join(f"'{path}'" for path in [*files, tmp_path / "kaldi"])
    kaldi(f"{sys.executable} -m benchmarks.slots_recipe {quoted} {slots} --no-topology", PROJECT)

    tokens = {name: column + 1 for column, name in read_table(data / "tokens.txt").items()}
    graphs = {}
    for folder, name in (("out", "TLG.fst"), ("kaldi", "LG.fst")):
        ids = {word: index for index, word in read_table(tmp_path / folder / "words.txt").items()}
        graphs[folder] = kaldifst.StdVectorFst.read(str(tmp_path / folder / name)), ids
    for line in (data / "heldout.tsv").read_text(encoding="utf-8").splitlines():
        words = line.partition("\t")[0].split()
        labels = [tokens[character] for character in "".join(words)]
        frames = [frame for label in labels for frame in (label, tokens["<blank>"])]
        expected = cost_in(*graphs["kaldi"], labels, words)
        assert cost_in(*graphs["out"], frames, words) == pytest.approx(expected, abs=0.02), line
