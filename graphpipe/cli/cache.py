"""`graphpipe cache list|verify|prune|clear`."""

import time
from collections.abc import Sequence

from graphpipe import api
from graphpipe.columns import aligned
from graphpipe.engine.upkeep import CacheEntry
from graphpipe.errors import ConfigError
from graphpipe.units import short_size

from .arguments import Request

ACTIONS = ("list", "verify", "prune", "clear")


def cache_command(request: Request) -> int:
    action, *rest = request.arguments or ["list"]
    settings, source = request.settings, request.source
    if action not in ACTIONS or rest or request.flags.dry_run:
        raise ConfigError(
            f"cache takes one of {', '.join(ACTIONS)}, and then keys.",
            "For example: graphpipe cache prune cache_max_size=5GB cache_max_days=30",
        )
    if action == "list":
        entries = api.list_cache(*settings, config=source)
        print(f"{_table(entries)}The cache holds {_total(entries)}.")
    elif action == "verify":
        if damaged := api.verify_cache(*settings, config=source):
            print(f"{_table(damaged)}Damaged: {_total(damaged)}. A build that needs one makes it again.")
            return 1
        print("No entry is damaged.")
    else:
        limit = ["cache_max_size=0"] if action == "clear" else []
        print(f"Removed {_total(api.prune_cache(*settings, *limit, config=source))}.")
    return 0


def _table(entries: Sequence[CacheEntry]) -> str:
    rows = [(entry.folder.name, short_size(entry.size), _date(entry.last_used)) for entry in entries]
    return aligned([("entry", "size", "last used"), *rows], right=["size"]) + "\n" if rows else ""


def _date(seconds: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(seconds))


def _total(entries: Sequence[CacheEntry]) -> str:
    size = short_size(sum(entry.size for entry in entries))
    return f"{len(entries):,} {'entry' if len(entries) == 1 else 'entries'}, {size}"
