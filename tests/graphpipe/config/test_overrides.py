"""Values reach the stages as they were typed."""

import random
from pathlib import Path

import pytest
from omegaconf import OmegaConf

from graphpipe.config.compose import settings_of
from graphpipe.config.loader import Loader
from graphpipe.config.saved import saved_config_text
from graphpipe.config.schema import validate_config
from graphpipe.config.source import ConfigSource
from graphpipe.errors import ConfigError

PATHS = [
    "my data/a b.txt", " edge ", "a=b/c=d", "copy (1)/x", "[old]", "[old]/x", "{x}", "{a:b}",
    "中文/词表.txt", "it's", 'say "hi"', "a\\b", "a\\", "a\\'b", "007", "1.10", "1e3", "true",
    "max(1)", "a#b", "50%", "$HOME", "a:b", "*", "-", "a,b", "~draft", "line\nbreak", "caf\udce9",
]  # fmt: skip


def composed(*settings):
    return settings_of(Loader(ConfigSource()).compose(settings))


def test_paths_work_as_typed():
    result = composed(*(f"+slots.S{index}=./{path}" for index, path in enumerate(PATHS)))
    assert list(result["slots"].values()) == [f"./{path}" for path in PATHS]
    for path in PATHS:
        assert validate_config(composed(f"out={path}")).run.out == Path.cwd() / path


@pytest.mark.parametrize(
    ("words", "slot"),
    [
        ("+slots.CITY=a +slots.CITY.boost=2", {"file": "a", "boost": 2}),
        ("slots.CITY.boost=2 slots.CITY=${out} out=a", {"file": "a", "boost": 2}),
        ("slots.CITY=a slots.CITY.file=b slots.CITY.boost=2", {"file": "b", "boost": 2}),
        ("slots.CITY=a slots.CITY.boost=2 slots.CITY=null", None),
        (
            "+experiment=five_slots slots.CITY.share=true",
            {"file": "shipped:en/sample_cities.txt", "share": True},
        ),
    ],
)
def test_an_option_adds_to_a_slot_that_is_just_a_path(words, slot):
    assert composed(*words.split())["slots"]["CITY"] == slot


def test_a_tilde_is_the_home_folder():
    assert validate_config(composed("out=~/a b")).run.out == Path.home() / "a b"


def test_a_file_that_looks_like_an_interpolation_is_taken_as_a_file(tmp_path):
    (tmp_path / "${x}").touch()
    assert composed(f"out={tmp_path}/${{x}}") == {"out": f"{tmp_path}/${{x}}"}


def test_hydras_grammar_still_works():
    assert composed(
        "out='a,b'", "lang.blank=[PAD]", "intermediates=[L,G]", "+slots={A:a.txt}", "++threads=2",
        "slots.城市=c", "data_dir=${out}", "lm.arpa=null", "lm.scale=-0.5",
    ) == {
        "out": "a,b", "lang": {"blank": "[PAD]"}, "intermediates": ["L", "G"], "threads": 2,
        "slots": {"A": "a.txt", "城市": "c"}, "data_dir": "a,b", "lm": {"arpa": None, "scale": -0.5},
    }  # fmt: skip


@pytest.mark.parametrize(
    ("word", "override"),
    [
        ("lm.arpa=中 (1).arpa,b=c", "++lm.arpa='中 (1).arpa','b=c'"),
        ("lm.arpa='a,b',null", "++lm.arpa='a,b',null"),
        ("lm.scale=0.5,1", "++lm.scale=0.5,1"),
        ("lm.scale=range(1,3)", "++lm.scale=range(1,3)"),
        ("intermediates=[L,G],[T]", "++intermediates=[L,G],[T]"),
        ("lm=3gram,4gram", "+lm=3gram,4gram"),
    ],
)
def test_in_a_sweep_commas_separate_values(word, override):
    assert Loader(ConfigSource()).overrides([word], sweeping=True) == [override]


def test_in_a_sweep_a_path_with_a_comma_stays_whole_if_it_exists(tmp_path):
    (tmp_path / "a,b").touch()
    assert Loader(ConfigSource()).overrides([f"lm.arpa={tmp_path}/a,b"], True) == [
        f"++lm.arpa='{tmp_path}/a,b'"
    ]


def test_any_text_survives_the_python_interface_and_the_saved_config():
    rng = random.Random(0)
    pieces = [*"\\${}'\" ,:#a中0", "${", "null"]
    slots = {f"S{index}": "".join(rng.choices(pieces, k=rng.randint(1, 5))) for index in range(150)}
    assert composed({"slots": slots}) == {"slots": slots}
    assert settings_of(OmegaConf.create(saved_config_text({"slots": slots})))["slots"] == slots


@pytest.mark.parametrize(
    ("word", "message"),
    [
        ("+lagn=bpe500", "Unknown key lagn.\nDid you mean lang?"),
        ("lang.tokns=x", "Did you mean lang.tokens?"),
        ("arpa=x", "Did you mean lm.arpa?"),
        ("lang=bpe50", "Did you mean bpe500?"),
        ("lm=my.arpa", "lm.arpa=FILE"),
        ("topology=compact,standard", "add -m"),
        ("topology=exact", "'standard'"),
        ("lm.scale=nan", "finite"),
        ("threads=0", "greater than or equal to 1"),
        ("out=", "should be a path"),
        ("out=${nowhere}", "nowhere"),
        ("cache_max_size=lots", "cache_max_size=lots"),
    ],
)
def test_mistakes_are_named(word, message):
    with pytest.raises(ConfigError) as raised:
        validate_config(composed(word))
    assert message in str(raised.value)
