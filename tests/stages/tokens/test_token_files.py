import pytest

from graphpipe.formats import tokens as token_files
from tests.support.inputs import Public, path_of, read_tokens, refusal, settings_for, table, unigrams

LETTERS = "\n".join("abcdefghijklmnopqrstuvwxyz") + "\n"
TOKENIZER_JSON = {"added_tokens": [{"id": 2, "content": "<pad>"}], "model": {"vocab": {"a": 0, "b": 1}}}

# The file, lang.blank, and then the columns and the blank's among them.
ACCEPTED = {
    "blank first": ("<blk> 0\na 1\nb 2\n", None, ["<blk>", "a", "b"], 0),
    "ids count, not lines": ("b 2\n<blank> 0\na 1\n", None, ["<blank>", "a", "b"], 0),
    "saved on Windows": ("\ufeff<blk>\t0 \r\n\r\na  1\r\n \r\nb 2", None, ["<blk>", "a", "b"], 0),
    "disambiguation symbols": ("<blk> 0\n# 1\nC# 2\n#0 3\n#1 4\n", None, ["<blk>", "#", "C#"], 0),
    "shifted behind <eps>": ("<eps> 0\n<blank> 1\na 2\nb 3\n#0 4\n", None, ["<blank>", "a", "b"], 0),
    "shifted, blank last": ("<eps> 0\na 1\n<blk> 2\n#0 3\n", None, ["a", "<blk>"], 1),
    "<eps> is the blank": ("<eps> 0\nSIL 1\nAA 2\n#0 3\n", None, ["<eps>", "SIL", "AA"], 0),
    "Kaldi's phones, blank last": ("<eps> 0\nSIL 1\nAA 2\n", "last", ["SIL", "AA", "<blk>"], 2),
    "blank on the last line": ("a 0\nb 1\n<blk> 2\n", None, ["a", "b", "<blk>"], 2),
    "last, and listed there": ("a 0\nb 1\n<blk> 2\n", "last", ["a", "b", "<blk>"], 2),
    "blank by name": ("a 0\n_ 1\n<pad> 2\n", "_", ["a", "_", "<pad>"], 1),
    "blank beside padding": ("<pad> 0\na 1\n<blank> 2\n", None, ["<pad>", "a", "<blank>"], 2),
    "padding is not the blank": ("<pad>\na\n", "last", ["<pad>", "a", "<blk>"], 2),
    "ids from 1": ("a 1\nb 2\n", "first", ["<blk>", "a", "b"], 0),
    "list, blank last": ("a\nb\n", "last", ["a", "b", "<blk>"], 2),
    "list, blank first": ("a\nb\n", "first", ["<blk>", "a", "b"], 0),
    "list with the blank": ("<blank>\na\n\nb \n\n", None, ["<blank>", "a", "b"], 0),
    "space in a list": ("'\n \na\n", "last", ["'", " ", "a", "<blk>"], 3),
    "space in a padded list": ("'  \n   \na  \n", "last", ["'", " ", "a", "<blk>"], 3),
    "blanks that are no space": ("a\n   \nb\n\t\n", "last", ["a", "b", "<blk>"], 2),
    "space before an id": ("<blk> 0\n  1\na 2\n", None, ["<blk>", " ", "a"], 0),
    "space before an id, as sherpa-onnx": (" 0\na 1\n<blk> 2\n", None, [" ", "a", "<blk>"], 2),
    "digits in a table": ("<blk> 0\n3 1\n1 2\n", None, ["<blk>", "3", "1"], 0),
    "digits in a list": ("3\n1\n", "first", ["<blk>", "3", "1"], 0),
    "other white space": (
        table(["<blk>", "\u3000", "\xa0", "\v"]),
        None,
        ["<blk>", "\u3000", "\xa0", "\v"],
        0,
    ),
    "no symbols merged": (table(["<blk>", "A", "a", "Ａ"]), None, ["<blk>", "A", "a", "Ａ"], 0),
    "scored pieces": ("<unk>\t0\n▁a\t-1.5\nb\t-2\n", "last", ["<unk>", "▁a", "b", "<blk>"], 3),
    "scores of 0": ("<blk>\t0\na\t0\nb\t0.0\n", None, ["<blk>", "a", "b"], 0),
    "JSON map": ({"<s>": 1, "<pad>": 0, " ": 2}, None, ["<pad>", "<s>", " "], 0),
    "JSON map, [PAD] last": ({"a": 0, "[UNK]": 1, "[PAD]": 2}, None, ["a", "[UNK]", "[PAD]"], 2),
    "JSON map of one language": ({"eng": {"<pad>": 0, "a": 1}}, None, ["<pad>", "a"], 0),
    "JSON list": (["<blank>", "a"], None, ["<blank>", "a"], 0),
    "pyctcdecode's labels": ([" ", "a", ""], None, [" ", "a", "<blk>"], 2),
    "alphabet.json": ({"labels": ["", "a"], "is_bpe": False}, None, ["<blk>", "a"], 0),
    "torchaudio's labels": ("-\n|\nE\n", "-", ["-", "|", "E"], 0),
    "a hyphen first, blank last": ("-\na\n", "last", ["-", "a", "<blk>"], 2),
    "tokenizer.json": (TOKENIZER_JSON, None, ["a", "b", "<pad>"], 2),
    "DeepSpeech's alphabet": ("# A label a line\n \na\n\\#\n# The end\n", None, [" ", "a", "#", "<blk>"], 3),
    "spaces open pieces": ("<blk>\n a\na\n \n go\n", None, ["<blk>", "▁a", "a", "▁", "▁go"], 0),
    "spaces open numbered pieces": ("<blk> 0\n a 1\na 2\n  3\n", None, ["<blk>", "▁a", "a", "▁"], 0),
    "spaces open pieces in JSON": (["<blk>", " go", "a", " "], None, ["<blk>", "▁go", "a", "▁"], 0),
    "indentation": ("<blk>\n a\n b\n", None, ["<blk>", "a", "b"], 0),
    "Whisper's empty piece": ({"Ġa": 0, "": 1}, "last", ["Ġa", "<empty>", "<blk>"], 2),
    "an empty piece in tokenizer.json": (
        {"model": {"vocab": {"a": 0, "": 1}}},
        "last",
        ["a", "<empty>", "<blk>"],
        2,
    ),
    "a list that begins like JSON": ('{\n"\n[\n', "last", ["{", '"', "[", "<blk>"], 3),
}

# The file, lang.blank, the number of columns, the blank's column, the boundary and some columns' tokens.
REAL = [
    ("icefall-bpe500/tokens.txt", None, 500, 0, "▁", {499: "Q"}),
    ("icefall-bpe500/bpe.vocab", None, 500, 0, "▁", {499: "Q"}),
    ("icefall-bpe500/bpe.model", None, 500, 0, "▁", {499: "Q"}),
    ("icefall-bbpe/bbpe.model", None, 2000, 0, "▁", {3: "<0x00>"}),
    ("wenet-units/units.txt", None, 11008, 0, "▁", {5: "3"}),
    ("wenet-units/aishell2.words.txt", None, 5235, 0, "<space>", {5: "Ａ"}),
    ("wenet-units/librispeech.words.txt", None, 5002, 0, "▁", {4435: "▁THE"}),
    ("wenet-units/paraformer.words.txt", None, 8404, 0, "@@", {3: "and@@"}),
    ("aishell1-vocab/vocab.txt", "last", 4299, 4298, "", {0: "的"}),
    ("aishell1-vocab/eng_vocab.txt", "last", 29, 28, " ", {1: " ", 2: "a"}),
    ("flashlight/letters.lst", "last", 29, 28, "|", {0: "|"}),
    ("cmudict/cmudict.symbols", "first", 85, 0, "", {1: "AA"}),
    ("nemo-bpe512/tokenizer.vocab", "last", 513, 512, "▁", {2: "▁the"}),
    ("nemo-bpe512/tokenizer.model", "last", 513, 512, "▁", {2: "▁the"}),
    ("multilingual-vocab/chn_jpn_yue_eng_ko_spectok.bpe.vocab", "<unk>", 25055, 0, "▁", {9678: "#"}),
    ("wav2vec2/base-960h.vocab.json", None, 32, 0, "|", {1: "<s>", 2: "</s>"}),
    ("zh-crosswoz/tokens.txt", None, 1908, 0, "", {2: "一"}),
]

REFUSED = {
    "blank not listed": ("a\nb\n", None, "lang.blank=last"),
    "real list, blank not listed": (Public("aishell1-vocab/vocab.txt"), None, "lang.blank=last"),
    "real letters, no blank": (Public("flashlight/letters.lst"), None, "lang.blank=last"),
    "real phones, no blank": (Public("cmudict/cmudict.symbols"), None, "lang.blank=last"),
    "real pieces, no blank": (Public("nemo-bpe512/tokenizer.model"), None, "lang.blank=last"),
    "padding among pieces": ("<unk>\t0\n<pad>\t0\na\t-1\n", None, "lang.blank=last"),
    "## style": ("##s\nthe\n##t\n", "last", "tokenizer.model or tokenizer.vocab"),
    "real ## style": (Public("nemo-bpe512/vocab.txt"), "last", "tokenizer.model or tokenizer.vocab"),
    "token twice": ("<blk> 0\na 1\na 2\n", None, ":3: a is listed twice"),
    "token twice in a list": ("a\nb\na\n", "last", ":3: a is listed twice"),
    "token twice in JSON": ('{"<pad>": 0, "a": 1, "a": 2}', None, "a is listed twice"),
    "id twice": ("<blk> 0\na 1\nb 1\n", None, ":3: a and b have the same id"),
    "two blanks": ("<blk> 0\na 1\n<blank> 2\n", None, "both <blk> and <blank>"),
    "<eps> after a blank": ("<blk> 0\na 1\n<eps> 2\n", None, "both <blk> and <eps>"),
    "blank elsewhere than said": ("<blk> 0\na 1\n", "last", "lists <blk> in column 0"),
    "unknown blank": ("<blank> 0\na 1\n", "<blnk>", "Did you mean <blank>?"),
    "torchaudio's blank": ("-\n|\nE\n", None, "lang.blank='-'"),
    "torchaudio's blank, said to be first": ("-\n|\nE\n", "first", "lang.blank='-'"),
    "ids before tokens": ("0 <blk>\n1 a\n2 b\n", None, ":1: <blk> after 0 is not an id"),
    "gap": ("<blk> 0\na 1\nb 3\n", None, "no token has the id 2"),
    "ids from 1": ("<blk> 1\na 2\n", None, "no token has the id 0"),
    "an id past 32 bits": ("<blk> 0\na 99999999999\n", None, "no token has the id 1"),
    "counts, as in fairseq": ("| 94802\nE 51860\nT 38431\n", "first", "dict.ltr.txt"),
    "tiktoken": ("YQ== 0\nIGE= 1\nIHRo 2\n= 3\n", "last", "tiktoken"),
    "NeMo archive": (bytes(257) + b"ustar" + bytes(250), None, "tar xf"),
    "Git LFS pointer": (
        "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n",
        None,
        "git lfs pull",
    ),
    "score past float32": ("<blk>\t0\na\t-1\nb\t-2\nc\t-1e99\n", None, ":4: -1e99 after c is not a score"),
    "title": ("token id\n<blk> 0\na 1\n", None, ":1: id after token is not an id"),
    "id missing": ("<blk> 0\na\nb 2\n", None, ":2: this line is not a token and its id"),
    "id in a list": ("a\nb 1\nc\n", "last", ":2: this line has more than a token"),
    "space stripped by an editor": (f"'\n\n{LETTERS}", "last", ":2: this line is empty"),
    "empty": ("\n", None, "no tokens"),
    "only a blank": ("<blk> 0\n", None, "no token but the blank"),
    "broken JSON": ('{"a": 0,\n"b": }', None, ":2: this is not valid JSON"),
    "id in quotes": ({"<pad>": 0, "a": "1"}, None, 'a has "1" in place of an id'),
    "deep JSON": ('{"a":' * 100_000, None, "not valid JSON"),
    "JSON of several languages": ({"eng": {"a": 0}, "deu": {"a": 0}}, None, "your language's map"),
    "cut model": (b"\n\x0e\n\x05<unk>\x15\0", None, "damaged or cut short"),
}


@pytest.mark.parametrize("case", ACCEPTED)
def test_accepted(tmp_path, case):
    content, blank, names, column = ACCEPTED[case]
    tokens = read_tokens(settings_for(tmp_path, content, blank=blank))
    assert (list(tokens.names), tokens.blank) == (names, column)


@pytest.mark.parametrize(("name", "blank", "count", "column", "boundary", "some"), REAL)
def test_real_files(tmp_path, name, blank, count, column, boundary, some):
    tokens = read_tokens(settings_for(tmp_path, Public(name), blank=blank))
    assert (len(tokens.names), tokens.blank, tokens.boundary) == (count, column, boundary)
    assert {index: tokens.names[index] for index in some} == some


@pytest.mark.parametrize("case", REFUSED)
def test_refused(tmp_path, case):
    content, blank, message = REFUSED[case]
    settings = settings_for(tmp_path, content, blank=blank)
    error = refusal(read_tokens, settings)
    assert error.startswith(settings["lang.tokens"])
    assert message in error


@pytest.mark.parametrize(
    ("names", "wanted", "boundary"),
    [
        (["a", "|", " "], "space", " "),
        (["a", "|", "▁"], None, "▁"),
        (["a", "@@", "##", "Ġ"], None, ""),
        (["a", "##a", "[UNK]"], None, "##"),
        (["a", "Ġa"], None, "Ġ"),
        (["a", "|"], "none", ""),
        (["a", "_"], "_", "_"),
    ],
)
def test_boundary(tmp_path, names, wanted, boundary):
    assert read_tokens(settings_for(tmp_path, ["<blk>", *names], boundary=wanted)).boundary == boundary


def test_a_column_number_does_not_make_a_digit_the_blank(run, tmp_path):
    settings = settings_for(tmp_path, ["<blk>", "a", "0"], arpa=unigrams(["a"]), blank=0)
    assert "is a number" in refusal(run, settings)


def test_added_tokens_are_columns_as_far_as_the_model_is_wide(run, tmp_path):
    vocabulary = path_of(tmp_path, "vocab.json", {"|": 0, "a": 1, "[PAD]": 2})
    path_of(tmp_path, "added_tokens.json", {"</s>": 4, "<s>": 3, "[PAD]": 2})
    for width in (5, 3):
        path_of(tmp_path, "config.json", {"vocab_size": width})
        out = run(settings_for(tmp_path, vocabulary, arpa=unigrams(["a"]))).out
        assert (out / "tokens.txt").read_text() == table(["|", "a", "[PAD]", "<s>", "</s>"][:width])


def test_of_two_separators_only_the_format_or_the_key_chooses(tmp_path):
    names = ["<pad>", "a", "|", " ", "▁"]
    assert "lang.boundary=space" in refusal(read_tokens, settings_for(tmp_path, names[:-1]))
    vocabulary = path_of(tmp_path, "vocab.json", {name: column for column, name in enumerate(names)})
    assert read_tokens(settings_for(tmp_path, vocabulary)).boundary == "|"
    path_of(tmp_path, "tokenizer_config.json", {"word_delimiter_token": " "})
    assert read_tokens(settings_for(tmp_path, vocabulary)).boundary == " "


@pytest.mark.parametrize("blank", [None, "first", "<s>"])
@pytest.mark.parametrize("content", ["| 900\nE 70\n", "| 1\nE 1\n"])
def test_fairseq_has_four_columns_before_its_dictionary(tmp_path, content, blank):
    tokens = read_tokens(settings_for(tmp_path, path_of(tmp_path, "dict.ltr.txt", content), blank=blank))
    assert (tokens.names, tokens.blank, tokens.boundary) == (
        ("<s>", "<pad>", "</s>", "<unk>", "|", "E"),
        0,
        "|",
    )


def test_ids_stay_ids_in_a_file_named_like_fairseqs(tmp_path):
    path = path_of(tmp_path, "dict.txt", "a 1\n<blk> 0\n")
    assert read_tokens(settings_for(tmp_path, path)).names == ("<blk>", "a")


def test_a_boundary_must_be_a_token(tmp_path):
    assert "_ is not a token" in refusal(read_tokens, settings_for(tmp_path, ["<blk>", "a"], boundary="_"))


def test_too_many_tokens_are_refused_before_the_rest_is_read(tmp_path, monkeypatch):
    monkeypatch.setattr(token_files, "MAX_TOKENS", 3)
    content = b"a\n" * 1_000_000 + b"\xff"
    assert "more than 3 tokens" in refusal(read_tokens, settings_for(tmp_path, content))
