"""The flags that Hydra answers: --cfg, --info and --hydra-help."""

from graphpipe.config.compose import config_errors
from graphpipe.config.loader import Loader
from graphpipe.errors import ConfigError

from .arguments import Request, flag_parser

_INFO_TOPICS = ("all", "config", "defaults", "defaults-tree", "plugins", "searchpath")


def show_hydra(request: Request) -> None:
    loader, flags = Loader(request.source), request.flags
    hydra, overrides = loader.app(), loader.overrides(request.settings)
    with config_errors():
        if flags.cfg:
            hydra.show_cfg(request.source.name, overrides, flags.cfg, package=None, resolve=flags.resolve)
        elif flags.hydra_help:
            flags.overrides = overrides
            hydra.hydra_help(None, flag_parser(), flags)
        elif flags.info in _INFO_TOPICS:
            hydra.show_info(flags.info, request.source.name, overrides)
        else:
            raise ConfigError(f"--info takes one of {', '.join(_INFO_TOPICS)}.")
