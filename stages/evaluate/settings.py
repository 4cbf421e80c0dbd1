"""The `eval.*` keys, which several stages read."""

from typing import Annotated

from graphpipe.engine.stage import FilePath, setting

EmissionsFile = Annotated[
    FilePath | None,
    setting(
        "eval.emissions",
        None,
        "The model's output on test speech: an .npz, an .npy file, a folder of those, or a Kaldi archive.",
    ),
]
TranscriptsFile = Annotated[
    FilePath | None, setting("eval.text", None, "Reference transcripts, as lines of `utterance-id words`.")
]
