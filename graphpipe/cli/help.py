"""`graphpipe --help`."""

import textwrap

from graphpipe.columns import aligned
from graphpipe.config.loader import Loader
from graphpipe.config.reference import described_keys
from graphpipe.config.source import ConfigSource
from graphpipe.engine.registry import registered_commands

from .arguments import flag_parser

_WIDTH = 100
_INTRODUCTION = """\
graphpipe builds decoding graphs for speech recognition from tokens, a lexicon and a language model.

Usage: graphpipe [COMMAND] [CONFIG.yaml] [key=value ...] [flags]

Examples:
  graphpipe +lang=bpe500 +lm=3gram                    the bundled sample
  graphpipe +lang=bpe500 +lm=3gram data_dir=data      the same presets on a folder in icefall's layout
  graphpipe lang.tokens=tokens.txt lang.lexicon=lexicon.txt lm.arpa=lm.arpa.gz out=graph
  graphpipe -m +lang=bpe500 +lm=3gram,4gram topology=standard,compact
  graphpipe rerun graph target=k2 out=graph_k2"""
_COMMANDS = {
    "build": "write the graph to out (the default)",
    "check": "say how the inputs fit, without building",
    "decode": "build, decode eval.emissions, and score against eval.text",
    "tune": "find the best lm.scale and lm.word_bonus, and build with them",
    "transcribe": "turn sound into text: transcribe GRAPH a.wav. It has its own --help",
    "explain": 'show how the graph spells and scores a sentence: explain "a b"',
    "draw": "draw the pipeline or a small graph",
    "lm": "write only the LM: estimated, mixed or pruned",
    "rerun": "repeat a run: rerun OUT out=NEW",
    "cache": "cache list, verify, prune or clear",
    "compile": "compile all kernels ahead, as in a Dockerfile. It has its own --help",
}


def commands() -> list[str]:
    """A plugin may add its own."""
    return list(dict.fromkeys([*_COMMANDS, *registered_commands()]))


def presets(source: ConfigSource) -> dict[str, list[str]]:
    loader = Loader(source)
    groups = sorted(set(loader.list_groups("")) - {"hydra"})
    return {group: options for group in groups if (options := loader.get_group_options(group))}


def help_text(source: ConfigSource) -> str:
    groups = [(f"+{group}=", ", ".join(options)) for group, options in presets(source).items()]
    keys = [(key.name, key.summary()) for key in described_keys()]
    sections = [
        _section("Commands", [(command, _COMMANDS.get(command, "")) for command in commands()]),
        _section("Presets (config groups)", groups),
        _section("Keys", keys),
    ]
    return "\n\n".join([_INTRODUCTION, *sections, flag_parser().format_help().strip()])


def _section(title: str, rows: list[tuple[str, str]]) -> str:
    width = _WIDTH - 4 - max(len(name) for name, _ in rows)
    wrapped = [(name, "\n".join(textwrap.wrap(text, width))) for name, text in rows]
    return f"{title}:\n{textwrap.indent(aligned(wrapped), '  ')}"
