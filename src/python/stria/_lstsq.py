"""Least squares, with the conventions of numpy.linalg."""

from __future__ import annotations

import functools
import math
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, overload

import numpy as np

from . import _core
from ._arrays import (
    DOUBLE,
    HOST,
    Array,
    ArrayNamespace,
    DType,
    as_matrix,
    namespace_of,
    packed,
    real_part,
    with_class_of,
)
from ._columns import promoted
from ._context import Options, Runner, choice
from ._errors import ANSWERED, judge
from ._reports import LstsqReport, with_names
from ._sources import File, Source, is_path, prepare
from ._tracing import outside_graphs

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Lstsq(Sequence[Any]):
    """The result of `lstsq`, which unpacks as (x, residuals, rank, s).

    The singular values `s` take longer than all the rest, so they are computed when first read.
    """

    FIELDS = ("x", "residuals", "rank", "s")

    def __init__(
        self, x: Array, residuals: Array, rank: int, namespace: ArrayNamespace, triangle: Array
    ) -> None:
        self.x = x
        self.residuals = residuals
        self.rank = rank
        self._namespace = namespace
        self._triangle = triangle  # which has the singular values of A

    @functools.cached_property
    def s(self) -> Array:
        namespace, triangle = self._namespace, self._triangle
        if namespace.is_finite(triangle):
            return namespace.give(namespace.singular_values(triangle))
        return namespace.give(triangle[0].real * np.nan)

    def __len__(self) -> int:
        return len(self.FIELDS)

    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return tuple(getattr(self, name) for name in self.FIELDS[index])
        return getattr(self, self.FIELDS[index])

    def __repr__(self) -> str:
        return f"Lstsq(x={self.x!r}, residuals={self.residuals!r}, rank={self.rank}, s=...)"

    def __getstate__(self) -> dict[str, Any]:
        return dict(zip(self.FIELDS, self, strict=True))


def require_compatible(a: Sequence[int], b: Sequence[int]) -> None:
    if len(a) != 2 or len(b) not in (1, 2) or a[0] != b[0]:
        raise np.linalg.LinAlgError(
            f"Incompatible dimensions: a has the shape {tuple(a)} and b {tuple(b)}, "
            "but they must be (m, n), and (m,) or (m, k)"
        )


def rank_tolerance(rcond: float | None, dtype: DType) -> float:
    """The library takes 0 for its default."""
    if rcond is None:
        return 0
    return float(np.finfo(dtype).eps) if rcond < 0 else max(float(rcond), sys.float_info.min)


def fit_nothing(run: Runner, shape: Sequence[int], b: Array, norms: Array) -> LstsqReport:
    """An empty A leaves all of B as the residual."""
    norms[:] = np.linalg.norm(run.namespace.to_numpy(b), axis=0)
    device = "cpu" if run.namespace.gpu is None else "gpu"
    largest = float(norms.max(initial=0))
    return LstsqReport("ok", device, shape[0], shape[1], len(norms), 0, residual_norm=largest)


def fit(
    run: Runner, a: Array | Source, b: Array, rcond: float | None, passes_nan: bool
) -> tuple[Lstsq, LstsqReport, str]:
    """The result, its report and the library's message.

    With `passes_nan`, a column of B that is not finite gives NaN, and the others are still fitted.
    """
    namespace = run.namespace
    require_compatible(a.shape, b.shape)
    m, n = a.shape
    of_a = a.dtype if isinstance(a, Source) else namespace.dtype_of(a)
    dtype = promoted(of_a, namespace.dtype_of(b)).answer
    x = namespace.empty((n, *b.shape[1:]), dtype)
    triangle = namespace.empty((min(m, n),) * 2, dtype)
    norms = np.full(math.prod(b.shape[1:]), np.nan, DOUBLE)
    spoilt = ~namespace.xp.isfinite(b).all(0) if passes_nan and b.ndim == 2 else None
    if spoilt is not None and spoilt.any():
        b = namespace.xp.where(spoilt, 0, b)

    if m and n:
        run.is_watched = isinstance(a, Source) or namespace.is_long(min(m, n), max(m, n))
        _, message, fields = run(
            _core.lstsq,
            a.open(dtype) if isinstance(a, Source) else as_matrix(namespace, a, dtype),
            as_matrix(namespace, b, dtype),
            packed(namespace, x, dtype),
            rank_tolerance(rcond, dtype),
            HOST.address(norms),
            packed(namespace, triangle, dtype),
        )
        report = LstsqReport(**with_names(fields))
    else:
        x[...] = 0
        report, message = fit_nothing(run, (m, n), b, norms), ""
    if report.status not in ANSWERED:
        x[...] = triangle[...] = np.nan
    elif spoilt is not None and spoilt.any():
        x[:, spoilt] = norms[namespace.to_numpy(spoilt)] = np.nan
        report.status = "non_finite" if report.status == "ok" else report.status

    squares = (norms**2 if m > n == report.rank else norms[:0]).astype(real_part(dtype))
    residuals = namespace.give(namespace.adopt(squares))
    return Lstsq(namespace.give(x), residuals, report.rank, namespace, triangle), report, message


@overload
def lstsq(
    a: Any,
    b: Any,
    rcond: float | None = ...,
    overwrite_a: bool = ...,
    overwrite_b: bool = ...,
    check_finite: bool = ...,
    *,
    cond: float | None = ...,
    lapack_driver: str | None = ...,
    report: Literal[False] = ...,
    check: bool = ...,
    **options: Unpack[Options],
) -> Lstsq: ...
@overload
def lstsq(
    a: Any,
    b: Any,
    rcond: float | None = ...,
    overwrite_a: bool = ...,
    overwrite_b: bool = ...,
    check_finite: bool = ...,
    *,
    cond: float | None = ...,
    lapack_driver: str | None = ...,
    report: Literal[True],
    check: bool = ...,
    **options: Unpack[Options],
) -> tuple[Lstsq, LstsqReport]: ...
@outside_graphs
def lstsq(
    a: Any,
    b: Any,
    rcond: float | None = None,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
    *,
    cond: float | None = None,
    lapack_driver: str | None = None,
    report: bool = False,
    check: bool = True,
    **options: Unpack[Options],
) -> Any:
    """The X of least norm among those that minimize `|B - A X|`, as in `numpy.linalg.lstsq`.

    `a` has the shape (m, n), and `b` (m,) or (m, k). Either may be a path. A file or a
    `numpy.memmap` need not fit in memory. With `report`, the result is (result, report).

    Singular values below `rcond` times the largest count as zero; a negative one stands for the
    machine epsilon. By default the columns (the rows, if m < n) are scaled first, so that their
    units do not matter.
    `residuals` has the squared norm for each column of B, if m > n and the rank is n.

    `cond` is SciPy's name for `rcond`. LAPACK's drivers all seek this same answer, so any
    `lapack_driver` of SciPy's gives it.

    It raises and warns as `solve` does. The inputs are never overwritten, as the answer is checked
    against them.
    """
    choice("lapack_driver", lapack_driver, (None, "gelsd", "gelss", "gelsy"))
    if cond is not None and rcond is not None:
        raise TypeError("cond and rcond are the same argument: give only one")
    namespace = namespace_of(a, b)
    run, matrix = prepare(a, namespace, options)
    run.refuse("lstsq()", "pivoting", "precision", "structure", "skip_condition", "direct_io")
    if is_path(b):
        b = File(run, b, partner=matrix).read()
    rcond, passes_nan = rcond if cond is None else cond, not (check and check_finite)
    result, found, message = fit(run, matrix, namespace.adopt(b), rcond, passes_nan)
    if check and (check_finite or found.status != "non_finite"):
        judge(found.status, message, found)
    result.x, result.residuals = with_class_of(b, result.x), with_class_of(b, result.residuals)
    return (result, found) if report else result
