"""The two stages between which `optimize` chooses."""

from functools import partial
from typing import Annotated, Literal

from graphpipe.compile.classic.recipe import compose_and_determinize
from graphpipe.compile.direct.build import build_directly
from graphpipe.compile.emptiness import accepts_tokens
from graphpipe.compile.separators import built_for_separators
from graphpipe.engine.stage import Stage, setting
from graphpipe.errors import GraphpipeError
from graphpipe.notes import detail
from graphpipe.types.fst import Fst
from graphpipe.types.lexicon import Lexicon
from graphpipe.types.tokens import Tokens

Optimize = Annotated[
    Literal["direct", "determinize_star", "determinize"],
    setting("optimize", "direct", "How LG is made: written down directly, or by kaldifst's determinization."),
]


class DirectLG(Stage):
    name = "LG"
    gives = ("LG",)

    optimize: Optimize

    def applies(self) -> bool:
        return self.optimize == "direct"

    def run(self, G: Fst, lexicon: Lexicon, tokens: Tokens) -> Fst:
        return _checked(built_for_separators(partial(build_directly, G), lexicon, tokens))


class DeterminizeLG(Stage):
    name = "LG_kaldifst"
    gives = ("LG",)

    optimize: Optimize
    semiring: Literal["log", "tropical"] = setting(
        "determinize.semiring",
        "log",
        "The semiring of determinize_star. The log one prunes better in search.",
    )
    timeout: float = setting(
        "determinize.timeout", 6 * 3600.0, "Seconds after which kaldifst is stopped.", gt=0
    )
    memory: float | None = setting(
        "determinize.memory", None, "Gigabytes that kaldifst may use. Default: 90% of the machine's.", gt=0
    )

    def applies(self) -> bool:
        return self.optimize != "direct"

    def run(self, G: Fst, lexicon: Lexicon, tokens: Tokens) -> Fst:
        method = f"{self.optimize}_{self.semiring}" if self.optimize == "determinize_star" else self.optimize
        build = partial(
            compose_and_determinize, G, method=method, timeout=self.timeout, gigabytes=self.memory
        )
        return _checked(built_for_separators(build, lexicon, tokens))


def _checked(lg: Fst) -> Fst:
    if not accepts_tokens(lg):
        raise GraphpipeError(
            "The graph would be empty: the LM allows no sentence of words that can be spelled.",
            "`graphpipe check` shows how the LM and the lexicon fit.",
        )
    detail("LG", lg.describe(), states=lg.num_states, arcs=lg.num_arcs)
    return lg
