"""Token files: tables of ids, plain lists, JSON, and the files of SentencePiece and Hugging Face."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import Enum, auto
from pathlib import Path
from string import ascii_lowercase
from typing import Any

from graphpipe.errors import InputError
from graphpipe.types.tokens import (
    BLANK_NAME,
    BYTE_LEVEL_WORD_START,
    WORD_START,
    WORDPIECE_CONTINUATION,
    shown,
)

from . import kinds
from .piece_models import is_sentencepiece_model, read_sentencepiece_model
from .text import open_text, read_head, read_lines, split_fields
from .token_lines import deepspeech_labels, padding_of, rows_of, with_word_starts

MAX_TOKENS = 1_000_000
MAX_TOKEN_LENGTH = 1000
_ID = re.compile("[0-9]{1,18}")
_SCORE = re.compile(r"-[0-9]{1,9}(\.[0-9]*)?([eE](-[0-9]+|\+?0?[0-9]))?|0(\.0*)?")
_UNWRITABLE = re.compile("[\0\ud800-\udfff]")
_LAYOUTS = "Write every line as `token id`, or every line as just the token."
_OWN_FILE = "Use the token file that came with the model, unedited."
_BASE64 = re.compile("(?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=|=)?")
_FAIRSEQ_FILE = re.compile(r"dict(\..+)?\.txt(\.\w+)?", re.IGNORECASE)
_FAIRSEQ_FIRST = ("<s>", "<pad>", "</s>", "<unk>")
# In brackets, so that no word is spelled with it.
_EMPTY_NAME = "<empty>"

Entry = tuple[int | None, str, int]  # line, token, id


class Dialect(Enum):
    TABLE = auto()
    LIST = auto()
    SCORED_PIECES = auto()
    PIECE_MODEL = auto()
    TOKENIZER_JSON = auto()


@dataclass(frozen=True)
class TokenFile:
    dialect: Dialect
    names: list[str]  # by id
    first_id: int = 0  # 1 where the ids leave 0 out
    scores: tuple[float, ...] = ()  # of SCORED_PIECES
    model: bytes = b""  # of PIECE_MODEL and TOKENIZER_JSON
    separator: str | None = None  # the token between words, where the format says which it is
    blank: str | None = None  # as lang.blank, where the format says which it is


def read_token_file(path: Path) -> TokenFile:
    head = read_head(path)
    if is_sentencepiece_model(head):
        model, pieces = read_sentencepiece_model(path)
        return TokenFile(Dialect.PIECE_MODEL, *_by_id(path, _in_order(pieces)), model=model)
    with kinds.expecting(path, kinds.TOKENS, kinds.JSON, kinds.WORD_LIST):
        return (
            _read_json(path) if kinds.is_json(head) or path.suffix.lower() == ".json" else _read_lines(path)
        )


def _in_order(names: Iterable[str]) -> list[Entry]:
    return [(None, name, index) for index, name in enumerate(names)]


def _by_id(path: Path, entries: Iterable[Entry]) -> tuple[list[str], int]:
    """The tokens in the order of their ids, and the first id."""
    names: dict[int, str] = {}
    ids: dict[str, int] = {}
    entries = list(entries)
    # NeMo's aggregate tokenizers join a vocabulary of pieces for each language.
    may_repeat = any(name.startswith(WORD_START) for _, name, _ in entries)
    for line, name, index in entries:
        if len(name) > MAX_TOKEN_LENGTH or not name or _UNWRITABLE.search(name):
            cause = f"token {index} is empty, is not text, or has more than {MAX_TOKEN_LENGTH:,} characters."
        elif name in ids and not may_repeat:
            cause = f"{shown(name)} is listed twice, with the ids {ids[name]} and {index}."
        elif index in names:
            cause = f"{shown(names[index])} and {shown(name)} have the same id, {index}."
        else:
            names[index], ids[name] = name, index
            continue
        raise InputError(path, line, cause, _OWN_FILE)
    if not names:
        raise InputError(path, None, "there are no tokens in it.", _LAYOUTS)
    _check_count(path, len(names))
    first_id = int(0 not in names)
    span = range(first_id, first_id + len(names))
    if (gap := next((index for index in span if index not in names), None)) is not None:
        cause = f"no token has the id {gap}, though ids go up to {max(names)}."
        remedy = (
            "Every column of the model needs a token. If these are fairseq's counts, name it dict.ltr.txt."
        )
        raise InputError(path, None, cause, remedy)
    return [names[index] for index in span], first_id


def _check_count(path: Path, count: int) -> None:
    if count > MAX_TOKENS:
        raise InputError(path, None, f"it has more than {MAX_TOKENS:,} tokens, the limit.", _OWN_FILE)


def _read_lines(path: Path) -> TokenFile:
    """The dialect is that of most lines, since on one line alone a digit could be a token or an id."""
    lines: dict[int, str] = {}
    for number, line in read_lines(path):
        if line:
            lines[number] = line
            _check_count(path, len(lines))
    if labels := deepspeech_labels(lines):
        return replace(_read_list(path, labels), blank="last")
    rows = rows_of(lines)
    if 2 * sum(len(fields) == 1 for fields in rows.values()) >= len(rows):
        return _read_list(path, with_word_starts(path, lines, 1))
    rows = rows_of(with_word_starts(path, lines, 2))
    for number, fields in rows.items():
        if len(fields) == 1 and lines[number].startswith(" "):
            fields.insert(0, " ")
        if len(fields) != 2:
            raise InputError(path, number, "this line is not a token and its id.", _LAYOUTS)
    if 2 * sum(bool(_SCORE.fullmatch(value)) for _, value in rows.values()) > len(rows) + 1:
        _check_values(path, rows, _SCORE, "a score")
        entries = [(number, name, index) for index, (number, (name, _)) in enumerate(rows.items())]
        scores = tuple(float(score) for _, score in rows.values())
        return TokenFile(Dialect.SCORED_PIECES, *_by_id(path, entries), scores=scores)
    _check_values(path, rows, _ID, "an id")
    return _read_table(path, [(number, name, int(value)) for number, (name, value) in rows.items()])


def _read_table(path: Path, entries: list[Entry]) -> TokenFile:
    _, names, values = zip(*entries, strict=True)
    if any(name.endswith("==") for name in names) and all(map(_BASE64.fullmatch, names)):
        remedy = "Give the same model's tokenizer.json or vocab.json, whose tokens are text."
        raise InputError(path, None, "this is a tiktoken file: its tokens are in base64.", remedy)
    are_ids = min(values) <= 1 and sorted(values) == list(range(min(values), min(values) + len(values)))
    if _FAIRSEQ_FILE.fullmatch(path.name) and values[0] >= values[-1] and not are_ids:
        # The numbers are counts, and fairseq puts four tokens of its own in front.
        columns = _in_order([*_FAIRSEQ_FIRST, *names])
        return TokenFile(Dialect.LIST, *_by_id(path, columns), blank=_FAIRSEQ_FIRST[0])
    return TokenFile(Dialect.TABLE, *_by_id(path, entries))


def _check_values(path: Path, rows: dict[int, list[str]], pattern: re.Pattern[str], what: str) -> None:
    for number, (name, value) in rows.items():
        if not pattern.fullmatch(value):
            raise InputError(path, number, f"{value} after {shown(name)} is not {what}.", _LAYOUTS)


def _read_list(path: Path, lines: dict[int, str]) -> TokenFile:
    # A line of blanks is the space only if it has one more of them than the other lines end in.
    padding = padding_of(lines)
    entries: list[Entry] = []
    for number, line in lines.items():
        fields = split_fields(line) or [" "] * (line[0] == " " and len(line) == padding + 1)
        if len(fields) > 1:
            raise InputError(path, number, "this line has more than a token, unlike the rest.", _LAYOUTS)
        entries += [(number, name, len(entries)) for name in fields]
    names, _ = _by_id(path, entries)
    _refuse_lost_space(path, names, [number or 0 for number, _, _ in entries])
    continuing = sum(name.startswith(WORDPIECE_CONTINUATION) for name in names)
    if continuing > 1 and not {"<unk>", "[UNK]"} & set(names):
        cause = "this list in ## style leaves out <unk>, so its line numbers are not the model's ids."
        remedy = "Give the tokenizer.model or tokenizer.vocab that stands beside it."
        raise InputError(path, None, cause, remedy)
    return TokenFile(Dialect.LIST, names)


def _refuse_lost_space(path: Path, names: list[str], lines: list[int]) -> None:
    """Editors strip trailing blanks, and then every later id would be off by one."""
    is_alphabet = set(ascii_lowercase) <= {name.lower() for name in names}
    has_boundary = any(
        name in (" ", "|", "<space>", "▁") or (len(name) > 1 and name[0] != "<") for name in names
    )
    if is_alphabet and not has_boundary and lines[-1] == len(names) + 1:
        cause = "this line is empty, and the letters have no space among them: was it the space?"
        remedy = "Write <space> on the line, or remove the line."
        raise InputError(path, min(set(range(1, lines[-1])) - set(lines)), cause, remedy)


def _load_json(path: Path) -> tuple[str, Any]:
    """The file's text and its value."""

    def unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        for key, value in pairs:
            if key in mapping:
                raise InputError(path, None, f"{shown(key)} is listed twice.", _OWN_FILE)
            mapping[key] = value
        return mapping

    with open_text(path) as file:
        text = file.read()
    try:
        return text, json.loads(text, object_pairs_hook=unique_keys)
    except (ValueError, RecursionError) as error:
        cause = f"this is not valid JSON: {getattr(error, 'msg', error)}."
        raise InputError(path, getattr(error, "lineno", None), cause, _OWN_FILE) from error


def _read_json(path: Path) -> TokenFile:
    text, content = _load_json(path)
    match content:
        case {"model": {"vocab": vocabulary}}:
            entries = _json_entries(path, vocabulary) + _added_tokens(path, content.get("added_tokens") or [])
            entries = [(None, name or _EMPTY_NAME, index) for _, name, index in entries]
            names, first_id = _by_id(path, dict.fromkeys(entries))
            return TokenFile(Dialect.TOKENIZER_JSON, names, first_id, model=text.encode())
        case {"labels": list(labels)}:
            content = labels
        case dict() if len(content) == 1 and isinstance(only := next(iter(content.values())), dict):
            content = only
    entries = _with_usual_names(_json_entries(path, content))
    names, first_id = _by_id(path, dict.fromkeys(entries + _added_beside(path)))
    separator = _separator_beside(path) if isinstance(content, dict) else None
    return TokenFile(Dialect.TABLE, names, first_id, separator=separator)


def _with_usual_names(entries: list[Entry]) -> list[Entry]:
    """pyctcdecode's blank is the empty string, but Whisper's empty piece is not. A space may stand for ▁."""
    names = {name for _, name, _ in entries}
    usual = {"": _EMPTY_NAME if BYTE_LEVEL_WORD_START + "a" in names else BLANK_NAME}
    if WORD_START not in "".join(names) and any(name[:1] == " " and name.strip(" ") for name in names):
        usual |= {name: name.replace(" ", WORD_START) for name in names if " " in name}
    return [(line, usual.get(name, name), index) for line, name, index in entries]


def files_beside(path: Path) -> dict[str, Path]:
    """The other files of a Hugging Face model that say how its vocab.json is to be read."""
    names = ("added_tokens.json", "config.json", "tokenizer_config.json") if path.name == "vocab.json" else ()
    return {name: path.with_name(name) for name in names if path.with_name(name).is_file()}


def _json_beside(path: Path, name: str) -> Any:
    file = files_beside(path).get(name)
    return file and _load_json(file)[1]


def _separator_beside(path: Path) -> str:
    """Hugging Face's CTC tokenizers turn each space into this token, even if the space is a token too."""
    match _json_beside(path, "tokenizer_config.json"):
        case {"word_delimiter_token": str(name) | {"content": str(name)}}:
            return name
    return "|"


def _added_beside(path: Path) -> list[Entry]:
    """Some models have columns for their added tokens and some have none: only their width tells."""
    added = _json_beside(path, "added_tokens.json")
    match added and _json_beside(path, "config.json"):
        case {"vocab_size": int(width)}:
            entries = _json_entries(path.with_name("added_tokens.json"), added)
            return [entry for entry in entries if entry[2] < width]
    return []


def _json_entries(path: Path, vocabulary: Any) -> list[Entry]:
    """From a map of ids, a list of tokens, or a list of tokens with their scores."""
    if isinstance(vocabulary, list):
        names = [item[0] if isinstance(item, list) and item else item for item in vocabulary]
        if all(isinstance(name, str) for name in names):
            return _in_order(names)
    elif isinstance(vocabulary, dict) and not any(isinstance(i, dict) for i in vocabulary.values()):
        for name, index in vocabulary.items():
            if type(index) is not int or index < 0:
                cause = f"{shown(name)} has {json.dumps(index)[:40]} in place of an id."
                raise InputError(path, None, cause, "Ids are whole numbers from 0, without quotes.")
        return [(None, name, index) for name, index in vocabulary.items()]
    cause = "this JSON is not a map from tokens to ids, a list of tokens or a tokenizer.json."
    remedy = "If it has a map for each language, save your language's map as a file of its own."
    raise InputError(path, None, cause, remedy)


def _added_tokens(path: Path, added: Any) -> list[Entry]:
    try:
        return _json_entries(path, {str(token["content"]): token["id"] for token in added})
    except (TypeError, KeyError) as error:
        raise InputError(path, None, "its added_tokens lack a content or an id.", _OWN_FILE) from error
