"""What the library's statuses become."""

import sys
import warnings
from types import FrameType
from typing import TypeAlias

import numpy as np

from ._reports import LstsqReport, Report, StackReport

AnyReport: TypeAlias = Report | StackReport | LstsqReport | None


class SolveError(np.linalg.LinAlgError):
    """There is no answer. `report.status` is "singular", "non_finite" or "not_definite"."""

    def __init__(self, message: str, report: AnyReport = None) -> None:
        super().__init__(message)
        self.report = report


class DeviceError(RuntimeError):
    """The GPU is absent or failed."""


class AbsentSciPyWarning(RuntimeWarning):
    """Holds the place of scipy.linalg.LinAlgWarning until the program has imported that."""


class LinAlgWarning(AbsentSciPyWarning):
    """The result is there, but may have no right digit. Filters on SciPy's class catch it too."""


class UnfinishedWarning(RuntimeWarning):
    """A stepper did not reach the time asked for."""


ANSWERED = ("ok", "ill_conditioned", "inaccurate")
NUMERICAL = frozenset((*ANSWERED, "singular", "non_finite", "not_definite", "unfinished"))
FAILURES: dict[str, type[Exception]] = {
    "bad_argument": ValueError,
    "bad_file": OSError,
    "unsupported": NotImplementedError,
    "out_of_memory": MemoryError,
    "io_error": OSError,
    "device_error": DeviceError,
}


def warn(message: str, category: type[Warning]) -> None:
    """Warns at the first line outside this package, and outside the wrapper of outside_graphs()."""
    theirs = getattr(sys.modules.get("scipy.linalg"), "LinAlgWarning", None)
    if theirs and not issubclass(LinAlgWarning, theirs):
        LinAlgWarning.__bases__ = (theirs,)

    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_globals.get("__package__") in (__package__, "torch._dynamo"):
        frame = frame.f_back
        level += 1
    warnings.warn(message, category, stacklevel=level)


def judge(status: str, message: str, report: AnyReport) -> None:
    """Raises if there is no answer, and warns of a doubtful one."""
    if status not in ANSWERED:
        raise SolveError(message, report)
    if status != "ok":
        warn(message, LinAlgWarning)
