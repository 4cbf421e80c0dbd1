import random
import subprocess
import sys

import kaldialign
import pytest

from graphpipe.decode.alignment import GAP, align, count_errors

pytestmark = pytest.mark.bounds


def test_alignments_hold_both_sides_with_as_few_errors_as_kaldi_finds():
    rng = random.Random(0)
    for size in [0, 1, 3, 9, 70] * 40 + [3000]:
        said, heard = (rng.choices(["a", "ab", "b", "北"], k=rng.randint(size // 2, size)) for _ in range(2))
        pairs, fewest = align(said, heard), sum(a != b for a, b in kaldialign.align(said, heard, "*"))
        assert count_errors(said, heard) == sum(a != b for a, b in pairs) == fewest
        assert [a for a, _ in pairs if a != GAP] == said and [b for _, b in pairs if b != GAP] == heard


def test_a_long_utterance_takes_little_memory():
    script = """
import random, resource
from graphpipe.decode.alignment import align
said, heard = ([str(random.Random(i + side).randrange(5000)) for i in range(60_000)] for side in (0, 10**6))
before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
align(said, heard)
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before)
"""
    kilobytes = int(subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout)
    assert kilobytes < 150_000  # one bit for each pair of words would be 450 MB
