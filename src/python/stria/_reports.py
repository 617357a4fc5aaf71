"""How far an answer can be trusted. docs/accuracy.md explains the diagnostics."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from . import _core
from ._arrays import Array

DEVICES = ("auto", "cpu", "gpu")
PRECISIONS = ("auto", "full", "mixed")
TIERS = ("in_core", "host_memory", "disk")
ENUMERATIONS = (("device", DEVICES), ("precision", PRECISIONS), ("tier", TIERS))

# What a system's `info` is, if not 0 or the column of a zero pivot.
INFO_OF_STATUS = {"ok": 0, "non_finite": -1, "ill_conditioned": -2, "inaccurate": -3}


@dataclass(slots=True)
class Report:
    """How the solve of one matrix went. A value that was not computed is NaN."""

    status: str  # "ok", "ill_conditioned", "inaccurate", "singular", "non_finite" or "not_definite"
    device: str  # "cpu" or "gpu"
    precision: str  # of the factors: "full" or "mixed"
    equilibrated: bool
    n: int
    right_hand_sides: int
    refinement_steps: int
    zero_pivot: int  # the singular column, counting from 1, or 0
    backward_error: float
    forward_error: float
    rcond: float
    rcond_equilibrated: float
    pivot_growth: float
    log_abs_det: float
    det_sign: complex
    method: str
    fallback: str  # what was tried first and why it was given up
    residual_checked: bool
    tier: str  # where the factors were kept: "in_core", "host_memory" or "disk"
    bytes_read: int
    bytes_written: int
    bytes_to_gpu: int
    bytes_from_gpu: int
    io_wait_seconds: float
    resumed_columns: int

    def __str__(self) -> str:
        """The summary that the `stria` command prints."""
        return summary(*opening_lines(self), *accuracy_lines(self), *storage_lines(self))


@dataclass(slots=True)
class LstsqReport:
    """How a least-squares fit went, in the 2-norm. A value that was not computed is NaN."""

    status: str  # "ok", "ill_conditioned" or "non_finite"
    device: str
    rows: int
    cols: int
    right_hand_sides: int
    rank: int
    refinement_steps: int = 0
    residual_norm: float = math.nan  # the largest among the right-hand sides
    forward_error: float = math.nan
    rcond: float = math.nan
    rcond_equilibrated: float = math.nan  # with the columns scaled
    method: str = ""
    fallback: str = ""  # what was tried first and why it was given up
    matrix_streamed: bool = False  # whether A was fetched a block at a time for each pass
    passes: int = 0  # over A

    def __str__(self) -> str:
        """The summary that the `stria` command prints."""
        lines = [("rank", str(self.rank)), ("residual norm", f"{self.residual_norm:.6g}")]
        diagnostics = {
            "forward error <=": self.forward_error,
            "rcond": self.rcond,
            "rcond, scaled": self.rcond_equilibrated,
        }
        passes = [("passes over A", str(self.passes))] if self.matrix_streamed else []
        return summary(*opening_lines(self), *lines, *known(diagnostics), *passes)


def summary(*lines: tuple[str, str]) -> str:
    return "\n".join(f"{label:18}{text}" for label, text in lines)


def known(diagnostics: dict[str, float]) -> list[tuple[str, str]]:
    return [(label, f"{x:.3g}") for label, x in diagnostics.items() if not math.isnan(x)]


def opening_lines(report: Report | LstsqReport) -> Iterator[tuple[str, str]]:
    yield "status", report.status
    yield "method", report.method
    if report.fallback:
        yield "fallback", report.fallback
    if report.refinement_steps:
        yield "refinement steps", str(report.refinement_steps)


def accuracy_lines(report: Report) -> Iterator[tuple[str, str]]:
    if report.right_hand_sides and not report.residual_checked:
        yield "residual", "not checked"
    diagnostics = {
        "backward error": report.backward_error,
        "forward error <=": report.forward_error,
        "rcond": report.rcond,
        "rcond, scaled": report.rcond_equilibrated if report.equilibrated else math.nan,
        "pivot growth": report.pivot_growth,
    }
    yield from known(diagnostics)
    if not math.isnan(report.log_abs_det):
        sign = report.det_sign
        text = f"{sign.real:.4f}{sign.imag:+.4f}i" if sign.imag else f"{sign.real:+.0f}"
        yield "log |det|", f"{report.log_abs_det:.6g}, sign {text}"


def storage_lines(report: Report) -> Iterator[tuple[str, str]]:
    if report.tier == "in_core" and not report.bytes_read:
        return
    yield "factors", ("in core", "in host memory", "on disk")[TIERS.index(report.tier)]
    if report.resumed_columns:
        yield "resumed after", f"{report.resumed_columns} columns"
    if report.bytes_read or report.bytes_written:
        read, written = map(format_size, (report.bytes_read, report.bytes_written))
        yield "files", f"{read} read, {written} written"
    if report.bytes_to_gpu or report.bytes_from_gpu:
        there, back = map(format_size, (report.bytes_to_gpu, report.bytes_from_gpu))
        yield "transfers", f"{there} to the GPU, {back} back"
    yield "waited for files", f"{report.io_wait_seconds:.3g} s"


def format_size(count: int) -> str:
    power = max(count.bit_length() - 1, 0) // 10
    return f"{count / 1024**power:.4g} {('bytes', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB', 'EiB')[power]}"


def with_names(fields: dict[str, Any]) -> dict[str, Any]:
    """The fields of any report, with a name for each value of an enumeration."""
    return fields | {key: names[fields[key]] for key, names in ENUMERATIONS if key in fields}


def report_of(packed: _core.PackedReport) -> Report:
    return Report(**with_names(_core.report_fields(packed)))


@dataclass(slots=True)
class StackReport:
    """How the solve of a stack went. The arrays have the stack's shape, and the answer's kind."""

    device: str
    # 0 if good; the column of a zero pivot, counting from 1; -1 for NaN or Inf; -2 if
    # ill-conditioned; -3 if inaccurate.
    info: Array
    backward_error: Array
    rcond: Array
    _codes: Array = field(repr=False)  # `info`, as an array that can be compared

    @property
    def status(self) -> str:
        """As in `Report`, for the worst of the systems."""
        if (self._codes > 0).any():
            return "singular"
        for status, info in INFO_OF_STATUS.items():
            if info and (self._codes == info).any():
                return status
        return "ok"

    def __str__(self) -> str:
        """The backward error is the largest among the systems that did not fail."""
        count, errors = math.prod(self._codes.shape), self.backward_error[self.info == 0]
        diagnostics = {"backward error": float(errors.max()) if len(errors) else math.nan}
        counts = ("systems", str(count)), ("failures", str(count - len(errors)))
        return summary(("status", self.status), *counts, *known(diagnostics))
