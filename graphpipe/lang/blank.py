"""Settles which of the model's columns is the blank."""

from pathlib import Path

from graphpipe.errors import ConfigError, InputError, did_you_mean
from graphpipe.formats.tokens import Dialect, TokenFile
from graphpipe.types.symbols import EPSILON_NAME
from graphpipe.types.tokens import BLANK_NAME, Tokens, is_disambiguation

FIRST, LAST = "first", "last"
_BLANKS = (BLANK_NAME, "<blank>", "<ctc_blank>", "[blank]")
# Hugging Face's CTC models use their padding token. In SentencePiece's files it is only padding.
_PADDING = ("<pad>", "[pad]")
# In column 0 these are the blanks of torchaudio, deepspeech.pytorch and fairseq. Elsewhere they are not.
_PERHAPS_BLANKS = ("-", "_", "<s>")
_HOW_TO_NAME = (
    "Name it with lang.blank=NAME. If the file does not list it, say where its column is: "
    "lang.blank=last (NeMo, PaddleSpeech, flashlight) or lang.blank=first."
)


def place_blank(path: Path, file: TokenFile, wanted: str | None) -> Tokens:
    """The model's columns: without `<eps>` in front or `#n` behind, and with a blank that was not listed."""
    names = list(file.names)
    if wanted is None or (wanted == FIRST and names[0] == file.blank):
        wanted = file.blank
    while names and is_disambiguation(names[-1]):
        names.pop()
    listed = _listed_blanks(path, file, names, wanted)
    is_shifted = names[:1] == [EPSILON_NAME] and (wanted == LAST or listed not in ([], [EPSILON_NAME]))
    if is_shifted:
        del names[0]
        listed = [name for name in listed if name != EPSILON_NAME]
    if len(listed) > 1:
        raise InputError(path, None, f"both {listed[0]} and {listed[1]} could be the blank.", _HOW_TO_NAME)
    if file.first_id and (listed or wanted != FIRST):
        remedy = "If column 0 is the blank, set lang.blank=first. Otherwise number the tokens from 0."
        raise InputError(path, None, "no token has the id 0.", remedy)
    if wanted != LAST and not listed and not file.first_id and names and names[0] in _PERHAPS_BLANKS:
        remedy = f"If it is, set lang.blank='{names[0]}'. If not, list the blank as {BLANK_NAME} in the file."
        raise InputError(path, None, f"{names[0]} in column 0 may be the blank, or a token.", remedy)
    if wanted in (FIRST, LAST):
        blank = _blank_at_end(path, names, listed, wanted)
    elif listed:
        blank = names.index(listed[0])
    else:
        raise InputError(path, None, "no token has a usual name of the blank, such as <blk>.", _HOW_TO_NAME)
    if len(names) < 2:
        raise InputError(path, None, "it has no token but the blank.", "Give the model's whole token file.")
    return Tokens(tuple(names), blank, first_id=int(is_shifted))


def _listed_blanks(path: Path, file: TokenFile, names: list[str], wanted: str | None) -> list[str]:
    if wanted not in (None, FIRST, LAST):
        if wanted.lstrip("-").isdigit():
            # Many models have digits as tokens, and lang.blank=0 would make the digit the blank.
            raise ConfigError(f"lang.blank={wanted} is a number, where a name is needed.", _HOW_TO_NAME)
        if wanted not in names:
            cause = f"it has no token {wanted}, which lang.blank names."
            raise InputError(path, None, cause, f"{did_you_mean(wanted, names)} {_HOW_TO_NAME}".lstrip())
        return [wanted]
    blanks = [name for name in names if name.lower() in _BLANKS]
    if not blanks and file.dialect not in (Dialect.PIECE_MODEL, Dialect.SCORED_PIECES):
        blanks = [name for name in names if name.lower() in _PADDING]
    # At id 0, <eps> is the blank only if no other is: else it shifts the ids.
    return blanks + [EPSILON_NAME] * (EPSILON_NAME in names[bool(blanks) :])


def _blank_at_end(path: Path, names: list[str], listed: list[str], end: str) -> int:
    """The column of the blank at that end of `names`, to which it is added unless it stands there."""
    if listed != [names[0 if end == FIRST else -1] if names else None]:
        if listed and listed[0].lower() not in _PADDING:
            cause = f"lang.blank is {end}, but the file lists {listed[0]} in column {names.index(listed[0])}."
            raise InputError(path, None, cause, "Leave lang.blank out.")
        names.insert(0 if end == FIRST else len(names), BLANK_NAME)
    return 0 if end == FIRST else len(names) - 1
