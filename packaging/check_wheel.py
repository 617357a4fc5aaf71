"""Uses an installed wheel, and fails if it needs a library that manylinux does not promise."""

import lzma
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import stria

PROMISED = ("ld-linux", "libc.", "libm.", "libz.", "libgcc_s.", "libstdc++.", "libresolv.")
TEXT = "2 1\n1 3\n"


def run_command(*words: str | Path) -> set[Path]:
    """Runs `stria`, and returns the libraries that it has loaded."""
    program = Path(stria.__file__).parent / "bin" / "stria"
    done = subprocess.run(
        [program, *words], env={"LD_DEBUG": "files"}, capture_output=True, text=True, check=True
    )
    return {
        Path(line.partition("calling init: ")[2]).resolve()
        for line in done.stderr.splitlines()
        if "calling init: " in line
    }


def write_samples() -> None:
    """A file for each library that is loaded on demand."""
    Path("a.txt").write_text(TEXT)
    Path("wide.txt").write_text(TEXT, encoding="utf-16")
    Path("a.txt.xz").write_bytes(lzma.compress(TEXT.encode()))
    np.savez("a.npz", np.loadtxt("a.txt"))
    for name in ("a.h5", "a.mat"):
        subprocess.run([Path(sys.prefix, "bin", "stria"), "convert", "a.txt", name], check=True)


def main() -> None:
    write_samples()
    for path in sorted(Path().iterdir()):
        np.testing.assert_allclose(stria.solve(stria.read(path), [3, 5]), [0.8, 1.4])
        loaded = run_command("solve", path, "a.npz", "--device", "cpu", "--json")
        inside = {each for each in loaded if each.is_relative_to(Path(sys.prefix).resolve())}
        foreign = [each for each in loaded - inside if not each.name.startswith(PROMISED)]
        if foreign or not inside:
            sys.exit(f"reading {path} loads libraries from outside the wheel: {foreign}")
    print(f"The wheel works on Python {sys.version.split()[0]}. GPU: {stria.gpu_name()}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        main()
