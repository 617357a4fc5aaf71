"""The command as a process: help, signals, terminals, full disks and memory."""

import os
import pty
import resource
import select
import signal
import subprocess
import time
import unittest
from pathlib import Path

from command import (
    FIXTURES,
    IS_SANITIZED,
    LIBRARIES,
    STRIA,
    CommandTest,
    npy_header,
    parse_json,
    put,
)
from large import put_toeplitz


def put_zeros(name: str, n: int) -> None:
    """A large matrix that takes no room on the disk."""
    with Path(name).open("wb") as file:
        file.truncate(file.write(npy_header("<f8", (n, n))) + 8 * n * n)


def wait_until_it_has_written(process: subprocess.Popen[bytes]) -> None:
    """Its output is open, with or without a name, and has bytes."""
    while process.poll() is None:
        try:
            for link in Path(f"/proc/{process.pid}/fd").iterdir():
                target = link.readlink()
                is_output = target.parent == Path.cwd() and target.suffix != ".npy"
                if is_output and link.stat().st_size > 0:
                    return
        except FileNotFoundError:  # it closed a file meanwhile
            pass
        time.sleep(0.01)


class Process(CommandTest):
    def test_help_and_version(self) -> None:
        for name in ("solve", "factor", "inverse", "convert", "info"):
            self.assertIn(name.encode(), self.stria("--help").stdout)
            self.assertIn(f"usage: stria {name}".encode(), self.stria(f"{name} --help").stdout)
        self.assertIn(b"--gpu-memory", self.stria("help solve").stdout)
        self.assertIn(b"usage", self.stria("", 2).stderr)
        self.prints("--version", f"stria {self.report('--version')['version']}\n")
        self.assertEqual(self.report("solve --help")["status"], "ok")

    def test_asking_for_an_absent_gpu_is_an_error(self) -> None:
        done = subprocess.run(
            [STRIA, "solve", "A.csv", "b.csv", "--device", "gpu", "--json"],
            env=os.environ | {"CUDA_VISIBLE_DEVICES": ""},
            capture_output=True,
        )
        self.assertEqual((done.returncode, parse_json(done.stdout)["status"]), (3, "device_error"))

    def test_a_full_disk_is_status_3(self) -> None:
        self.assertTrue(Path("/dev/full").is_char_device())
        self.fails("solve A.csv b.csv -o /dev/full", 3, "No space left")
        for flags in ([], ["--json"]):
            with Path("/dev/full").open("wb") as full:
                words = [STRIA, "solve", "A.csv", "b.csv", *flags]
                done = subprocess.run(words, stdout=full, stderr=subprocess.PIPE)
            self.assertEqual(done.returncode, 3)

    def test_a_signal_stops_it_without_litter(self) -> None:
        put_zeros("big.npy", 20000)
        put("out.csv", "older")
        before = sorted(Path().iterdir())
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, signal.SIG_DFL)  # the command would inherit "ignore"
            with subprocess.Popen(
                [STRIA, "convert", "big.npy", "out.csv", "--json"],
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
            ) as process:
                wait_until_it_has_written(process)
                process.send_signal(number)
                output, messages = process.communicate()
            self.assertEqual(process.returncode, -number)
            self.assertEqual(parse_json(output)["status"], "cancelled")
            self.assertNotIn(b"\r", messages)
            self.assertEqual(sorted(Path().iterdir()), before)
            self.assertEqual(Path("out.csv").read_text(), "older")

    def test_ctrl_c_stops_an_inverse(self) -> None:
        put_toeplitz("big.npy", 2500)
        signal.signal(signal.SIGINT, signal.default_int_handler)  # it would inherit "ignore"
        words = [STRIA, "inverse", "big.npy", "-o", "X.npy", "--device", "cpu"]
        with subprocess.Popen(words, stderr=subprocess.PIPE) as process:
            status = Path(f"/proc/{process.pid}/statm")
            while int(status.read_text().split()[1]) * resource.getpagesize() < 3 * 8 * 2500**2:
                self.assertIsNone(process.poll())  # until it holds A, X and the factors
                time.sleep(0.001)
            process.send_signal(signal.SIGINT)
            self.assertIn(b"interrupted; no output file", process.communicate()[1])
        self.assertEqual(process.returncode, -signal.SIGINT)
        self.assertFalse(Path("X.npy").exists())

    @unittest.skipUnless("HDF5" in LIBRARIES, "needs HDF5")
    def test_a_signal_ends_a_loop_in_a_damaged_hdf5_file(self) -> None:
        data = bytearray((FIXTURES / "sources.h5").read_bytes())
        first_object = data.index(b"GCOL") + 16
        data[first_object : first_object + 16] = bytes(16)  # of the global heap, now of size 0
        Path("a.h5").write_bytes(data)
        with subprocess.Popen([STRIA, "info", "a.h5"], stderr=subprocess.DEVNULL) as process:
            try:
                time.sleep(0.5)
                process.terminate()
                self.assertIn(process.wait(20), (-signal.SIGTERM, 0, 2))  # a mended HDF5 returns
            finally:
                process.kill()

    def test_a_terminal_gets_a_progress_bar_that_is_cleared(self) -> None:
        put_zeros("big.npy", 100000)
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        self.addCleanup(os.close, terminal)
        shown = b""
        words = [STRIA, "convert", "big.npy", "/dev/null"]
        with subprocess.Popen(
            words, stderr=terminal, env=os.environ | {"TERM": "xterm"}
        ) as process:
            for awaited in (b"%", b"interrupted"):
                while awaited not in shown and select.select([screen], [], [], 60)[0]:
                    shown += os.read(screen, 4096)
                process.terminate()
        self.assertRegex(shown, rb"(?s)\r(reading|converting) +\[.*%.*\r\x1b\[Kstria: interrupted")

    def test_a_terminal_is_not_flooded(self) -> None:
        put_zeros("big.npy", 40)
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        self.addCleanup(os.close, terminal)
        done = subprocess.run(
            [STRIA, "inverse", "big.npy"], stdout=terminal, stderr=subprocess.PIPE
        )
        self.assertEqual(done.returncode, 2)
        self.assertIn(b"give -o", done.stderr)

    @unittest.skipIf(IS_SANITIZED, "the sanitizer's own memory would be counted")
    def test_converting_keeps_to_its_budget(self) -> None:
        put_zeros("big.npy", 3600)  # 99 MiB
        steps = [("big.npy", "a.csv"), ("a.csv", "a.npy")]
        steps += [("a.npy", "a.h5"), ("a.h5", "b.npy")] * ("HDF5" in LIBRARIES)
        for source, target in steps:
            child = os.spawnv(
                os.P_NOWAIT, STRIA, [STRIA, "convert", source, target, "--memory", "8M", "-q"]
            )
            _, status, usage = os.wait4(child, 0)
            self.assertEqual(status, 0)
            self.assertLess(usage.ru_maxrss, (8 + 64) * 1024)
