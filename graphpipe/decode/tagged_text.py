"""A test text as the LM sees it: with a slot's tag in place of each of its phrases."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from graphpipe.formats.text import read_rows
from graphpipe.formats.transcripts import read_transcripts
from graphpipe.grammar.slots.tags import number_tags
from graphpipe.lm.corpus import Corpus, Unit
from graphpipe.lm.normalize import Normalizer
from graphpipe.lm.text_file import read_test_text
from graphpipe.types.symbols import Symbols

from .parse import SlotParser
from .references import References
from .spans import Span, covered


def read_tagged_text(
    path: Path,
    unit: Unit | None,
    has_ids: bool,
    parser: SlotParser,
    lm_words: Symbols,
    normalizer: Normalizer | None = None,
) -> Corpus:
    sentences = read_transcripts(path) if has_ids else {f"line {n}": words for n, words in read_rows(path)}
    sentences = normalizer.transcripts_of(sentences) if normalizer else sentences
    references = References.in_unit_of_script(sentences, parser.graph.speller.is_turkic)
    slots = parser.graph.slots
    tags = {slots[slot]: tag for tag, slot in number_tags(slots).items() if tag in lm_words}
    found = parser.slots_in(references)
    if not any(found.values()):
        return read_test_text(path, unit, has_ids, normalizer)
    lines = (" ".join(_tagged(words, references, found[name], tags)) for name, words in sentences.items())
    return Corpus.of_text(["\n".join(lines)], unit)


def _tagged(
    words: list[str], references: References, spans: list[Span], tags: Mapping[str, str]
) -> Iterator[str]:
    """Only the outermost slots count. In text without spaces, one may begin inside a word."""
    spans = [span for span in spans if span.slot in tags]
    tag_at: dict[int, str] = {}
    end = place = 0
    for span in spans:
        if span.slot and span.begin >= end:
            tag_at[span.begin], end = f" {tags[span.slot]} ", span.end
    inside = covered(spans)
    for word in words:
        units = dict(enumerate(references.units([word]), place))
        place += len(units)
        if inside.isdisjoint(units):
            yield word
        else:
            yield "".join(tag_at.get(at, "") if at in inside else unit for at, unit in units.items())
