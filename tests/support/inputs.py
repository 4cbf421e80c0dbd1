"""Short ways from a few lines of text to tokens, spellings and graphs."""

import json

import pytest

from graphpipe.errors import GraphpipeError
from graphpipe.stages.speller import ReadSpeller
from graphpipe.stages.tokens import ReadTokens

from .builders import arpa_text
from .graphs import Graph
from .outside import shared


class Public(str):
    """The name of a real file among the public test data."""


def path_of(folder, name, content):
    """`content` is text, bytes, the name of a real file, a value for JSON, or already a path."""
    if isinstance(content, Public):
        return shared(f"data/public/{content}")
    if isinstance(content, dict | list):
        content = json.dumps(content)
    if not isinstance(content, str | bytes):
        return content
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / name


def table(names):
    return "".join(f"{name} {index}\n" for index, name in enumerate(names))


def unigrams(scores):
    """An ARPA file from words, or from a mapping of words to log10 probabilities."""
    scores = scores if isinstance(scores, dict) else dict.fromkeys(scores, -1)
    return arpa_text({(word,): (score, None) for word, score in {"<s>": -99, "</s>": -1, **scores}.items()})


def settings_for(folder, tokens=None, lexicon=None, tokenizer=None, arpa=None, **options):
    files = {"lang.tokens": tokens, "lang.lexicon": lexicon, "lang.tokenizer": tokenizer, "lm.arpa": arpa}
    paths = {key: str(path_of(folder, key, content)) for key, content in files.items() if content is not None}
    return paths | {f"lang.{name}": value for name, value in options.items()}


def _stage(cls, settings):
    keys = {field.alias for field in cls.model_fields.values()}
    return cls(**{key: value for key, value in settings.items() if key in keys})


def read_tokens(settings):
    return _stage(ReadTokens, settings).run()


def read_speller(settings):
    return _stage(ReadSpeller, settings).run(read_tokens(settings))


def spelled(speller, *words):
    """For each word that can be spelled, the cost of each of its spellings, as tokens with spaces between."""
    spellings, found = speller.spell(words), {}
    for row, word in enumerate(spellings.word):
        text = " ".join(speller.tokens.names[label - 1] for label in spellings.labels_of(row))
        assert text not in found.setdefault(words[word], {}), f"{words[word]} has {text} twice"
        found[words[word]][text] = float(spellings.cost[row])
    return found


def ways(speller, word):
    return set(spelled(speller, word).get(word, ()))


def refusal(function, *arguments):
    with pytest.raises(GraphpipeError) as caught:
        function(*arguments)
    return str(caught.value)


def reader_of(record, names):
    """A function from tokens to the built graph's readings of them. `names` begins with the blank."""
    graph = Graph.of(record.out)
    return lambda tokens: graph.readings([label for token in tokens for label in (names.index(token) + 1, 1)])
