"""Makes graphpipe/sample/ from its lm/text_slots.txt and eval/text: python scripts/sample/make.py"""

import io
import random
import re
import string
from collections.abc import Iterable
from pathlib import Path

import emissions
import sentencepiece
from pharmacy import pharmacy_sentences
from pronounce import pronunciations
from slot_values import SLOT_VALUES, SLOT_WORDS

from graphpipe.config.sample import SAMPLE_DIR
from graphpipe.formats.arpa.write import write_arpa
from graphpipe.lm.kneser_ney import estimate
from graphpipe.lm.text_file import read_corpus

BLANK = "<blk>"
NUM_PIECES = 500
FILLINGS_PER_SENTENCE = 3


def main(folder: Path) -> None:
    tagged = SAMPLE_DIR / "lm/text_slots.txt"
    sentences = untagged(tagged.read_text(encoding="utf-8").splitlines())
    write_lines(folder / "lm/text.txt", sentences)
    make_lm(folder / "lm/text.txt", 3, folder / "lm/3gram.arpa")
    make_lm(folder / "lm/text.txt", 4, folder / "lm/4gram.arpa")
    make_lm(tagged, 3, folder / "lm/3gram_slots.arpa")

    domain = pharmacy_sentences(260)
    write_lines(folder / "lm/pharmacy.txt", domain[:200])
    write_lines(folder / "lm/pharmacy_dev.txt", domain[200:230])
    write_lines(folder / "lm/pharmacy_test.txt", (f"test-{n} {line}" for n, line in enumerate(domain[230:])))

    words = sorted({*" ".join(sentences).split(), *SLOT_WORDS})
    make_bpe(folder / "lang_bpe_500", sentences, words)
    letters = {word: [" ".join([*word, "|"])] for word in words}
    write_lang(folder / "lang_char", [BLANK, "|", "'", *string.ascii_lowercase], letters)
    said = {word: pronunciations(word) for word in words}
    phones = {phone for variants in said.values() for variant in variants for phone in variant.split()}
    write_lang(folder / "lang_phone", [BLANK, *sorted(phones)], said)


def untagged(sentences: list[str]) -> list[str]:
    rng = random.Random(0)
    return [
        re.sub(r"<(\w+)_SLOT>", lambda tag: SLOT_VALUES[tag[1]](rng), sentence)
        for sentence in sentences
        for _ in range(FILLINGS_PER_SENTENCE if "_SLOT>" in sentence else 1)
    ]


def make_lm(text: Path, order: int, arpa: Path) -> None:
    with arpa.open("wb") as file:
        write_arpa(estimate(read_corpus(text), order), file)


def make_bpe(folder: Path, sentences: list[str], words: list[str]) -> None:
    """With icefall's special pieces, in its order."""
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(sentences),
        model_writer=model,
        model_type="bpe",
        vocab_size=NUM_PIECES,
        character_coverage=1.0,
        user_defined_symbols=[BLANK, "<sos/eos>"],
        unk_id=2,
        bos_id=-1,
        eos_id=-1,
        # The default rules would be nine tenths of the file.
        normalization_rule_name="identity",
        num_threads=1,
        minloglevel=2,
    )
    tokenizer = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    pieces = [tokenizer.id_to_piece(index) for index in range(NUM_PIECES)]
    write_lang(folder, pieces, {word: [" ".join(tokenizer.encode(word, out_type=str))] for word in words})
    (folder / "bpe.model").write_bytes(model.getvalue())


def write_lang(folder: Path, tokens: list[str], spellings: dict[str, list[str]]) -> None:
    write_lines(folder / "tokens.txt", (f"{token} {index}" for index, token in enumerate(tokens)))
    write_lines(folder / "lexicon.txt", (f"{word} {one}" for word, each in spellings.items() for one in each))


def write_lines(path: Path, lines: Iterable[str]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


if __name__ == "__main__":
    main(SAMPLE_DIR)
    emissions.main()
