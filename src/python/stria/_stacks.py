"""Stacks of systems, on the batched solver."""

import math
from typing import NamedTuple

import numpy as np

from . import _core
from ._arrays import DOUBLE, INT32, Array, DType, View, as_batch, packed, stack_of
from ._columns import Request
from ._context import Runner
from ._errors import ANSWERED, judge
from ._reports import DEVICES, INFO_OF_STATUS, StackReport

STATUS_OF_INFO = {info: status for status, info in INFO_OF_STATUS.items()}
TROUBLES = {
    "non_finite": "holds NaN or Inf, or overflows",
    "ill_conditioned": "is singular to working precision",
    "inaccurate": "has a large backward error or pivot growth",
}


def describe_failure(stack: tuple[int, ...], place: int, info: int, failures: int) -> str:
    index = tuple(map(int, np.unravel_index(place, stack)))
    zero_pivot = f"is singular: the pivot in column {info} is zero"
    return (
        f"the system at index {index[0] if len(index) == 1 else index} "
        f"{zero_pivot if info > 0 else TROUBLES[STATUS_OF_INFO[info]]} "
        f"({failures} of {math.prod(stack)} systems are in trouble)"
    )


def describe(info: Array, status: str) -> str:
    """Names the first system that has the status. `info` is in host memory."""
    place = (info > 0 if status == "singular" else info == INFO_OF_STATUS[status]).argmax()
    return describe_failure(info.shape, place, info.flat[place], int(np.count_nonzero(info)))


class Tally(NamedTuple):
    """What a call on a stack found: its failures, and the first of the gravest kind."""

    device: int
    failures: int
    place: int  # in the flattened stack
    info: int

    @property
    def status(self) -> str:
        return "singular" if self.info > 0 else STATUS_OF_INFO[self.info]

    def describe(self, stack: tuple[int, ...]) -> str:
        return describe_failure(stack, self.place, self.info, self.failures)


def solve_with_report(
    run: Runner, systems: tuple[View, View, View], stack: tuple[int, ...], check: bool
) -> tuple[Tally, StackReport]:
    namespace = run.namespace
    arrays = [namespace.empty((math.prod(stack),), each) for each in (INT32, DOUBLE, DOUBLE)]
    info, errors, rcond = map(namespace.address, arrays)
    if run.settings.skip_condition:
        arrays[2][...] = np.nan
    wanted = None if run.settings.skip_condition else rcond
    tally = Tally(*run(_core.batch_solve, *systems, info, errors, wanted, check)[2])
    codes, error_of, rcond_of = (each.reshape(stack) for each in arrays)
    give = namespace.give
    found = StackReport(DEVICES[tally.device], give(codes), give(error_of), give(rcond_of), codes)
    return tally, found


def warn_of_finite_systems(info: Array) -> None:
    """Of the gravest trouble besides NaN and Inf. `info` is in host memory."""
    for status in ("ill_conditioned", "inaccurate"):
        if (info == INFO_OF_STATUS[status]).any():
            judge(status, describe(info, status), None)
            return


def solve_stack(
    run: Runner, a: Array, b: Array, dtype: DType, request: Request
) -> tuple[Array, StackReport | None]:
    namespace, report, check = run.namespace, request.report, request.check
    stack = stack_of(a.shape[:-2], b.shape[:-2])
    matrices, rhs = as_batch(namespace, a, dtype, stack), as_batch(namespace, b, dtype, stack)
    x = namespace.empty(rhs[0].shape, dtype)
    systems = (matrices, rhs, packed(namespace, x, dtype))
    run.is_watched = check or namespace.gpu is None
    if not (check or report or namespace.gpu is not None):
        run.settings = run.settings._replace(skip_condition=True)  # nobody would see the verdict

    found = None
    if report:
        tally, found = solve_with_report(run, systems, stack, check)
    else:
        tally = Tally(*run(_core.batch_solve, *systems, None, None, None, check)[2])
    if check and tally.failures:
        carried = found
        if found is None and tally.status not in ANSWERED:  # the exception carries a report
            _, carried = solve_with_report(run, systems, stack, check)
        if carried and tally.status == "non_finite" and not request.check_finite:
            warn_of_finite_systems(namespace.to_numpy(carried._codes))
        else:
            judge(tally.status, tally.describe(stack), carried)
    return x.reshape((*stack, *b.shape[-2:])), found
