"""Checked solves, with the conventions of numpy.linalg."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal, overload

import numpy as np

from . import _core
from ._arrays import (
    Array,
    DType,
    Library,
    View,
    as_columns,
    as_matrix,
    as_real,
    floating,
    library_of,
    matrix_view,
    packed,
    real_part,
    require_square,
)
from ._context import Options, Runner, runner_for
from ._errors import ANSWERED, judge
from ._reports import Report, StackReport, report_of
from ._sources import Generated, Source, is_path, is_source, open_source, read
from ._stacks import solve_stack

if TYPE_CHECKING:
    from typing_extensions import Unpack


@functools.cache
def promoted(a: DType, b: DType) -> tuple[DType, DType]:
    """The types of A and X. A real A stays real, and takes the two parts of a complex B in turn."""
    answer = np.promote_types(floating(a), floating(b))
    return (answer if a.kind == "c" else real_part(answer)), answer


def solve_columns(
    library: Library,
    solver: Callable[[View, View], _core.Solved],
    b: Array,
    types: tuple[DType, DType],
    check: bool,
) -> tuple[Array, tuple[Any, ...]]:
    """X, and the figures of its report, for one matrix. A stack of B shares one factorization."""
    if b.ndim > 2:
        xp = library.xp
        moved = xp.moveaxis(b, -2, 0)
        columns = moved.reshape(len(moved), int(np.prod(moved.shape[1:])))
        x, figures = solve_columns(library, solver, columns, types, check)
        return library.copy(xp.moveaxis(x.reshape(moved.shape), 0, -2), types[1]), figures

    dtype = types[1]
    x = library.empty(b.shape, dtype)
    answer = packed(library, x, dtype)
    if types[0] == dtype:
        status, message, figures = solver(as_matrix(library, b, dtype), answer)
    else:
        sides = matrix_view(library, b, dtype)
        if sides is None or sides[-1] != 1:
            sides = packed(library, library.copy(b, dtype), dtype)
        status, message, figures = solver(as_real(sides), as_real(answer))
        figures = (*figures[:5], b.shape[1], *figures[6:])
        if status == "non_finite" and not library.is_finite(b):
            message = "b holds NaN or Inf"  # the library's message would count half columns

    if check and status != "ok":
        judge(status, message, report_of(figures))
    if status not in ANSWERED:
        x[...] = np.nan
    return x, figures


def solve_system(
    run: Runner, a: Array | Source, b: Array, report: bool, check: bool
) -> tuple[Array, Report | StackReport | None]:
    library = run.library
    n = require_square(a.shape)
    columns = as_columns(b, n)
    is_stored = not isinstance(a, Source)
    types = promoted(library.dtype_of(a) if is_stored else a.dtype, library.dtype_of(b))

    found: Report | StackReport | None
    if len(a.shape) > 2:
        x, found = solve_stack(run, a, columns, types[1], report, check)
    else:
        run.is_watched = not is_stored or library.is_long(n, columns.shape[-1])
        matrix = a.open(types[0]) if isinstance(a, Source) else as_matrix(library, a, types[0])
        x, figures = solve_columns(
            library, lambda b, x: run(_core.solve, matrix, b, x), columns, types, check
        )
        found = report_of(figures) if report else None
    return library.give(x[..., 0] if b.ndim == 1 else x), found


def prepare(a: Any, library: Library, options: Options) -> tuple[Runner, Array | Source]:
    """The runner for a matrix of any form, and the matrix as an array or a source."""
    run = runner_for(library, options, calls_back=isinstance(a, Generated))
    if is_source(a):
        a = open_source(run, a)
    return run, a if isinstance(a, Source) else library.adopt(a)


def solve_any(
    a: Any, b: Array, report: bool, check: bool, options: Options
) -> tuple[Array, Report | StackReport | None]:
    library = library_of(a, b)
    if library.tracks_gradient(a, b) and not is_source(a):
        from ._torch import solve_differentiably

        forward = functools.partial(solve_any, report=report, check=check, options=options)
        adjoint = functools.partial(solve, check=False, **{**options, "skip_condition": True})
        return solve_differentiably(library.gpu, a, b, forward, adjoint)

    run, matrix = prepare(a, library, options)
    x, found = solve_system(run, matrix, library.adopt(b), report, check)
    return (x.view(np.matrix) if isinstance(b, np.matrix) and x.ndim == 2 else x), found


@overload
def solve(
    a: Any, b: Any, *, report: Literal[False] = ..., check: bool = ..., **options: Unpack[Options]
) -> Array: ...
@overload
def solve(
    a: Any, b: Any, *, report: Literal[True], check: bool = ..., **options: Unpack[Options]
) -> tuple[Array, Report | StackReport]: ...
def solve(
    a: Any, b: Any, *, report: bool = False, check: bool = True, **options: Unpack[Options]
) -> Any:
    """Solves A X = B as `numpy.linalg.solve` does, and checks the answer.

    `a` has the shape (..., n, n), and `b` (n,) or (..., n, k). Either may be a path, and `a` a
    `Generated` matrix. A file or a `numpy.memmap` need not fit in memory. With `report`, the result
    is (x, report): a `Report` for one matrix, and a `StackReport` for a stack.

    It raises `SolveError`, a `LinAlgError`, if A is singular or the input is not finite, and warns
    with `LinAlgWarning` of an answer that may have no right digit. Without `check` it does neither,
    a system that has no answer gives NaN, and a stack on a GPU is not waited for.
    """
    if is_path(b):
        b = read(b, **options)
    x, found = solve_any(a, b, report, check, options)
    return (x, found) if report else x


@overload
def inv(
    a: Any, *, report: Literal[False] = ..., check: bool = ..., **options: Unpack[Options]
) -> Array: ...
@overload
def inv(
    a: Any, *, report: Literal[True], check: bool = ..., **options: Unpack[Options]
) -> tuple[Array, Report | StackReport]: ...
def inv(a: Any, *, report: bool = False, check: bool = True, **options: Unpack[Options]) -> Any:
    """The inverse, as `numpy.linalg.inv` gives it: `solve` with the identity for B."""
    library = library_of(a)
    if library.tracks_gradient(a):
        identity = library.identity(require_square(a.shape), floating(library.dtype_of(a)))
        x, found = solve_any(a, identity, report, check, options)
    else:
        run, matrix = prepare(a, library, options)
        dtype = matrix.dtype if isinstance(matrix, Source) else library.dtype_of(matrix)
        identity = library.identity(require_square(matrix.shape), floating(dtype))
        x, found = solve_system(run, matrix, identity, report, check)
    if isinstance(a, np.matrix):
        x = x.view(np.matrix)
    return (x, found) if report else x
