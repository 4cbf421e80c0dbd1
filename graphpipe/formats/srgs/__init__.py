"""SRGS, the W3C's Speech Recognition Grammar Specification. Both of its forms become JSGF's syntax tree."""

import re
from pathlib import Path

from graphpipe.formats.jsgf.syntax import GrammarFile
from graphpipe.formats.text import read_head

from .abnf import parse_abnf
from .xml_form import parse_xml

_ABNF = re.compile(rb"^(?:\xef\xbb\xbf)?\s*#ABNF\b", re.IGNORECASE | re.MULTILINE)
_XML = re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?:\?xml\s|!--|!DOCTYPE\s|(?:\w+:)?grammar[\s>])")


def looks_like_srgs(path: Path) -> bool:
    return _is_xml(path) or path.suffix.lower() == ".abnf" or bool(_ABNF.search(read_head(path, 1024)))


def parse_srgs(path: Path, written: bool) -> GrammarFile:
    return parse_xml(path, written) if _is_xml(path) else parse_abnf(path, written)


def _is_xml(path: Path) -> bool:
    return path.suffix.lower() in (".grxml", ".xml") or bool(_XML.match(read_head(path, 1024)))
