import os
import shutil
from pathlib import Path

import pytest
from omegaconf import OmegaConf

import graphpipe
from graphpipe.config.sample import SAMPLE_DIR
from tests.support.command import SAMPLE, manifest_of, result_in, run_process, words_of

STORED_RUN = Path(__file__).with_name("stored_run")


def test_a_saved_config_runs_from_any_folder_and_names_what_changed(cli, files, tmp_path, monkeypatch):
    cli(*(f"{key}={os.path.relpath(path)}" for key, path in files.items()), "lm.scale=0.7", "out=first")
    assert "out" not in OmegaConf.load(tmp_path / "first/config.yaml")
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path / "elsewhere")
    rerun = ["--config-dir", "../first", "--config-name", "config", "out=../second"]
    assert "changed" not in cli(*rerun).stdout
    assert result_in(tmp_path / "second") == result_in(tmp_path / "first")
    with Path(files["lang.lexicon"]).open("a") as lexicon:
        lexicon.write("w0 a b c a\n")
    changes = [line for line in cli(*rerun).stdout.splitlines() if "changed" in line]
    assert changes == [f"lang.lexicon has changed since the saved run: {files['lang.lexicon']}"]


@pytest.mark.parametrize("target", ["k2", "funasr"])
def test_a_rerun_takes_overrides_also_where_the_decoder_owns_config_yaml(cli, tmp_path, target):
    cli(*SAMPLE, f"target={target}", "out=first")
    cli("--config-dir", "first", "--config-name", "config", "out=second")
    assert result_in(tmp_path / "second") == result_in(tmp_path / "first")
    cli("rerun", "first", "target=kaldi", "+lm=4gram", "out=first")
    cli("+lang=char", "+lm=4gram", "out=second")
    assert result_in(tmp_path / "second")["TLG.fst"] == result_in(tmp_path / "first")["TLG.fst"]


def test_a_key_that_names_another_file_is_no_changed_input(cli):
    cli(*SAMPLE, "out=first")
    assert "changed" not in cli("rerun", "first", "+lm=4gram", "out=second").stdout


@pytest.mark.parametrize("move", [shutil.move, shutil.copytree])
def test_a_result_finds_the_files_that_moved_with_it_and_those_that_stayed(cli, files, tmp_path, move):
    (tmp_path / "project/data").mkdir(parents=True)
    own = shutil.copy(files["lang.lexicon"], tmp_path / "project/data/${odd}.txt")
    graphpipe.build(files | {"lang.lexicon": own, "out": "project/graph"})
    (tmp_path / "a/b").mkdir(parents=True)
    project = Path(move(tmp_path / "project", tmp_path / "a/b/renamed"))
    record = graphpipe.rerun(project / "graph", "out=second")
    assert record.inputs["lang.lexicon"].path == str(project / "data" / own.name)
    assert record.inputs["lm.arpa"].path == str(files["lm.arpa"]) and not record.changed_inputs
    assert result_in(tmp_path / "second")["TLG.fst"] == result_in(project / "graph")["TLG.fst"]
    with (project / "data" / own.name).open("a") as lexicon:
        lexicon.write("w0 a b c a\n")
    assert graphpipe.rerun(project / "graph", "out=second").changed_inputs == ["lang.lexicon"]


def test_a_saved_config_names_no_file_of_the_install(cli, tmp_path):
    slots = ["+slots=en", "slots.ADDRESS=shipped:en/sample_cities.txt"]
    cli("tune", "+lang=char", "+lm=3gram_slots", *slots, "+eval=char", "target=python", "out=first")
    config = tmp_path / "first/config.yaml"
    saved = config.read_text()
    assert "file: shipped:en/time.gram" in saved and str(SAMPLE_DIR.parent) not in saved
    # The first release saved the paths of its own install.
    old = saved.replace("shipped:sample", "/gone/graphpipe/sample")
    config.write_text(old.replace("shipped:", "/gone/graphpipe/stages/slots/grammars/"))
    cli("rerun", "first", "out=second")
    assert (tmp_path / "second/config.yaml").read_text() == saved


def keys_of(cli, *words):
    return OmegaConf.create(cli(*words, "--cfg", "job", "--resolve").stdout)


def test_a_yaml_file_beside_a_rerun_overrides_the_saved_run(cli, tmp_path):
    cli(*SAMPLE, "lm.word_bonus=1", "out=first")
    (tmp_path / "my.yaml").write_text("lm: {scale: 0.5}\ntopology: selfless\n")
    cli("rerun", "first", "my.yaml", "topology=compact", "out=second")
    cli(*SAMPLE, "lm.word_bonus=1", "lm.scale=0.5", "topology=compact", "out=fresh")
    assert result_in(tmp_path / "second") == result_in(tmp_path / "fresh")
    assert graphpipe.rerun("first", config="my.yaml").config["lm.scale"] == 0.5


def test_a_preset_replaces_all_of_a_saved_runs_files_of_its_kind(cli, tmp_path):
    cli("+lang=bpe500", "+lm=3gram", "lm.scale=0.5", "out=first")
    cli("rerun", "first", "+lang=char", "out=second")
    cli(*SAMPLE, "lm.scale=0.5", "out=fresh")
    assert result_in(tmp_path / "second") == result_in(tmp_path / "fresh")
    (tmp_path / "my.yaml").write_text("defaults: [{lang: char}]\n")
    (tmp_path / "lm").mkdir()
    (tmp_path / "lm/news.yaml").write_text("text: news.txt\n")
    for words in ("first/config.yaml +lang=char", "rerun first my.yaml", "rerun first +experiment=prune"):
        assert "tokenizer" not in keys_of(cli, *words.split()).lang
    lm = keys_of(cli, "rerun", "first", "--config-dir", ".", "+lm=news").lm
    assert (lm.text, lm.get("arpa"), lm.scale) == ("news.txt", None, 0.5)


def test_a_wenet_run_stored_in_format_1_keeps_its_topology(cli, tmp_path):
    config = shutil.copytree(STORED_RUN / "out", tmp_path / "stored") / "config.yaml"
    config.write_text(config.read_text().replace("target: kaldi", "target: wenet"))
    assert keys_of(cli, "rerun", "stored").topology == "standard"


def test_a_run_stored_in_format_1_reads_lists_and_drops_words_as_it_did(cli, stored_guesses):
    (stored_guesses / "hotwords.txt").write_text("name\náb\nbá\nab\nàb\n")
    cli("rerun", "stored/out", "out=second")
    dropped = (stored_guesses.parent / "second/dropped_hotwords.txt").read_text()
    assert [line.split("\t")[1] for line in dropped.splitlines()][-3:] == ["áb", "bá", "àb"]


@pytest.fixture
def stored_guesses(tmp_path):
    """A run of format 1 with counts for hotwords, and with utterance ids in all its texts but one."""
    stored = shutil.copytree(STORED_RUN.with_name("stored_guesses"), tmp_path / "stored")
    config = stored / "out/config.yaml"
    config.write_text(config.read_text().replace("/data/", f"{stored}/"))
    return stored


def test_a_run_stored_in_format_1_reads_ids_and_counts_as_it_did(cli, stored_guesses, tmp_path):
    cli("rerun", "stored/out", "out=second")
    cli("rerun", "second", "out=third")
    outputs = manifest_of(stored_guesses / "out")["outputs"]
    for name in ("TLG.fst", "words.txt", "lm.arpa"):
        assert result_in(tmp_path / "third")[name] == outputs[name]["sha256"]


def test_what_format_1_guessed_yields_to_other_files_and_to_keys(cli, stored_guesses):
    (stored_guesses / "hotwords.txt").write_text("ab\t5\n")
    keys = keys_of(cli, "rerun", "stored/out", "lm.text=stored/more.txt", "lm.mix_dev_ids=false")
    assert "weights_are" not in keys.hotwords and "text_ids" not in keys.lm
    assert keys.lm.mix_dev_ids is False
    assert [entry.get("ids") for entry in keys.lm.mix] == [None, True]


def test_a_rerun_of_tune_decodes_with_the_tuned_values(cli, tmp_path):
    cli("tune", *SAMPLE, "+eval=char", "out=first")
    cli("rerun", "first", "out=second")
    for name in ("TLG.fst", "hyp.txt"):
        assert result_in(tmp_path / "second")[name] == result_in(tmp_path / "first")[name]


def test_the_same_bytes_whatever_the_threads_folder_locale_and_hash_seed(cli, tmp_path):
    cli("+experiment=five_slots", "threads=1", "out=first")
    (tmp_path / "elsewhere").mkdir()
    environment = {"PYTHONHASHSEED": "7", "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    words = ["+experiment=five_slots", "threads=5", "out=../second"]
    run_process(*words, cwd=tmp_path / "elsewhere", env=os.environ | environment)
    assert result_in(tmp_path / "second") == result_in(tmp_path / "first")


def test_a_run_stored_in_format_1_still_reruns_in_place(cli, tmp_path):
    stored = shutil.copytree(STORED_RUN, tmp_path / "stored")
    manifest = manifest_of(stored / "out")
    assert manifest["format_version"] == 1
    moved = {key: stored / Path(file["path"]).name for key, file in manifest["inputs"].items()}
    assert "changed" not in cli("rerun", "stored/out", *words_of(moved), "out=stored/out").stdout
    assert result_in(stored / "out")["words.txt"] == manifest["outputs"]["words.txt"]["sha256"]
    cli(*words_of(moved), "lm.scale=0.5", "out=fresh")
    assert result_in(stored / "out")["TLG.fst"] == result_in(tmp_path / "fresh")["TLG.fst"]
