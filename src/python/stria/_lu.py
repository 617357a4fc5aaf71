"""Plain Gaussian elimination, with the conventions of scipy.linalg. Nothing checks the answers."""

from __future__ import annotations

import functools
import math
from typing import TYPE_CHECKING

import numpy as np

from . import _core
from ._arrays import (
    COMPLEX_DOUBLE,
    COMPLEX_FLOAT,
    DOUBLE,
    FLOAT,
    HOST,
    INT32,
    INT64,
    Array,
    DType,
    Library,
    View,
    as_batch,
    as_columns,
    as_matrix,
    library_of,
    matrix_view,
    packed,
    require_square,
    stack_of,
)
from ._context import Options, Runner, choice, runner_for
from ._errors import LinAlgWarning, warn
from ._stacks import describe

if TYPE_CHECKING:
    from typing_extensions import Unpack


@functools.cache
def lapack_type(*dtypes: DType) -> DType:
    """SciPy's choice: single precision if that holds every value, as it does those of int16."""
    for dtype in dtypes:
        if dtype.kind not in "biufc":
            raise TypeError(f"array type {dtype} is unsupported")
    is_single = all(np.can_cast(dtype, COMPLEX_FLOAT) for dtype in dtypes)
    if any(dtype.kind == "c" for dtype in dtypes):
        return COMPLEX_FLOAT if is_single else COMPLEX_DOUBLE
    return FLOAT if is_single else DOUBLE


def require_finite(library: Library, name: str, x: Array) -> None:
    if not library.is_finite(x):
        raise ValueError(f"{name} must not contain infs or NaNs")


def to_overwrite(library: Library, x: Array, dtype: DType, is_allowed: bool) -> View:
    """A view of the matrix itself if that may be and can be, or else of a copy by columns."""
    view = matrix_view(library, x, dtype) if is_allowed and library.may_overwrite(x) else None
    if view is None:
        return packed(library, library.copy(x, dtype, "F"), dtype)
    library.overwritten(x)
    return view


def factor_one(run: Runner, view: View) -> tuple[Array, int]:
    """The pivots, counting from 1, and the column of the first that is zero."""
    pivots = run.library.empty((min(view[3:5]),), INT64)
    run.is_watched = run.library.is_long(min(view[3:5]), max(view[3:5]))
    return pivots, run(_core.lu_factor, view, run.library.address(pivots))[2]


def factor_stack(run: Runner, a: Array, dtype: DType) -> tuple[Array, Array]:
    library = run.library
    *stack, rows, cols = a.shape
    count = math.prod(stack)
    lu = library.copy(a.reshape(count, rows, cols), dtype)
    pivots = library.empty((count, min(rows, cols)), INT32)
    info = library.empty((count,), INT32)
    if rows == cols:
        run.is_watched = library.gpu is None
        view = packed(library, lu, dtype)
        run(_core.batch_factor, view, library.address(pivots), library.address(info))
    else:
        for t in range(count):
            pivots[t], info[t] = factor_one(run, packed(library, lu[t], dtype))
    if (info > 0).any():
        warn(describe(library.to_numpy(info).reshape(stack), "singular"), LinAlgWarning)
    return lu.reshape(a.shape), pivots.reshape(*stack, min(rows, cols))


def lu_factor(
    a: Array, overwrite_a: bool = False, check_finite: bool = True, **options: Unpack[Options]
) -> tuple[Array, Array]:
    """(lu, piv), as `scipy.linalg.lu_factor` gives them: step i exchanged the rows i and piv[i].

    `a` has the shape (..., m, n). With `overwrite_a`, one matrix is factored in place in either
    order. A zero pivot gives a `LinAlgWarning`.
    """
    library = library_of(a)
    a = library.adopt(a)
    if a.ndim < 2:
        raise ValueError(f"a has the shape {tuple(a.shape)}: it needs two axes")
    dtype = lapack_type(library.dtype_of(a))
    if check_finite:
        require_finite(library, "a", a)

    run = runner_for(library, options)
    if a.ndim > 2:
        lu, pivots = factor_stack(run, a, dtype)
    else:
        view = to_overwrite(library, a, dtype, overwrite_a)
        lu, (pivots, zero) = view[0], factor_one(run, view)
        if zero:
            warn(f"Diagonal number {zero} is exactly zero. Singular matrix.", LinAlgWarning)
    return library.give(lu), library.give(library.copy(pivots - 1, INT32))


def one_based(library: Library, piv: Array, n: int, may_wait: bool) -> tuple[Library, Array]:
    """The pivots as LAPACK has them: checked and in host memory, unless that would mean waiting."""
    if piv.ndim == 0 or piv.shape[-1] != n or (n and library.dtype_of(piv).kind not in "iu"):
        raise ValueError(f"piv must hold {n} integers, but is {piv.dtype} of {tuple(piv.shape)}")
    if library.gpu is not None and not may_wait:
        return library, library.copy(piv, INT64) + 1
    rows = HOST.copy(library.to_numpy(piv), INT64)
    if np.count_nonzero((rows < np.arange(n)) | (rows >= n)):
        raise ValueError(f"piv[i] must lie between i and {n - 1}: pivots count from 0")
    return HOST, rows + 1


def substitute_stack(
    run: Runner, operation: int, lu: Array, pivots: Array, b: Array, dtype: DType
) -> Array:
    library = run.library
    stack = stack_of(lu.shape[:-2], pivots.shape[:-1], b.shape[:-2])
    factors, sides = (as_batch(library, each, dtype, stack) for each in (lu, b))
    pivots = library.copy(library.xp.broadcast_to(pivots, (*stack, lu.shape[-1])), INT32)
    x = library.empty(sides[0].shape, dtype)
    run.is_watched = library.gpu is None
    answers = packed(library, x, dtype)
    run(_core.batch_substitute, operation, factors, library.address(pivots), sides, answers)
    return x.reshape(*stack, *b.shape[-2:])


def lu_solve(
    lu_and_piv: tuple[Array, Array],
    b: Array,
    trans: int = 0,
    overwrite_b: bool = False,
    check_finite: bool = True,
    **options: Unpack[Options],
) -> Array:
    """Solves from the result of `lu_factor`, or of SciPy's, as `scipy.linalg.lu_solve` does.

    `trans` is 0 for A x = b, 1 for the transpose and 2 for the conjugate transpose.
    """
    library = library_of(*lu_and_piv, b)
    lu, piv, b = map(library.adopt, (*lu_and_piv, b))
    operation = choice("trans", trans, (0, 1, 2))
    n = require_square(lu.shape)
    columns = as_columns(b, n)
    dtype = lapack_type(library.dtype_of(lu), library.dtype_of(b))
    holder, pivots = one_based(library, piv, n, check_finite)
    if check_finite:
        require_finite(library, "b", b)

    run = runner_for(library, options, is_watched=False)
    if max(lu.ndim, piv.ndim + 1, b.ndim) > 2:
        x = substitute_stack(run, operation, lu, library.adopt(pivots), columns, dtype)
    else:
        view = to_overwrite(library, columns, dtype, overwrite_b)
        run(_core.lu_solve, operation, as_matrix(library, lu, dtype), holder.address(pivots), view)
        x = view[0]
    return library.give(x[..., 0] if b.ndim == 1 else x)
