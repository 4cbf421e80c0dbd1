"""Sorts the command line into flags, the command, its words and the settings."""

import argparse
import os
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from graphpipe.config.overrides import is_override
from graphpipe.config.saved import PRIMARY_CONFIG
from graphpipe.config.schema import resembles_key, takes_arguments
from graphpipe.config.source import YAML_SUFFIXES, ConfigSource
from graphpipe.errors import ConfigError

_INFO_TOPICS = ("all", "config", "defaults", "defaults-tree", "plugins", "searchpath")


@dataclass(frozen=True)
class Request:
    command: str
    arguments: list[str]
    settings: list[str]
    source: ConfigSource
    flags: argparse.Namespace


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ConfigError(
            f"{message}.", "Keys are set as key=value. `graphpipe --help` lists keys and flags."
        )


def flag_parser() -> argparse.ArgumentParser:
    parser = _Parser("graphpipe", usage=argparse.SUPPRESS, add_help=False, allow_abbrev=False)
    parser.add_argument("words", nargs="*", help=argparse.SUPPRESS)
    flag = parser.add_argument_group("Flags").add_argument
    flag("-m", "--multirun", action="store_true", help="sweep: one job for each combination of key=a,b")
    flag("-n", "--dry-run", action="store_true", help="show what would be computed, and why")
    flag("-v", "--verbose", action="store_true", help="also show the inputs, details and stage times")
    flag("-cd", "--config-dir", "-cp", "--config-path", type=Path, metavar="DIR", help="your own YAML files")
    flag("-cn", "--config-name", metavar="NAME", help="the one of them to run")
    flag("--trust-config", action="store_true", help="let the YAML files run code and read the environment")
    flag("-c", "--cfg", choices=["job", "hydra", "all"], help="print the composed config")
    flag("--resolve", action="store_true", help="with --cfg: fill in the interpolations")
    flag("-i", "--info", nargs="?", const="all", choices=_INFO_TOPICS, help="what Hydra has found")
    flag("-sc", "--shell-completion", action="store_true", help='eval "$(graphpipe -sc install=bash)"')
    flag("--hydra-help", action="store_true", help="Hydra's own groups, such as its launchers")
    flag("--version", action="store_true", help="print the version")
    flag("-h", "--help", action="store_true", help="print this")
    return parser


def parse_request(words: list[str]) -> Request:
    """Flags may stand anywhere. All that follows `--` is an argument, whatever it looks like."""
    split = words.index("--") if "--" in words else len(words)
    flags = flag_parser().parse_intermixed_args(words[:split])
    command = next((word for word in flags.words if not is_override(word) and not _is_yaml(word)), "build")
    others = [word for word in flags.words if not _is_sentence(word, command)]
    settings = list(filter(is_override, others))
    files = [word for word in others if _is_yaml(word) and word not in settings]
    arguments = [word for word in flags.words if word not in settings and word not in files][1:]
    source = ConfigSource.of(_source(files, flags), flags.trust_config)
    return Request(command, arguments + words[split + 1 :], settings, source, flags)


def _is_yaml(word: str) -> bool:
    return word.lower().endswith(YAML_SUFFIXES)


def _is_sentence(word: str, command: str) -> bool:
    """For a command that reads text, "a=b, c" is not a setting, and "open my.yaml" is not a config."""
    if " " not in word or not takes_arguments(command):
        return False
    if is_override(word):
        return word[0] not in "+~" and not resembles_key(word.partition("=")[0])
    return not os.path.lexists(word)


def _source(files: list[str], flags: argparse.Namespace) -> ConfigSource:
    if len(files) + bool(flags.config_dir or flags.config_name) > 1:
        raise ConfigError("More than one config is named.", "Give one YAML file, or use --config-dir.")
    if files:
        return ConfigSource.of(files[0])
    if flags.config_dir:
        return ConfigSource.in_folder(flags.config_dir, flags.config_name or PRIMARY_CONFIG)
    return ConfigSource(name=flags.config_name or PRIMARY_CONFIG)
