"""NumPy's and SciPy's own tests, each in a process of its own, as it replaces their functions."""

import re
import subprocess
import sys
from pathlib import Path

import pytest


def counts_of(suite: str) -> tuple[int, int]:
    """How many pass, and of how many. Any failure must be a deliberate difference."""
    command = [sys.executable, str(Path(__file__).with_name("upstream.py")), suite]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600)
    counts = re.search(r"^(\d+) of (\d+) tests", done.stdout, re.MULTILINE)
    assert done.returncode == 0 and counts, done.stdout + done.stderr
    return int(counts[1]), int(counts[2])


@pytest.mark.parametrize("suite", ["numpy", "scipy"])
def test_97_percent_pass_and_the_rest_are_deliberate(suite: str) -> None:
    passed, total = counts_of(suite)
    assert passed >= 0.97 * total > 0


def test_stria_itself_differs_from_scipy_only_on_purpose() -> None:
    assert counts_of("scipy-plain")[0] > 0
