"""How far an answer can be trusted. docs/accuracy.md explains the figures."""

from dataclasses import dataclass, field
from typing import Any

from ._arrays import Array

DEVICES = ("auto", "cpu", "gpu")
PRECISIONS = ("auto", "full", "mixed")
TIERS = ("in_core", "host_memory", "disk")

# What a system's `info` is, if not 0 or the column of a zero pivot.
INFO_OF_STATUS = {"ok": 0, "non_finite": -1, "ill_conditioned": -2, "inaccurate": -3}


@dataclass(slots=True)
class Report:
    """Of one matrix. A figure that was not computed is NaN."""

    status: str  # "ok", "ill_conditioned", "inaccurate", "singular" or "non_finite"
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


def report_of(figures: tuple[Any, ...]) -> Report:
    report = Report(*figures)
    report.device = DEVICES[figures[1]]
    report.precision = PRECISIONS[figures[2]]
    report.tier = TIERS[figures[18]]
    return report


@dataclass(slots=True)
class StackReport:
    """Of a stack of matrices. The arrays have the stack's shape, and are of the answer's kind."""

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
