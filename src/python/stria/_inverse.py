"""The checked inverse, with the conventions of numpy.linalg and the keywords of scipy.linalg."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal, overload

from . import _core
from ._arrays import (
    RECORDED,
    Array,
    ArrayNamespace,
    floating,
    matrix_view,
    namespace_of,
    packed,
    require_square,
    with_class_of,
)
from ._columns import Request, conclude, is_by_columns
from ._context import Options, Runner
from ._factors import open_matrix
from ._reports import Report, StackReport
from ._solve import MatrixKeywords, solve_prepared
from ._sources import Source, is_source, prepare
from ._structure import assumed

if TYPE_CHECKING:
    from typing_extensions import Unpack


def invert_prepared(
    run: Runner, a: Array | Source, request: Request
) -> tuple[Array, Report | StackReport | None]:
    namespace = run.namespace
    shape = a.shape
    n = require_square(shape)
    dtype = a.dtype if isinstance(a, Source) else floating(namespace.dtype_of(a))
    # Only a whole solve shares a budget between the factors and X.
    if len(shape) > 2 or run.settings.memory or run.settings.gpu_memory:
        return solve_prepared(run, a, namespace.identity(n, dtype), request)

    matrix = open_matrix(run, a, columns=n)  # which the factors borrow
    x = namespace.empty(shape, dtype)
    status, message, (factors, _, report) = run(_core.factorize_source, matrix, None, False)
    solved = (status, message, report)
    if factors is not None:
        solved = run(_core.factors_solve, factors, 0, None, packed(namespace, x, dtype))
    return x, conclude(solved, x, request)


def stored_in(namespace: ArrayNamespace, a: Array, x: Array) -> Array:
    """`a` with the values of `x`, if it has that type and is by columns; or else `x`."""
    view = matrix_view(namespace, a, namespace.dtype_of(x))
    if view is None or not is_by_columns(view):
        return x
    a[...] = x
    return a


@overload
def inv(
    a: Any, *, report: Literal[True], **keywords: Unpack[MatrixKeywords]
) -> tuple[Array, Report | StackReport]: ...
@overload
def inv(
    a: Any,
    overwrite_a: bool = ...,
    check_finite: bool = ...,
    *,
    assume_a: str | None = ...,
    lower: bool = ...,
    report: Literal[False] = ...,
    check: bool = ...,
    **options: Unpack[Options],
) -> Array: ...
def inv(
    a: Any,
    overwrite_a: bool = False,
    check_finite: bool = True,
    *,
    assume_a: str | None = None,
    lower: bool = False,
    report: bool = False,
    check: bool = True,
    **options: Unpack[Options],
) -> Any:
    """The inverse, as `numpy.linalg.inv` gives it: `solve` with the identity for B.

    `overwrite_a` puts the inverse into `a`, if that has the inverse's type and Fortran order.
    """
    namespace = namespace_of(a)
    request = Request(report, check, check_finite)
    if namespace is RECORDED:
        from . import _autograd

        return _autograd.inv(a, assume_a, lower, request, options)

    run, matrix = prepare(a, namespace, options)
    if assume_a is not None:
        matrix = assumed(run, matrix, assume_a, lower)
    x, found = invert_prepared(run, matrix, request)
    if overwrite_a and namespace.may_overwrite(a) and x.ndim == 2 and not is_source(a):
        x = stored_in(namespace, namespace.adopt(a), x)
    x = with_class_of(a, namespace.give(x))
    return (x, found) if report else x
