"""Triangular solves, with the conventions of scipy.linalg. Nothing checks the answers."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from . import _core
from ._arrays import (
    INT32,
    RECORDED,
    Array,
    DType,
    as_columns,
    as_matrix,
    namespace_of,
    require_square,
)
from ._columns import Request
from ._context import Options, Runner, choice
from ._errors import SolveError
from ._in_place import in_place_runner, lapack_type, require_finite, substitute_stack, to_overwrite

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Triangle(NamedTuple):
    """One half of a matrix, or of each in a stack."""

    a: Array
    lower: bool
    unit: bool  # whether the diagonal is taken as ones


def substitute_each(run: Runner, t: Triangle, b: Array, trans: int, dtype: DType) -> Array:
    """An upper triangle is the LU factorization of itself, and a lower one of its transpose."""
    namespace, n = run.namespace, t.a.shape[-1]
    a = t.a
    if t.lower:
        a, trans = (a.conj() if trans == 2 else a).swapaxes(-1, -2), 0 if trans else 1
    upper = namespace.copy(namespace.adopt(a), dtype)
    namespace.keep_triangle(upper, lower=False)
    diagonal = namespace.adopt(np.arange(n))
    if t.unit:
        upper[..., diagonal, diagonal] = 1
    elif not upper[..., diagonal, diagonal].all():
        raise SolveError("a triangular matrix is singular: it has a zero on its diagonal")
    return substitute_stack(run, trans, upper, namespace.copy(diagonal + 1, INT32), b, dtype)


def substitute(run: Runner, t: Triangle, b: Array, request: Request) -> Array:
    """`b` has two axes or more."""
    namespace = run.namespace
    dtype = lapack_type(namespace.dtype_of(t.a), namespace.dtype_of(b))
    if request.check_finite:
        require_finite(namespace, "a", t.a)
        require_finite(namespace, "b", b)
    if t.a.ndim > 2 or b.ndim > 2:
        return substitute_each(run, t, b, request.trans, dtype)

    x = to_overwrite(run, b, dtype, request.overwrite_b)
    matrix = as_matrix(namespace, t.a, dtype)
    status, message, _ = run(_core.triangular_solve, request.trans, not t.lower, t.unit, matrix, x)
    if status != "ok":
        raise SolveError(f"the triangular matrix is singular: {message}")
    return x[0]


def solve_triangular(
    a: Array,
    b: Array,
    trans: int | str = 0,
    lower: bool = False,
    unit_diagonal: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
    **options: Unpack[Options],
) -> Array:
    """Solves with one triangle of `a`, as `scipy.linalg.solve_triangular` does.

    `trans` is 0 or "N" for A x = b, 1 or "T" for the transpose, and 2 or "C" for the conjugate
    transpose. A zero on the diagonal raises `SolveError`. For a checked answer, give `solve` the
    keyword `assume_a`.
    """
    namespace = namespace_of(a, b)
    operation = choice("trans", trans, (0, 1, 2, "N", "T", "C")) % 3
    lower, unit = bool(lower), bool(unit_diagonal)
    if namespace is RECORDED:
        from . import _autograd

        return _autograd.solve_triangular(a, b, operation, lower, unit, check_finite, options)

    overwrite_b = overwrite_b and namespace.may_overwrite(b)
    request = Request(check_finite=check_finite, trans=operation, overwrite_b=overwrite_b)
    a, b = namespace.adopt(a), namespace.adopt(b)
    columns = as_columns(b, require_square(a.shape))
    run = in_place_runner("solve_triangular()", namespace, options)
    x = substitute(run, Triangle(a, lower, unit), columns, request)
    return namespace.give(x[..., 0] if b.ndim == 1 else x)
