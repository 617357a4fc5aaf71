"""The checked solve, with the conventions of numpy.linalg and the keywords of scipy.linalg."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal, overload

from . import _core
from ._arrays import (
    RECORDED,
    Array,
    View,
    as_columns,
    as_matrix,
    count_columns,
    namespace_of,
    overlap,
    require_square,
    with_class_of,
)
from ._columns import Request, promoted, solve_columns
from ._context import OUT_OF_CORE, Options, Runner
from ._reports import Report, StackReport
from ._sources import File, Source, is_path, is_source, prepare, read
from ._stacks import solve_stack
from ._structure import assumed, whole_stack

if TYPE_CHECKING:
    from typing_extensions import Unpack


class MatrixKeywords(Options, total=False):
    """The keywords that `solve` and `inv` share, beside `report`."""

    lower: bool
    overwrite_a: bool
    check_finite: bool
    assume_a: str | None
    check: bool


class SolveKeywords(MatrixKeywords, total=False):
    overwrite_b: bool
    transposed: bool


def solve_each(
    run: Runner, a: Array, b: Array, request: Request
) -> tuple[Array, StackReport | None]:
    """For a stack of matrices."""
    namespace = run.namespace
    run.refuse("a stack", "products", "precision", "stripe_width", *OUT_OF_CORE)
    columns = as_columns(b, require_square(a.shape))
    dtype = promoted(namespace.dtype_of(a), namespace.dtype_of(b)).answer
    a = whole_stack(run, a, request.check)
    if request.trans:
        a = namespace.adopt((a.conj() if request.trans == 2 else a).swapaxes(-1, -2))

    x, report = solve_stack(run, a, columns, dtype, request)
    return x[..., 0] if b.ndim == 1 else x, report


def solve_prepared(
    run: Runner, a: Array | Source, b: Array, request: Request
) -> tuple[Array, Report | StackReport | None]:
    shape = a.shape
    if len(shape) > 2:
        return solve_each(run, a, b, request)

    namespace = run.namespace
    n = require_square(shape, "; for a least-squares fit, use lstsq()")
    nrhs = count_columns(b.shape, n)
    if isinstance(a, Source):
        types = promoted(a.dtype, namespace.dtype_of(b))
        matrix = a.open(types.matrix)
    else:
        types = promoted(namespace.dtype_of(a), namespace.dtype_of(b))
        matrix = as_matrix(namespace, a, types.matrix)
        run.is_watched = namespace.is_long(n, n / 3 + nrhs)
    if request.overwrite_b and isinstance(matrix, tuple):
        request.overwrite_b = b.ndim <= 2 and not overlap(
            matrix, as_matrix(namespace, b, types.answer)
        )

    def solver(b: View, x: View) -> _core.Solved:
        return run(_core.solve, request.trans, matrix, b, x)

    return solve_columns(namespace, solver, b, (types.answer,) * 2, request)


def require_real_if_transposed(is_complex: bool) -> None:
    if is_complex:
        raise NotImplementedError(
            "transposed=True is ambiguous for a complex system, and scipy.linalg.solve can "
            "currently not take it either: pass a.T or a.conj().T"
        )


@overload
def solve(
    a: Any, b: Any, *, report: Literal[True], **keywords: Unpack[SolveKeywords]
) -> tuple[Array, Report | StackReport]: ...
@overload
def solve(
    a: Any,
    b: Any,
    lower: bool = ...,
    overwrite_a: bool = ...,
    overwrite_b: bool = ...,
    check_finite: bool = ...,
    assume_a: str | None = ...,
    transposed: bool = ...,
    *,
    report: Literal[False] = ...,
    check: bool = ...,
    **options: Unpack[Options],
) -> Array: ...
def solve(
    a: Any,
    b: Any,
    lower: bool = False,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
    assume_a: str | None = None,
    transposed: bool = False,
    *,
    report: bool = False,
    check: bool = True,
    **options: Unpack[Options],
) -> Any:
    """Solves A X = B as `numpy.linalg.solve` does, and checks the answer.

    `a` has the shape (..., n, n), and `b` (n,) or (..., n, k). Either may be a path, and `a` a
    `Generated` matrix. A file or a `numpy.memmap` need not fit in memory. With `report`, the result
    is (x, report): a `Report` for one matrix, and a `StackReport` for a stack.

    It raises `SolveError`, a `LinAlgError`, if A is singular or the input is not finite, and warns
    with `LinAlgWarning` of an answer that may have no right digit. Without `check` it does neither,
    a system that has no answer gives NaN, and a stack on a GPU is not waited for.

    The other keywords are those of `scipy.linalg.solve`:

    - `assume_a` states the structure of A, and entries outside it are not read. Of a symmetric,
      Hermitian or positive definite matrix, `lower` picks the triangle that is read.
    - `transposed` solves with the transpose of a real A.
    - Without `check_finite`, NaN or Inf gives NaN instead of an error: in one column of the answer,
      if it is in one column of B.
    - `overwrite_b` puts the answer into `b`, if that has the answer's type and Fortran order.
      `overwrite_a` saves no memory, as the answer is checked against A.
    """
    namespace = namespace_of(a, b)
    request = Request(report, check, check_finite, 1 if transposed else 0)
    if namespace is RECORDED and not is_source(a):
        from . import _autograd

        return _autograd.solve(a, read(b) if is_path(b) else b, assume_a, lower, request, options)

    run, matrix = prepare(a, namespace, options)
    if is_path(b):
        b = File(run, b, partner=matrix).read()
    if assume_a is not None:
        matrix = assumed(run, matrix, assume_a, lower)
    if transposed:
        dtype = matrix.dtype if isinstance(matrix, Source) else namespace.dtype_of(matrix)
        require_real_if_transposed(dtype.kind == "c")
    request.overwrite_b = overwrite_b and namespace.may_overwrite(b)
    x, found = solve_prepared(run, matrix, namespace.adopt(b), request)
    x = with_class_of(b, namespace.give(x))
    return (x, found) if report else x
