"""What a config file may hold unless the user trusts it: nothing that runs code or reads the environment."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from omegaconf import grammar_parser
from omegaconf.errors import GrammarParseError
from omegaconf.grammar.gen.OmegaConfGrammarParser import OmegaConfGrammarParser

from graphpipe.errors import InputError

_RESOLVERS = {"now", "hydra", "python_version", "oc.select"}
_RESOLVERS |= {"graphpipe.data", "graphpipe.data_if_present", "graphpipe.data_fallback"}
_LAUNCHER_KEYS = (
    "n_jobs|timeout_min|nodes|tasks_per_node|cpus_per_task|cpus_per_gpu|gpus_per_node|gpus_per_task|gres|"
    "mem_gb|mem_per_cpu|mem_per_gpu|name|comment|partition|qos|account|constraint|exclude|"
    "array_parallelism|signal_delay_s|max_num_timeout|stderr_to_stdout"
)
# No line break, which would end a line of an sbatch script, and no interpolation, which could bring one in.
_PLAIN_TEXT = r"[\w .,:=@&|*+/()\[\]-]*"
# The allowed keys under `hydra`, each with its allowed values.
_HYDRA_KEYS = {
    r"mode|verbose|output_subdir|run\.dir|sweep\.(dir|subdir)|job\.(name|chdir)": r".*",
    r"job\.config\.override_dirname\.\w+|sweeper\.max_batch_size": _PLAIN_TEXT,
    rf"launcher\.({_LAUNCHER_KEYS})": _PLAIN_TEXT,
    # These become words of the command line, where backslashes could disguise an interpolation.
    r"sweeper\.params\.\+*(?!hydra)\w[\w./-]*": r"[^\\]*|[^$]*",
}


def untrusted(file: Path, what: str) -> InputError:
    return InputError(
        file,
        None,
        f"{what} could run code or read the environment, so only a trusted config may have it.",
        "Remove it, or read the file and add --trust-config (in Python, trust_config=True).",
    )


def check_harmless(file: Path, content: Any, package: str = "") -> None:
    """`package` is the key under which Hydra puts the file's content."""
    for key, value in _leaves(package, content):
        if re.match(r"\W*hydra\b", key) and not _is_allowed(key.removeprefix("hydra."), value):
            raise untrusted(file, key)
        try:
            trees = [grammar_parser.parse(text) for text in (key, value) if "${" in text]
        except GrammarParseError as error:
            raise InputError(file, None, f"{key} has a faulty interpolation: {error}.") from None
        if unknown := {name for tree in trees for name in _resolvers_in(tree)} - _RESOLVERS:
            raise untrusted(file, f"${{{min(unknown)}:...}} in {key}")


def _leaves(key: str, value: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for name, item in value.items():
            yield from _leaves(f"{key}.{name}" if key else name, item)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _leaves(key, item)
    else:
        yield key, str(value)


def _is_allowed(key: str, value: str) -> bool:
    return any(
        re.fullmatch(keys, key) and re.fullmatch(values, value) for keys, values in _HYDRA_KEYS.items()
    )


def _resolvers_in(tree: Any) -> Iterator[str]:
    if isinstance(tree, OmegaConfGrammarParser.ResolverNameContext):
        yield tree.getText()
    for child in getattr(tree, "children", None) or ():
        yield from _resolvers_in(child)
