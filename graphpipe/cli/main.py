"""The entry point."""

import argparse
import logging
import sys
from pathlib import Path

from graphpipe.config.compose import Composer, settings_of
from graphpipe.config.overrides import is_override
from graphpipe.engine.execute import execute
from graphpipe.engine.registry import registered_commands
from graphpipe.errors import ConfigError, GraphpipeError, did_you_mean

from .summary import SAMPLE_NOTICE, summary_text


def main() -> None:
    logging.basicConfig(format="%(message)s")
    logging.getLogger("graphpipe").setLevel(logging.INFO)
    try:
        sys.exit(_run())
    except GraphpipeError as error:
        sys.exit(f"graphpipe: {error}")
    except KeyboardInterrupt:
        print("graphpipe: interrupted.", file=sys.stderr)
        sys.exit(130)


def _run() -> int:
    parser = argparse.ArgumentParser("graphpipe")
    parser.add_argument("words", nargs="*")
    parser.add_argument("--config-dir", "-cd", type=Path)
    parser.add_argument("--config-name", "-cn")
    options = parser.parse_intermixed_args()
    command, *arguments = [word for word in options.words if not is_override(word)] or ["build"]
    if command not in {"build", *registered_commands()}:
        raise ConfigError(f"Unknown command {command}.", did_you_mean(command, registered_commands()))
    config = Composer(options.config_dir, options.config_name).compose(
        list(filter(is_override, options.words))
    )
    settings = settings_of(config) | ({"arguments": arguments} if arguments else {})
    record = execute(settings, command, Path(config.hydra.run.dir).absolute())
    for printout in record.printouts:
        print(printout.text.rstrip("\n"))
    if record.out:
        print(summary_text(record))
    elif record.used_sample:
        print(SAMPLE_NOTICE, file=sys.stderr)
    return int(any(printout.failed for printout in record.printouts))
