#!/usr/bin/env python3
"""Time libstria_io against SciPy and NumPy on a dense matrix in text files.

usage: read_speed.py [PREFIX...] [--json] [--cpu-time] [--size N] [--build DIR]

Both sides run in this process, read the same file from the page cache, and allocate the matrix
inside the timing. The files are the peers' own, as scipy.io.mmwrite and numpy.savetxt write them.
"""

import argparse
import ctypes
import json
import os
import statistics
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import scipy.io
from numpy.typing import NDArray

Matrix = NDArray[np.float64]
Clock = Callable[[], float]
STRIA_DOUBLE = 2


class View(ctypes.Structure):
    """stria_matrix"""

    _fields_ = (
        ("data", ctypes.POINTER(ctypes.c_double)),
        ("type", ctypes.c_int),
        ("rows", ctypes.c_int64),
        ("cols", ctypes.c_int64),
        ("row_stride", ctypes.c_int64),
        ("col_stride", ctypes.c_int64),
    )


class Stria:
    def __init__(self, build: Path) -> None:
        self.library = ctypes.CDLL(str(build / "libstria_io.so"))
        self.library.stria_create.restype = ctypes.c_void_p
        self.library.stria_message.restype = ctypes.c_char_p
        self.context = ctypes.c_void_p(self.library.stria_create())

    def read(self, path: Path, clock: Clock) -> tuple[float, Matrix]:
        """The seconds that stria_read_matrix takes, and a copy of its result."""
        view = View()
        start = clock()
        status = self.library.stria_read_matrix(
            self.context, bytes(path), STRIA_DOUBLE, ctypes.byref(view)
        )
        seconds = clock() - start
        if status != 0:
            raise RuntimeError(self.library.stria_message(self.context).decode())
        flat = np.ctypeslib.as_array(view.data, (view.rows * view.cols,)).copy()
        ctypes.CDLL(None).free(view.data)
        if view.col_stride == 1:
            return seconds, flat.reshape(view.rows, view.cols)
        return seconds, flat.reshape(view.cols, view.rows).T


@dataclass(frozen=True)
class Case:
    name: str
    file: str
    baseline: str
    write: Callable[[Path, Matrix], object]
    read: Callable[[Path], object]


CASES = (
    Case(
        "read/mtx",
        "a.mtx",
        f"scipy.io.mmread (SciPy {scipy.__version__})",
        scipy.io.mmwrite,
        scipy.io.mmread,
    ),
    Case(
        "read/csv",
        "a.csv",
        f"numpy.loadtxt (NumPy {np.__version__})",
        lambda path, a: np.savetxt(path, a, delimiter=","),
        lambda path: np.loadtxt(path, delimiter=","),
    ),
)


def measure(case: Case, stria: Stria, a: Matrix, repeats: int, clock: Clock) -> dict[str, object]:
    """Medians of runs taken in turn, after one of each to warm up."""
    ours, theirs = [], []
    error = 0.0
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / case.file
        case.write(path, a)
        for _ in range(repeats + 1):
            seconds, result = stria.read(path, clock)
            ours.append(seconds)
            error = float(np.maximum(error, np.max(np.abs(result - a))))
            start = clock()
            case.read(path)
            theirs.append(clock() - start)
        size = path.stat().st_size
    return {
        "case": case.name,
        "seconds": statistics.median(ours[1:]),
        "baseline": case.baseline,
        "baseline_seconds": statistics.median(theirs[1:]),
        "error": error,
        "correct": error == 0,
        "n": len(a),
        "file_bytes": size,
    }


def main() -> int:
    parser = argparse.ArgumentParser(description="Time the readers of text files.")
    parser.add_argument("prefixes", nargs="*", default=["read/"], help="cases to run")
    parser.add_argument("--json", action="store_true", help="print a JSON object a line")
    parser.add_argument("--cpu-time", action="store_true", help="use one core, and count CPU time")
    parser.add_argument("--size", type=int, default=4000, help="rows and columns of the matrix")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--build", type=Path, default=Path(__file__).resolve().parents[1] / "build")
    options = parser.parse_args()

    if options.cpu_time:
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    clock = time.process_time if options.cpu_time else time.perf_counter
    stria = Stria(options.build.resolve())
    a = np.random.default_rng(1).uniform(-1, 1, (options.size, options.size))
    all_correct = True
    for case in CASES:
        if case.name.startswith(tuple(options.prefixes)):
            result = measure(case, stria, a, options.repeats, clock)
            all_correct &= bool(result["correct"])
            line = "{case}  {seconds:.3f} s  {baseline} {baseline_seconds:.3f} s  exact: {correct}"
            print(json.dumps(result) if options.json else line.format(**result), flush=True)
    return 0 if all_correct else 1


if __name__ == "__main__":
    raise SystemExit(main())
