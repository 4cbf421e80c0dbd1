"""Gives a run that was saved in version 1 of the config the keys for what it did without them."""

import hashlib
from pathlib import Path
from typing import Any

from omegaconf import DictConfig, ListConfig, OmegaConf

from graphpipe.engine.inputs import file_digest
from graphpipe.engine.manifest import Manifest
from graphpipe.engine.stage import absolute_path

from .saved import VERSION_LINE

# Version 1 guessed these from a file's content, and said so only in its manifest's notes.
_COUNTS_NOTE, _IDS_NOTE = "so they are taken as counts", "is taken for an utterance id"


def spell_out_defaults(saved: dict[str, Any], text: str) -> None:
    """Those that have changed since. `text` is the saved config's."""
    if text.startswith(VERSION_LINE):
        return
    _keep_lists_and_words(saved)
    _keep_to_words(saved)
    if saved.get("target") == "wenet" and not saved.get("topology"):
        saved["topology"] = "standard"


def _keep_lists_and_words(saved: dict[str, Any]) -> None:
    """Version 1 transliterated no word, took each line of a list for an entry, and let a list lose most."""
    lang, hotwords, slots = saved.setdefault("lang", {}), saved.get("hotwords"), saved.get("slots")
    if not isinstance(lang, dict):
        return
    lang.setdefault("transliterate", False)
    if isinstance(hotwords, dict) and hotwords.get("file"):
        hotwords.setdefault("columns", False)
        lang["allow_loss"] = True
    for options in slots.values() if isinstance(slots, dict) else ():
        if isinstance(options, dict):
            options.setdefault("columns", False)
            if options.get("drop_unspellable") is None:
                options["drop_unspellable"] = True


def _keep_to_words(saved: dict[str, Any]) -> None:
    """Version 1 took every LM for one of words, let no mark, capital or tag pass, and knew no Turkish I."""
    lang, lm = saved.get("lang"), saved.get("lm")
    if isinstance(lang, dict):
        lang.setdefault("writes", [])
        lang.setdefault("dotless_i", False)
    if isinstance(lm, dict) and not lm.get("unit"):
        lm["unit"] = "word"


def spell_out_guesses(config: DictConfig, manifest: Manifest) -> None:
    """A guess holds only for the very file that it was made of, and never against a key that is set."""

    def unsettled_file(file_key: str, key: str) -> Path | None:
        name = OmegaConf.select(config, file_key)
        if not isinstance(name, str) or OmegaConf.select(config, key) is not None:
            return None
        path, digests = absolute_path(name), {file.sha256 for file in manifest.inputs.values()}
        return path if path.is_file() and file_digest(path, hashlib.sha256) in digests else None

    notes = "\n".join(manifest.notes)
    if _COUNTS_NOTE in notes and unsettled_file("hotwords.file", "hotwords.weights_are"):
        OmegaConf.update(config, "hotwords.weights_are", "counts", force_add=True)
    if _IDS_NOTE in notes:
        from graphpipe.lm.text_file import begins_with_ids

        for file_key, key in _keys_of_texts(config).items():
            # The note does not say which text it means.
            if (path := unsettled_file(file_key, key)) and begins_with_ids(path):
                OmegaConf.update(config, key, True, force_add=True)


def _keys_of_texts(config: DictConfig) -> dict[str, str]:
    """For the key of each text file, the key that says whether it has ids."""
    entries = OmegaConf.select(config, "lm.mix")
    keys = {"lm.text": "lm.text_ids", "lm.mix_dev": "lm.mix_dev_ids"}
    for number, entry in enumerate(entries if isinstance(entries, ListConfig) else ()):
        if isinstance(entry, DictConfig):
            keys[f"lm.mix.{number}.text"] = f"lm.mix.{number}.ids"
    return keys
