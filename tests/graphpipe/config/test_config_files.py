"""Presets, experiments and users' own YAML files."""

import shutil

import pytest
from omegaconf import OmegaConf

import graphpipe
from graphpipe.config.compose import settings_of
from graphpipe.config.files import SHIPPED_CONFIGS
from graphpipe.config.loader import Loader
from graphpipe.config.reference import reference_page
from graphpipe.config.sample import SAMPLE_DIR
from graphpipe.config.saved import saved_config_text
from graphpipe.config.schema import validate_config
from graphpipe.config.source import ConfigSource
from tests.support.command import SAMPLE, result_in
from tests.support.outside import PROJECT

EXPERIMENTS = {path.stem for path in SHIPPED_CONFIGS.glob("experiment/*.yaml")}
# The tests of slots run this on a folder in PaddleSpeech's layout.
NEED_OTHER_DATA = {"paddlespeech_slots"}
OWN = "defaults:\n  - lang: char\n  - lm: 3gram\n  - _self_\n# 注释\nlm:\n  scale: 0.5\n"


def shown(cli, *words):
    return OmegaConf.create(cli(*words, "--cfg", "job", "--resolve").stdout)


@pytest.mark.parametrize("name", sorted(EXPERIMENTS - NEED_OTHER_DATA))
def test_every_experiment_builds_graphs(cli, tmp_path, name):
    cli(f"+experiment={name}", "out=out")
    results = [path.parent for path in tmp_path.glob("out/**/words.txt")]
    assert results
    assert all(any(file.endswith((".fst", ".pt")) for file in result_in(result)) for result in results)


def test_a_preset_beside_an_experiment_replaces_its_choice(cli):
    config = shown(cli, "+lang=phone", "+experiment=ctc_tlg", "lm=4gram")
    assert config.lang.tokens == str(SAMPLE_DIR / "lang_phone/tokens.txt")
    assert config.lm.arpa == str(SAMPLE_DIR / "lm/4gram.arpa")
    assert "tokenizer" not in config.lang


@pytest.mark.parametrize("form", ["/lang", "override /lang"])
def test_a_users_experiment_names_presets_in_either_of_hydras_forms(cli, tmp_path, form):
    (tmp_path / "experiment").mkdir()
    (tmp_path / "experiment/mine.yaml").write_text(f"# @package _global_\ndefaults:\n  - {form}: char\n")
    mine = ["--config-dir", ".", "+experiment=mine", "+lm=3gram"]
    assert "lang_char" in shown(cli, *mine).lang.tokens
    assert "lang_phone" in shown(cli, "+lang=phone", *mine).lang.tokens
    result = graphpipe.sweep(*mine[2:], "lang=phone,bpe500", config=tmp_path, dry_run=True)
    assert [
        "lang.tokenizer" in [key for step in job.preview for key in step.files] for job in result.jobs
    ] == [False, True]


def test_an_experiment_in_a_users_file_may_override_groups_that_nothing_names(cli, tmp_path):
    (tmp_path / "experiment").mkdir()
    overrides = "[{override /lang: char}, {override /slots: [en_time, en_date]}]"
    (tmp_path / "experiment/mine.yaml").write_text(f"# @package _global_\ndefaults: {overrides}\n")
    (tmp_path / "my.yaml").write_text("defaults: [{experiment: mine}]\n")
    config = shown(cli, "my.yaml")
    assert "lang_char" in config.lang.tokens and set(config.slots) == {"TIME", "DATE"}
    assert "lang_phone" in shown(cli, "my.yaml", "+lang=phone").lang.tokens


@pytest.mark.parametrize("given", ["FILE", "['FILE']", "{text:'FILE'}", "[{text:'FILE'}]"])
def test_a_key_adds_to_an_entry_of_the_mix_in_any_form(given):
    text = SAMPLE_DIR / "lm/pharmacy.txt"
    words = [f"lm.mix={given.replace('FILE', str(text))}", "lm.mix.0.ids=true"]
    stages = validate_config(settings_of(Loader(ConfigSource()).compose(words))).stages
    (entry,) = next(stage.entries for stage in stages if stage.name == "lm_mix")
    assert (entry.text, entry.ids) == (text, True)


def test_presets_read_data_dir_and_fall_back_on_icefalls_graph(cli, tmp_path):
    (tmp_path / "my data/lm").mkdir(parents=True)
    (tmp_path / "my data/lm/G_3_gram.fst.txt").touch()
    config = shown(cli, *SAMPLE, "data_dir=my data")
    assert config.lang.tokens == str(tmp_path / "my data/lang_char/tokens.txt")
    assert (config.lang.lexicon, config.lm.arpa) == (None, None)
    assert config.lm.fst == str(tmp_path / "my data/lm/G_3_gram.fst.txt")


def test_a_preset_that_finds_no_file_says_where_it_looked(cli, tmp_path):
    assert cli(*SAMPLE, "data_dir=.", status=1).stderr.startswith(
        f"graphpipe: The preset finds none of its files in {tmp_path};"
    )


def test_the_sample_mixes_with_other_files_only_on_purpose(cli):
    shutil.copy(SAMPLE_DIR / "lm/3gram.arpa", "my.arpa")
    assert "would decode nonsense" in cli("+lang=char", "lm.arpa=my.arpa", status=1).stderr
    cli("+lang=char", "lm.arpa=my.arpa", f"data_dir={SAMPLE_DIR}")


@pytest.mark.parametrize("text", [OWN, "\ufeff" + OWN.replace("\n", "\r\n")], ids=["plain", "windows"])
def test_a_users_file_is_the_primary_config(cli, tmp_path, text):
    (tmp_path / "my.yaml").write_bytes(text.encode())
    cli(*SAMPLE, "lm.scale=0.5", "out=out")
    expected = result_in(tmp_path / "out")
    # A folder named like a key now stands beside the config.
    cli("my.yaml", "out=out")
    assert result_in(tmp_path / "out") == expected
    cli("out=out", "--config-dir", ".", "threads=1", "--config-name", "my")
    assert result_in(tmp_path / "out") == expected


def test_a_file_without_self_wins_over_its_presets_and_draws_no_warning(cli, tmp_path, recwarn):
    (tmp_path / "my.yaml").write_text("defaults:\n  - lm: 3gram\nlm:\n  arpa: mine.arpa\n")
    assert shown(cli, "my.yaml").lm.arpa == "mine.arpa"
    assert not [warning for warning in recwarn if "_self_" in str(warning.message)]


def test_a_presets_key_can_be_removed(cli):
    assert shown(cli, "+lm=3gram", "~lm.arpa", "lm.fst=G.fst").lm.arpa is None


def test_a_users_preset_wins_over_a_shipped_one(cli, tmp_path):
    (tmp_path / "mine/lm").mkdir(parents=True)
    (tmp_path / "mine/lm/3gram.yaml").write_text("arpa: mine.arpa\n")
    assert shown(cli, "--config-dir", "mine", "+lm=3gram") == {"lm": {"arpa": "mine.arpa"}}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"lm:\n\tarpa: a\n", "my.yaml:2: this is not valid YAML"),
        (b"out: a\nout: b\n", "duplicate key"),
        ("out: a\n".encode("utf-16"), "not UTF-8"),
        (b"- a\n", "mapping of keys"),
        (b"lang: char\n", "defaults list"),
        (b"lm:\n  scael: 1\n", "Did you mean lm.scale?"),
        (b"defaults: [my]\n", "includes itself"),
        (b"out: ${a\n", "my.yaml: out has a faulty interpolation"),
        (
            b"k0: &0 []\n" + b"".join(b"k%d: &%d [*%d, *%d]\n" % (n + 1, n + 1, n, n) for n in range(40)),
            "100,000",
        ),
        (b"out: ???\n", "Missing mandatory value"),
        (b"out: !!python/name:os.getcwd ''\n", "not valid YAML"),
    ],
)
def test_a_faulty_file_is_explained(cli, tmp_path, content, message):
    (tmp_path / "my.yaml").write_bytes(content)
    assert message in cli("my.yaml", status=1).stderr


@pytest.mark.parametrize("name", ["my.yml", "my.YML", "my.v1.yaml"])
def test_configs_and_presets_may_end_in_yml(cli, tmp_path, name):
    (tmp_path / "lm").mkdir()
    (tmp_path / "lm/news.yml").write_text("arpa: news.arpa\n")
    (tmp_path / name).write_text("defaults: [{lm: news}]\n")
    assert shown(cli, name) == {"lm": {"arpa": "news.arpa"}}
    assert "news" in cli(name, "--help").stdout


@pytest.mark.parametrize(
    "name", ["NO", "on", "TRUE", "010", "1.10", "1e3", "1_000", "12:30", "0x1F", "2024-01-01"]
)
def test_a_name_is_not_read_as_a_boolean_or_a_number(tmp_path, name):
    (tmp_path / "my.yaml").write_text(f"slots:\n  {name}: a\n  null: b\nlang:\n  blank: {name}\n")
    expected = {"slots": {name: "a", "null": "b"}, "lang": {"blank": name}}
    assert settings_in(tmp_path / "my.yaml") == expected
    (tmp_path / "my.yaml").write_text(saved_config_text(expected))
    assert settings_in(tmp_path / "my.yaml") == expected


def test_other_spellings_still_serve_as_booleans_and_numbers(tmp_path):
    (tmp_path / "my.yaml").write_text("report: no\nmark_slots: ON\nlm: {scale: .50, word_bonus: 1e-4}\n")
    values = validate_config(settings_in(tmp_path / "my.yaml")).values_for([])
    assert [values[key] for key in ("report", "mark_slots", "lm.scale", "lm.word_bonus")] == [
        False,
        True,
        0.5,
        1e-4,
    ]


def settings_in(file):
    return settings_of(Loader(ConfigSource.of(file)).compose([]))


def test_the_manuals_list_of_keys_is_current():
    """`python -m graphpipe.config.reference > docs/config.md` renews it."""
    assert (PROJECT / "docs/config.md").read_text(encoding="utf-8") == reference_page()
