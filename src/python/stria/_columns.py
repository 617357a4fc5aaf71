"""Right-hand sides of any shape and type, for the checked solve of one matrix."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np

from . import _core
from ._arrays import (
    DTYPES,
    TYPES,
    Array,
    ArrayNamespace,
    DType,
    View,
    as_matrix,
    floating,
    packed,
)
from ._errors import ANSWERED, judge
from ._reports import Report, report_of

Solver: TypeAlias = Callable[[View, View], "_core.Solved"]  # of B and X


@dataclass(slots=True)
class Request:
    """The keywords of a checked solve that are not `Options`."""

    report: bool = False
    check: bool = True
    check_finite: bool = True
    trans: int = 0  # 1 for the transpose, and 2 for the conjugate transpose
    overwrite_b: bool = False


class Promotion(NamedTuple):
    """As stria_promotion in <stria/solve.h>."""

    matrix: DType
    answer: DType
    answer_from_factors: DType


@functools.cache
def promoted(a: DType, b: DType) -> Promotion:
    codes = _core.promote(TYPES[floating(a)], TYPES[floating(b)])
    return Promotion(**{name: DTYPES[code] for name, code in codes.items()})


def conclude(solved: _core.Solved, x: Array, request: Request) -> Report | None:
    """Raises or warns as the status and the request say. An answer that is missing becomes NaN."""
    status, message, report = solved
    if status != "ok":
        if request.check and (request.check_finite or status != "non_finite"):
            judge(status, message, report_of(report))
        if status not in ANSWERED:
            x[...] = np.nan
    return report_of(report) if request.report else None


def solve_columns(
    namespace: ArrayNamespace,
    solver: Solver,
    b: Array,
    types: tuple[DType, DType],
    request: Request,
) -> tuple[Array, Report | None]:
    """X, and its report if that is asked for. `types` are those that B is passed in, and of X."""
    if b.ndim > 2:
        return solve_stacked_columns(namespace, solver, b, types, request)

    rhs = as_matrix(namespace, b, types[0])
    if request.overwrite_b and is_by_columns(rhs):
        x, answer = rhs[0], rhs
        namespace.overwritten(x)
    else:
        x = namespace.empty(b.shape, types[1])
        answer = packed(namespace, x, types[1])

    solved = solver(rhs, answer)
    spared = None
    if solved[0] == "non_finite" and not (request.check and request.check_finite):
        spared = solve_finite_columns(namespace, solver, b, types, request)
    report = conclude(solved, x, request)
    if spared:
        x[:, spared[0]] = spared[1]
    return x, report


def is_by_columns(view: View) -> bool:
    """Only such an array is overwritten, as in SciPy."""
    rows, cols, down, across = view[3:]
    return bool(down == 1 and (cols == 1 or across == rows))


def solve_stacked_columns(
    namespace: ArrayNamespace,
    solver: Solver,
    b: Array,
    types: tuple[DType, DType],
    request: Request,
) -> tuple[Array, Report | None]:
    """A stack of B shares one factorization, as one wide matrix."""
    xp = namespace.xp
    moved = xp.moveaxis(b, -2, 0)
    columns = moved.reshape(len(moved), math.prod(moved.shape[1:]))
    x, report = solve_columns(namespace, solver, columns, types, request)
    return namespace.copy(xp.moveaxis(x.reshape(moved.shape), 0, -2), types[1]), report


def solve_finite_columns(
    namespace: ArrayNamespace,
    solver: Solver,
    b: Array,
    types: tuple[DType, DType],
    request: Request,
) -> tuple[Array, Array] | None:
    """The mask of the finite columns of B and their answers, if only some are finite."""
    finite = namespace.xp.isfinite(b).all(0)
    if finite.all() or not finite.any():
        return None
    return finite, solve_columns(namespace, solver, b[:, finite], types, request)[0]
