"""The outputs of the speech model."""

from dataclasses import dataclass

from .artifact import artifact


@artifact
@dataclass(frozen=True)
class Tokens:
    """A name for each column of the model's output. In a graph, a token's label is its column plus one."""

    names: tuple[str, ...]
    blank: int  # the blank's column

    @property
    def blank_label(self) -> int:
        return self.blank + 1
