"""k2's files and icefall's folders, read and written apart from graphpipe's own code."""

import io
import math
import pickle
import sys
import types
import zipfile
from collections import Counter, OrderedDict
from unittest import mock

import numpy as np

from .graphs import Graph, read_table


class _Ragged:
    def __setstate__(self, state):
        splits, _, values = state
        self.rows = [row.tolist() for row in np.split(values, splits[1:-1])]


def load_pt(path):
    with zipfile.ZipFile(path) as archive:

        class Unpickler(pickle.Unpickler):
            def persistent_load(self, reference):
                return np.frombuffer(archive.read(f"archive/data/{reference[2]}"), "<i4")

            def find_class(self, module, name):
                known = {"_rebuild_tensor_v2": lambda data, _, shape, *rest: data.reshape(shape)}
                return (known | {"RaggedTensor": _Ragged, "IntStorage": None, "OrderedDict": dict})[name]

        return Unpickler(io.BytesIO(archive.read("archive/data.pkl"))).load()


class K2Graph(Graph):
    """Label 0 reads the blank, as in k2's searches. So `readings` takes columns plus one, as for OpenFst."""

    def __init__(self, path):
        saved, names = load_pt(path), read_table(path.with_name("words.txt"))
        rows, aux = saved["arcs"], saved["aux_labels"]
        outputs = aux.rows if isinstance(aux, _Ragged) else [[word] for word in aux.tolist()]
        self.start, self.words = 0, {}
        self.finals = [math.inf] * (rows[:, 1].max() + 1)
        self.arcs = [[] for _ in self.finals]
        for (source, target, label, _), score, output in zip(
            rows.tolist(), rows.view(np.float32)[:, 3].tolist(), outputs, strict=True
        ):
            text = " ".join(names[word] for word in output if word > 0)
            self.words[text] = text
            if label == -1:
                self.finals[source] = -score
            else:
                self.arcs[source].append((label + 1, text, -score, target))

    def readings(self, labels):
        # Paths may cut the same words into arcs differently. The cheapest comes last, and stays.
        readings = sorted(super().readings(labels).items(), key=lambda reading: -reading[1])
        return {tuple(" ".join(words).split()): cost for words, cost in readings}


def save_pt(path, saved):
    """As torch.save does, with Python's own pickler. Arrays must be int32, and may be views."""
    torch, utils, storages = types.ModuleType("torch"), types.ModuleType("torch._utils"), []
    torch.IntStorage = type("IntStorage", (), {"__module__": "torch"})
    utils._rebuild_tensor_v2 = type("_rebuild_tensor_v2", (), {"__module__": "torch._utils"})

    class Pickler(pickle.Pickler):
        def reducer_override(self, value):
            if not isinstance(value, np.ndarray):
                return NotImplemented
            base = value if value.base is None else value.base
            offset, strides = (
                (value.ctypes.data - base.ctypes.data) // 4,
                tuple(s // 4 for s in value.strides),
            )
            arguments = (bytearray(base.tobytes()), offset, value.shape, strides, False, OrderedDict())
            return utils._rebuild_tensor_v2, arguments

        def persistent_id(self, value):
            if not isinstance(value, bytearray):
                return None
            storages.append(value)
            return "storage", torch.IntStorage, str(len(storages) - 1), "cpu", len(value) // 4

    pickled = io.BytesIO()
    with mock.patch.dict(sys.modules, {"torch": torch, "torch._utils": utils}):
        Pickler(pickled, protocol=2).dump(saved)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(f"{path.stem}/data.pkl", pickled.getvalue())
        for key, storage in enumerate(storages):
            archive.writestr(f"{path.stem}/data/{key}", storage)


def as_k2_dict(arcs, final_state):
    """From arcs as (source, target, input, output, cost), where `final_state` is final at no cost."""
    end = max(max(arc[:2]) for arc in arcs) + 1
    ordered = sorted([*arcs, (final_state, end, -1, -1, 0)], key=lambda arc: arc[0])
    table = np.array([(*arc[:3], 0, arc[3]) for arc in ordered], np.int32)
    table.view(np.float32)[:, 3] = [-arc[4] for arc in ordered]
    return {"arcs": table[:, :4], "aux_labels": table[:, 4], "labels_version": 0}


def word_table(task):
    """In icefall's order, with words that neither L nor G uses, and against the order of the LM."""
    words = sorted({ngram[0] for ngram in task.ngrams} - {"<s>", "</s>"}, reverse=True)
    return ["<eps>", "!SIL", "<UNK>", *words, "#0", "<s>", "</s>"]


def lexicon_arcs(task, words, silence=None, first_id=0):
    """L_disambig as the recipes make it, and its final state. `silence` is a token and its probability."""
    ids = {token: column + first_id for column, token in enumerate(task.tokens)}
    backoff, loop, free = len(task.tokens) + first_id, int(bool(silence)), 3 if silence else 1
    endings, arcs, marks = [(loop, 0)], [(loop, loop, backoff, words.index("#0"), 0)], Counter()
    if silence:
        endings = [(loop, -math.log(1 - silence[1])), (2, -math.log(silence[1]))]
        arcs += [(0, state, 0, 0, cost) for state, cost in endings] + [(2, loop, ids[silence[0]], 0, 0)]
    for word, spelling in task.lexicon:
        marks[spelling] += 1
        is_ambiguous = sum(other[: len(spelling)] == spelling for _, other in task.lexicon) > 1
        labels = [ids[token] for token in spelling] + [backoff + marks[spelling]] * is_ambiguous
        state, output = loop, words.index(word)
        for label in labels[:-1]:
            arcs.append((state, free, label, output, 0))
            state, output, free = free, 0, free + 1
        arcs += [(state, target, labels[-1], output, cost) for target, cost in endings]
    return arcs, loop


def table_text(names):
    return "".join(f"{name} {index}\n" for index, name in enumerate(names))


def write_icefall_folder(data, task):
    """What icefall's prepare.sh leaves, less the lexicon and the ARPA file. Returns the lang folder."""
    import kaldilm

    lang, words = data / "lang_bpe_500", word_table(task)
    lang.mkdir(parents=True)
    (data / "lm").mkdir()
    (lang / "words.txt").write_text(table_text(words))
    (lang / "tokens.txt").write_text(table_text([*task.tokens, *(f"#{mark}" for mark in range(9))]))
    save_pt(lang / "L_disambig.pt", as_k2_dict(*lexicon_arcs(task, words)))
    arpa = task.write(data.parent / "sources")["lm.arpa"]
    text = kaldilm.arpa2fst(arpa, disambig_symbol="#0", read_symbol_table=str(lang / "words.txt"))
    (data / "lm" / "G_3_gram.fst.txt").write_text(text)
    return lang


def with_blank_first(task):
    task.tokens.sort(key=lambda token: token != "<blk>")
    return task
