"""The `eval.*` keys, which several stages read."""

from typing import Annotated

from graphpipe.engine.stage import FilePath, setting

EmissionsFile = Annotated[
    FilePath | None,
    setting(
        "eval.emissions",
        None,
        "The model's output on test speech: an .npz, a folder of .npy files or a Kaldi archive.",
    ),
]
TranscriptsFile = Annotated[
    FilePath | None, setting("eval.text", None, "Reference transcripts, as lines of `utterance-id words`.")
]
Beam = Annotated[float, setting("eval.beam", 16.0, "The beam of the search, as a cost.", gt=0)]
MaxActive = Annotated[
    int, setting("eval.max_active", 7000, "The most states that the search keeps a frame.", ge=2, lt=2**31)
]
MinActive = Annotated[
    int, setting("eval.min_active", 20, "The beam widens where it would hold fewer states than this.", ge=0)
]
