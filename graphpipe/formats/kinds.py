"""Recognises a file that was given under the wrong key, so that the error can say what it is."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from graphpipe.errors import InputError
from graphpipe.types.tokens import is_special

from .piece_models import is_sentencepiece_model
from .text import read_head, split_fields


class Kind(NamedTuple):
    name: str
    advice: str


TOKENS = Kind("a token file", "Give it as lang.tokens. Are two files swapped?")
LEXICON = Kind("a lexicon", "Give it as lang.lexicon. Are two files swapped?")
ARPA = Kind("an ARPA language model", "Give it as lm.arpa.")
PIECE_MODEL = Kind("a SentencePiece model", "Give it as lang.tokenizer.")
JSON = Kind("a JSON file", "vocab.json goes to lang.tokens, and tokenizer.json to lang.tokenizer.")
WORD_LIST = Kind(
    "a word list",
    "A lexicon has a word and its tokens on each line. Leave lang.lexicon out to have the LM's words "
    "spelled automatically; hotwords.file takes a list of words to favour.",
)
FST = Kind("an OpenFst graph", "Give a G as lm.fst, and an L as lang.lexicon.")
KENLM = Kind(
    "a KenLM binary",
    "It cannot be turned back into n-grams. Give its ARPA file as lm.arpa, or its text as lm.text.",
)
SPHINX = Kind("a Sphinx binary LM", "sphinx_lm_convert turns it into ARPA, for lm.arpa.")
SRILM = Kind("an SRILM binary LM", "`ngram -order N -lm IN -write-lm OUT` turns it into ARPA, for lm.arpa.")
IRSTLM = Kind("an IRSTLM binary LM", "`compile-lm --text=yes IN OUT` turns it into ARPA, for lm.arpa.")
CONST_ARPA = Kind(
    "Kaldi's G.carpa", "Give the ARPA file that it was made from as lm.arpa, or G.fst as lm.fst."
)
ARCHIVE = Kind(
    "a tar archive, such as a .nemo file",
    "Unpack it with `tar xf`. Of a NeMo model, give the *tokenizer.model as lang.tokens, with "
    "lang.blank=last; if it has none, list the labels of its model_config.yaml, one a line.",
)
WEIGHTS = Kind(
    "a model's weights", "Give the tokens.txt, vocab.json or tokenizer that came with it as lang.tokens."
)
GRAMMAR = Kind("a JSGF or SRGS grammar", "Give it as lm.grammar, or as a slot.")
LFS_POINTER = Kind("a Git LFS pointer", "The file itself was not downloaded. Run `git lfs pull`.")

_WEIGHTS_SUFFIXES = (".onnx", ".safetensors", ".gguf", ".ckpt", ".tflite", ".pbmm")
_TAR_SIGNATURE = slice(257, 262)
_SIGNATURES = {
    b"#JSGF": GRAMMAR,
    b"#ABNF": GRAMMAR,
    b"SRILM_BINARY_NGRAM": SRILM,
    b"blmt ": IRSTLM,
    b"<ConstArpaLm>": CONST_ARPA,
    b"version https://git-lfs": LFS_POINTER,
    b"mmap lm ": KENLM,
    b"Trie Language Model": SPHINX,
    b"Darpa Trigram LM": SPHINX,
    b"\xd6\xfd\xb2\x7e": FST,
}
_SIGNATURE_BYTES = 24
_JSON_START = re.compile(rb'(\xef\xbb\xbf)?\s*(\{\s*"(\\.|[^"\\\n])*"\s*:|\[\s*"(\\.|[^"\\\n])*"\s*[,\]])')
_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")
# A title or a damaged line must not change what a file is taken for.
_MOST = 0.8


def is_json(head: bytes) -> bool:
    return _JSON_START.match(head) is not None


def kind_of(path: Path) -> Kind | None:
    """A guess from the file's beginning. It only words errors, and never decides how a file is read."""
    head = read_head(path)
    for signature, kind in _SIGNATURES.items():
        if signature in head[:_SIGNATURE_BYTES]:
            return kind
    if head[_TAR_SIGNATURE] == b"ustar" and b"\0" in head:
        return ARCHIVE
    if path.suffix.lower() in _WEIGHTS_SUFFIXES:
        return WEIGHTS
    if is_sentencepiece_model(head):
        return PIECE_MODEL
    if is_json(head):
        return JSON
    if b"\0" in head:
        return None
    lines = (line.decode("utf-8-sig", errors="replace") for line in head.splitlines())
    rows = [fields for fields in map(split_fields, lines) if fields]
    return ARPA if ["\\data\\"] in rows else _kind_of_table(rows)


def _kind_of_table(rows: list[list[str]]) -> Kind | None:
    def most(count: int) -> bool:
        return count > _MOST * len(rows)

    bare = sum(len(row) == 1 for row in rows)
    numbered = [row for row in rows if len(row) > 1 and _NUMBER.fullmatch(row[1])]
    if most(bare):
        is_short = most(sum(len(row[0]) <= 3 or is_special(row[0]) for row in rows))
        return TOKENS if is_short else WORD_LIST
    if 2 * sum(len(row) == 2 for row in numbered) > len(rows):
        values = [float(row[1]) for row in numbered]
        return TOKENS if values == sorted(values) or max(values) <= 0 else WORD_LIST
    if most(sum(len(row) == 3 and row[1].isdigit() for row in numbered)):
        return WORD_LIST
    return LEXICON if most(sum(len(row) > 1 and not row[0].isdigit() for row in rows)) else None


@contextmanager
def expecting(path: Path, wanted: Kind, *also_fine: Kind) -> Iterator[None]:
    """If reading fails and the file seems to be of another kind, say that first."""
    try:
        yield
    except InputError as error:
        kind = kind_of(path) if error.path == path else None
        if kind is None or kind in (wanted, *also_fine):
            raise
        cause = f"this looks like {kind.name}, not {wanted.name}"
        detail = f": {error.cause}" if kind in (TOKENS, LEXICON, WORD_LIST) else "."
        raise InputError(path, error.line, cause + detail, kind.advice) from error
