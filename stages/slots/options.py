"""The config keys of slots."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from graphpipe.engine.stage import FilePath, Options, setting
from graphpipe.errors import ConfigError

SHIPPED_PREFIX = "shipped:"
SHIPPED_FOLDER = Path(__file__).resolve().parent / "grammars"

Format = Literal["phrases", "openfst", "jsgf", "arpa"]


def _locate(file: Any) -> Any:
    is_shipped = isinstance(file, str) and file.startswith(SHIPPED_PREFIX)
    return SHIPPED_FOLDER / file.removeprefix(SHIPPED_PREFIX) if is_shipped else file


class SlotOptions(Options):
    """One slot. docs/slots.md describes each option."""

    file: Annotated[FilePath, BeforeValidator(_locate)]
    format: Format | None = None
    boost: float = Field(0.0, ge=-1000, le=1000)
    share: bool = False
    normalize: bool | None = None
    determinize: bool | None = None
    drop_unspellable: bool | None = None
    match_case: bool = False
    counts: bool | None = None
    words: FilePath | None = None
    acceptor: bool | None = None
    rule: str | None = None


def configured_slots(slots: Any) -> Any:
    """A path alone stands for a slot with no other option, and null turns a preset's slot off."""
    if not isinstance(slots, dict):
        return slots
    for name, slot in slots.items():
        if isinstance(slot, dict) and slot.get("file") is None:
            raise ConfigError(
                f"slots.{name} has no file.", f"Add +slots.{name}=FILE, or in YAML its key `file`."
            )
    return {
        str(name): slot if isinstance(slot, dict | list | SlotOptions) else {"file": slot}
        for name, slot in sorted(slots.items(), key=lambda item: str(item[0]))
        if slot is not None
    }


SLOTS_HELP = (
    "+slots.NAME=FILE gives the grammar for the LM's tag <NAME_SLOT>, <NAME> or $NAME. "
    f"A mapping instead of a path gives options: {', '.join(SlotOptions.model_fields)}."
)

Slots = Annotated[dict[str, SlotOptions], BeforeValidator(configured_slots), setting("slots", {}, SLOTS_HELP)]
MarkSlots = Annotated[
    bool, setting("mark_slots", False, "Output <NAME> before the words of each slot and </NAME> after them.")
]
