"""stria lstsq."""

import itertools
import math
import mmap
import random
import re
import subprocess
from pathlib import Path

from command import STRIA, CommandTest, get_npy, npy_header, put, put_npy


class Fits(CommandTest):
    """The line through (0, 1), (1, 3), (2, 4) and (3, 4) that fits best is 1.5 + t."""

    def setUp(self) -> None:
        super().setUp()
        put("T.csv", "1,0\n1,1\n1,2\n1,3\n")
        put("y.csv", "1\n3\n4\n4\n")

    def assert_near(self, got: list[float], wanted: list[float], limit: float = 1e-14) -> None:
        self.assertEqual(len(got), len(wanted))
        for x, y in zip(got, wanted, strict=True):
            self.assertLess(abs(x - y), limit, got)

    def answer(self, line: str) -> list[float]:
        self.stria(f"lstsq {line} -o x.npy")
        return get_npy("x.npy")[2]

    def test_a_line_is_fitted_and_reported(self) -> None:
        found = self.report("lstsq T.csv y.csv")
        self.assert_near([row[0] for row in found["x"]], [1.5, 1])
        self.assertEqual((found["m"], found["n"], found["rank"]), (4, 2, 2))
        self.assertAlmostEqual(found["residual_norm"], 1, 14)
        self.assertLess(found["forward_error"], 1e-13)
        summary = self.stria("lstsq T.csv y.csv -o x.csv").stdout.decode()
        self.assertRegex(summary, r"Fitted 2 unknowns to 4 equations(.|\n)*residual norm +1\n")
        self.assertIn("Householder", self.report("lstsq T.csv y.csv --method qr")["method"])
        self.assertIsNone(self.report("lstsq absent.csv y.csv", 2)["device"])

    def test_every_way_to_give_the_data_has_the_same_answer(self) -> None:
        put("both.csv", "one,t,y\n1,0,1\n1,1,3\n1,2,4\n1,3,4\n")
        put("turned.csv", "1,1,1,1\n0,1,2,3\n")
        put("row.csv", "1,3,4,4\n")
        for line in ("both.csv --augmented", "turned.csv y.csv --transpose", "T.csv row.csv"):
            self.assert_near(self.answer(line), [1.5, 1])
        self.assertEqual(get_npy("x.npy")[1], (1, 2))

    def test_a_complex_b_gives_a_complex_x(self) -> None:
        put_npy("z.npy", "<c16", (4,), [1, 0, 3, 2, 4, 4, 4, 6])
        self.assert_near(self.answer("T.csv z.npy"), [1.5, 0, 1, 2])

    def test_too_few_or_dependent_equations_give_the_least_norm(self) -> None:
        put("wide.csv", "1,1,0\n0,0,2\n")
        self.assert_near(self.answer("wide.csv b.csv"), [4, 4, 1])
        put("twice.csv", "1,0,0\n1,1,1\n1,2,2\n1,3,3\n")
        self.assert_near(self.answer("twice.csv y.csv"), [1.5, 0.5, 0.5])
        found = self.report("lstsq twice.csv y.csv")
        self.assertEqual(found["rank"], 2)
        self.assertIn("has rank 2", found["notes"][0])
        self.assertEqual(self.report("lstsq T.csv y.csv --rank-tolerance 0.5")["rank"], 1)

    def test_solve_points_to_lstsq(self) -> None:
        self.fails("solve T.csv y.csv", 2, "stria lstsq")
        self.fails("solve T.csv --augmented", 2, "stria lstsq")

    def test_bad_input_is_named(self) -> None:
        put("nan.csv", "1,0\n1,1\n1,nan\n1,3\n")
        put("inf.csv", "1\ninf\n4\n4\n")
        put_npy("none.npy", "<f8", (0, 2), [])
        put_npy("stack.npy", "<f8", (1, 2, 2), [1, 0, 0, 1])
        self.fails("lstsq nan.csv y.csv -o x.npy", 1, "nan.csv: row 3, column 2 is NaN")
        self.fails("lstsq T.csv inf.csv -o x.npy", 1, "inf.csv: row 2, column 1 is infinite")
        self.fails("lstsq T.csv b.csv", 2, "needs 4 rows")
        self.fails("lstsq none.npy y.csv", 2, "empty")
        self.fails("lstsq stack.npy b.csv", 2, "not a matrix")
        self.fails("lstsq T.csv", 2, "lstsq needs a file B")
        self.fails("lstsq y.csv --augmented", 2, "--augmented needs")
        self.fails("lstsq T.csv y.csv --rank-tolerance 1", 2, "between 0 and 1")
        self.fails("lstsq T.csv y.csv -o T.csv", 2, "T.csv")

    def test_the_options_of_a_square_solve_are_refused(self) -> None:
        valued = ("--precision mixed", "--pivoting none", "--structure upper")
        for option in (*valued, "--skip-condition", "--direct-io"):
            refusal = f"{option.split()[0]} is not an option of this command"
            self.fails(f"lstsq T.csv y.csv {option}", 2, refusal)

    def test_a_matrix_beyond_the_budget_is_streamed_from_any_file(self) -> None:
        m, n = 3000, 20
        generator = random.Random(1)
        rows = [[float(generator.randint(-9, 9)) for _ in range(n)] for _ in range(m)]
        b = [math.fsum(j * x for j, x in enumerate(row)) for row in rows]
        put_npy("rows.npy", "<f8", (m, n), [x for row in rows for x in row])
        data = Path("rows.npy").read_bytes()[len(npy_header("<f8", (m, n))) :]
        Path("turned.npy").write_bytes(npy_header("<f8", (n, m), by_columns=True) + data)
        put_npy("b.npy", "<f8", (m,), b)
        put("both.csv", "".join(f"{str([*r, y])[1:-1]}\n" for r, y in zip(rows, b, strict=True)))

        for files in ("rows.npy b.npy", "turned.npy b.npy --transpose", "both.csv --augmented"):
            message = self.fails(f"lstsq {files} --memory 30K", 3, "at least")["message"]
            least = re.findall(r"at least --memory (\w+)", message)[0]
            found = self.report(f"lstsq {files} --memory {least} --device cpu")
            self.assertTrue(found["matrix_streamed"])
            self.assertEqual(found["bytes_read"], found["passes"] * m * n * 8)
            self.assertLessEqual(found["passes"], 4)
            self.assert_near(found["x"], [float(j) for j in range(n)], 1e-13)

    def test_a_streamed_matrix_that_changes_through_a_memory_map_is_refused(self) -> None:
        m, n = 20000, 20
        generator = random.Random(1)
        put_npy("a.npy", "<f8", (m, n), [generator.random() for _ in range(m * n)])
        put_npy("b.npy", "<f8", (m,), range(m))
        line = [STRIA, "lstsq", "a.npy", "b.npy", "-o", "x.npy", "--memory", "3M"]
        with Path("a.npy").open("r+b") as file, mmap.mmap(file.fileno(), 0) as mapped:
            mapped[128] = 0
            counts = itertools.count(1)
            for _ in range(20):  # on a busy machine, a run may pass between two writes
                Path("x.npy").unlink(missing_ok=True)
                with subprocess.Popen([*line, "-q"], stderr=subprocess.PIPE) as child:
                    while child.poll() is None:
                        mapped[128:132] = next(counts).to_bytes(4, "little")
                    message = child.communicate()[1]
                if child.returncode != 0:
                    break
        self.assertIn(b"changed while", message)
        self.assertEqual(child.returncode, 2)
        self.assertFalse(Path("x.npy").exists())

    def test_a_dry_run_only_plans(self) -> None:
        found = self.report("lstsq T.csv y.csv --dry-run -o x.npy")
        self.assertEqual(found["plan"]["matrix"], "loaded")
        self.assertFalse(Path("x.npy").exists())
