"""Plain Gaussian elimination, with the conventions of scipy.linalg. Nothing checks the answers."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from . import _core
from ._arrays import (
    HOST,
    INT32,
    INT64,
    Array,
    ArrayNamespace,
    DType,
    View,
    as_columns,
    as_matrix,
    namespace_of,
    packed,
    require_square,
)
from ._context import Options, Runner, choice
from ._errors import LinAlgWarning, warn
from ._in_place import in_place_runner, lapack_type, require_finite, substitute_stack, to_overwrite
from ._stacks import describe
from ._tracing import outside_graphs

if TYPE_CHECKING:
    from typing_extensions import Unpack


def factor_one(run: Runner, view: View) -> tuple[Array, int]:
    """The pivots, counting from 1, and the column of the first that is zero."""
    pivots = run.namespace.empty((min(view[3:5]),), INT64)
    run.is_watched = run.namespace.is_long(min(view[3:5]), max(view[3:5]) / 3)
    return pivots, run(_core.lu_factor, view, run.namespace.address(pivots))[2]


def factor_stack(run: Runner, a: Array, dtype: DType) -> tuple[Array, Array]:
    namespace = run.namespace
    *stack, rows, cols = a.shape
    count = math.prod(stack)
    lu = namespace.copy(a.reshape(count, rows, cols), dtype)
    pivots = namespace.empty((count, min(rows, cols)), INT32)
    info = namespace.empty((count,), INT32)
    if rows == cols:
        run.is_watched = namespace.gpu is None
        view = packed(namespace, lu, dtype)
        run(_core.batch_factor, view, namespace.address(pivots), namespace.address(info))
    else:
        for t in range(count):
            pivots[t], info[t] = factor_one(run, packed(namespace, lu[t], dtype))
    if (info > 0).any():
        warn(describe(namespace.to_numpy(info).reshape(stack), "singular"), LinAlgWarning)
    return lu.reshape(a.shape), pivots.reshape(*stack, min(rows, cols))


@outside_graphs
def lu_factor(
    a: Array, overwrite_a: bool = False, check_finite: bool = True, **options: Unpack[Options]
) -> tuple[Array, Array]:
    """(lu, piv), as `scipy.linalg.lu_factor` gives them: step i exchanged the rows i and piv[i].

    `a` has the shape (..., m, n). With `overwrite_a`, one matrix is factored in place in either
    order. A zero pivot gives a `LinAlgWarning`.
    """
    namespace = namespace_of(a)
    overwrite_a = overwrite_a and namespace.may_overwrite(a)
    a = namespace.adopt(a)
    if a.ndim < 2:
        raise ValueError(f"a has the shape {tuple(a.shape)}: it needs two axes")
    dtype = lapack_type(namespace.dtype_of(a))
    if check_finite:
        require_finite(namespace, "a", a)

    run = in_place_runner("lu_factor()", namespace, options)
    if a.ndim > 2:
        lu, pivots = factor_stack(run, a, dtype)
    else:
        view = to_overwrite(run, a, dtype, overwrite_a)
        lu, (pivots, zero) = view[0], factor_one(run, view)
        if zero:
            warn(f"Diagonal number {zero} is exactly zero. Singular matrix.", LinAlgWarning)
    return namespace.give(lu), namespace.give(namespace.copy(pivots - 1, INT32))


def one_based(
    namespace: ArrayNamespace, piv: Array, n: int, may_wait: bool
) -> tuple[ArrayNamespace, Array]:
    """The pivots as LAPACK has them: checked and in host memory, unless that would mean waiting."""
    if piv.ndim == 0 or piv.shape[-1] != n or (n and namespace.dtype_of(piv).kind not in "iu"):
        raise ValueError(f"piv must hold {n} integers, but is {piv.dtype} of {tuple(piv.shape)}")
    if namespace.gpu is not None and not may_wait:
        return namespace, namespace.copy(piv, INT64) + 1
    rows = HOST.copy(namespace.to_numpy(piv), INT64)
    if np.count_nonzero((rows < np.arange(n)) | (rows >= n)):
        raise ValueError(f"piv[i] must lie between i and {n - 1}: pivots count from 0")
    return HOST, rows + 1


@outside_graphs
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
    namespace = namespace_of(*lu_and_piv, b)
    overwrite_b = overwrite_b and namespace.may_overwrite(b)
    lu, piv, b = map(namespace.adopt, (*lu_and_piv, b))
    operation = choice("trans", trans, (0, 1, 2))
    n = require_square(lu.shape)
    columns = as_columns(b, n)
    dtype = lapack_type(namespace.dtype_of(lu), namespace.dtype_of(b))
    holder, pivots = one_based(namespace, piv, n, check_finite)
    if check_finite:
        require_finite(namespace, "b", b)

    run = in_place_runner("lu_solve()", namespace, options)
    if max(lu.ndim, piv.ndim + 1, b.ndim) > 2:
        x = substitute_stack(run, operation, lu, namespace.adopt(pivots), columns, dtype)
    else:
        view = to_overwrite(run, columns, dtype, overwrite_b)
        run(
            _core.lu_solve, operation, as_matrix(namespace, lu, dtype), holder.address(pivots), view
        )
        x = view[0]
    return namespace.give(x[..., 0] if b.ndim == 1 else x)
