import gzip
import math

import numpy as np
import pytest

from graphpipe.errors import InputError
from graphpipe.formats.openfst import (
    looks_like_fst,
    read_labelled_fst,
    read_word_graph,
    write_const_fst,
    write_vector_fst,
)
from graphpipe.formats.symbol_table import read_symbol_table
from tests.support.fuzz import fuzz
from tests.support.outside import kaldi, shared

TEXT = "3 1 a a 0.5\n3 1 b B\n1 2 <eps> <eps> -1.25e-1\n1 2 c c 2\n2 1.5\n"
PATHS = {("a", "a"): 1.875, ("b", "B"): 1.375, ("a c", "a c"): 4.0, ("b c", "B c"): 3.5}
TABLE = "<eps> 0\nc 1\nb 2\nB 3\na 4\n#0 5\n<s> 6\n</s> 7\n"


def paths(graph):
    """The cost of each pair of input and output, for a graph without cycles."""
    found, pending = {}, [(0, (), (), 0.0)]
    while pending:
        state, inputs, outputs, cost = pending.pop()
        if graph.fst.finals[state] < math.inf:
            key = tuple(" ".join(graph.words.names[i] for i in side if i) for side in (inputs, outputs))
            found[key] = min(found.get(key, math.inf), cost + graph.fst.finals[state])
        for ilabel, olabel, weight, target in graph.fst.arcs_of(state).tolist():
            pending.append((target, (*inputs, ilabel), (*outputs, olabel), cost + weight))
    return found


@pytest.fixture
def read(tmp_path):
    def read(content, table=None):
        (tmp_path / "g").write_bytes(content.encode() if isinstance(content, str) else content)
        (tmp_path / "words.txt").write_text(table or "")
        return read_word_graph(tmp_path / "g", tmp_path / "words.txt" if table else None, "lm.words")

    return read


@pytest.fixture
def compiled(tmp_path):
    def compiled(flags="", then="cat"):
        (tmp_path / "source.txt").write_text(TEXT)
        (tmp_path / "table").write_text(TABLE)
        command = f"fstcompile --isymbols=table --osymbols=table --keep_state_numbering {flags} source.txt"
        kaldi(f"{command} | {then} > made.fst", tmp_path)
        return (tmp_path / "made.fst").read_bytes()

    return compiled


@pytest.mark.parametrize(
    "content",
    [
        TEXT,
        "\ufeff\n" + TEXT.replace("\n", " \t\r\n\r\n"),
        TEXT.replace("\n", "\r").replace(" ", "\t").rstrip(),
        TEXT.replace("3 1", "2000000000 1"),
        TEXT.replace("<eps> <eps>", "#0 <eps>"),
        TEXT.replace("<eps> <eps>", "<epsilon> </s>"),
        TEXT + "1 2 d d Infinity\n1 Infinity\n3 9 dead end\n8 2 not reached\n",
        gzip.compress(TEXT.encode()),
    ],
)
def test_text_as_people_save_it(read, content):
    assert paths(read(content)) == PATHS


def test_a_file_of_many_blocks(read):
    padded = TEXT.replace("\n", "\n" * 200_000)
    assert paths(read(padded)) == PATHS
    with pytest.raises(InputError, match="g:1000001: a cost"):
        read(padded + "2 x\n")


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("0 1 a 5\n0 1 b\n1", {("a", "a"): 5, ("b", "b"): 0}),
        ("0 1 a 5\n0 1 b 0.5\n1", {("a", "a"): 5, ("b", "b"): 0.5}),
        ("0 1 a 5\n0 1 b b\n1", {("a", "5"): 0, ("b", "b"): 0}),
        ("0 1 a 5\n0 1 b 6 1\n1", {("a", "5"): 0, ("b", "6"): 1}),
        ("0 1 C# C#\n0 1 a\u3000b a\u3000b\n1", {("C#", "C#"): 0, ("a\u3000b", "a\u3000b"): 0}),
    ],
)
def test_four_fields_are_decided_per_file(read, content, expected):
    assert paths(read(content)) == expected


def test_numeric_labels_keep_their_ids(read):
    graph = read("0 1 4 4 0.5\n1 2 5 0 1\n2", TABLE)
    assert graph.words.names == ("<eps>", "c", "b", "B", "a", "#0", "<s>", "</s>")
    assert graph.fst.arcs.tolist() == [(4, 4, 0.5, 1), (0, 0, 1, 2)]


def test_named_labels_take_the_ids_of_a_table(read):
    graph = read(TEXT, TABLE)
    assert graph.words.names == ("<eps>", "c", "b", "B", "a", "#0", "<s>", "</s>")
    assert paths(graph) == PATHS


def test_costs_are_read_as_python_reads_them(read):
    rng = np.random.default_rng(0)
    costs = [format(rng.normal() * 10.0 ** rng.integers(-9, 9), f) for f in ("g", ".12f", "+E") * 100]
    graph = read("".join(f"0 1 a a {cost}\n" for cost in costs) + "1")
    np.testing.assert_allclose(graph.fst.arcs["cost"], np.array(costs, float), rtol=1e-7)


def test_paddlespeech_slot():
    path = shared("data/public/paddlespeech-slot/address_slot.txt")
    assert looks_like_fst(path)
    assert paths(read_word_graph(path, None, "words"))["南山", "南山"] == 0


@pytest.mark.parametrize(
    ("content", "table", "message"),
    [
        ("", None, "no final state"),
        ("0 1 a a\n", None, "no final state"),
        ("0 1 a a\n2\n", None, "no path leads"),
        ("0 1 a a\n# comment here\n1\n", None, "g:2: a state must"),
        ("0 -1 a a\n1\n", None, "g:1: a state must"),
        ("0 99999999999 a a\n1\n", None, "g:1: a state must"),
        ("0 1 a a 1 2\n1\n", None, "g:1: this line has more"),
        ("0 1 a a 1\n0 1 b\n1\n", None, "g:2: this arc has one label"),
        ("0 1 a\n0 1 b b\n1\n", None, "g:2: a cost"),
        ("0 1 five 5\n1\n", None, "g:1: .*cost or its output"),
        *((f"0 1 a a {cost}\n1\n", None, "g:1: a cost") for cost in ("nan", "-Infinity", "1,5", "1e", ".")),
        ("0 1 4 4\n1\n", None, "lm.words=FILE"),
        ("0 1 8 8\n1\n", TABLE, "label 8 is not in"),
        ("0 1 8 8\n1\n", TABLE + "far 10\n", "not in the symbol table: 8"),
        ("0 1 z z\n1\n", TABLE, "not in the symbol table: z"),
        (b"0 1 \xff \xff\n1\n", None, "not UTF-8"),
    ],
)
def test_bad_text_is_refused(read, content, table, message):
    with pytest.raises(InputError, match=message):
        read(content, table)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("", "is empty"),
        ("a 1\nb\n", ":2: this is not a symbol"),
        ("a 1\nb 1\n", ":2: .*same id"),
        ("a 1\na 2\n", ":2: .*two ids"),
        ("a 0\n<eps> 1\n", ":2: .*ids count from"),
        ("a 4000000000\n", "unused"),
    ],
)
def test_bad_tables_are_refused(tmp_path, table, message):
    (tmp_path / "words.txt").write_text(table)
    with pytest.raises(InputError, match=message):
        read_symbol_table(tmp_path / "words.txt")


@pytest.mark.parametrize(
    "content", ["new york\nparis\n", "", "1\n2\n", "7 11\n", "7 11 store\nmain street\n", "0 1 2 3 4 5\n"]
)
def test_phrase_lists_do_not_look_like_fsts(tmp_path, content):
    (tmp_path / "list").write_text(content)
    assert not looks_like_fst(tmp_path / "list")


@pytest.mark.parametrize("then", ["cat", "fstconvert --fst_type=const", "gzip"])
def test_binary_files_of_openfst(read, compiled, then):
    assert paths(read(compiled(then=then), TABLE)) == PATHS
    assert paths(read(compiled("--keep_isymbols --keep_osymbols", then))) == PATHS


def test_aligned_const_file(read, compiled):
    then = "fstconvert --fst_type=const --fst_align - aligned && cat aligned"
    assert paths(read(compiled("--keep_osymbols", then))) == PATHS


def test_other_arc_types_are_refused_by_name(read, compiled):
    with pytest.raises(InputError, match="'log' arcs"):
        read(compiled("--arc_type=log"), TABLE)


@pytest.mark.parametrize("then", ["cat", "fstconvert --fst_type=const"])
def test_every_truncation_is_refused(read, compiled, then):
    content = compiled("--keep_osymbols", then)
    for size in range(len(content)):
        with pytest.raises(InputError):
            read(content[:size])


@pytest.mark.parametrize("write", [write_vector_fst, write_const_fst])
def test_openfst_reads_what_is_written(read, tmp_path, write):
    graph = read(TEXT)
    with (tmp_path / "ours.fst").open("wb") as file:
        assert write(file, graph.fst.stream(), tables=(graph.words, graph.words)) == 4
    assert (
        paths(read(kaldi("fstinfo --fst_verify_properties ours.fst >&2; fstprint ours.fst", tmp_path)))
        == PATHS
    )
    assert read_labelled_fst(tmp_path / "ours.fst").inputs == graph.words


def test_damaged_files_never_make_a_kernel_overrun(compiled, tmp_path):
    (tmp_path / "vector.seed").write_bytes(compiled("--keep_osymbols"))
    (tmp_path / "const.seed").write_bytes(compiled(then="fstconvert --fst_type=const"))
    (tmp_path / "named.seed").write_text(TEXT + "1 Infinity\n")
    (tmp_path / "numeric.seed").write_text("0 1 4 4 1e-3\n1 2 5 0\n2 +.5")
    assert min(fuzz("fuzz_openfst", tmp_path)) > 50
