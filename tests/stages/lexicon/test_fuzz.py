import os
import subprocess
import sys

from tests.support.outside import PROJECT


def test_damaged_token_files_and_lexicons_give_a_result_or_a_clear_error(tmp_path):
    done = subprocess.run(
        [sys.executable, "-m", "tests.support.fuzz_inputs", tmp_path, "2000"],
        cwd=PROJECT,
        env=os.environ | {"NUMBA_BOUNDSCHECK": "1"},
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0, done.stderr
    accepted, refused = map(int, done.stdout.split())
    assert min(accepted, refused) > 100
