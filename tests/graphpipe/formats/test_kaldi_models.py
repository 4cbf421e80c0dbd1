"""Kaldi's tree, transition model and phone table."""

import random

import numpy as np
import pytest

from graphpipe.compile.hmm.inventory import list_hmms
from graphpipe.errors import GraphpipeError, InputError, LimitError
from graphpipe.formats.kaldi.phones import read_phones
from graphpipe.formats.kaldi.transitions import read_transition_model
from graphpipe.formats.kaldi.tree import read_tree
from graphpipe.types.hmm import NO_PDF
from tests.support.fuzz_openfst import damaged
from tests.support.hybrid import TOPOLOGIES, HybridModel
from tests.support.outside import kaldi

pytestmark = pytest.mark.bounds
TO_BINARY = "copy-tree tree tree.bin; copy-transition-model final.mdl final.mdl.bin"


def hmms_in(folder, suffix=""):
    return list_hmms(
        read_tree(folder / f"tree{suffix}"), read_transition_model(folder / f"final.mdl{suffix}")
    )


def assert_same(ours, theirs):
    assert np.array_equal(ours.contexts.hmm, theirs.contexts.hmm)
    assert np.array_equal(ours.ids, theirs.ids)
    for column, other in zip(ours.transitions, theirs.transitions, strict=True):
        assert column == pytest.approx(other, abs=1e-4)


@pytest.mark.parametrize("topology", TOPOLOGIES)
def test_binary_and_text_are_read_alike(tmp_path, topology):
    HybridModel.random(1, topology=topology).write(tmp_path)
    to_text = (
        "copy-tree --binary=false tree tree.txt; copy-transition-model --binary=false final.mdl final.mdl.txt"
    )
    kaldi(f"{TO_BINARY}; {to_text}", tmp_path)
    for suffix in (".bin", ".txt"):
        assert_same(hmms_in(tmp_path, suffix), hmms_in(tmp_path))
    assert hmms_in(tmp_path).is_chain == (TOPOLOGIES[topology][2] == 1)


def test_text_as_windows_saves_it(tmp_path):
    HybridModel.random(2).write(tmp_path)
    for name in ("tree", "final.mdl"):
        (tmp_path / f"{name}.win").write_text((tmp_path / name).read_text(), "utf-8-sig", newline="\r\n")
    assert_same(hmms_in(tmp_path, ".win"), hmms_in(tmp_path))


def test_an_old_tree_may_be_very_deep(tmp_path):
    questions = "".join(f"SE 0 [ {n} ] {{ CE {n} " for n in range(3000))
    text = f"ContextDependency 1 0 ToLength CE 3 ToPdf {questions} NULL {'} ' * 3000} EndContextDependency"
    (tmp_path / "tree").write_text(text)
    assert read_tree(tmp_path / "tree").num_pdfs == 3000


@pytest.mark.parametrize("key", [-1, 0, 1, 2])
def test_a_table_that_is_too_short_gives_no_pdf(tmp_path, key):
    HybridModel.random(2).write(tmp_path)
    (tmp_path / "tree").write_text(f"ContextDependency 3 1 ToPdf TE {key} 0 ( ) EndContextDependency")
    tree = read_tree(tmp_path / "tree")
    assert (tree.nodes.other[0], tree.nodes.other[1]) == (1, NO_PDF)
    with pytest.raises(GraphpipeError):
        list_hmms(tree, read_transition_model(tmp_path / "final.mdl"))


def test_a_wider_window_is_refused(tmp_path):
    HybridModel.random(3).write(tmp_path)
    (tmp_path / "tree").write_text(
        (tmp_path / "tree").read_text().replace("Dependency 3 1", "Dependency 5 2")
    )
    with pytest.raises(LimitError, match="window of 5 phones"):
        hmms_in(tmp_path)


def test_an_error_in_text_has_its_line(tmp_path):
    (tmp_path / "tree").write_text("ContextDependency 1 0 ToPdf\nSE 0 [ 1 ]\n{ CE 0\nCE x }")
    with pytest.raises(InputError, match=r"tree:4: this tree is damaged: it has 'x' where a whole number"):
        read_tree(tmp_path / "tree")


@pytest.mark.parametrize("suffix", ["", ".bin"])
@pytest.mark.parametrize("name", ["tree", "final.mdl"])
def test_damaged_files_are_refused_or_read_within_bounds(tmp_path, name, suffix):
    HybridModel.random(4, letters="a", positions=False).write(tmp_path)
    kaldi(TO_BINARY, tmp_path)
    rng, path, refused = random.Random(0), tmp_path / f"{name}{suffix}", 0
    whole = path.read_bytes()
    for content in [
        *(damaged(rng, whole) for _ in range(200)),
        *(whole[:n] for n in range(0, len(whole), 29)),
    ]:
        path.write_bytes(content)
        try:
            hmms_in(tmp_path, suffix)
        except GraphpipeError:
            refused += 1
    assert refused > 100


@pytest.mark.parametrize(
    ("names", "fault"),
    [
        ("<eps> a #0", "has 1 phones and hmm.model has 2: it has no phone with the id 2"),
        ("<eps> a b c #0", "has 3 phones and hmm.model has 2: c, with the id 3, is not in the model"),
        ("<eps> a b #0 #1 #nonterm_bos", None),
    ],
)
def test_the_phone_table_must_fit(tmp_path, names, fault):
    (tmp_path / "phones.txt").write_text("".join(f"{name} {n}\n" for n, name in enumerate(names.split())))
    if fault:
        with pytest.raises(InputError, match=fault):
            read_phones(tmp_path / "phones.txt", {1, 2})
    else:
        assert read_phones(tmp_path / "phones.txt", {1, 2}).names == ("<eps>", "a", "b")
