"""Small tasks whose words are spelled as they are written."""

from .builders import BLANK, arpa_text

LETTERS = [BLANK, "|", *"abcd"]


def write_task(folder, tokens, ngrams, lexicon=None):
    """Write the files, and return the settings that name them. `lexicon` maps a word to its tokens."""
    files = {"lang.tokens": "".join(f"{t} {i}\n" for i, t in enumerate(tokens)), "lm.arpa": arpa_text(ngrams)}
    if lexicon:
        files["lang.lexicon"] = "".join(f"{word} {spelling}\n" for word, spelling in lexicon.items())
    for key, text in files.items():
        (folder / key).write_text(text, encoding="utf-8")
    return {key: str(folder / key) for key in files}


def frames_of(tokens, spoken):
    """The input labels of the spoken tokens, with a blank after each."""
    return [tokens.index(name) + 1 for token in spoken for name in (token, BLANK)]
