"""Hydra must be told whether a preset is added or replaces another. Users need not know which it is."""

import re
from collections.abc import Callable, Container, Iterator
from typing import NamedTuple

from hydra.core.default_element import ConfigDefault, GroupDefault, InputDefault
from hydra.plugins.config_source import ConfigResult

Read = Callable[[str], ConfigResult | None]
# One preset: neither a list of them nor a sweep.
_ADDED = re.compile(r"\+(?!hydra[./])(?P<group>[\w/@.-]+)=(?P<quote>'?)(?P<name>[^,'(\[{]+)(?P=quote)")


class Placed(NamedTuple):
    words: list[str]
    openings: list[str]  # the groups that the primary config must name first, for its own files to override


def place_presets(words: list[str], primary: str | None, read: Read) -> Placed:
    """`+lang=char` becomes `lang=char` where a file or an earlier word has chosen a `lang` already."""
    added = {word: match for word in words if (match := _ADDED.fullmatch(word))}
    chosen = {match["group"]: match["name"] for match in added.values()}

    def entries_under(root: InputDefault) -> list[GroupDefault]:
        root.update_parent("", "")
        return list(_presets_under(root, chosen, read))

    in_primary = entries_under(ConfigDefault(path=primary)) if primary else []
    presets = (GroupDefault(group=group, value=name) for group, name in chosen.items())
    entries = in_primary + [entry for preset in presets for entry in entries_under(preset)]
    taken = {entry.get_override_key() for entry in entries if not entry.override}
    # A file's `override /lang: char` needs something before it to replace.
    openings = _overridden(in_primary, taken)
    placed = [f"+{group}=_replaced_" for group in _overridden(entries, {*taken, *openings})]
    taken |= {entry.get_override_key() for entry in entries}
    for word in words:
        group = added[word]["group"] if word in added else ""
        placed.append(word[1:] if group and group in taken else word)
        taken.add(group)
    return Placed(placed, openings)


def _overridden(entries: list[GroupDefault], taken: set[str]) -> list[str]:
    groups = {entry.get_override_key() for entry in entries if entry.override} - taken
    return sorted(group for group in groups if not group.startswith("hydra/"))


def _presets_under(config: InputDefault, replaced: Container[str], read: Read) -> Iterator[GroupDefault]:
    """The single presets that a config's defaults list names or overrides, and those that they name."""
    if not config.get_name() or not (loaded := read(config.get_config_path())):
        return
    config.set_package_header(loaded.header["package"])
    for entry in loaded.defaults_list or ():
        entry.update_parent(config.get_group_path(), config.get_final_package())
        if isinstance(entry, GroupDefault) and (entry.is_name() or entry.override):
            yield entry
            if entry.is_name() and entry.get_override_key() not in replaced:
                yield from _presets_under(entry, replaced, read)
        elif isinstance(entry, ConfigDefault) and not entry.is_self():
            yield from _presets_under(entry, replaced, read)
