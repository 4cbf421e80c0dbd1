"""The flags that Hydra answers: --cfg, --info and --hydra-help."""

from hydra._internal.hydra import Hydra

from graphpipe.config.compose import Composer, config_errors
from graphpipe.config.resolvers import data_resolvers
from graphpipe.errors import ConfigError

from .arguments import Request, flag_parser

_INFO_TOPICS = ("all", "config", "defaults", "defaults-tree", "plugins", "searchpath")


def show_hydra(request: Request) -> None:
    composer, flags = Composer(request.source), request.flags
    hydra = Hydra("graphpipe", composer.loader)
    overrides = composer.overrides(request.settings)
    with config_errors(), data_resolvers():
        if flags.cfg:
            hydra.show_cfg(request.source.name, overrides, flags.cfg, package=None, resolve=flags.resolve)
        elif flags.hydra_help:
            flags.overrides = overrides
            hydra.hydra_help(None, flag_parser(), flags)
        elif flags.info in _INFO_TOPICS:
            hydra.show_info(flags.info, request.source.name, overrides)
        else:
            raise ConfigError(f"--info takes one of {', '.join(_INFO_TOPICS)}.")
