"""Stacks of systems, on the batched solver."""

import numpy as np

from . import _core
from ._arrays import DOUBLE, HOST, INT32, Array, DType, View, as_batch, as_matrix, packed, stack_of
from ._context import Runner
from ._errors import ANSWERED, judge
from ._reports import DEVICES, INFO_OF_STATUS, StackReport, report_of

# Larger systems go through the blocked LU one at a time in any case. The checked solver then
# estimates their condition for a small part of what the batched one's inverse costs.
LARGEST_BATCHED = 512

Figures = list[Array]  # for each system: its info, its backward error and its rcond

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


def are_badly_scaled(matrices: Array) -> Array:
    """For each matrix, in host memory: whether its scale alone might make a pivot vanish."""
    limits = np.finfo(matrices.dtype)
    sizes = np.maximum(abs(matrices.real), abs(matrices.imag))
    largest = sizes.max(axis=(1, 2))
    smallest = sizes.min(axis=(1, 2), initial=np.inf, where=sizes > 0)
    floor = np.maximum(largest * np.sqrt(limits.eps), np.sqrt(limits.tiny))
    return np.isfinite(largest) & ((smallest < floor) | (largest > np.sqrt(limits.max)))


def on_host(run: Runner) -> Runner:
    """For a second look at single systems: on the CPU a small solve takes microseconds."""
    run = run.on(HOST)
    run.settings = run.settings._replace(device=DEVICES.index("cpu"))
    return run


def solve_singly(run: Runner, a: Array, b: Array, x: Array, dtype: DType) -> tuple[str, Figures]:
    """Gives each system to the checked solver. The figures are in host memory."""
    library = run.library
    device = "cpu"
    info, errors, rcond = np.empty(len(x), INT32), np.empty(len(x)), np.empty(len(x))
    for t in range(len(x)):
        views = (as_matrix(library, each[t], dtype) for each in (a, b, x))
        report = report_of(run(_core.solve, *views)[2])
        device, errors[t], rcond[t] = report.device, report.backward_error, report.rcond
        info[t] = INFO_OF_STATUS.get(report.status, report.zero_pivot)
        if report.status not in ANSWERED:
            x[t] = np.nan
    return device, [info, errors, rcond]


def review(run: Runner, a: Array, b: Array, x: Array, dtype: DType, figures: Figures) -> None:
    """A failed system may only be badly scaled, or need refinement: the checked solver decides."""
    library = run.library
    failed = library.xp.where(figures[0] != 0)[0]
    info, matrices = (library.to_numpy(each[failed]) for each in (figures[0], a))
    chosen = np.flatnonzero((info < 0) | are_badly_scaled(matrices))
    if not len(chosen):
        return
    doubtful = failed[library.adopt(chosen)]
    sides, answers = (library.to_numpy(each[doubtful]) for each in (b, x))
    second = solve_singly(on_host(run), matrices[chosen], sides, answers, dtype)[1]
    for old, new in zip([x, *figures], [answers, *second], strict=True):
        old[doubtful] = library.adopt(new)


def solve_together(run: Runner, a: View, b: View, x: View) -> tuple[str, Figures]:
    library = run.library
    count = x[0].shape[:1]
    figures = [library.empty(count, dtype) for dtype in (INT32, DOUBLE, DOUBLE)]
    info, errors, rcond = map(library.address, figures)
    if run.settings.skip_condition:
        figures[2][...] = np.nan
    wanted = None if run.settings.skip_condition else rcond
    return DEVICES[run(_core.batch_solve, a, b, x, info, errors, wanted)[2]], figures


def solve_stack(
    run: Runner, a: Array, b: Array, dtype: DType, report: bool, check: bool
) -> tuple[Array, StackReport | None]:
    library = run.library
    stack = stack_of(a.shape[:-2], b.shape[:-2])
    shape = (*stack, *b.shape[-2:])
    matrices, sides = as_batch(library, a, dtype, stack), as_batch(library, b, dtype, stack)
    a, b = matrices[0], sides[0]
    x = library.empty(b.shape, dtype)
    answers = packed(library, x, dtype)
    run.is_watched = library.gpu is None
    if not (check or report):
        run(_core.batch_solve, matrices, sides, answers, None, None, None)
        return x.reshape(shape), None

    is_batched = not check or a.shape[-1] <= LARGEST_BATCHED
    if is_batched:
        device, figures = solve_together(run, matrices, sides, answers)
    else:
        run.is_watched = library.is_long(*b.shape[1:])
        device, figures = solve_singly(run, a, b, x, dtype)
        figures = [library.adopt(each) for each in figures]
    has_trouble = check and bool(library.xp.count_nonzero(figures[0]))
    if not (has_trouble or report):
        return x.reshape(shape), None

    if has_trouble and is_batched:
        review(run, a, b, x, dtype, figures)
    info, errors, rcond = (each.reshape(stack) for each in figures)
    found = StackReport(device, library.give(info), library.give(errors), library.give(rcond), info)
    if has_trouble and (status := found.status) != "ok":
        judge(status, describe(library.to_numpy(info), status), found)
    return x.reshape(shape), found
