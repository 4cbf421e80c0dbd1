"""Hydra must be told whether a preset is added or replaces another. Users need not know which it is."""

import re
from collections.abc import Callable, Container, Iterator

from hydra.core.default_element import ConfigDefault, GroupDefault, InputDefault
from hydra.plugins.config_source import ConfigResult

Read = Callable[[str], ConfigResult | None]
# One preset: neither a list of them nor a sweep.
_ADDED = re.compile(r"\+(?!hydra[./])(?P<group>[\w/@.-]+)=(?P<quote>'?)(?P<name>[^,'(\[{]+)(?P=quote)")


def place_presets(words: list[str], primary: str | None, read: Read) -> list[str]:
    """`+lang=char` becomes `lang=char` where a file or an earlier word has chosen a `lang` already."""
    added = {word: match for word in words if (match := _ADDED.fullmatch(word))}
    chosen = {match["group"]: match["name"] for match in added.values()}
    roots: list[InputDefault] = [ConfigDefault(path=primary)] if primary else []
    roots += [GroupDefault(group=group, value=name) for group, name in chosen.items()]
    entries: list[GroupDefault] = []
    for root in roots:
        root.update_parent("", "")
        entries += _presets_under(root, chosen, read)
    taken = {entry.get_override_key() for entry in entries if not entry.override}
    overridden = {entry.get_override_key() for entry in entries if entry.override} - taken
    # A file's `override /lang: char` needs something to replace.
    placed = [f"+{group}=_replaced_" for group in sorted(overridden) if not group.startswith("hydra/")]
    taken |= overridden
    for word in words:
        group = added[word]["group"] if word in added else ""
        placed.append(word[1:] if group and group in taken else word)
        taken.add(group)
    return placed


def _presets_under(config: InputDefault, replaced: Container[str], read: Read) -> Iterator[GroupDefault]:
    """The single presets that a config's defaults list names, and those that they name."""
    if not config.get_name() or not (loaded := read(config.get_config_path())):
        return
    config.set_package_header(loaded.header["package"])
    for entry in loaded.defaults_list or ():
        entry.update_parent(config.get_group_path(), config.get_final_package())
        if isinstance(entry, GroupDefault) and entry.is_name():
            yield entry
            if entry.get_override_key() not in replaced:
                yield from _presets_under(entry, replaced, read)
        elif isinstance(entry, ConfigDefault) and not entry.is_self():
            yield from _presets_under(entry, replaced, read)
