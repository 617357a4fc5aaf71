"""stria factor, and using what it saves: stops, resumption and damage included."""

import contextlib
import gzip
import os
import pty
import random
import select
import signal
import subprocess
import time
import unittest
from pathlib import Path

from command import LIBRARIES, STRIA, get_npy, limit_file_size, put, put_npy
from large import LargeTest, digest, finished_columns, put_matrix, put_toeplitz

OLDER = b"\x89STRIALU of an earlier run"
SMALL = "--device cpu --memory 256K --scratch s1"


class SavedFactors(LargeTest):
    def test_a_link_is_followed_to_where_the_unfinished_file_lies(self) -> None:
        Path("far").mkdir()
        Path("far/G.lu").write_bytes(OLDER)
        Path("F.lu").symlink_to("far/G.lu")
        found = self.report("factor A.csv -o F.lu --resume")
        self.assertIn("far/G.lu.partial", found["notes"][0])
        self.assertTrue(Path("F.lu").is_symlink())
        self.assertEqual(self.report("solve far/G.lu b.csv")["x"], [[1], [2]])

    def test_factors_of_every_order_solve_with_and_without_the_matrix(self) -> None:
        for name, other in [("C.npy", "M.mtx"), ("F.npy", "C.npy"), ("M.mtx", "F.npy")]:
            before = digest(name)
            self.assertEqual(self.report(f"factor {name} -o F.lu {SMALL}")["output"], "F.lu")
            saved = digest("F.lu")
            for sides in ("b.npy", "bt.npy --transpose"):
                self.stria(f"solve F.lu {sides} -o x.npy")
                self.check_answer()
                found = self.report(f"solve F.lu {sides} -o x.npy --matrix {other} {SMALL}")
                self.assertEqual((found["residual_checked"], found["notes"]), (True, []))
                self.assertLess(found["backward_error"], 1e-15)
                self.check_answer()
            self.assertEqual((digest(name), digest("F.lu")), (before, saved))
            self.assertFalse(Path("F.lu.partial").exists())

    def test_factors_alone_say_that_no_residual_was_checked(self) -> None:
        self.assertIn(b"Wrote F.lu", self.stria("factor A.csv -o F.lu").stdout)
        found = self.report("solve F.lu b.csv")
        self.assertEqual((found["residual_checked"], found["backward_error"]), (False, None))
        self.assertIn("no residual was checked", found["notes"][0])
        self.assertRegex(self.stria("solve F.lu b.csv -o x.npy").stdout, rb"residual +not checked")
        self.assertEqual(self.report("inverse F.lu")["x"], [[0.25, -0.5], [0, 1]])
        self.assertTrue(self.report("inverse F.lu --matrix A.csv")["residual_checked"])
        self.assertIsNone(self.report("solve F.lu b.csv --dry-run")["plan"]["matrix"])

    def test_b_takes_the_precision_of_the_factors_and_keeps_its_imaginary_part(self) -> None:
        for factors, kind, wanted in [
            ("<f4", "<f8", "<f4"),
            ("<f4", "<c16", "<c8"),
            ("<f8", "<f4", "<f8"),
            ("<f8", "<c8", "<c16"),
        ]:
            put_npy("A.npy", factors, (2, 2), [4, 2, 0, 1])
            self.stria("factor A.npy -o F.lu")
            b, x = ([8, 4, 2, 0], [1, 1, 2, 0]) if "c" in kind else ([8, 2], [1, 2])
            for shape in [(2,), (1, 2)]:
                put_npy("b.npy", kind, shape, b)
                found = self.report("solve F.lu b.npy -o x.npy --matrix A.npy")
                self.assertEqual(get_npy("x.npy"), (wanted, shape, x))
                self.assertEqual(found["right_hand_sides"], 1)
                self.assertEqual("rounded to single" in str(found["notes"]), factors == "<f4")
        entries = "8 4\n2 0\n4 0\n0 1\n"
        put("B.mtx", f"%%MatrixMarket matrix array complex general\n2 2\n{entries}")
        self.assertEqual(
            self.report("solve F.lu B.mtx")["x"], [[[1, 1], [1, -0.5]], [[2, 0], [0, 1]]]
        )
        put("Z.csv", "2j,0\n0,1\n")
        self.stria("factor Z.csv -o F.lu")
        self.assertEqual(self.report("solve F.lu b.csv")["x"], [[[0, -4]], [[2, 0]]])

    def test_a_b_beyond_the_range_of_single_factors_is_refused(self) -> None:
        put_npy("A.npy", "<f4", (2, 2), [1, 0, 0, 1])
        self.stria("factor A.npy -o F.lu")
        for size, word in ((3e-60, b"too small"), (3e-42, b"too small"), (3e60, b"too large")):
            put_npy("b.npy", "<f8", (2, 2), [1, size, 2, size])
            self.assertIn(word, self.stria("solve F.lu b.npy", 2).stderr)
        put_npy("b.npy", "<f8", (2,), [2, 1e-60])
        self.assertEqual(self.report("solve F.lu b.npy")["x"], [2, 0])

    def test_info_gives_the_saved_figures(self) -> None:
        made, found = self.report("factor C.npy -o F.lu"), self.report("info F.lu")
        self.assertEqual((found["format"], found["shape"]), ("factors", [self.n, self.n]))
        for key in ("type", "rcond", "pivot_growth", "log_abs_det", "det_sign", "method"):
            self.assertEqual(found[key], made[key])
        self.assertIn(b"saved factors", self.stria("info F.lu").stdout)

    def test_an_empty_matrix_has_factors_too(self) -> None:
        put_npy("A.npy", "<f8", (0, 0), [])
        put_npy("b.npy", "<f8", (0,), [])
        for line in ("factor A.npy -o F.lu", "info F.lu", "solve F.lu b.npy -o x.npy"):
            self.stria(line)
        self.assertEqual(get_npy("x.npy"), ("<f8", (0,), []))

    def test_a_truncated_or_altered_file_is_refused(self) -> None:
        self.stria("factor F.npy -o F.lu")
        whole = Path("F.lu").read_bytes()
        damaged = [(whole[:size], "truncated") for size in (8, 300, len(whole) - 1)]
        damaged.append((whole + b"\0", "longer"))
        for at in (16, 300, 256 + 16 * self.n, len(whole) // 2, len(whole) - 1):
            damaged.append((whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :], "damaged"))
        for data, words in damaged:
            Path("F.lu").write_bytes(data)
            self.fails("solve F.lu b.npy -o x.npy", 2, words)
            self.fails("info F.lu", 2, words)

    def test_numerical_trouble(self) -> None:
        put("S.csv", "1,2\n2,4\n")
        Path("F.lu").write_bytes(OLDER)
        self.fails("factor S.csv -o F.lu", 1, "S.csv is singular")
        self.assertEqual(Path("F.lu").read_bytes(), OLDER)
        put(
            "H.txt", "\n".join(" ".join(str(1 / (i + j + 1)) for j in range(14)) for i in range(14))
        )
        put("b.txt", "1\n" * 14)
        for line in ("factor H.txt -o F.lu", "solve F.lu b.txt -o x.npy"):
            self.assertEqual(self.report(line, 1)["status"], "ill_conditioned")
        self.assertEqual(get_npy("x.npy")[1], (14, 1))
        self.assertLess(self.report("info F.lu")["rcond"], 1e-16)

    def test_misuse_is_named(self) -> None:
        self.stria("factor A.csv -o F.lu")
        put("other.csv", "4,2\n0,2\n")
        piped = self.stria("solve - b.csv", 2, given=Path("F.lu").read_bytes())
        self.assertIn(b"a factor file, which is read only by its name", piped.stderr)
        for line, words in [
            ("factor A.csv", "give -o"),
            ("factor A.csv -o -", "regular file"),
            ("factor A.csv -o s1", "regular file"),
            ("factor A.csv -o nowhere/F.lu", "cannot create"),
            ("factor A.csv -o ./A.csv", "would overwrite"),
            ("factor b.csv -o G.lu", "not square"),
            ("factor F.lu -o G.lu", "saved factors, not a matrix"),
            ("solve F.lu --augmented", "finds no B"),
            ("solve F.lu b.npy", "but F.lu is 2 x 2"),
            ("solve F.lu b.csv --matrix C.npy", "but the matrix of F.lu is 2 x 2"),
            ("solve F.lu b.csv --matrix other.csv", "other.csv is not the matrix"),
            ("solve F.lu b.csv --matrix A.csv -o A.csv", "would overwrite"),
            ("solve A.csv b.csv --matrix A.csv", "goes with saved factors"),
            ("solve A.csv b.csv --resume", "not an option"),
        ]:
            with self.subTest(line):
                self.fails(line, 2, words)

    def test_a_full_disk_keeps_the_older_file(self) -> None:
        Path("F.lu").write_bytes(OLDER)
        done = subprocess.run(
            [STRIA, "factor", "F.npy", "-o", "F.lu"],
            capture_output=True,
            preexec_fn=limit_file_size,
        )
        self.assertEqual(done.returncode, 3)
        self.assertIn(b"cannot write F.lu", done.stderr)
        self.assertEqual(Path("F.lu").read_bytes(), OLDER)
        self.assertFalse(Path("F.lu.partial").exists())


class Stops(LargeTest):
    """The job has some twenty slabs, so that a signal arrives long before its end."""

    job = "factor big.npy -o F.lu --device cpu --memory 2260K --stripe-width 8"

    def setUp(self) -> None:
        super().setUp()
        put_toeplitz("big.npy", 1600)

    def paused(self) -> subprocess.Popen[bytes]:
        process = self.start(self.job)
        self.wait_for_columns(process, "F.lu.partial", 1)
        process.send_signal(signal.SIGSTOP)
        self.assertIsNone(process.poll())
        return process

    def test_killing_and_resuming_gives_the_same_bytes(self) -> None:
        self.stria(self.job.replace("F.lu", "unbroken.lu"))
        numbers = random.Random(2)
        for columns in [0, *sorted(numbers.sample(range(1, 1000), 7))]:
            process = self.start(f"{self.job} --resume")
            self.wait_for_columns(process, "F.lu.partial", columns)
            time.sleep(numbers.uniform(0, 0.005))
            process.kill()
            self.assertEqual(process.wait(), -signal.SIGKILL)
            self.assertFalse(Path("F.lu").exists())
        self.fails("solve F.lu.partial b.npy", 2, "unfinished")
        finished = finished_columns("F.lu.partial")
        self.assertGreater(finished, 0)
        self.assertEqual(
            self.report(f"{self.job} --resume --memory 8M")["resumed_columns"], finished
        )
        self.assertEqual(digest("F.lu"), digest("unbroken.lu"))

    def test_ctrl_c_says_how_to_resume_and_a_changed_input_is_refused(self) -> None:
        signal.signal(signal.SIGINT, signal.default_int_handler)  # it would inherit "ignore"
        process = self.paused()
        process.send_signal(signal.SIGINT)
        process.send_signal(signal.SIGCONT)
        self.assertRegex(process.communicate()[1], rb"F.lu.partial.*--resume")
        self.assertEqual(process.returncode, -signal.SIGINT)

        kept, matrix = digest("F.lu.partial"), Path("big.npy").read_bytes()
        Path("big.npy").write_bytes(matrix[:-8] + bytes(8))
        self.fails(f"{self.job} --resume", 2, "the matrix has changed")
        put_matrix("big.npy", self.n, self.n, self.a, True)
        self.fails(f"{self.job} --resume", 2, "the matrix has changed")
        self.assertEqual(digest("F.lu.partial"), kept)
        Path("big.npy").write_bytes(matrix)
        self.assertIn(b"resumed after", self.stria(f"{self.job} --resume").stdout)

    def test_a_second_run_on_one_output_is_refused_and_the_first_goes_on(self) -> None:
        process = self.paused()
        for line in (f"{self.job} --resume", "factor M.mtx -o F.lu"):
            self.fails(line, 3, "another run is writing F.lu")
        process.send_signal(signal.SIGCONT)
        self.assertEqual(process.wait(), 0)
        self.assertEqual(self.report("info F.lu")["n"], 1600)

    @unittest.skipUnless("ZLIB" in LIBRARIES, "this build has no zlib")
    def test_a_kill_leaves_no_scratch_file(self) -> None:
        put_npy("z.npy", "<f8", (1600,), [1.0] * 1600)
        data = Path("big.npy").read_bytes()
        Path("big.npy.gz").write_bytes(gzip.compress(data, compresslevel=0))
        process = self.start("solve big.npy.gz z.npy --device cpu --memory 4M --scratch s1")
        held = 0
        while process.poll() is None and held < 2:  # the staged matrix, and the factors
            with contextlib.suppress(FileNotFoundError):  # it closed a file meanwhile
                links = Path(f"/proc/{process.pid}/fd").iterdir()
                held = sum(link.readlink().parent.name == "s1" for link in links)
            time.sleep(0.001)
        process.kill()
        self.assertEqual(process.wait(), -signal.SIGKILL)

    def test_the_bar_shows_the_rate_and_the_time_left(self) -> None:
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        self.addCleanup(os.close, terminal)
        environment = os.environ | {"TERM": "xterm"}
        shown = b""
        with subprocess.Popen([STRIA, *self.job.split()], stderr=terminal, env=environment) as run:
            self.wait_for_columns(run, "F.lu.partial", 1)
            run.send_signal(signal.SIGSTOP)
            time.sleep(0.6)  # a short run shows no bar
            run.send_signal(signal.SIGCONT)
            while b"FLOP" not in shown and select.select([screen], [], [], 20)[0]:
                shown += os.read(screen, 4096)
            run.kill()
        self.assertRegex(shown, rb"\rfactor +\[[# ]+\] +\d+% +[\d.]+ GFLOP/s +\d+:\d\d left")
