"""Finds a model's files: in a folder, or on the Hugging Face Hub."""

import os
from functools import cache, partial
from pathlib import Path
from typing import Any

from graphpipe.errors import ConfigError

from .extra import from_audio_extra

_DESCRIPTION = ("*config.json", "vocab.json", "tokenizer.json", "added_tokens.json", "*.model")
# The first kind that a model has is the one that is loaded.
_WEIGHTS = (
    ("model.safetensors", "model-*.safetensors", "model.safetensors.index.json"),
    ("pytorch_model.bin", "pytorch_model-*.bin", "pytorch_model.bin.index.json"),
)


def settled_name(model: str | os.PathLike[str]) -> str:
    """A folder's absolute path, so that it is found from anywhere. A name on the Hub stays as it is."""
    folder = Path(os.path.expanduser(model))  # noqa: PTH111
    return str(folder.absolute()) if os.path.isdir(folder) else os.fspath(model)  # noqa: PTH112


def description_files(model: str) -> list[Path]:
    """The small files, which are all that a build needs."""
    return _files(model, _DESCRIPTION)


def weight_files(model: str) -> list[Path]:
    for patterns in _WEIGHTS:
        if files := _files(model, patterns):
            return files
    raise ConfigError(
        f"The model {model} has no weights.", "It needs model.safetensors or pytorch_model.bin."
    )


def folder_of(model: str) -> Path:
    return (
        Path(model) if Path(model).is_absolute() and Path(model).is_dir() else _download(model, _DESCRIPTION)
    )


def _files(model: str, patterns: tuple[str, ...]) -> list[Path]:
    folder = folder_of(model)
    if folder != Path(model) and patterns != _DESCRIPTION:
        # By its commit, so that all files are of one revision.
        _download(f"{model.partition('@')[0]}@{folder.name}", patterns)
    return sorted(path for pattern in patterns for path in folder.glob(pattern) if path.is_file())


@cache
def _download(model: str, patterns: tuple[str, ...]) -> Path:
    """Files that are in the Hub's cache already are not fetched again, and serve without a network."""
    if model.startswith((".", "~")) or Path(model).is_absolute() or Path(model).is_file():
        raise ConfigError(
            f"The model {model} is not a folder.", "Give the folder that holds its config.json."
        )
    with from_audio_extra():
        from huggingface_hub import snapshot_download
    from tqdm import tqdm

    class PassingBar(tqdm):  # type: ignore[type-arg]
        """Only on a terminal, and it leaves nothing behind."""

        def __init__(self, *arguments: Any, **options: Any) -> None:
            options.update(disable=None, leave=False)
            super().__init__(*arguments, **options)

    name, _, revision = model.partition("@")
    fetch = partial(snapshot_download, tqdm_class=PassingBar)
    try:
        return Path(fetch(name, revision=revision or None, allow_patterns=list(patterns)))
    except Exception as error:  # The Hub's errors have no base class in common.
        raise ConfigError(
            f"The model {model} is not a folder, and cannot be fetched from the Hugging Face Hub: "
            + str(error).strip().partition("\n")[0],
            "Check its name and the network. A private model needs `hf auth login`.",
        ) from error
