"""A wheel of the build tree, installed and used away from it."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import stria

ROOT = Path(__file__).parents[2]


def run(*command: str | Path, **environment: str) -> str:
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_a_wheel_brings_the_package_and_the_command(tmp_path: Path) -> None:
    pytest.importorskip("scikit_build_core")
    if "STRIA_BUILD_DIR" not in os.environ:
        pytest.skip("STRIA_BUILD_DIR does not name a build tree")

    pip = (sys.executable, "-m", "pip", "--disable-pip-version-check")
    repackage = "--config-settings=cmake.source-dir=tests/python/repackage"
    offline = ("--no-index", "--no-deps", "--no-build-isolation")
    run(*pip, "wheel", *offline, repackage, "--wheel-dir", tmp_path, ROOT)
    (wheel,) = tmp_path.glob("*.whl")
    assert wheel.name.startswith(f"stria-{stria.__version__}-cp310-abi3-")
    site = tmp_path / "site"
    run(*pip, "install", *offline, "--target", site, wheel)
    assert (site / "stria" / "py.typed").exists()

    program = "import stria; print(stria.solve([[2]], [6]), open('/proc/self/maps').read())"
    answer, *maps = run(sys.executable, "-c", program, PYTHONPATH=str(site)).split()
    loaded = {Path(word) for word in maps if "libstria" in word}
    assert answer == "[3.]" and loaded and all(site in path.parents for path in loaded)

    a, x = tmp_path / "a.npy", tmp_path / "x.npy"
    np.save(a, [[0, 2], [4, 0]])
    run(site / "bin" / "stria", "solve", a, a, "-o", x, PYTHONPATH=str(site))
    assert np.load(x).tolist() == [[1, 0], [0, 1]]
