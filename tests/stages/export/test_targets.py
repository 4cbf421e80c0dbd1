"""Each target's files, defaults and refusals."""

import kaldifst
import numpy as np
import pytest
from omegaconf import OmegaConf

from graphpipe.errors import ConfigError, GraphpipeError
from graphpipe.export.contract import Contract, checked, checked_epsilon_order
from graphpipe.stages.keys import SearchKeys
from graphpipe.target import registered_targets
from graphpipe.types.fst import Fst, make_arcs
from tests.support.builders import BLANK, Task
from tests.support.graphs import Graph, read_table
from tests.support.k2_files import table_text
from tests.support.outside import kaldi
from tests.support.scenario import columns_of, write_scenario

FOLDERS = {
    "kaldi": "TLG.fst words.txt tokens.txt",
    "wenet": "TLG.fst words.txt units.txt",
    "paddlespeech": "TLG.fst words.txt",
    "funasr": "TLG.fst lexicon.txt config.yaml graphpipe_config.yaml",
    "sherpa_onnx": "HLG.fst words.txt tokens.txt",
    "sherpa_onnx_online": "HLG.fst words.txt tokens.txt",
    "k2": "LG.pt HLG.pt L.pt L_disambig.pt L.fst words.txt tokens.txt",
    "nemo": "TLG.fst",
}


@pytest.mark.parametrize("target", FOLDERS)
def test_the_folder_has_the_files_that_the_flags_name(run, tmp_path, target):
    settings, _ = write_scenario(tmp_path, "last" if target == "nemo" else "first")
    record = run(settings | {"target": target})
    (flags,) = [note.text for note in record.notes if note.topic == "load"]
    named = [word.partition("$OUT")[2].lstrip("/") for word in flags.split() if "$OUT" in word]
    assert named
    assert all((record.out / name).exists() for name in [*named, *FOLDERS[target].split()])
    assert all(stage.cached for stage in run(settings | {"target": target}).stages)


@pytest.mark.parametrize("target", [name for name in FOLDERS if name != "k2"])
def test_slots_hotwords_and_weights_cost_the_same_for_every_target(run, tmp_path, target):
    settings, tokens = write_scenario(tmp_path, "last" if target == "nemo" else "first")
    labels = [column + 1 for column in columns_of(tokens, "tedinsando")]
    topology = registered_targets()[target].topologies[0]
    expected = Graph.of(run(settings | {"topology": topology}).out).readings(labels)
    assert list(expected) == [("ted", "in", "san", "do")]
    out = run(settings | {"target": target}).out
    assert Graph.of(out, registered_targets()[target].graph).readings(labels) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("blank", "settings", "message"),
    [
        ("last", {"target": "sherpa_onnx"}, "first column for the blank.*\n.*sherpa_onnx_online"),
        ("middle", {"target": "k2"}, "first column for the blank"),
        ("first", {"target": "nemo"}, "last column for the blank.*\n.*lang.blank=last.*target=kaldi"),
        ("first", {"target": "sherpa_onnx", "topology": "compact"}, "loses a word"),
        ("first", {"target": "sherpa_onnx", "mark_slots": True}, "loses labels"),
        ("first", {"target": "k2", "mark_slots": True, "export.aux_labels": False}, "would drop"),
        ("first", {"target": "funasr", "topology": "standard"}, "doubled tokens"),
        *(("last", {"target": t, "export.fst_type": "const"}, "const") for t in ("wenet", "nemo", "k2")),
    ],
)
def test_what_the_decoder_would_misread_is_refused_before_the_lm_is_read(
    run, tmp_path, blank, settings, message
):
    files, _ = write_scenario(tmp_path, blank)
    (tmp_path / "lm.arpa").write_text("not an LM")
    with pytest.raises(ConfigError, match=message):
        run(files | settings)


def test_a_word_without_a_token_is_refused_only_where_it_would_be_lost(run, tmp_path):
    settings, _ = write_scenario(tmp_path)
    (tmp_path / "cities.txt").write_text("0 1 ost ost\n1 2 <eps> east\n2\n")
    with pytest.raises(GraphpipeError, match="starts no token"):
        run(settings | {"target": "sherpa_onnx"})
    assert not (tmp_path / "out").exists()
    assert run(settings | {"target": "sherpa_onnx_online"}).out


@pytest.mark.parametrize(
    ("arcs", "final", "message"),
    [
        (make_arcs(4, 0, 0, 0), 0, "input label"),
        (make_arcs(0, 0, 0, 0), 0, "input label"),
        (make_arcs(2, 5, 0, 0), 0, "output label"),
        (make_arcs(2, 0, 0, 1), 0, "no state"),
        (make_arcs(2, 0, np.nan, 0), 0, "finite"),
        (make_arcs(2, 0, 0, 0), -np.inf, "finite"),
        (make_arcs([3, 2], 0, 0, 0), 0, "not sorted"),
        (make_arcs(1, 4, 0, 0), 0, "starts no token"),
        (make_arcs(2, 4, 0, 0), np.inf, "no sentence can end"),
    ],
)
def test_each_breach_of_a_contract_is_found(arcs, final, message):
    contract = Contract(3, blank_label=1, num_outputs=5, reads_epsilons=False, words_on_any_arc=False)
    with pytest.raises(GraphpipeError, match=message):
        checked(Fst.from_arcs([0] * len(arcs), arcs, [final]).stream(), contract).collect()


def test_a_cycle_of_epsilons_is_found():
    with pytest.raises(GraphpipeError, match="cycle"):
        checked_epsilon_order(Fst.from_arcs([0, 1, 2], make_arcs(0, 0, 0, [1, 2, 1]), [0, 0, 0]))


@pytest.fixture
def awkward(tmp_path):
    """Words that YAML would not read as text, and a space as a token."""
    words = ["no", "null", "1.5", 'a"b\\', "-", "你好", "a\u3000b", "x\x85y"]
    ngrams = {(word,): (-1, None) for word in ["<s>", "</s>", *words]}
    settings = Task(["<pad>", "a", "b", " "], [(word, ("a", "b")) for word in words], ngrams).write(tmp_path)
    return settings, words


def test_funasr_lists_the_words_in_its_config(run, awkward):
    settings, words = awkward
    out = run(settings | {"target": "funasr"}).out
    assert OmegaConf.load(out / "config.yaml").token_list == list(read_table(out / "words.txt").values())
    assert (
        dict(line.split("\t") for line in (out / "lexicon.txt").read_text().split("\n")[:-1])[words[5]]
        == "a b"
    )


def test_wenet_tables_are_read_by_openfst(run, awkward):
    out = run(awkward[0] | {"target": "wenet"}).out
    units = kaldifst.SymbolTable.read_text(str(out / "units.txt"))
    assert [units.find(column) for column in range(4)] == ["<pad>", "a", "b", "<space>"]
    assert "\tb\t" in kaldi("fstprint --isymbols=tokens.txt --osymbols=words.txt TLG.fst", out)


def test_wenet_is_told_of_a_blank_that_is_not_first(run, tmp_path):
    record = run(write_scenario(tmp_path, "middle")[0] | {"target": "wenet"})
    assert any(note.text.endswith("units.txt --blank_id 3") for note in record.notes)


def test_k2_tables_have_two_fields_on_each_line(run, awkward):
    out = run(awkward[0] | {"target": "k2"}).out
    for name in ("tokens.txt", "words.txt"):
        assert {len(line.split()) for line in (out / name).read_text().splitlines()} == {2}


@pytest.mark.parametrize("letters", [["a", "b"], ["<unk>", "a", "b"]])
def test_nemo_finds_what_it_looks_up_in_the_embedded_tables(run, tmp_path, letters):
    ngrams = {(word,): (-1, None) for word in ["<s>", "</s>", "ab"]}
    out = run(Task([*letters, BLANK], [("ab", ("a", "b"))], ngrams).write(tmp_path) | {"target": "nemo"}).out
    fst = kaldifst.StdVectorFst.read(str(out / "TLG.fst"))
    assert fst.input_symbols.find("#0") - 1 == fst.input_symbols.find("<blk>") == len(letters) + 1
    assert min(fst.input_symbols.find("<unk>"), fst.output_symbols.find("<unk>")) > 0
    assert fst.output_symbols.find("#1") == -1
    assert all(fst.output_symbols.find(i) == name for i, name in read_table(out / "words.txt").items())


def test_const_graph_equals_openfsts_own_conversion(run, tmp_path):
    settings, _ = write_scenario(tmp_path)
    run(settings | {"out": str(tmp_path / "vector")})
    const = run(settings | {"export.fst_type": "const"}).out / "TLG.fst"
    kaldi("fstconvert --fst_type=const vector/TLG.fst converted.fst", tmp_path)
    after_properties = 41
    assert (
        const.read_bytes()[after_properties:] == (tmp_path / "converted.fst").read_bytes()[after_properties:]
    )


@pytest.fixture
def small(tmp_path):
    ngrams = {(word,): (-1, None) for word in ["<s>", "</s>", "ab"]}
    return Task([BLANK, "a", "b", "sil"], [("ab", ("a", "b")), ("ba", ("b", "a"))], ngrams).write(tmp_path)


@pytest.mark.parametrize("target", ["kaldi", "k2", "funasr"])
@pytest.mark.parametrize(
    "given", [["ab", "<UNK>", "#0", "<s>", "</s>"], ["<s>", "<UNK>", "#0", "ab", "</s>", "#1"]]
)
def test_every_given_word_id_stays_and_silence_has_none(run, tmp_path, small, target, given):
    (tmp_path / "given.txt").write_text(table_text(["<eps>", *given]))
    (tmp_path / "hot.txt").write_text("ba\n")
    keys = {"lm.words": str(tmp_path / "given.txt"), "hotwords.file": str(tmp_path / "hot.txt")}
    out = run(small | keys | {"lang.silence": "sil", "target": target}).out
    assert list(read_table(out / "words.txt").values()) == ["<eps>", *given, "ba"]
    assert not any("<silence>" in path.read_text() for path in out.glob("*.txt"))


def test_l_and_g_still_compose_with_silence(run, small):
    out = run(small | {"lang.silence": "sil", "intermediates": ["T", "L", "G"]}).out
    kaldi("fstcompose L.fst G.fst | fstcompose T.fst - mine.fst", out)
    assert "<silence>" in kaldi("fstprint --isymbols=G_labels.txt --osymbols=words.txt G.fst", out)
    labels = [4, 2, 3, 4]
    assert list(Graph.of(out).readings(labels)) == [("ab",)]
    assert Graph.of(out, "mine.fst").readings(labels) == pytest.approx(Graph.of(out).readings(labels))


def test_funasr_can_spell_each_character_of_a_hotword(run, tmp_path):
    ngrams = {(word,): (-1, None) for word in ["<s>", "</s>", "公园", "宫"]}
    task = Task(
        [BLANK, "<unk>", *"故宫公园", "hel@@", "lo"], [("公园", ("公", "园")), ("宫", ("宫",))], ngrams
    )
    lines = (run(task.write(tmp_path) | {"target": "funasr"}).out / "lexicon.txt").read_text().splitlines()
    assert sorted(lines) == sorted(["公园\t公 园", *(f"{token}\t{token}" for token in [*"故宫公园", "lo"])])


def test_wenet_has_the_topology_of_its_recipes(run, small):
    compact = (run(small | {"topology": "compact"}).out / "TLG.fst").read_bytes()
    assert (run(small | {"target": "wenet"}).out / "TLG.fst").read_bytes() == compact


@pytest.mark.parametrize(
    ("target", "flags"),
    [
        ("funasr", ["--am-scale 1 ", "--global-beam 16"]),
        ("k2", ["--hlg-scale 1", "--ngram-lm-scale 1"]),
        ("nemo", ["decoding.strategy=wfst", " ctc_decoding.strategy=wfst", "refuses a character model"]),
    ],
)
def test_the_summary_has_the_flags_without_which_the_graph_is_misread(run, tmp_path, target, flags):
    settings, _ = write_scenario(tmp_path, "last" if target == "nemo" else "first")
    summary = " ".join(note.text for note in run(settings | {"target": target}).notes)
    assert [flag for flag in flags if flag not in summary] == []


@pytest.mark.parametrize(
    ("keys", "beam"),
    [({}, 26), ({"target": "sherpa_onnx"}, 16), ({"target": "sherpa_onnx_online", "eval.beam": 9}, 9)],
)
def test_the_search_has_the_beam_that_the_decoder_cannot_change(keys, beam):
    assert SearchKeys.model_validate(keys).pruning_at(2, 32).beam == beam


@pytest.mark.parametrize(("num_columns", "beam"), [(32, 7), (500, 10)])
def test_an_open_vocabulary_over_pieces_has_a_wider_beam_than_over_letters(num_columns, beam):
    assert SearchKeys.model_validate({"open_vocabulary": True}).pruning_at(0.5, num_columns).beam == beam
