"""Stacks of systems, on the batched solver."""

import numpy as np

from . import _core
from ._arrays import DOUBLE, INT32, Array, DType, Library, as_batch, packed, stack_of
from ._context import Runner
from ._errors import judge
from ._reports import DEVICES, INFO_OF_STATUS, StackReport

TROUBLES = {
    "non_finite": "holds NaN or Inf, or overflows",
    "ill_conditioned": "is singular to working precision",
    "inaccurate": "has a large backward error",
}


def describe(info: Array, status: str) -> str:
    """Names the first system that has the status. `info` is in host memory."""
    has_status = info > 0 if status == "singular" else info == INFO_OF_STATUS[status]
    index = tuple(map(int, np.unravel_index(has_status.argmax(), info.shape)))
    trouble = TROUBLES.get(status) or f"is singular: the pivot in column {info[index]} is zero"
    return (
        f"the system at index {index[0] if len(index) == 1 else index} {trouble} "
        f"({np.count_nonzero(info)} of {info.size} systems are in trouble)"
    )


def stack_report(
    library: Library, device: int, info: Array, errors: Array, rcond: Array
) -> StackReport:
    give = library.give
    return StackReport(DEVICES[device], give(info), give(errors), give(rcond), info)


def solve_stack(
    run: Runner, a: Array, b: Array, dtype: DType, report: bool, check: bool
) -> tuple[Array, StackReport | None]:
    library = run.library
    stack = stack_of(a.shape[:-2], b.shape[:-2])
    shape = (*stack, *b.shape[-2:])
    matrices, sides = as_batch(library, a, dtype, stack), as_batch(library, b, dtype, stack)
    x = library.empty(sides[0].shape, dtype)
    systems = (matrices, sides, packed(library, x, dtype))
    run.is_watched = check or library.gpu is None
    if not (check or report):
        run(_core.batch_solve, *systems, None, None, None, False)
        return x.reshape(shape), None

    figures = [library.empty(x.shape[:1], each) for each in (INT32, DOUBLE, DOUBLE)]
    info, errors, rcond = map(library.address, figures)
    if run.settings.skip_condition:
        figures[2][...] = np.nan
    wanted = None if run.settings.skip_condition else rcond
    status, _, device = run(_core.batch_solve, *systems, info, errors, wanted, check)
    has_trouble = check and status != "ok"
    if not (has_trouble or report):
        return x.reshape(shape), None

    found = stack_report(library, device, *(each.reshape(stack) for each in figures))
    if has_trouble:
        status = found.status
        judge(status, describe(library.to_numpy(figures[0]).reshape(stack), status), found)
    return x.reshape(shape), found
