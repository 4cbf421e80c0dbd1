"""What the search made of each utterance."""

from dataclasses import dataclass

from graphpipe.types.artifact import artifact


@artifact
@dataclass(frozen=True)
class DecodedUtterance:
    id: str
    frames: int
    labels: list[int]  # the output labels of the best path
    reached_final: bool
    greedy_text: str


@artifact
@dataclass(frozen=True)
class Decoding:
    utterances: list[DecodedUtterance]
    search_seconds: float  # of CPU time, without loading
