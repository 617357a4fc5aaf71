"""The Cholesky factorization, with the conventions of numpy.linalg and scipy.linalg."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from . import _core
from ._arrays import (
    INT32,
    INT64,
    RECORDED,
    Array,
    DType,
    as_columns,
    as_matrix,
    floating,
    namespace_of,
    packed,
    require_square,
    with_class_of,
)
from ._context import Options, Runner
from ._errors import SolveError
from ._in_place import in_place_runner, lapack_type, require_finite, to_overwrite
from ._triangular import solve_triangular

if TYPE_CHECKING:
    from typing_extensions import Unpack


def require_definite(bad_pivots: Array) -> None:
    """They are in host memory, and have the shape of the stack."""
    if bad_pivots.any():
        index = tuple(map(int, np.unravel_index((bad_pivots > 0).argmax(), bad_pivots.shape)))
        which = f" at index {index[0] if len(index) == 1 else index}" if index else ""
        raise SolveError(
            f"the matrix{which} is not positive definite: "
            f"the pivot in column {bad_pivots[index]} is not positive"
        )


def factor_stack(run: Runner, a: Array, dtype: DType, lower: bool) -> tuple[Array, Array]:
    """Copies with the factors in one triangle, and for each its first bad pivot, or 0."""
    namespace, stack = run.namespace, tuple(a.shape[:-2])
    run.refuse("a stack", "products", "stripe_width")
    factors = namespace.copy(a, dtype)
    bad_pivots = namespace.empty(stack, INT32)
    items = packed(namespace, factors.reshape(math.prod(stack), *a.shape[-2:]), dtype)
    run.is_watched = namespace.gpu is None
    run(_core.batch_cholesky, not lower, items, namespace.address(bad_pivots))
    return factors, bad_pivots


def factor_half(
    run: Runner, a: Array, dtype: DType, lower: bool, overwrite: bool, check_finite: bool
) -> Array:
    """`a`, or a copy, with the factor in one triangle and the other as it was."""
    namespace = run.namespace
    n = require_square(a.shape)
    if check_finite:
        require_finite(namespace, "a", a)
    if a.ndim > 2:
        factor, bad_pivots = factor_stack(run, a, dtype, lower)
    else:
        down, across = namespace.strides(a)
        view = to_overwrite(run, a, dtype, overwrite, "F" if down < across else "C")
        factor, bad_pivots = view[0], namespace.empty((), INT64)
        run.is_watched = namespace.is_long(n, n / 6)
        run(_core.cholesky_factor, not lower, view, namespace.address(bad_pivots))
    require_definite(namespace.to_numpy(bad_pivots))
    return factor


def cholesky(
    a: Array,
    lower: bool | None = None,
    overwrite_a: bool = False,
    check_finite: bool = True,
    *,
    upper: bool | None = None,
    **options: Unpack[Options],
) -> Array:
    """L with A = L L^H, as `numpy.linalg.cholesky` gives it. Only that triangle of `a` is used.

    With `upper=True` or `lower=False` it gives U with A = U^H U, which is SciPy's default. A matrix
    that is not positive definite raises `SolveError`, which names the column.
    """
    if lower is not None and upper is not None and bool(lower) == bool(upper):
        raise ValueError(f"lower={lower} contradicts upper={upper}")
    lower = not upper if lower is None else bool(lower)
    namespace = namespace_of(a)
    if namespace is RECORDED:
        from . import _autograd

        return _autograd.cholesky(a, lower, check_finite, options)

    run = in_place_runner("cholesky()", namespace, options)
    overwrite_a = overwrite_a and namespace.may_overwrite(a)
    matrix = namespace.adopt(a)
    dtype = floating(namespace.dtype_of(matrix))
    factor = factor_half(run, matrix, dtype, lower, overwrite_a, check_finite)
    namespace.keep_triangle(factor, lower)
    return with_class_of(a, namespace.give(factor))


def cho_factor(
    a: Array,
    lower: bool = False,
    overwrite_a: bool = False,
    check_finite: bool = True,
    **options: Unpack[Options],
) -> tuple[Array, bool]:
    """(c, lower) for `cho_solve`, as `scipy.linalg.cho_factor` gives them.

    One triangle of `c` is the factor, and the other is unspecified.
    """
    namespace = namespace_of(a)
    if namespace is RECORDED:
        return cholesky(a, lower, False, check_finite, **options), lower

    run = in_place_runner("cho_factor()", namespace, options)
    overwrite_a = overwrite_a and namespace.may_overwrite(a)
    a = namespace.adopt(a)
    dtype = lapack_type(namespace.dtype_of(a))
    return namespace.give(factor_half(run, a, dtype, lower, overwrite_a, check_finite)), lower


def is_lower(flags: Array) -> bool:
    """For a stack, SciPy's `cho_factor` gives an array of equal flags."""
    if isinstance(flags, bool):
        return flags
    if np.any(flags) != np.all(flags):
        raise ValueError("the factors of a stack must be all lower or all upper")
    return bool(np.all(flags))


def cho_solve(
    c_and_lower: tuple[Array, bool],
    b: Array,
    overwrite_b: bool = False,
    check_finite: bool = True,
    **options: Unpack[Options],
) -> Array:
    """Solves from the result of `cho_factor`, or of SciPy's, as `scipy.linalg.cho_solve` does."""
    c, lower = c_and_lower[0], is_lower(c_and_lower[1])
    namespace = namespace_of(c, b)
    if namespace is RECORDED:
        return solve_with_both(c, lower, b, check_finite, options)

    overwrite_b = overwrite_b and namespace.may_overwrite(b)
    c, b = namespace.adopt(c), namespace.adopt(b)
    if c.ndim > 2 or b.ndim > 2:
        return namespace.give(solve_with_both(c, lower, b, check_finite, options))

    columns = as_columns(b, require_square(c.shape))
    dtype = lapack_type(namespace.dtype_of(c), namespace.dtype_of(b))
    if check_finite:
        require_finite(namespace, "c", c)
        require_finite(namespace, "b", b)
    run = in_place_runner("cho_solve()", namespace, options)
    x = to_overwrite(run, columns, dtype, overwrite_b)
    run(_core.cholesky_solve, not lower, as_matrix(namespace, c, dtype), x)
    return namespace.give(x[0][:, 0] if b.ndim == 1 else x[0])


def solve_with_both(c: Array, lower: bool, b: Array, check_finite: bool, options: Options) -> Array:
    """With the factor and its conjugate transpose in turn."""
    first, second = "NC" if lower else "CN"
    is_vector = (b.ndim if hasattr(b, "ndim") else np.ndim(b)) == 1
    y = solve_triangular(c, b, first, lower, False, False, check_finite, **options)
    y = y[..., None] if is_vector else y  # or a stack of vectors would pass for a matrix
    x = solve_triangular(c, y, second, lower, False, True, check_finite, **options)
    return x[..., 0] if is_vector else x
