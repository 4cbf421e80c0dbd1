import json
import re

import numpy as np

from tests.support.builders import BLANK, Task
from tests.support.pages import AWKWARD_WORDS, Page


def report_of(record):
    return Page((record.out / "report.html").read_text(encoding="utf-8"))


def spoken_task(folder, words, utterances):
    """Word n is the one token tn. Each utterance is its reference and the words that the model hears."""
    tokens = [BLANK, *(f"t{number}" for number in range(len(words)))]
    lexicon = [(word, (token,)) for word, token in zip(words, tokens[1:], strict=True)]
    settings = Task(tokens, lexicon, {(word,): (-1, None) for word in ["<s>", "</s>", *words]}).write(folder)
    heard = {
        name: 12
        * np.eye(len(tokens), dtype=np.float32)[[n for word in heard for n in (words.index(word) + 1, 0)]]
        for name, (_, heard) in utterances.items()
    }
    np.savez(folder / "speech.npz", **heard)
    text = "".join(f"{name} {' '.join(said)}\n" for name, (said, _) in utterances.items())
    (folder / "text").write_text(text, encoding="utf-8")
    return settings | {"eval.emissions": str(folder / "speech.npz"), "eval.text": str(folder / "text")}


def test_a_plain_build_reports_its_inputs_stages_and_sizes(run, tmp_path):
    settings = Task.random(0).write(tmp_path / "in")
    record = run(settings)
    page, manifest = report_of(record), json.loads((record.out / "manifest.json").read_text())
    assert {"lm.arpa", "tokens.txt", *(stage["name"] for stage in manifest["stages"])} <= set(page.texts)
    assert manifest["inputs"]["lm.arpa"]["sha256"][:10] in page.texts
    assert f"{record.figures('graph')['arcs']:,}" in page.texts
    assert "unspelled" in page.text
    assert "cached" not in page.texts
    assert "cached" in report_of(run(settings | {"out": tmp_path / "again"})).texts
    assert "report.html" in manifest["outputs"]


def test_it_can_be_turned_off(run, tmp_path):
    out = run(Task.random(0).write(tmp_path / "in") | {"report": False}).out
    assert (out / "TLG.fst").exists() and not (out / "report.html").exists()


def test_errors_are_aligned_with_the_worst_first(run, tmp_path):
    utterances = {"right": ("ab", "ab"), "one": ("abc", "ac"), "two": ("abcd", "cbcda")}
    record = run(spoken_task(tmp_path / "in", list("abcd"), utterances), "decode")
    markup = (record.out / "report.html").read_text(encoding="utf-8")
    assert re.findall("<del>(.)</del><ins>(.)</ins>", markup) == [("a", "c"), ("∅", "a"), ("b", "∅")]
    assert "33.33%" in Page(markup).texts and "Errors in 2 of 3 utterances" in markup


def test_words_stay_text_and_nothing_is_loaded(run, tmp_path):
    def page_with(words, folder):
        utterances = {
            f"{word}{n}": ([word], [words[n - 1]]) for n, word in enumerate(words) if "/" not in word
        }
        return report_of(
            run(spoken_task(tmp_path / folder, words, utterances) | {"eval.unit": "word"}, "decode")
        )

    page = page_with(AWKWARD_WORDS, '<i>"')
    assert {word.casefold() for word in AWKWARD_WORDS} <= set(page.texts)
    assert not {"b", "i", "script", "link", "img", "a", "iframe"} & {name for name, _ in page.elements}
    assert len(page.all("td")) == len(re.findall("</td>", (tmp_path / "out/report.html").read_text("utf-8")))
    assert not re.search(r"https?:|url\(|@import", (tmp_path / "out/report.html").read_text("utf-8"))


def test_slots_are_listed(run, tmp_path):
    task = Task.random(0)
    task.ngrams["<WHO_SLOT>",] = (-1, None)
    (tmp_path / "who.txt").write_text("w0 w1\nw2\n")
    record = run(task.write(tmp_path / "in") | {"slots": {"WHO": str(tmp_path / "who.txt")}})
    texts = report_of(record).texts
    (figures,) = [note.figures for note in record.notes if note.figures.get("slot") == "WHO"]
    row = ["WHO", "phrases", *(str(figures[name]) for name in ("states", "arcs", "copies"))]
    assert texts[texts.index("WHO") :][:5] == row


def test_tuning_shows_every_point_and_each_stage_once(run, tmp_path):
    utterances = {"one": ("abc", "ac"), "two": ("abcd", "abcd")}
    record = run(spoken_task(tmp_path / "in", list("abcd"), utterances), "tune")
    markup = (record.out / "report.html").read_text(encoding="utf-8")
    shown = re.findall(r'<td style="--depth[^>]*>([\d.]+)<', markup)
    assert sorted(shown) == sorted(f"{point['wer']:.2f}" for point in record.figures("tune")["points"])
    assert markup.count('class="framed"') == markup.count("<td>lm_lexicon</td>") == 1
