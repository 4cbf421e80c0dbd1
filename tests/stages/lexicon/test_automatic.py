import io
import json
import random

import pytest
import sentencepiece

from graphpipe.config.sample import SAMPLE_DIR
from tests.support.inputs import Public, path_of, read_speller, refusal, settings_for, spelled, table, ways
from tests.support.outside import require_module, shared

BYTES = [f"<0x{byte:02X}>" for byte in range(256)]

# The tokens but the blank, a word, and its spellings.
BY_CHARACTERS = {
    "no boundary": (["a", "b"], "ab", {"a b"}),
    "bar": (["|", "a", "b"], "ab", {"a b |"}),
    "space": ([" ", "a", "b"], "ab", {"a b  "}),
    "named space": (["<space>", "a", "b"], "ab", {"a b <space>"}),
    "mark alone": (["▁", "a", "b"], "ab", {"▁ a b"}),
    "mark on letters": (["▁a", "▁b", "a", "b"], "aba", {"▁a b a"}),
    "continuing letters": (["a@@", "b@@", "a", "b"], "aba", {"a@@ b@@ a"}),
    "continuing pieces": (["a@@", "ab@@", "b@@", "a", "ba"], "abba", {"ab@@ ba"}),
    "WordPiece": (["a", "##a", "##b", "b"], "aba", {"a ##b ##a"}),
    "byte-level": (["Ġa", "a", "Ã", "©"], "aé", {"a Ã ©", "Ġa Ã ©"}),
    "byte fallback": (["▁", "a", *BYTES], "aé", {"▁ a <0xC3> <0xA9>"}),
    "upper-case model": (["|", "A", "S"], "aß", {"A S S |"}),
    "lower-case model": (["|", "a", "é"], "AÉ", {"a é |"}),
    "cased model": (["|", "a", "A", "b", "C"], "Aa", {"A a |", "a a |", "A A |"}),
    "cased model that lacks a capital": (["|", "a", "A", "b", "C"], "Ba", {"b a |"}),
    "case before bytes": (["▁", "A", *BYTES], "a", {"▁ A"}),
    "missing letter": (["|", "a"], "aba", set()),
    "missing hyphen": (["|", "a"], "a-a", {"a a |", "a | a |"}),
    "separator inside a word": (["|", "a"], "a|a", set()),
    "full-width letter": (["|", "a"], "ａ", {"a |"}),
    "angle brackets": (["<", ">", "a", "<a>"], "<a>", set()),
    "angle brackets and bytes": (["▁", "a", *BYTES], "<unk>", set()),
    "Chinese": (["你", "好"], "你好", {"你 好"}),
    "Chinese with a separator": (["|", "你", "好"], "你好", {"你 好", "你 好 |"}),
    "Chinese among pieces": (["▁", "▁the", "你", "好"], "你好", {"你 好", "▁ 你 好"}),
    "Chinese and English": (["▁OK", "O", "K", "你"], "你ok", {"你 ▁OK", "你 O K"}),
    "Chinese among continuing pieces": (["a@@", "a", "你", "好"], "你好", {"你 好"}),
}

# The tokens but the blank, a lexicon, a word, and its spellings.
FILLED_IN = {
    "the lexicon wins": (["|", *"abc"], "a a |\nb b |\nc c |\nab c |\n", "ab", {"c |"}),
    "also in another case": (["|", *"abc"], "a a |\nb b |\nc c |\nab c |\n", "AB", {"c |"}),
    "also in mixed case": (["AH", "K"], "McAh K AH\n", "mcah", {"K AH"}),
    "lower case before others": (["AH", "K"], "US K\nus AH\nUs K K\n", "uS", {"AH"}),
    "letters": (["|", *"abc"], "ab a b |\n", "Cab", {"c a b |"}),
    "phones": (["AH", "B", "K"], "a AH\n", "BK", set()),
    "phones that look like letters": (list("ktsa"), "cat k a t\ncats k a t s\n", "at", set()),
    "pieces without their tokenizer": (["▁ab", "▁a", "b", "ba"], "ab ▁ab\n", "abba", set()),
    "Chinese beside pieces": (["▁ab", "b", "你", "好"], "ab ▁ab\n", "你好", {"你 好"}),
    "Chinese": (["你", "好", "世"], "你好 你 好\n", "好世", {"好 世"}),
}


@pytest.mark.parametrize("case", BY_CHARACTERS)
def test_spelling_from_the_tokens_alone(tmp_path, case):
    names, word, expected = BY_CHARACTERS[case]
    assert ways(read_speller(settings_for(tmp_path, ["<blk>", *names])), word) == expected


@pytest.mark.parametrize("case", FILLED_IN)
def test_what_the_lexicon_lacks_is_filled_in_where_well_defined(tmp_path, case):
    names, lexicon, word, expected = FILLED_IN[case]
    assert ways(read_speller(settings_for(tmp_path, ["<blk>", *names], lexicon)), word) == expected


@pytest.mark.parametrize(
    "tokens",
    [Public("cmudict/cmudict.symbols"), ["K", "AE", "T"], ["|", "k", "ae", "t"], [*"abdefhijklmnptɪʃʊ"]],
    ids=["CMUdict", "ARPAbet", "with a separator", "IPA"],
)
def test_letters_never_spell_into_phones(tmp_path, tokens):
    assert "look like phones" in refusal(read_speller, settings_for(tmp_path, tokens, blank="first"))


def test_the_user_has_the_last_word(tmp_path):
    forced = read_speller(settings_for(tmp_path, ["<blk>", "ch", "a"], auto_spell=True))
    assert ways(forced, "cha") == {"ch a"}
    forbidden = read_speller(settings_for(tmp_path, ["<blk>", "a", "b"], "a a\n", auto_spell=False))
    assert spelled(forbidden, "A", "b") == {"A": {"a": 0}}


def test_words_are_numbered_by_their_place(tmp_path):
    speller = read_speller(settings_for(tmp_path, ["<blk>", *"ab你"], "b b\n"))
    assert sorted(speller.spell(["x", "A", "", "你", "b", "<eps>", "A"]).word) == [1, 3, 4, 6]
    assert not len(speller.spell([]).word)


def sample_words():
    return sorted(set((SAMPLE_DIR / "lm" / "text.txt").read_text(encoding="utf-8").split()))


@pytest.mark.parametrize("given", ["model", "vocab"])
@pytest.mark.parametrize("kind", ["unigram", "bpe", "char"])
def test_a_piece_model_spells_as_sentencepiece_does(tmp_path, kind, given):
    model, words = io.BytesIO(), sample_words()
    options = {"vocab_size": 400, "hard_vocab_limit": False, "byte_fallback": kind == "bpe", "minloglevel": 2}
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(words), model_writer=model, model_type=kind, character_coverage=1.0, **options
    )
    oracle = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    vocab = "".join(f"{oracle.id_to_piece(i)}\t{oracle.get_score(i)}\n" for i in range(len(oracle)))
    shuffled = random.Random(0).sample(oracle.id_to_piece(list(range(len(oracle)))), len(oracle))
    tokenizer = model.getvalue() if given == "model" else vocab
    speller = read_speller(settings_for(tmp_path, table(["<blk>", *shuffled]), tokenizer=tokenizer))
    words += ["café"] * (kind == "bpe")
    assert spelled(speller, *words) == {
        word: {" ".join(oracle.encode(word, out_type=str)): 0} for word in words
    }


METASPACE = {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always", "split": True}
BYTE_LEVEL = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True, "use_regex": True}


def ids(*names):
    return {name: index for index, name in enumerate(["<pad>", *names])}


# The model, the pre-tokenizer, and the spellings of `ab`. None of them can spell `axb`.
TOKENIZER_JSONS = {
    "BPE without an unknown token": (
        {"type": "BPE", "vocab": ids("▁", "a", "b", "▁a"), "merges": [["▁", "a"]]},
        METASPACE,
        {"▁a b"},
    ),
    "byte-level BPE": (
        {"type": "BPE", "vocab": ids("Ġ", "a", "b", "Ġa"), "merges": [["Ġ", "a"]]},
        BYTE_LEVEL,
        {"a b", "Ġa b"},
    ),
    "unigram": (
        {
            "type": "Unigram",
            "unk_id": 1,
            "vocab": [["<pad>", 0], ["<unk>", 0], ["▁", -1], ["ab", -1], ["a", -1], ["b", -1]],
        },
        METASPACE,
        {"▁ ab"},
    ),
    "WordPiece": (
        {
            "type": "WordPiece",
            "vocab": ids("[UNK]", "a", "##b"),
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
        },
        {"type": "Whitespace"},
        {"a ##b"},
    ),
}


@pytest.mark.parametrize("case", TOKENIZER_JSONS)
def test_tokenizer_json_alone(tmp_path, case):
    require_module("tokenizers")
    model, pre_tokenizer, expected = TOKENIZER_JSONS[case]
    content = {"version": "1.0", "added_tokens": [], "model": model, "pre_tokenizer": pre_tokenizer}
    speller = read_speller(settings_for(tmp_path, tokenizer=content))
    assert {word: set(costs) for word, costs in spelled(speller, "AB", "axb").items()} == {"AB": expected}


def test_a_tokenizer_json_that_its_library_refuses(tmp_path):
    require_module("tokenizers")
    content = json.dumps({"model": {"type": "Other", "vocab": ids("a")}})
    assert "cannot be loaded" in refusal(read_speller, settings_for(tmp_path, content))


def test_a_tokenizer_of_another_model(tmp_path):
    settings = settings_for(tmp_path, ["<blk>", "▁a"], tokenizer="▁x\t-1\ny\t-2\n▁a\t-3\n")
    assert "2 of the tokenizer's 3 pieces are not tokens: ▁x, y" in refusal(read_speller, settings)


WENET_MODEL = Public("wenet-units/librispeech.train_960_unigram5000.bpemodel")


@pytest.mark.parametrize(
    ("tokens", "options", "word", "expected"),
    [
        ("icefall-bpe500/bpe.model", {}, "hello", {"▁HE LL O"}),
        ("icefall-bpe500/bpe.model", {}, "e-mail", {"▁E M A IL", "▁E ▁MA IL"}),
        ("icefall-bpe500/bpe.model", {}, "\u200b", set()),
        ("nemo-bpe512/tokenizer.model", {"blank": "last"}, "HELLO", {"▁he ll o"}),
        ("icefall-bbpe/bbpe.model", {}, "你好", {"▁你 好", "你 好", "▁你 ▁好"}),
        ("icefall-bbpe/bbpe.model", {}, "龘", {"▁ <0xE9> <0xBE> <0x98>", "<0xE9> <0xBE> <0x98>"}),
        ("wenet-units/librispeech.words.txt", {"tokenizer": WENET_MODEL}, "jazz", {"▁JA ZZ"}),
        ("wenet-units/units.txt", {"tokenizer": WENET_MODEL}, "你好", {"你 好"}),
        ("wenet-units/paraformer.words.txt", {}, "Singapore", {"singapore"}),
        ("wenet-units/aishell2.words.txt", {}, "Ａ", {"Ａ <space>", "a <space>"}),
    ],
)
def test_real_models(tmp_path, tokens, options, word, expected):
    assert ways(read_speller(settings_for(tmp_path, Public(tokens), **options)), word) == expected


def test_pieces_are_matched_by_name_and_not_by_id(tmp_path):
    settings = settings_for(tmp_path, Public("wenet-units/librispeech.words.txt"), tokenizer=WENET_MODEL)
    assert read_speller(settings).spell(["the"]).labels.tolist() == [4435 + 1]


def test_byte_level_pieces(tmp_path):
    """In UTF-8 我的 is E6 88 91 E7 9A 84, and the model has each of the two as one piece."""
    model = Public("icefall-bbpe/bbpe2.model")
    oracle = sentencepiece.SentencePieceProcessor(model_file=str(path_of(None, None, model)))
    found = ways(read_speller(settings_for(tmp_path, model)), "我的")
    assert {"▁ƍĩĴ ▁ƎĽĥ", " ".join(oracle.encode("ƍĩĴƎĽĥ", out_type=str))} <= found


@pytest.mark.parametrize(
    ("tokens", "lexicon", "least"),
    [
        ("public/icefall-bpe500/bpe.model", "bpe500", 1),
        ("public/icefall-bpe500/bpe.vocab", "bpe500", 1),
        ("public/icefall-bpe500/tokens.txt", "bpe500", 0.97),
        ("speech/vocab.json", "char", 1),
    ],
)
def test_real_lexicons_are_reproduced(tmp_path, tokens, lexicon, least):
    lines = shared(f"data/en-us/{lexicon}/lexicon.txt").read_text(encoding="utf-8").splitlines()[::10]
    expected = dict(line.split(" ", 1) for line in lines)
    found = spelled(read_speller(settings_for(tmp_path, shared(f"data/{tokens}"))), *expected)
    assert sum(found[word] == {spelling: 0} for word, spelling in expected.items()) >= least * len(expected)
