"""What the summary and the report say about slots."""

from graphpipe.fst.push import stochasticity
from graphpipe.notes import detail, examples, note, warn
from graphpipe.types.fst import Fst

from .prepare import Slot
from .size import describe_copies
from .sources import Source
from .vocabulary import Spelled

DROPPED_FILE = "dropped_slot_entries.txt"


def note_slots(sources: list[Source], left_out: list[str]) -> None:
    text = examples([source.name + " (at run time)" * source.options.runtime for source in sources])
    if left_out:
        text += f"; left out, as nothing has their tags: {examples(left_out)}"
    note("slots", f"{len(sources):,} filled: {text}", filled=len(sources), left_out=left_out)


def note_slot(grammar: Spelled, slot: Slot, copies: int) -> None:
    source, dropped = grammar.source, [entry for entry, _ in grammar.dropped]
    text = f"{source.name} ({source.format}): {slot.fst.describe()}, {describe_copies(copies)}"
    if is_unshared := source.options.share and copies > 1:
        text += "; it cannot be shared inside another slot, so share that one"
    if dropped:
        text += f"; {len(dropped):,} dropped for want of a spelling ({DROPPED_FILE}): {examples(dropped)}"
        text += grammar.hint
    say = warn if dropped or is_unshared else detail
    say(
        "slots",
        text,
        slot=source.name,
        format=source.format,
        states=slot.fst.num_states,
        arcs=slot.fst.num_arcs,
        copies=copies,
        shared=source.options.share,
        boost=source.options.boost,
        dropped=len(dropped),
    )


def dropped_entries(grammars: list[Spelled]) -> str:
    """The text of DROPPED_FILE."""
    return "".join(
        f"{one.source.name}\t{entry}\t{words}\n" for one in grammars for entry, words in one.dropped
    )


def note_growth(tagged: Fst, filled: Fst) -> None:
    before, after = stochasticity(tagged), stochasticity(filled)
    detail(
        "slots",
        f"G has {filled.describe()}; its stochasticity was {before[0]:.4f} {before[1]:.4f}, "
        f"and is {after[0]:.4f} {after[1]:.4f}",
        arcs_before=tagged.num_arcs,
        arcs_after=filled.num_arcs,
        stochasticity_before=before,
        stochasticity_after=after,
    )
