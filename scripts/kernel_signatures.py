"""Brings graphpipe/kernels/signatures.jsonl up to date with the code that the tests have compiled.

Run it after the tests, with the same NUMBA_CACHE_DIR. With --check it changes nothing, and fails if it would.
"""

import json
import sys

from numba.core.errors import NumbaError

from graphpipe.kernels import signatures


def is_current(line: str) -> bool:
    try:
        signatures.compile_kernel(line)
    except (NumbaError, ImportError, AttributeError, TypeError, ValueError, AssertionError):
        return False
    return True


kernels, listed = signatures.all_kernels(), set(signatures.listed_signatures())
used = {
    signatures.line_of(name, arguments)
    for name, kernel in kernels.items()
    for arguments in kernel.dispatcher._cache.saved_signatures()
}
lines = used | set(filter(is_current, listed - used))
if "--check" not in sys.argv:
    signatures.SIGNATURES_FILE.write_text("".join(f"{line}\n" for line in sorted(lines)), encoding="utf-8")
elif changed := sorted({json.loads(line)[0] for line in lines ^ listed}):
    sys.exit("Run scripts/kernel_signatures.py. The signatures have changed for:\n" + "\n".join(changed))
if missing := sorted(kernels.keys() - {json.loads(line)[0] for line in lines}):
    sys.exit("Run the tests of these kernels first:\n" + "\n".join(missing))
print(f"{len(lines)} signatures of {len(kernels)} kernels.")
