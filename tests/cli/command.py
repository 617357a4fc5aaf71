"""Running the command in an empty folder, and reading what it writes."""

import ast
import json
import os
import resource
import struct
import subprocess
import tempfile
import unittest
from collections.abc import Sequence
from pathlib import Path
from typing import Any

STRIA = os.environ["STRIA"]
LIBRARIES = os.environ["STRIA_IO_LIBRARIES"].split(",")
IS_SANITIZED = os.environ["STRIA_SANITIZE"] == "1"
FIXTURES = Path(__file__).resolve().parents[1] / "io" / "fixtures"
CODES = {"<f4": "f", "<f8": "d", "<c8": "f", "<c16": "d", "<i4": "i"}


def npy_header(kind: str, shape: tuple[int, ...], by_columns: bool = False) -> bytes:
    text = repr({"descr": kind, "fortran_order": by_columns, "shape": shape}).encode().ljust(118)
    return b"\x93NUMPY\x01\x00" + struct.pack("<H", len(text)) + text


def put_npy(name: str, kind: str, shape: tuple[int, ...], parts: Sequence[float]) -> None:
    data = struct.pack(f"<{len(parts)}{CODES[kind]}", *parts)
    Path(name).write_bytes(npy_header(kind, shape) + data)


def get_npy(name: str) -> tuple[str, tuple[int, ...], list[float]]:
    """The type, the shape, and the real and imaginary parts in the file's order."""
    data = Path(name).read_bytes()
    start = 10 + struct.unpack_from("<H", data, 8)[0]
    header = ast.literal_eval(data[10:start].decode())
    parts = [part for (part,) in struct.iter_unpack(CODES[header["descr"]], data[start:])]
    return header["descr"], header["shape"], parts


def put(name: str, text: str) -> None:
    Path(name).write_text(text, encoding="utf-8")


def limit_file_size() -> None:
    """For a child process, to which the disk is then full after 64 KiB of any file."""
    resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 16, 1 << 16))


def refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not JSON")


def parse_json(output: bytes) -> dict[str, Any]:
    found: dict[str, Any] = json.loads(output.decode("utf-8"), parse_constant=refuse_constant)
    return found


class CommandTest(unittest.TestCase):
    """A.csv and b.csv are a system whose solution is (1, 2), and (2, -2) if transposed."""

    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.addCleanup(os.chdir, Path.cwd())
        os.chdir(folder.name)
        put("A.csv", "4,2\n0,1\n")
        put("b.csv", "8\n2\n")

    def stria(
        self, line: str, status: int = 0, given: bytes = b""
    ) -> subprocess.CompletedProcess[bytes]:
        words = [word.replace("FIXTURES", str(FIXTURES)) for word in line.split()]
        done = subprocess.run([STRIA, *words], input=given, capture_output=True, timeout=300)
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def prints(self, line: str, text: str, given: bytes = b"") -> None:
        self.assertEqual(self.stria(line, given=given).stdout.decode(), text)

    def report(self, line: str, status: int = 0) -> dict[str, Any]:
        return parse_json(self.stria(f"{line} --json", status).stdout)

    def fails(self, line: str, status: int, words: str) -> dict[str, Any]:
        """With and without --json, the message has `words` and no file is left."""
        before = sorted(Path().iterdir())
        plain = self.stria(line, status)
        self.assertIn(words, plain.stderr.decode())
        self.assertEqual(plain.stdout, b"")
        found = self.report(line, status)
        self.assertIn(words, found["message"])
        self.assertIn("device", found)
        self.assertEqual(sorted(Path().iterdir()), before)
        return found
