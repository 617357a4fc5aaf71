"""Follows a page of the manual as a reader would, and compares what it shows with what happens.

Python blocks run in one namespace, and must print the `text` block that comes directly after
them. C blocks are collected in one source file. A `console` block has commands after "$ ", and
their output.
"""

import contextlib
import io
import math
import re
import subprocess
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple

DOCS = Path(__file__).parents[2] / "docs"
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?", re.DOTALL | re.MULTILINE)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*\n)((?:(?!\$ ).*\n)*)", re.MULTILINE)
NUMBER = re.compile(r"(-?\d+(?:\.\d+)?(?:e[-+]\d+)?)")

# What differs from machine to machine: times, the choice of device, and the work of refinement.
TIME = re.compile(r"[\d.e-]+ s\b")
VARYING_LINE = re.compile(r"^ *(refinement steps|files|fallback +ran on).*\n", re.MULTILINE)
ROUNDING_LINE = re.compile(r"(backward|forward) error")


class Block(NamedTuple):
    language: str
    code: str
    output: str


def blocks_of(page: str) -> list[Block]:
    return [Block(*found) for found in BLOCK.findall((DOCS / page).read_text())]


def numbers_agree(shown: str, actual: str, is_rounding_error: bool) -> bool:
    """Integers exactly, and others to the digits shown, of which the first 9 are reproducible."""
    if is_rounding_error or 0 < float(shown) < 1e-15:
        return 0 <= float(actual) <= 10 * max(float(shown), 1e-16)
    last_place = Decimal(shown).as_tuple().exponent
    slack = 0 if shown.lstrip("-").isdigit() else 1.5 * 10.0 ** int(last_place)
    return math.isclose(float(shown), float(actual), rel_tol=1e-9, abs_tol=slack)


def lines_agree(shown: str, actual: str) -> bool:
    ours, theirs = NUMBER.split(shown), NUMBER.split(actual)
    is_rounding_error = bool(ROUNDING_LINE.search(shown))
    pairs = zip(ours[1::2], theirs[1::2], strict=True)
    return ours[::2] == theirs[::2] and all(numbers_agree(*x, is_rounding_error) for x in pairs)


def outputs_agree(shown: str, actual: str) -> bool:
    ours, theirs = (TIME.sub("", VARYING_LINE.sub("", x)).splitlines() for x in (shown, actual))
    return len(ours) == len(theirs) and all(map(lines_agree, ours, theirs))


def printed_by(code: str, names: dict[str, Any]) -> str:
    with contextlib.redirect_stdout(io.StringIO()) as output:
        exec(code, names)
    return output.getvalue()


def said_by(command: str) -> str:
    """It must succeed; a page shows a failure by printing the exit status."""
    script = ["bash", "-o", "pipefail", "-c", command]
    done = subprocess.run(script, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert done.returncode == 0, command + done.stdout
    return done.stdout


def outputs_of(blocks: list[Block], c_file: str = "") -> Iterator[tuple[str, str]]:
    """Runs them in the current folder, and gives each output as it is shown and as it is."""
    names: dict[str, Any] = {}
    for block in blocks:
        if block.language == "python":
            yield block.output, printed_by(block.code, names)
        elif block.language == "c":
            with Path(c_file).open("a") as source:
                source.write(block.code)
        elif block.language == "console":
            for command, shown in COMMAND.findall(block.code):
                yield shown, said_by(command)


def follow(blocks: list[Block], c_file: str = "") -> None:
    outputs = list(outputs_of(blocks, c_file))
    assert any(shown for shown, _ in outputs)
    for shown, actual in outputs:
        assert outputs_agree(shown, actual), f"the page shows:\n{shown}\nbut it printed:\n{actual}"
