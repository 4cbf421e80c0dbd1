"""Tiny speech models with random weights, and sound for them."""

import json

import numpy as np

from .outside import require_module

LETTERS = ["|", *"abcdefghijklmnopqrstuvwxyz'", "[UNK]", "[PAD]"]
RATE = 16_000


def tiny_wav2vec2(folder, seed=0, tokens=LETTERS, **changes):
    """A frame depends only on the sound near it. The tokenizer adds two tokens that the model lacks."""
    torch, transformers = require_module("torch"), require_module("transformers")
    torch.manual_seed(seed)
    config = {
        "vocab_size": len(tokens),
        "pad_token_id": len(tokens) - 1,
        "hidden_size": 16,
        "num_hidden_layers": 0,
        "num_attention_heads": 2,
        "conv_dim": [8, 8, 8],
        "conv_stride": [8, 8, 10],
        "conv_kernel": [10, 8, 12],
        "feat_extract_norm": "layer",
        "num_conv_pos_embedding_groups": 2,
        "num_conv_pos_embeddings": 8,
        "initializer_range": 1.0,
    }
    transformers.Wav2Vec2ForCTC(transformers.Wav2Vec2Config(**config | changes)).save_pretrained(folder)
    (folder / "vocab.json").write_text(json.dumps({token: column for column, token in enumerate(tokens)}))
    tokenizer = transformers.Wav2Vec2CTCTokenizer(folder / "vocab.json", unk_token="[UNK]", pad_token="[PAD]")
    features = transformers.Wav2Vec2FeatureExtractor(do_normalize=False)
    transformers.Wav2Vec2Processor(features, tokenizer).save_pretrained(folder)
    return folder


def chord(seconds, rate=RATE, seed=0):
    """The same sound at any rate from 8 kHz up."""
    pitches, times = np.random.default_rng(seed).uniform(50, 3000, 6), np.arange(int(seconds * rate)) / rate
    return (0.1 * np.sin(2 * np.pi * pitches[:, None] * times).sum(axis=0)).astype(np.float32)


def write_sound(path, samples, rate=RATE, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    require_module("soundfile").write(path, samples, rate, **options)
    return path
