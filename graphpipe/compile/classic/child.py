"""The script that calls kaldifst. `child.py FOLDER METHOD GIGABYTES PARENT` makes LG.fst in the folder."""

import ctypes
import os
import signal
import sys

_PR_SET_PDEATHSIG = 1
# The default of 1/1024 would let rounding add up along a sentence.
_DELTA = 1 / 8192


def confine(gigabytes: float, parent: int) -> None:
    """Stay within the memory limit, and end with the parent even if that is killed."""
    if sys.platform == "linux":
        import resource

        limit = int(gigabytes * 1e9 or 0.9 * os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
        ceiling = resource.getrlimit(resource.RLIMIT_DATA)[1]
        resource.setrlimit(resource.RLIMIT_DATA, (limit if ceiling < 0 else min(limit, ceiling), ceiling))
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        if os.getppid() != parent:
            sys.exit("the build has ended")


def make_lg(method: str) -> None:
    import kaldifst

    lg = kaldifst.compose(kaldifst.StdVectorFst.read("L.fst"), kaldifst.StdVectorFst.read("G.fst"))
    if method == "determinize":
        lg = kaldifst.determinize(lg, delta=_DELTA)
    else:
        kaldifst.determinize_star(lg, delta=_DELTA, use_log=method == "determinize_star_log")
    kaldifst.minimize_encoded(lg, delta=_DELTA)
    if not lg.write("LG.fst"):
        sys.exit("LG could not be written to the temporary folder")


if __name__ == "__main__":
    folder, method, gigabytes, parent = sys.argv[1:]
    confine(float(gigabytes), int(parent))
    os.chdir(folder)
    make_lg(method)
