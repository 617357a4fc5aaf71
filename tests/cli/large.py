"""Systems that do not fit in a small budget, and watching the command work on them."""

import hashlib
import math
import os
import random
import re
import subprocess
import time
from array import array
from pathlib import Path

from command import STRIA, CommandTest, get_npy, npy_header, put, put_npy


def put_matrix(name: str, n: int, cols: int, parts: list[float], by_columns: bool) -> None:
    """`parts` goes by rows."""
    if by_columns or name.endswith(".mtx"):
        parts = [part for j in range(cols) for part in parts[j::cols]]
    if name.endswith(".mtx"):
        lines = "\n".join(map(repr, parts))
        put(name, f"%%MatrixMarket matrix array real general\n{n} {cols}\n{lines}\n")
    else:
        header = npy_header("<f8", (n, cols), by_columns)
        Path(name).write_bytes(header + array("d", parts).tobytes())


def put_toeplitz(name: str, n: int) -> None:
    """A random Toeplitz matrix, which is quick to write at any size and needs pivoting."""
    numbers = random.Random(n)
    line = array("d", [numbers.uniform(-1, 1) for _ in range(2 * n)])
    with Path(name).open("wb") as file:
        file.write(npy_header("<f8", (n, n), True))
        for j in range(n):
            file.write(line[n - j : 2 * n - j])


def digest(name: str) -> str:
    return hashlib.sha256(Path(name).read_bytes()).hexdigest()


def finished_columns(name: str) -> int:
    """As the header of an unfinished factor file says."""
    try:
        with Path(name).open("rb") as file:
            return int.from_bytes(file.read(48)[40:], "little")
    except FileNotFoundError:
        return 0


class LargeTest(CommandTest):
    """A X = b.npy and A^T X = bt.npy have the solution 1, 2, ..., n. A takes 176 KiB."""

    n = 150

    def setUp(self) -> None:
        super().setUp()
        n = self.n
        numbers = random.Random(4)
        self.a = [numbers.uniform(-1, 1) for _ in range(n * n)]
        self.b = [self.dot(self.a[i * n : (i + 1) * n]) for i in range(n)]
        put_matrix("C.npy", n, n, self.a, False)
        put_matrix("F.npy", n, n, self.a, True)
        put_matrix("M.mtx", n, n, self.a, True)
        put_npy("b.npy", "<f8", (n,), self.b)
        put_npy("bt.npy", "<f8", (n,), [self.dot(self.a[j::n]) for j in range(n)])
        Path("s1").mkdir()
        Path("s2").mkdir()

    def tearDown(self) -> None:
        self.assertEqual([*Path("s1").iterdir(), *Path("s2").iterdir()], [])

    @staticmethod
    def dot(line: list[float]) -> float:
        return math.fsum((k + 1) * part for k, part in enumerate(line))

    def check_parts(self, found: list[float], wanted: list[float], limit: float = 1e-8) -> None:
        for part, exact in zip(found, wanted, strict=True):
            self.assertAlmostEqual(part, exact, delta=limit)

    def check_answer(self, limit: float = 1e-8) -> None:
        self.check_parts(get_npy("x.npy")[2], [k + 1.0 for k in range(self.n)], limit)
        Path("x.npy").unlink()

    def least_budget(self, line: str) -> str:
        message = self.fails(f"{line} --memory 1K", 3, "needs at least --memory")["message"]
        return str(re.findall(r"least (--memory \w+)", message)[0])

    def start(self, line: str) -> subprocess.Popen[bytes]:
        process = subprocess.Popen(
            [STRIA, *line.split()], stdout=subprocess.PIPE, stderr=subprocess.PIPE
        )
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        return process

    def wait_for_columns(self, process: subprocess.Popen[bytes], name: str, count: int) -> None:
        while process.poll() is None and finished_columns(name) < count:
            time.sleep(0.0005)

    def peak_mebibytes(self, line: str) -> float:
        child = os.spawnv(os.P_NOWAIT, STRIA, [STRIA, *line.split(), "-q"])
        _, status, usage = os.wait4(child, 0)
        self.assertEqual(status, 0)
        return usage.ru_maxrss / 1024
