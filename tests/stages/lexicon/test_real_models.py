"""Real files as their users have them, from the first key to a decoded sentence."""

import json

import kaldi_decoder
import kaldifst
import numpy as np
import pytest
import sentencepiece

from tests.support.graphs import read_table
from tests.support.inputs import Public, path_of, read_tokens, settings_for, table, unigrams
from tests.support.outside import shared

WEATHER = Public("sphinx4/weather.lm")
FORECAST = "partly cloudy with a chance of drizzle"


def real(name):
    return path_of(None, None, Public(name))


def decoded(record, scores):
    graph = kaldifst.StdVectorFst.read(str(record.out / "TLG.fst"))
    decoder = kaldi_decoder.FasterDecoder(graph, kaldi_decoder.FasterDecoderOptions(beam=60))
    decoder.decode(kaldi_decoder.DecodableCtc(np.asarray(scores, np.float32)))
    assert decoder.reached_final()
    words = read_table(record.out / "words.txt")
    return " ".join(
        words[label] for label in kaldifst.get_linear_symbol_sequence(decoder.get_best_path()[1])[2]
    )


def heard(run, settings, spoken):
    tokens = read_tokens(settings)
    columns = [column for token in spoken for column in (tokens.names.index(token), tokens.blank)]
    return decoded(run(settings), np.where(np.arange(len(tokens.names)) == np.c_[columns], 0, -1000))


@pytest.mark.parametrize(
    ("model", "tokens", "case", "options"),
    [
        ("icefall-bpe500/bpe.model", None, str.upper, {}),
        ("nemo-bpe512/tokenizer.model", None, str.lower, {"blank": "last"}),
        (
            "wenet-units/librispeech.train_960_unigram5000.bpemodel",
            "wenet-units/librispeech.words.txt",
            str.upper,
            {},
        ),
    ],
)
def test_a_piece_model_and_an_lm_are_enough(run, tmp_path, model, tokens, case, options):
    files = {"tokens": Public(tokens), "tokenizer": Public(model)} if tokens else {"tokens": Public(model)}
    pieces = sentencepiece.SentencePieceProcessor(model_file=str(real(model))).encode(
        case(FORECAST), out_type=str
    )
    assert heard(run, settings_for(tmp_path, **files, arpa=WEATHER, **options), pieces) == FORECAST


def test_a_lower_case_dictionary_with_an_upper_case_lm(run, tmp_path):
    entries = {
        word: phones
        for word, *phones in map(str.split, real("pocketsphinx/turtle.dic").read_text().splitlines())
    }
    phones = table(["<blk>", *sorted({phone for spelling in entries.values() for phone in spelling})])
    settings = settings_for(
        tmp_path, phones, Public("pocketsphinx/turtle.dic"), arpa=Public("pocketsphinx/turtle.lm")
    )
    spoken = [phone for word in ("go", "forward", "ten", "meters") for phone in entries[word]]
    assert heard(run, settings, spoken) == "GO FORWARD TEN METERS"


def test_real_logits_with_a_space_between_words_and_the_blank_last(run, tmp_path):
    sentence = "i have a good deal of will you remember and what i have set my mind upon"
    sentence += " no doubt i shall some day achieve"
    words = sorted({*sentence.split(), "ahead", "of", "off", "we", "dad", "achieved", "days"})
    settings = settings_for(
        tmp_path, "\n".join(" abcdefghijklmnopqrstuvwxyz'"), arpa=unigrams(words), blank="last"
    )
    assert decoded(run(settings), json.loads(real("pyctcdecode/libri_logits.json").read_text())) == sentence


@pytest.mark.parametrize(
    "text", ["你好我想找一家酒店", "你 好 我 想 找 一 家 酒 店", "你好 我 想 找 一家 酒店"]
)
def test_chinese_under_a_piece_model_is_read_with_any_spacing(run, tmp_path, text):
    model = "icefall-bbpe/bbpe.model"
    pieces = sentencepiece.SentencePieceProcessor(model_file=str(real(model))).encode(text, out_type=str)
    settings = settings_for(
        tmp_path, Public(model), arpa=unigrams(["你好", "我", "想", "找", "一家", "酒店"])
    )
    assert heard(run, settings, pieces) == "你好 我 想 找 一家 酒店"


def test_wav2vec2s_vocabulary_does_as_well_as_the_lexicon_of_characters(run, tmp_path):
    data = shared("data")
    speech = {"eval.emissions": str(data / "speech/emissions.npz"), "eval.text": str(data / "speech/text")}
    settings = settings_for(tmp_path, data / "speech/vocab.json", arpa=data / "en-us/lm.arpa.xz")
    record = run(settings | speech | {"lm.scale": 0.5, "eval.beam": 10}, "decode")
    # 9.73 is what Kaldi's graph of that lexicon gives, at an acoustic scale of 2.
    assert record.figures("wer")["wer"] == pytest.approx(9.73, abs=0.15)
