"""What the library's statuses become."""

import sys
import warnings
from types import FrameType

import numpy as np

from ._reports import Report, StackReport


class SolveError(np.linalg.LinAlgError):
    """There is no answer. `report.status` is "singular" or "non_finite"."""

    def __init__(self, message: str, report: Report | StackReport | None = None) -> None:
        super().__init__(message)
        self.report = report


class DeviceError(RuntimeError):
    """The GPU is absent or failed."""


class LinAlgWarning(RuntimeWarning):
    """The result is there, but may have no right digit."""


class UnfinishedWarning(RuntimeWarning):
    """A stepper did not reach the time asked for."""


ANSWERED = ("ok", "ill_conditioned", "inaccurate")
NUMERICAL = frozenset((*ANSWERED, "singular", "non_finite", "unfinished"))
FAILURES: dict[str, type[Exception]] = {
    "bad_argument": ValueError,
    "bad_file": OSError,
    "unsupported": NotImplementedError,
    "out_of_memory": MemoryError,
    "io_error": OSError,
    "device_error": DeviceError,
}


def warn(message: str, category: type[Warning]) -> None:
    """Warns at the first line outside this package."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_globals.get("__package__") == __package__:
        frame = frame.f_back
        level += 1
    warnings.warn(message, category, stacklevel=level)


def judge(status: str, message: str, report: Report | StackReport | None) -> None:
    """Raises if there is no answer, and warns of a doubtful one."""
    if status not in ANSWERED:
        raise SolveError(message, report)
    if status != "ok":
        warn(message, LinAlgWarning)
