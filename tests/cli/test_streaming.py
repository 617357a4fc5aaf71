"""Solving within a budget: streaming, staging, plans and refusals."""

import math
import shutil
import subprocess
import unittest
from pathlib import Path

from command import IS_SANITIZED, STRIA, get_npy, limit_file_size, put, put_npy
from large import LargeTest, digest, put_matrix, put_toeplitz

SMALL = "--device cpu --memory 256K --scratch s1"


class Streaming(LargeTest):
    def test_every_format_and_order_is_solved_out_of_core_and_left_unchanged(self) -> None:
        self.stria("convert C.npy T.csv")
        for name in ("C.npy", "F.npy", "M.mtx", "T.csv"):
            before = digest(name), digest("b.npy")
            for rest in ("b.npy", "bt.npy --transpose", "b.npy --scratch s2 --memory 300K"):
                with self.subTest(name=name, rest=rest):
                    found = self.report(f"solve {name} {SMALL} {rest} -o x.npy --direct-io")
                    self.assertEqual((found["tier"], found["residual_checked"]), ("disk", True))
                    self.assertGreater(found["bytes_written"], 8 * self.n**2)
                    self.check_answer()
            self.assertEqual((digest(name), digest("b.npy")), before)

    def test_the_report_is_that_of_the_loaded_matrix(self) -> None:
        for line in ("solve C.npy b.npy", "solve F.npy bt.npy --transpose"):
            loaded, streamed = self.report(line), self.report(f"{line} {SMALL}")
            self.assertEqual((loaded["tier"], loaded["bytes_read"]), ("in_core", 0))
            self.assertAlmostEqual(streamed["log_abs_det"], loaded["log_abs_det"])
            self.assertAlmostEqual(streamed["rcond"] / loaded["rcond"], 1)
        self.assertNotIn(b"waited", self.stria("solve C.npy b.npy -o x.npy").stdout)
        summary = self.stria(f"solve C.npy b.npy -o x.npy {SMALL}").stdout
        self.assertRegex(summary, rb"(?s)on disk.*read, .* written.*waited for files")

    def test_an_augmented_file_and_a_pipe_are_streamed(self) -> None:
        n = self.n
        both = [part for i in range(n) for part in (*self.a[i * n : (i + 1) * n], self.b[i])]
        for name, by_columns in [("Cb.npy", False), ("Fb.npy", True), ("Mb.mtx", True)]:
            put_matrix(name, n, n + 1, both, by_columns)
            found = self.report(f"solve {name} --augmented -o x.npy {SMALL}")
            self.assertEqual(found["tier"], "disk")
            self.check_answer()
        self.stria(f"solve - b.npy -o x.npy {SMALL}", given=Path("C.npy").read_bytes())
        self.check_answer()
        both[2 * (n + 1) - 1] = math.nan
        put_matrix("Cb.npy", n, n + 1, both, False)
        self.fails(f"solve Cb.npy --augmented {SMALL}", 1, f"row 2, column {n + 1} is NaN")

    def test_a_real_matrix_stays_real_for_a_complex_right_side(self) -> None:
        put_npy("z.npy", "<c16", (self.n,), [part for b in self.b for part in (b, -2 * b)])
        found = self.report(f"solve F.npy z.npy -o x.npy {SMALL} --memory 300K")
        self.assertEqual((found["tier"], found["right_hand_sides"]), ("disk", 1))
        self.assertNotIn("complex", found["method"])
        wanted = [(k + 1.0) * scale for k in range(self.n) for scale in (1, -2)]
        self.check_parts(get_npy("x.npy")[2], wanted)

    def test_trouble_in_a_streamed_matrix_names_the_file(self) -> None:
        self.a[2 * self.n + 6] = math.nan
        put_matrix("Z.npy", self.n, self.n, [0.0] * self.n**2, True)
        self.fails(f"solve Z.npy b.npy {SMALL}", 1, "Z.npy is singular")
        for name, by_columns in [("C.npy", False), ("F.npy", True), ("M.mtx", True)]:
            put_matrix(name, self.n, self.n, self.a, by_columns)
            found = self.fails(f"solve {name} b.npy -o x.npy {SMALL}", 1, "row 3, column 7")
            self.assertIn(name, found["message"])
        put("M.mtx", Path("M.mtx").read_text()[:-1000])
        self.fails(f"solve M.mtx b.npy -o x.npy {SMALL}", 2, "M.mtx: ")

    def test_a_full_scratch_disk_is_status_3(self) -> None:
        for name, words in [("M.mtx", b"M.mtx: cannot write its copy"), ("F.npy", b"scratch file")]:
            done = subprocess.run(
                [STRIA, *f"solve {name} b.npy -o x.npy {SMALL}".split()],
                capture_output=True,
                preexec_fn=limit_file_size,
            )
            self.assertEqual(done.returncode, 3)
            self.assertIn(words, done.stderr)
            self.assertFalse(Path("x.npy").exists())


class Budgets(LargeTest):
    def test_the_least_budget_does(self) -> None:
        put_npy("B.npy", "<f8", (self.n, 90), self.a[: self.n * 90])
        put_npy("z.npy", "<c16", (self.n, 20), self.a[: self.n * 40])
        put_npy("S.npy", "<f4", (self.n, self.n), self.a)
        self.stria("factor C.npy -o F.lu")
        self.stria("factor S.npy -o S.lu")
        for job in (
            "solve S.lu z.npy -o x.npy --matrix S.npy",
            "solve S.npy z.npy -o x.npy",
            "solve A.csv b.csv -o x.npy",
            "solve C.npy b.npy -o x.npy",
            "solve M.mtx B.npy -o x.npy --scratch s2",
            "solve F.npy z.npy -o x.npy --transpose",
            "inverse F.npy -o x.npy",
            "factor M.mtx -o G.lu",
            "solve F.lu B.npy -o x.npy",
            "solve F.lu z.npy -o x.npy --matrix M.mtx",
            "inverse F.lu -o x.npy",
        ):
            with self.subTest(job):
                line = f"{job} --device cpu --scratch s1"
                self.stria(f"{line} {self.least_budget(line)}")

    def test_a_dry_run_tells_the_plan_and_touches_nothing(self) -> None:
        size = 8 * self.n**2
        put("M.mtx", Path("M.mtx").read_text()[:-100] + "not a number\n")
        before = sorted(Path().iterdir())
        for job, wanted in [
            ("solve C.npy b.npy --device cpu", ("in_core", "loaded", 0)),
            (f"solve C.npy b.npy {SMALL}", ("disk", "streamed", 0)),
            (f"solve M.mtx b.npy {SMALL}", ("disk", "staged", size)),
            (f"factor M.mtx {SMALL}", ("disk", "staged", size)),
        ]:
            plan = self.report(f"{job} -o x.npy --dry-run")["plan"]
            self.assertEqual((plan["tier"], plan["matrix"], plan["staged"]), wanted)
            self.assertGreaterEqual(plan["disk"], plan["staged"] + size * (wanted[0] == "disk"))
            self.assertLessEqual(plan["least_memory"], plan["memory"])
            self.assertLessEqual(plan["memory"], 256 * 1024 if SMALL in job else 4 * size)
            text = self.stria(f"{job} -o x.npy --dry-run").stdout
            self.assertRegex(text, rb"(?s)Plan for.*memory.*disk")
        self.assertEqual(sorted(Path().iterdir()), before)

    def test_the_least_budget_is_the_same_whether_or_not_the_matrix_fits(self) -> None:
        roomy = self.report("solve C.npy b.npy --device cpu --dry-run")["plan"]
        refused = self.fails("solve C.npy b.npy --device cpu --memory 9K --dry-run", 3, "least")
        self.assertEqual(roomy["matrix"], "loaded")
        self.assertEqual(roomy["least_memory"], refused["plan"]["least_memory"])

    def test_the_name_of_the_output_does_not_change_the_plan(self) -> None:
        line = "solve C.npy b.npy --device cpu --dry-run -o"
        self.assertEqual(self.report(f"{line} my.matrix.npy"), self.report(f"{line} x.npy"))

    def test_the_plan_of_a_factorization_is_what_happens(self) -> None:
        line = f"factor F.npy -o F.lu {SMALL} --skip-condition"
        plan, found = self.report(f"{line} --dry-run")["plan"], self.report(line)
        self.assertEqual(plan["disk"], Path("F.lu").stat().st_size)
        for key in ("bytes_read", "bytes_written"):
            self.assertEqual(plan[key], found[key])

    def test_a_job_that_cannot_fit_is_refused_before_any_staging(self) -> None:
        put("M.mtx", Path("M.mtx").read_text()[:-100] + "not a number\n")
        line = "solve M.mtx b.npy --device cpu --scratch s1"
        least = self.fails(f"{line} --memory 9K --dry-run", 3, "least")["plan"]["least_memory"]
        self.fails(f"{line} --memory {least - 1}", 3, "--memory allows")
        self.fails(f"{line} --memory {least}", 2, "M.mtx: line")
        put("huge.mtx", "%%MatrixMarket matrix coordinate real general\n9000000 9000000 0\n")
        self.fails("factor huge.mtx -o F.lu --device cpu", 3, "huge.mtx is 9000000 x")
        line = "factor huge.mtx -o F.lu --device cpu --scratch s1 --dry-run"
        put("huge.mtx", "%%MatrixMarket matrix coordinate real general\n900000 900000 0\n")
        if shutil.disk_usage(".").free < 8 * 900000**2:
            done = self.stria(line, 3)
            self.assertRegex(done.stdout, rb"disk +11\.\d+ TiB, with 5.894 TiB for the staged")
            self.assertRegex(done.stderr, rb"12\d\d\d GiB needed with the staged matrix")
        self.fails(f"{line} --scratch absent", 2, '--scratch cannot be "absent"')

    @unittest.skipIf(IS_SANITIZED, "the sanitizer's own memory would be counted")
    def test_the_whole_process_keeps_to_the_budget(self) -> None:
        n = 3300  # 83 MiB
        put_toeplitz("big.npy", n)
        put_npy("b.npy", "<f8", (n,), [1.0] * n)
        lines = "".join(f"{k} {n + 1 - k} 2\n" for k in range(1, n + 1))
        put("big.mtx", f"%%MatrixMarket matrix coordinate real general\n{n} {n} {n}\n{lines}")
        for job in (
            "factor big.mtx -o F.lu --skip-condition",
            "solve F.lu b.npy -o x.npy --matrix big.mtx --skip-condition",
            "solve big.npy b.npy -o x.npy --skip-condition",
        ):
            peak = self.peak_mebibytes(f"{job} --device cpu --memory 16M --scratch s1")
            self.assertLess(peak, 16 + 64, job)
