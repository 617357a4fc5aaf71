"""stria-mpi as a script sees it, beside stria solve."""

import os
import random
import re
import struct
import subprocess
from pathlib import Path
from typing import Any
from unittest import mock

from command import CommandTest, get_npy, npy_header, parse_json, put_npy

LAUNCH = str(Path(__file__).resolve().with_name("mpirun.sh"))
STRIA_MPI = os.environ["STRIA_MPI"]


def put_random(name: str, kind: str, shape: tuple[int, ...], by_columns: bool = False) -> None:
    numbers = random.Random(name + kind)
    count = shape[0] * (shape[1] if len(shape) > 1 else 1) * (2 if kind[1] == "c" else 1)
    code = "f" if kind[1:] in ("f4", "c8") else "d"
    data = struct.pack(f"{kind[0]}{count}{code}", *(numbers.uniform(-1, 1) for _ in range(count)))
    Path(name).write_bytes(npy_header(kind, shape, by_columns) + data)


class ClusterTest(CommandTest):
    def launch(self, ranks: int, line: str, status: int = 0) -> subprocess.CompletedProcess[bytes]:
        words = [LAUNCH, str(ranks), STRIA_MPI, *line.split()]
        done = subprocess.run(words, input=b"", capture_output=True, timeout=120)
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def agrees(self, ranks: int, line: str, limit: float) -> None:
        """The files A.npy and B.npy give the report and the answer of one process."""
        wanted = self.report(f"solve A.npy B.npy -o alone.npy {line}")
        got = parse_json(self.launch(ranks, f"--json solve A.npy B.npy -o X.npy {line}").stdout)
        self.assertEqual(set(got), {*wanted, "ranks"})
        self.assertEqual(got["ranks"], ranks)
        for key in ("status", "device", "type", "n", "right_hand_sides", "residual_checked"):
            self.assertEqual(got[key], wanted[key])
        for key in ("rcond", "pivot_growth", "log_abs_det"):
            self.assertLess(abs(got[key] / wanted[key] - 1), limit)
        x, alone = get_npy("X.npy"), get_npy("alone.npy")
        self.assertEqual(x[:2], alone[:2])
        for ours, theirs in zip(x[2], alone[2], strict=True):
            self.assertLess(abs(ours - theirs), limit * max(map(abs, alone[2])))

    def refuses(self, line: str, status: int, words: str) -> dict[str, Any]:
        """One message has `words`, and an older answer is as it was."""
        Path("X.npy").write_text("older")
        done = self.launch(3, f"solve {line} -o X.npy --json", status)
        self.assertEqual(done.stderr.decode().count("stria: "), 1, done.stderr)
        self.assertIn(words, done.stderr.decode())
        self.assertEqual(Path("X.npy").read_text(), "older")
        return parse_json(done.stdout)

    def test_each_type_and_order_agrees_with_one_process(self) -> None:
        for ranks, kind, by_columns, line, limit in (
            (1, "<f4", True, "", 1e-3),
            (2, "<c8", False, "--transpose", 1e-3),
            (4, "<c16", True, "", 1e-11),
            (6, "<f8", False, "", 1e-11),
        ):
            with self.subTest(kind):
                put_random("A.npy", kind, (23, 23), by_columns)
                put_random("B.npy", kind, (23, 3) if by_columns else (23,))
                self.agrees(ranks, f"--stripe-width 4 {line}", limit)

    def test_a_real_big_endian_matrix_keeps_the_imaginary_part_of_b(self) -> None:
        put_random("A.npy", ">f4", (13, 13))
        put_random("B.npy", "<c16", (1, 13))
        self.agrees(4, "--stripe-width 3 --transpose", 1e-11)

    def test_the_stated_triangle_is_that_of_a_even_for_the_transpose(self) -> None:
        put_npy("A.npy", "<f8", (2, 2), [4, 8, 2, 2])
        put_npy("B.npy", "<f8", (2,), [8, 4])
        done = self.launch(2, "solve A.npy B.npy --transpose --structure lower")
        self.assertEqual(done.stdout, b"1\n2\n")

    def test_a_colon_in_a_name_is_not_taken_for_a_file_system(self) -> None:
        put_npy("A.npy", "<f8", (2, 2), [1, 0, 0, 1])
        put_npy("ufs:A.npy", "<f8", (2, 2), [4, 2, 0, 1])
        wanted = self.stria("solve ufs:A.npy b.csv").stdout
        parts = subprocess.run("ompi_info", shell=True, capture_output=True, text=True).stdout
        for reader in re.findall(r"MCA io: (\w+)", parts) or [""]:
            with self.subTest(reader), mock.patch.dict(os.environ, OMPI_MCA_io=reader):
                done = self.launch(2, "solve ufs:A.npy b.csv --stripe-width 1")
                self.assertEqual(done.stdout, wanted)

    def test_the_answer_is_printed_once(self) -> None:
        put_npy("A.npy", "<i4", (2, 2), [4, 2, 0, 1])
        done = self.launch(2, "solve A.npy b.csv")
        self.assertEqual(done.stdout, self.stria("solve A.npy b.csv").stdout)
        self.assertEqual(done.stderr.count(b"Solved 2 equations"), 1)

    def test_an_ill_conditioned_answer_is_written_with_a_warning(self) -> None:
        put_npy("A.npy", "<f8", (2, 2), [1, 1, 1, 1 + 2**-52])
        done = self.launch(2, "solve A.npy b.csv -o X.npy --json", 1)
        self.assertEqual(parse_json(done.stdout)["status"], "ill_conditioned")
        self.assertIn(b"warning: A.npy is singular to working precision", done.stderr)
        self.assertEqual(get_npy("X.npy")[1], (2, 1))

    def test_numerical_faults_exit_with_1(self) -> None:
        put_npy("A.npy", "<f8", (2, 2), [1, 2, 2, 4])
        found = self.refuses("A.npy b.csv", 1, "A.npy is singular")
        self.assertEqual((found["status"], found["zero_pivot"]), ("singular", 2))
        put_npy("A.npy", "<f8", (2, 2), [1, float("nan"), 2, 4])
        self.refuses("A.npy b.csv --stripe-width 1", 1, "A.npy has NaN at row 1, column 2")

    def test_bad_input_exits_with_2(self) -> None:
        put_npy("A.npy", "<f8", (2, 2), [1, 2, 3])
        self.refuses("A.npy b.csv", 2, "A.npy")
        self.refuses("A.csv b.csv", 2, "stria convert A.csv A.npy")
        self.refuses("A.npy b.csv --device gpu", 2, "CPUs only")
        os.mkfifo("pipe")
        self.refuses("pipe b.csv", 2, "a file that every rank can open")

    def test_lack_of_memory_exits_with_3(self) -> None:
        put_random("A.npy", "<f8", (60, 60))
        put_random("B.npy", "<f8", (60,))
        self.refuses("A.npy B.npy --memory 4K", 3, "out of host memory")
