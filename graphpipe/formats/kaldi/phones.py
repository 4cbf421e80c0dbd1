"""Reads a Kaldi `phones.txt`."""

from pathlib import Path

from graphpipe.errors import InputError
from graphpipe.formats.symbol_table import read_symbol_table, unused_name
from graphpipe.types.tokens import Tokens, is_disambiguation


def read_phones(path: Path, phones: set[int]) -> Tokens:
    """The table must name just these phones, which are the model's.

    A phone's column is its id, so its label is its id plus one. `<eps>` takes the place of the blank.
    """
    names = list(read_symbol_table(path).names)
    # Disambiguation symbols and the nonterminals of Kaldi's grammar decoding follow the last phone.
    while names[-1].startswith("#") and len(names) - 1 not in phones:
        names.pop()
    named = {phone for phone, name in enumerate(names) if phone and name != unused_name(phone)}
    named -= {phone for phone in named if is_disambiguation(names[phone])}
    if named != phones:
        stray = min(named ^ phones)
        fault = f"{names[stray]}, with the id {stray}, is not in the model"
        if stray in phones:
            fault = f"it has no phone with the id {stray}"
        raise InputError(
            path,
            None,
            f"this table has {len(named):,} phones and hmm.model has {len(phones):,}: {fault}.",
            "Give the phones.txt that the model was trained with as lang.tokens.",
        )
    return Tokens(tuple(names), blank=0, is_hybrid=True)
