"""Small Kaldi models drawn from a seed, and Kaldi's own graphs for them."""

import itertools
import math
import random
import runpy
from dataclasses import dataclass

from .builders import Task
from .graphs import Graph
from .outside import PROJECT, kaldi

# The benchmark's peer. The checkout is not on the path, where it would hide the installed package.
RECIPE = runpy.run_path(str(PROJECT / "benchmarks/hclg_recipe.py"))
WHOLE_RECIPE = "".join(RECIPE[step] for step in ("L", "G", "LG", "HCLG"))
# Each emitting state's forward class, self-loop class and destinations.
CHAIN = [(0, 1, [0, 1])]
THREE_STATES = [(0, 0, [0, 1]), (1, 1, [1, 2]), (2, 2, [2, 3])]
SILENCE = [(0, 0, [0, 1, 2, 3]), *((n, n, [1, 2, 3, 4]) for n in (1, 2, 3)), (4, 4, [4, 5])]
# The first chain models: no self-loop on the first state, from which the second can be skipped.
SKIPPING = [(0, 0, [1, 2]), (1, 1, [1, 2])]
RETURNING = [(0, 0, [1, 0]), (1, 1, [0, 1, 2])]
# Of silence and of the other phones, and the self-loop scale that Kaldi's recipes use with them.
TOPOLOGIES = {
    "chain": (CHAIN, CHAIN, 1.0),
    "three_states": (SILENCE, THREE_STATES, 0.1),
    "skipping": (SKIPPING, SKIPPING, 1.0),
    "returning": (RETURNING, THREE_STATES, 0.1),
}
WINDOWS = {"monophone": (1, 0), "left_biphone": (2, 1), "right_biphone": (2, 0), "triphone": (3, 1)}


@dataclass
class HybridModel:
    """A node of the tree is a pdf, or a key, the values for yes, and two nodes."""

    phones: list
    topologies: dict
    window: tuple
    roots: dict  # by phone
    rng: random.Random

    @staticmethod
    def random(seed, window="triphone", topology="three_states", letters="abc", positions=True):
        rng = random.Random(seed)
        marks = ["_B", "_E", "_I", "_S"] if positions else [""]
        phones = [
            "<eps>",
            *dict.fromkeys(["SIL", *(base + mark for base in ["SIL", *letters] for mark in marks)]),
        ]
        (width, centre), pdfs = WINDOWS[window], itertools.count()

        def grow(depth, keys):
            if not depth or rng.random() < 0.15:
                return next(pdfs)
            key = rng.choice(keys)
            values = range(3) if key < 0 else range(len(phones))
            return (
                key,
                sorted(rng.sample(values, len(values) // 2)),
                grow(depth - 1, keys),
                grow(depth - 1, keys),
            )

        roots = {base: grow(3, range(-1, width)) for base in letters}
        # Most models' silence ignores its neighbours, but not all.
        roots["SIL"] = grow(2, range(-1, width) if seed % 2 else [-1])
        bases = {phone: name.partition("_")[0] for phone, name in enumerate(phones) if phone}
        topologies = {phone: TOPOLOGIES[topology][base != "SIL"] for phone, base in bases.items()}
        return HybridModel(phones, topologies, (width, centre), {p: roots[b] for p, b in bases.items()}, rng)

    def pdf(self, window, pdf_class):
        node = self.roots[window[self.window[1]]]
        while isinstance(node, tuple):
            key, values, yes, no = node
            node = yes if (pdf_class if key < 0 else window[key]) in values else no
        return node

    def rows(self):
        width, centre = self.window
        windows = [w for w in itertools.product(range(len(self.phones)), repeat=width) if w[centre]]
        return sorted(
            {
                (window[centre], state, self.pdf(window, forward), self.pdf(window, loop))
                for window in windows
                for state, (forward, loop, _) in enumerate(self.topologies[window[centre]])
            }
        )

    def write(self, folder):
        """Write the three files as text, and return the settings that name them."""
        rows = self.rows()
        # A question can be one whose answer is known, so only the pdfs that are reached are numbered.
        numbers = {pdf: n for n, pdf in enumerate(sorted({pdf for row in rows for pdf in row[2:]}))}
        files = {
            "hmm.tree": ("tree", self._tree_text(numbers)),
            "hmm.model": (
                "final.mdl",
                self._model_text([(*r[:2], numbers[r[2]], numbers[r[3]]) for r in rows]),
            ),
            "lang.tokens": ("phones.txt", "".join(f"{p} {n}\n" for n, p in enumerate([*self.phones, "#0"]))),
        }
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in files.values():
            (folder / name).write_text(text)
        return {key: str(folder / name) for key, (name, _) in files.items()}

    def _tree_text(self, numbers):
        def text(node):
            if not isinstance(node, tuple):
                return f"CE {numbers.get(node, 0)}"
            key, values, yes, no = node
            return f"SE {key} [ {' '.join(map(str, values))} ]\n{{ {text(yes)} {text(no)} }}"

        (width, centre), table = self.window, " ".join(map(text, self.roots.values()))
        root = f"TE {centre} {len(self.phones)} ( NULL {table} )"
        return f"ContextDependency {width} {centre} ToPdf {root}\nEndContextDependency "

    def _model_text(self, rows):
        has_tuples = CHAIN in self.topologies.values()
        lines = ["<TransitionModel>", "<Topology>"]
        for phone, states in self.topologies.items():
            lines.append(f"<TopologyEntry> <ForPhones> {phone} </ForPhones>")
            for state, (forward, loop, destinations) in enumerate(states):
                classes = f"<ForwardPdfClass> {forward} <SelfLoopPdfClass>" if has_tuples else "<PdfClass>"
                transitions = " ".join(f"<Transition> {to} {1 / len(destinations)}" for to in destinations)
                lines.append(f"<State> {state} {classes} {loop} {transitions} </State>")
            lines.append(f"<State> {len(states)} </State> </TopologyEntry>")
        log_probs = [0.0]
        for phone, state, *_ in rows:
            counts = [self.rng.uniform(1, 5) for _ in self.topologies[phone][state][2]]
            log_probs += [math.log(count / sum(counts)) for count in counts]
        tag = "Tuples" if has_tuples else "Triples"
        lines += [
            "</Topology>",
            f"<{tag}> {len(rows)}",
            *(" ".join(map(str, r[: 3 + has_tuples])) for r in rows),
        ]
        lines += [
            f"</{tag}>",
            f"<LogProbs> [ {' '.join(map(str, log_probs))} ] </LogProbs>",
            "</TransitionModel>",
            "",
        ]
        return "\n".join(lines)


def write_hybrid_task(folder, seed=0, task=None, **options):
    """A model, a lexicon and an LM. Returns the settings."""
    return (task or Task.random(seed)).write(folder) | HybridModel.random(seed, **options).write(folder)


def run_kaldi_recipe(settings, out, self_loop_scale, script=WHOLE_RECIPE, probability=0.5):
    out.mkdir(parents=True, exist_ok=True)
    phones, lexicon = (out / settings[key] for key in ("lang.tokens", "lang.lexicon"))
    RECIPE["write_lang"](out, phones, lexicon, probability=probability)
    files = {"TREE": "hmm.tree", "MODEL": "hmm.model", "ARPA": "lm.arpa"}
    variables = "".join(f"{name}='{settings.get(key)}'\n" for name, key in files.items())
    kaldi(f"{variables}LOOP_SCALE={self_loop_scale}\n{script}", out)
    return out


def read_hclg(folder):
    kaldi(f"fstconvert --fst_type=vector {folder.name}/HCLG.fst {folder.name}.fst", folder.parent)
    return Graph(folder.parent / f"{folder.name}.fst", folder / "words.txt")


def random_inputs(graph, rng, max_words=4):
    """The input labels of a path to a final state, or of a few words, since homophones multiply."""
    state, labels, words = graph.start, [], 0
    while words <= max_words and len(labels) < 100 and graph.arcs[state]:
        if graph.finals[state] < math.inf and rng.random() < 0.5:
            break
        label, word, _, state = rng.choice(graph.arcs[state])
        labels, words = labels + [label] * bool(label), words + bool(word)
    return labels


def assert_same_readings(ours, theirs, seed, count=40):
    """On paths of either graph, and on what a small change makes of them."""
    rng, accepted = random.Random(seed), 0
    paths = [random_inputs(graph, rng) for graph in (ours, theirs) for _ in range(count)]
    spliced = [
        a[: rng.randint(0, len(a))] + b[rng.randint(0, len(b)) :] for a, b in itertools.pairwise(paths)
    ]
    for labels in paths + spliced:
        found, expected = ours.readings(labels), theirs.readings(labels)
        assert found.keys() == expected.keys(), labels
        # Kaldi's minimization rounds each cost to 1/1024.
        assert all(abs(found[words] - cost) < 0.02 for words, cost in expected.items()), (found, expected)
        accepted += any(expected)
    assert accepted > count // 8
