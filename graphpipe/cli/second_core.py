"""A first run compiles on two cores: a second process takes the kernels of LG and TLG meanwhile.

Numba compiles under one lock, so a thread cannot do this. The two processes meet in the folder of compiled
kernels, where each kernel has a lock. The build does not depend on the second one.
"""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from io import BytesIO
from pathlib import Path

from graphpipe.garbage import rare_collections
from graphpipe.kernels.jit import when_compiling_begins
from graphpipe.parallel import thread_count


@contextmanager
def compiling_on_second_core() -> Iterator[None]:
    def start(cache_home: Path) -> None:
        if thread_count() > 1:
            with suppress(OSError):
                process = subprocess.Popen(
                    [sys.executable, "-P", "-m", __name__],
                    env=os.environ | {"NUMBA_CACHE_DIR": str(cache_home)},
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                )
                until_done.enter_context(process)
                until_done.callback(process.kill)

    with ExitStack() as until_done:
        when_compiling_begins.append(start)
        until_done.callback(when_compiling_begins.remove, start)
        yield


def build_tiny_graph() -> None:
    """It calls the kernels with the same types as any graph. With one arc, a column would be contiguous."""
    from graphpipe.compile.ctc.expand import expand
    from graphpipe.compile.direct.build import build_directly
    from graphpipe.compile.emptiness import accepts_tokens
    from graphpipe.export.contract import Contract, checked, checked_epsilon_order
    from graphpipe.formats.openfst import write_vector_fst
    from graphpipe.types.fst import Fst, make_arcs
    from graphpipe.types.lexicon import Lexicon, Spellings
    from graphpipe.types.symbols import EPSILON_NAME, Symbols

    loop = Fst.from_arcs([0, 0], make_arcs(1, 1, [0, 1], 0), [0])
    lg = build_directly(loop, Lexicon(Symbols((EPSILON_NAME, "a")), Spellings.of([1], [[1]])))
    accepts_tokens(lg)
    checked_epsilon_order(lg)
    tlg = expand(loop, "standard", blank_label=2)
    write_vector_fst(BytesIO(), checked(tlg, Contract(columns=2, blank_label=2, num_outputs=2)))


if __name__ == "__main__":
    with rare_collections():
        build_tiny_graph()
