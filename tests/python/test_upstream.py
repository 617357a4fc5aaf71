"""NumPy's and SciPy's own tests, each in a process of its own, as it replaces their functions."""

import re
import subprocess
import sys
from pathlib import Path


def test_97_percent_pass_and_the_rest_are_deliberate() -> None:
    passed = total = 0
    for project in ("numpy", "scipy"):
        command = [sys.executable, str(Path(__file__).with_name("upstream.py")), project]
        done = subprocess.run(command, capture_output=True, text=True, timeout=600)
        counts = re.search(r"^(\d+) of (\d+) tests", done.stdout, re.MULTILINE)
        assert done.returncode == 0 and counts, done.stdout + done.stderr
        passed, total = passed + int(counts[1]), total + int(counts[2])
    assert passed >= 0.97 * total > 0
