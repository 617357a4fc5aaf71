"""stria solve and stria inverse: answers, reports, statuses and messages."""

import math
import random
import struct
from pathlib import Path

from command import CommandTest, get_npy, npy_header, put, put_npy


def table(rows: list[list[float]]) -> str:
    return "".join(" ".join(map(repr, row)) + "\n" for row in rows)


class Answers(CommandTest):
    def test_a_small_answer_is_printed_and_the_summary_goes_aside(self) -> None:
        done = self.stria("solve A.csv b.csv")
        self.assertEqual(done.stdout, b"1\n2\n")
        self.assertIn(b"backward error", done.stderr)
        self.assertEqual(self.stria("solve A.csv b.csv --quiet").stderr, b"")
        self.prints("solve A.csv b.csv -qo -", "1\n2\n")
        self.assertIn(b"backward error", self.stria("solve A.csv b.csv -o x.csv").stdout)

    def test_flags_may_be_spelled_and_placed_in_the_usual_ways(self) -> None:
        put("-b.csv", "8\n2\n")
        for flag in ("-o x.csv", "-ox.csv", "-o=x.csv", "--output=x.csv", "-o b.csv -o x.csv"):
            self.stria(f"solve A.csv {flag} -q -- -b.csv")
            self.assertEqual(Path("x.csv").read_text(), "1\n2\n")
            Path("x.csv").unlink()

    def test_the_report_has_every_figure(self) -> None:
        found = self.report("solve A.csv b.csv --device cpu")
        wanted = {"status": "ok", "device": "cpu", "n": 2, "right_hand_sides": 1, "x": [[1], [2]]}
        wanted |= {"backward_error": 0, "det_sign": [1, 0], "zero_pivot": None, "message": None}
        wanted |= {"precision": "full", "fallback": None, "equilibrated": False, "pivot_growth": 1}
        self.assertEqual({key: found[key] for key in wanted}, wanted)
        self.assertAlmostEqual(found["log_abs_det"], math.log(4))
        self.assertAlmostEqual(found["rcond"], 1 / 6)
        self.assertLess(found["forward_error"], 1e-14)
        self.assertIsNone(self.report("solve A.csv b.csv --skip-condition")["rcond"])

    def test_the_structure_is_found_or_stated(self) -> None:
        put("full.csv", "4,2\n2,2\n")
        put("half.csv", "4,9\n2,2\n")
        put("c.csv", "8\n6\n")
        for line, method in (
            ("full.csv c.csv", "Cholesky"),
            ("full.csv c.csv --structure general", "LU"),
            ("half.csv c.csv --structure definite", "Cholesky"),
            ("A.csv b.csv", "triangular"),
        ):
            found = self.report(f"solve {line}")
            self.assertIn(method, found["method"])
            self.assertEqual(found["x"], [[1], [2]])
        self.prints("solve half.csv c.csv --structure lower", "2\n1\n")
        put("indefinite.csv", "1,2\n2,1\n")
        self.assertIn(
            "not positive definite", self.report("solve indefinite.csv c.csv")["fallback"]
        )
        found = self.fails("solve indefinite.csv c.csv --structure definite", 1, "column 2")
        self.assertEqual((found["status"], found["zero_pivot"]), ("not_definite", 2))

    def test_the_stated_triangle_is_that_of_a_even_for_the_transpose(self) -> None:
        put("M.csv", "4,8\n2,2\n")
        for structure, b in (("lower", "8\n4\n"), ("upper", "4\n12\n"), ("definite", "8\n6\n")):
            put("c.csv", b)
            self.prints(f"solve M.csv c.csv --transpose --structure {structure}", "1\n2\n")

    def test_x_has_the_shape_of_b(self) -> None:
        cases: list[tuple[int, ...]] = [(2,), (2, 1), (1, 2)]
        for shape in cases:
            put_npy("b.npy", "<f8", shape, [8, 2])
            self.stria("solve A.csv b.npy -o x.npy")
            self.assertEqual(get_npy("x.npy"), ("<f8", shape, [1, 2]))
        put_npy("b.npy", "<f8", (2, 3), [8, 4, 2, 2, 0, 1])
        self.prints("solve A.csv b.npy", "1 1 0\n2 0 1\n")

    def test_single_precision_needs_both_files_single(self) -> None:
        put_npy("A.npy", "<f4", (2, 2), [4, 2, 0, 1])
        for kind, wanted in [("<f4", "<f4"), ("<f8", "<f8"), ("<i4", "<f8")]:
            put_npy("b.npy", kind, (2,), [8, 2])
            self.stria("solve A.npy b.npy -o x.npy")
            self.assertEqual(get_npy("x.npy"), (wanted, (2,), [1, 2]))

    def test_a_real_matrix_with_a_complex_right_side_gives_the_complex_answer(self) -> None:
        put_npy("b.npy", "<c8", (2,), [8, 4, 2, 0])
        self.prints("solve A.csv b.npy", "1+1j\n2+0j\n")
        self.assertEqual(self.report("solve A.csv b.npy")["x"], [[1, 1], [2, 0]])

    def test_transposed_and_augmented_systems(self) -> None:
        self.prints("solve A.csv b.csv --transpose", "2\n-2\n")
        self.prints("solve --augmented -", "1\n2\n", given=b"4 2 8\n0 1 2\n")
        put("Ab.mtx", "%%MatrixMarket matrix array real general\n2 4\n4\n0\n2\n1\n8\n2\n4\n0\n")
        self.prints("solve Ab.mtx --augmented", "1 1\n2 0\n")

    def test_b_follows_the_decimal_mark_and_the_raw_layout_of_a(self) -> None:
        put("A.csv", "4,0;2\n0;1\n")
        put("b.csv", "9,0\n2,5\n")
        self.prints("solve A.csv b.csv", "1\n2.5\n")
        Path("A.bin").write_bytes(struct.pack("4f", 4, 0, 2, 1))
        Path("b.bin").write_bytes(struct.pack("2f", 8, 2))
        self.prints("solve A.bin b.bin --shape 2x2 --type float --order column", "1\n2\n")

    def test_a_type_that_describes_no_raw_input_is_refused(self) -> None:
        for line in ("convert A.csv A.bin", "solve A.csv b.csv -o x.bin", "factor A.csv -o F.lu"):
            self.fails(f"{line} --type float", 2, "--type converts nothing")

    def test_the_solver_gets_its_options(self) -> None:
        n = 50
        numbers = random.Random(1)
        a = [[numbers.uniform(-1, 1) + n * (i == j) for j in range(n)] for i in range(n)]
        put("A.txt", table(a))
        put("b.txt", table([[math.fsum(row)] for row in a]))
        found = self.report("solve A.txt b.txt --precision=mixed --pivoting none --stripe-width 4")
        self.assertEqual(found["precision"], "mixed")
        self.assertNotIn("partial", found["method"])
        self.assertNotIn(b"nan", self.stria("solve A.txt b.txt --precision mixed").stderr)
        for (x,) in found["x"]:
            self.assertAlmostEqual(x, 1, delta=1e-13)

    def test_an_empty_system_has_an_empty_answer(self) -> None:
        put_npy("A.npy", "<f8", (0, 0), [])
        put_npy("b.npy", "<f8", (0,), [])
        self.stria("solve A.npy b.npy -o x.npy")
        self.assertEqual(get_npy("x.npy"), ("<f8", (0,), []))

    def test_inverse(self) -> None:
        self.assertEqual(self.report("inverse A.csv")["x"], [[0.25, -0.5], [0, 1]])
        self.stria("convert A.csv A.mtx")
        self.stria("inverse A.mtx -o X.npy")
        self.stria("inverse X.npy -o back.csv")
        self.assertEqual(self.report("solve back.csv b.csv")["x"], [[1], [2]])


class Trouble(CommandTest):
    def test_a_singular_matrix_names_its_column_and_keeps_the_older_output(self) -> None:
        put("S.csv", "1,2\n2,4\n")
        put("x.csv", "older")
        for line in ("solve S.csv b.csv -o x.csv", "inverse S.csv -o x.csv"):
            found = self.fails(line, 1, "S.csv is singular: the pivot in column 2")
            self.assertEqual((found["status"], found["zero_pivot"]), ("singular", 2))
            self.assertIsNone(found["log_abs_det"])
        self.assertEqual(Path("x.csv").read_text(), "older")
        put("P.csv", "0,1\n1,0\n")
        self.fails(
            "solve P.csv b.csv --pivoting none", 1, "column 1 of P.csv is zero, and pivoting"
        )

    def test_the_solver_calls_a_matrix_by_its_file(self) -> None:
        put("S.csv", "1,2\n2,4\n")
        self.fails("solve S.csv b.csv --transpose", 1, "the transpose of S.csv is singular")

    def test_an_ill_conditioned_answer_is_written_with_a_warning(self) -> None:
        put("H.txt", table([[1 / (i + j + 1) for j in range(14)] for i in range(14)]))
        put("b.txt", "1\n" * 14)
        for line in ("solve H.txt b.txt -o x.npy", "inverse H.txt -o x.npy"):
            self.assertIn(b"warning: H.txt is singular to", self.stria(f"{line} -q", 1).stderr)
            self.assertEqual(get_npy("x.npy")[1][0], 14)
            self.assertEqual(self.report(line, 1)["status"], "ill_conditioned")
            Path("x.npy").unlink()

    def test_nan_and_inf_are_named_by_file_and_position(self) -> None:
        put("N.csv", "4,nan\n0,1\n")
        put("inf.csv", "8\n-inf\n")
        put("Ab.csv", "4,2,8\n0,1,nan\n")
        found = self.fails("solve N.csv b.csv --transpose", 1, "N.csv: row 1, column 2 is NaN")
        self.assertEqual(found["status"], "non_finite")
        self.fails("solve A.csv inf.csv -o x.npy", 1, "inf.csv: row 2, column 1 is infinite")
        self.fails("solve Ab.csv --augmented", 1, "Ab.csv: row 2, column 3 is NaN")
        self.fails("inverse N.csv", 1, "N.csv: row 1, column 2 is NaN")

    def test_standard_input_holds_one_file_under_either_name(self) -> None:
        self.fails("solve /dev/stdin -", 2, "only one file can come from standard input")

    def test_shapes_that_disagree_are_named(self) -> None:
        put("wide.csv", "1,2,3\n4,5,6\n")
        put("three.csv", "1\n2\n3\n")
        put("ragged.csv", "1,2,3\n4,5\n")
        self.fails("solve wide.csv b.csv", 2, "wide.csv is 2 x 3, not square")
        self.fails("solve wide.csv b.csv", 2, "give --labels yes")
        self.fails("inverse wide.csv", 2, "not square; if its first column is labels")
        put("footer.csv", "1.5,2\n3,4\nMeasured in May\n")
        self.fails("lstsq footer.csv b.csv", 2, "footer.csv: line 3, column 1")
        self.fails("solve A.csv three.csv", 2, "three.csv is 3 x 1, but A.csv is 2 x 2")
        self.fails("solve A.csv --augmented", 2, "more columns than rows")
        self.fails("solve ragged.csv b.csv", 2, "ragged.csv: line 2, column 3")

    def test_a_system_beyond_the_memory_is_refused_before_it_is_read(self) -> None:
        banner = "%%MatrixMarket matrix coordinate real general\n"
        put("huge.mtx", banner + "9000000 9000000 0\n")
        put("b.mtx", banner + "9000000 1 0\n")
        found = self.fails("solve huge.mtx b.mtx -o x.npy", 3, "huge.mtx is 9000000 x 9000000")
        self.assertEqual(found["n"], 9000000)
        self.assertIn(found["status"], ("out_of_memory", "io_error"))  # whichever is shorter here
        self.fails("solve A.csv b.csv --device cpu --memory 40", 3, "--memory allows 40 bytes")
        self.stria("solve A.csv b.csv --memory 1.5GiB --gpu-memory 8g")
        Path("lie.npy").write_bytes(npy_header("<f8", (10**6, 10**6)))
        self.fails("solve lie.npy b.csv", 2, "cut short")

    def test_the_output_is_checked_before_the_input_is_read(self) -> None:
        self.fails("solve absent.csv b.csv -o x.doc", 2, "x.doc: its extension")
        self.fails("solve absent.csv b.csv -o nowhere/x.npy", 2, "nowhere/x.npy: cannot create")
        Path("link.csv").symlink_to("b.csv")
        self.fails("solve A.csv b.csv -o link.csv", 2, "would overwrite the input b.csv")
        self.fails("convert A.csv ./A.csv", 2, "would overwrite")
        Path("A.csv").rename("F.lu.partial")
        self.fails("factor F.lu.partial -o F.lu", 2, "would overwrite the input F.lu.partial")

    def test_bad_usage_is_named(self) -> None:
        for line, words in [
            ("resolve", '"resolve" is not a command'),
            ("solve", "a file is missing"),
            ("solve A.csv", "needs a file B"),
            ("solve A.csv b.csv x.csv", "x.csv is one file too many"),
            ("solve - -", "only one file"),
            ("solve A.csv b.csv --fast", "--fast is not an option"),
            ("solve A.csv b.csv --transp", "--transp is not an option"),
            ("solve A.csv b.csv -x", "-x is not an option"),
            ("solve A.csv b.csv --device", "--device needs a value"),
            ("solve A.csv b.csv -o", "-o needs a value"),
            ("solve A.csv b.csv --device tpu", "auto|cpu|gpu"),
            ("solve A.csv b.csv --memory 1X", '--memory cannot be "1X"'),
            ("solve A.csv b.csv --memory -1", '--memory cannot be "-1"'),
            ("solve A.csv b.csv --stripe-width 0", "--stripe-width cannot be"),
            ("solve A.csv b.csv --threads 2000", "threads cannot be 2000"),
            ("solve A.csv b.csv --shape 2x", "--shape cannot be"),
            ("solve A.csv b.csv --quiet=no", "takes no value"),
            ("info A.csv --device cpu", "not an option of this command"),
        ]:
            with self.subTest(line):
                self.assertEqual(self.fails(line, 2, words)["status"], "bad_argument")
        self.assertIn("both", self.report("solve A.csv b.csv -o -", 2)["message"])
