"""L, in k2's form and in OpenFst's, read back into spellings."""

import math
import os
import pickle
import random
import zipfile

import numpy as np
import pytest

from graphpipe.errors import InputError
from graphpipe.formats.k2 import read_k2_fsa
from graphpipe.formats.lexicon_fst import read_lexicon_fst
from graphpipe.types.tokens import Tokens
from tests.support.builders import Task
from tests.support.fuzz_openfst import damaged
from tests.support.k2_files import as_k2_dict, lexicon_arcs, save_pt, table_text, with_blank_first, word_table
from tests.support.outside import kaldi

TASK = with_blank_first(Task.random(0))
WORDS = word_table(TASK)


def read(path, task=TASK, first_id=0, words=WORDS):
    path.with_name("words.txt").write_text(table_text(words))
    tokens = Tokens(tuple(task.tokens), task.tokens.index("<blk>"), first_id=first_id)
    return read_lexicon_fst(path, tokens, path.with_name("words.txt"))


def entries(lexicon, task=TASK):
    spellings = lexicon.spellings
    return sorted(
        (lexicon.words.names[word], tuple(task.tokens[label - 1] for label in spellings.labels_of(row)))
        for row, word in enumerate(spellings.word)
    )


def save_text(path, arcs, *finals):
    ordered = sorted(arcs, key=lambda arc: arc[0])
    path.write_text("\n".join([*(" ".join(map(str, arc)) for arc in ordered), *map(str, finals)]))
    return path


@pytest.mark.parametrize("silence", [None, ("a", 0.5), ("b", 0.2)])
@pytest.mark.parametrize("seed", range(8))
def test_icefalls_shapes(tmp_path, seed, silence):
    task = with_blank_first(Task.random(seed))
    save_pt(tmp_path / "L.pt", as_k2_dict(*lexicon_arcs(task, WORDS, silence)))
    lexicon, found = read(tmp_path / "L.pt", task)
    assert entries(lexicon, task) == sorted(task.lexicon)
    assert list(lexicon.words.names) == WORDS
    assert not lexicon.spellings.cost.any()
    assert found == (silence and (task.tokens.index(silence[0]) + 1, pytest.approx(silence[1])))


@pytest.mark.parametrize("first_id", [0, 1])
def test_openfst_files_with_either_numbering(tmp_path, first_id):
    arcs, loop = lexicon_arcs(TASK, WORDS, first_id=first_id)
    assert entries(read(save_text(tmp_path / "L.txt", arcs[1:], loop), first_id=first_id)[0]) == sorted(
        TASK.lexicon
    )
    save_text(tmp_path / "L.txt", arcs, loop)
    kaldi("fstcompile L.txt | fstarcsort --sort_type=olabel > L.fst", tmp_path)
    # The loop for #0 shows the numbering, whatever that of the token file.
    assert entries(read(tmp_path / "L.fst", first_id=1 - first_id)[0]) == sorted(TASK.lexicon)


def test_kaldis_shape_with_names_costs_and_a_mark_after_silence(tmp_path):
    half = math.log(2)
    arcs = [(0, 1, "<eps>", "<eps>", half), (0, 2, "c", "<eps>", half), (2, 1, "#2", "<eps>", 0)]
    arcs += [(3, 2, "c", "<eps>", 0), (1, 4, "a", "w1", 1.5), (4, 5, "b", "<eps>", 0), (1, 1, "#0", "#0", 0)]
    arcs += [(5, 1, "#1", "<eps>", half), (5, 3, "#1", "<eps>", half)]
    lexicon, silence = read(save_text(tmp_path / "L.txt", arcs, 1))
    assert entries(lexicon) == [("w1", ("a", "b"))]
    assert lexicon.spellings.cost.tolist() == pytest.approx([1.5])
    assert silence == (TASK.tokens.index("c") + 1, pytest.approx(0.5))


def test_no_silence_need_follow_a_word_that_ends_in_it(tmp_path):
    sil, none = -math.log(0.2), -math.log(0.8)
    arcs = [(0, 1, "<eps>", "<eps>", none), (0, 1, "c", "<eps>", sil), (2, 1, "c", "<eps>", 0)]
    arcs += [(1, 1, "c", "w1", 0.25), (1, 1, "a", "w2", none), (1, 2, "a", "w2", sil)]
    lexicon, silence = read(save_text(tmp_path / "L.txt", arcs, 1))
    assert entries(lexicon) == [("w1", ("c",)), ("w2", ("a",))]
    assert lexicon.spellings.cost.tolist() == [0.25, 0]
    assert silence == (TASK.tokens.index("c") + 1, pytest.approx(0.2))


_SILENT_START = [(0, 1, 0, 0, 0.693147), (0, 2, 0, 0, 0.693147), (2, 1, 3, 0, 0), (1, 1, 1, 5, 0.693147)]


@pytest.mark.parametrize(
    ("arcs", "finals", "message"),
    [
        ([(0, 1, 1, 5, 0), (1, 0, 2, 0, 0)], [0, 1], "2 final states"),
        ([(0, 1, 1, 5, 0), (1, 0, 2, 6, 0)], [0], "each output one word"),
        ([(0, 0, 1, 5, 0), (0, 0, 2, 0, 0)], [0], "each output one word"),
        ([(0, 1, 1, 5, 0), (1, 1, 2, 0, 0), (1, 0, 2, 0, 0)], [0], "cycles"),
        ([(0, 1, 2, 0, 0), (1, 1, 1, 5, 0)], [1], "choice between silence and none"),
        (_SILENT_START, [1], "only some words"),
        ([*_SILENT_START, (1, 2, 1, 5, 3)], [1], "depends on the word"),
        ([(0, 0, 1, 1, 0), (0, 0, 2, 2, 0)], [0], "an acceptor"),
        ([(0, 0, 1, 5, 0), (0, 0, 501, WORDS.index("#0"), 0)], [0], "does not fit the token file"),
        ([(0, 0, 1, 5, 0), (0, 0, 77, 6, 0)], [0], "does not fit the token file"),
        ([(0, 0, 1, 500, 0)], [0], "not in the symbol table"),
    ],
)
def test_other_shapes_are_refused_by_name(tmp_path, arcs, finals, message):
    with pytest.raises(InputError, match=message):
        read(save_text(tmp_path / "L.txt", arcs, *finals))


def test_a_list_of_one_graph_is_read(tmp_path):
    saved = as_k2_dict(*lexicon_arcs(TASK, WORDS))
    head = [1, 0, 0, saved["arcs"][:, 1].max() + 1, 0, len(saved["arcs"])]
    save_pt(tmp_path / "L.pt", saved | {"arcs": np.append(head, saved["arcs"]).astype(np.int32)})
    assert entries(read(tmp_path / "L.pt")[0]) == sorted(TASK.lexicon)


class MakesAFolder:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


def test_a_pt_file_cannot_run_code(tmp_path):
    save_pt(tmp_path / "L.pt", {"arcs": MakesAFolder(tmp_path / "made")})
    with pytest.raises(InputError, match=r"asks for the Python object '\w+\.mkdir'"):
        read(tmp_path / "L.pt")
    (tmp_path / "L.pt").write_bytes(pickle.dumps(MakesAFolder(tmp_path / "made")))
    with pytest.raises(InputError, match="not a whole dict of tensors"):
        read(tmp_path / "L.pt")
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize("saved", [{"model": 1}, [1], {"arcs": np.zeros((2, 3), np.int32)}])
def test_other_torch_files_are_refused(tmp_path, saved):
    save_pt(tmp_path / "L.pt", saved)
    with pytest.raises(InputError, match=r"torch\.save"):
        read_k2_fsa(tmp_path / "L.pt")


@pytest.mark.filterwarnings("ignore")
def test_damaged_pt_files_give_a_message_or_a_lexicon(tmp_path):
    path, rng, refused = tmp_path / "L.pt", random.Random(0), 0
    save_pt(path, as_k2_dict(*lexicon_arcs(TASK, WORDS, ("a", 0.5))))
    whole = path.read_bytes()
    with zipfile.ZipFile(path) as archive:
        contents = {name: archive.read(name) for name in archive.namelist()}
    for _ in range(600):
        # Damage inside an entry gets past the archive's checksums only if they are made anew.
        if victim := rng.choice([None, *contents]):
            with zipfile.ZipFile(path, "w") as archive:
                for name, content in contents.items():
                    archive.writestr(name, damaged(rng, content) if name == victim else content)
        else:
            path.write_bytes(damaged(rng, whole))
        try:
            read(path)
        except InputError:
            refused += 1
    assert 300 < refused < 600
