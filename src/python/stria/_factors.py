"""Checked factorizations, for many solves and saved in files."""

from __future__ import annotations

import functools
import os
import pathlib
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, overload

import numpy as np

from . import _core
from ._arrays import (
    DTYPES,
    RECORDED,
    Array,
    ArrayNamespace,
    DType,
    View,
    as_matrix,
    count_columns,
    floating,
    namespace_of,
    packed,
    real_part,
    require_square,
)
from ._columns import Request, conclude, promoted, solve_columns
from ._context import Options, Path, Runner, choice, options_of, runner_for
from ._errors import ANSWERED, LinAlgWarning, SolveError, judge, warn
from ._reports import Report, report_of
from ._sources import Source, is_path, is_source, prepare, read
from ._tracing import outside_graphs

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack


class Slogdet(NamedTuple):
    """det A = sign * exp(logabsdet)."""

    sign: Array
    logabsdet: Array


class Factors:
    """A factored matrix, from `factorize` or `open_factors`. Its solves are checked and refined.

    `dtype` is that of the matrix. To `@`, and to SciPy's `aslinearoperator` and iterative solvers,
    the object is the matrix's inverse.
    """

    def __init__(
        self, run: Runner, made: _core.Factored, matrix: object, path: Path | None, check: bool
    ) -> None:
        status, message, (handle, code, self._report) = made
        report = report_of(self._report)
        if handle is None:
            raise SolveError(message, report)
        if check:
            judge(status, message, report)
        self._n = report.n
        self.dtype: DType = DTYPES[code]
        self._run = run
        self._path = path and pathlib.Path(path).absolute()  # of the file that holds the factors
        # For PyTorch's operators: the tensor that was factored, with its history, and the key.
        self._tensor: Array = None
        self._key: Array = None
        self._is_shared = False  # with a copy, so that refactor() must not write over them
        # The library goes on reading the matrix, so a call holds both, even if it is closed.
        self._held: tuple[_core.Factors, object] | None = (handle, matrix)

    def __repr__(self) -> str:
        return f"<stria.Factors of size {self._n}: {self.report.method}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __copy__(self) -> Self:
        """Another reference to the same factors, which `close` and `refactor` do not affect."""
        self._is_shared = True
        other = object.__new__(type(self))
        vars(other).update(vars(self))
        return other

    def __reduce__(self) -> tuple[Callable[..., Factors], tuple[object, ...]]:
        """Saved factors are opened again, and others are made again from the matrix."""
        borrowed = self._hold()[1]
        matrix = borrowed.given if isinstance(borrowed, Source) else borrowed
        options = options_of(self._run.settings._replace(progress=None))
        if self._path:
            return functools.partial(open_factors, check=False, **options), (self._path, matrix)
        if matrix is None:
            matrix = self._copy_out(_core.factors_matrix)
        return functools.partial(factorize, check=False, **options), (matrix,)

    def close(self) -> None:
        """Frees the memory and the files now, rather than with the last reference."""
        self._update_report()
        self._held = self._tensor = self._key = None

    @property
    def report(self) -> Report:
        """Describes the factors as they are now: a call may replace mixed ones by full ones."""
        self._update_report()
        return report_of(self._report)

    @outside_graphs
    def _update_report(self) -> None:
        held, context = self._held, self._run.context
        if held is not None:
            with context.lock:
                self._report = _core.factors_report(context.wrapper, held[0])[2]

    @property
    def shape(self) -> tuple[int, int]:
        """That of the matrix."""
        return self._n, self._n

    def refactor(self, a: Any, *, check: bool = True) -> None:
        """Replaces the matrix by `a`, as `factorize` with the same options would factor it.

        If both are arrays that are copied, the memory is reused; after NaN or Inf there are then no
        factors until the next call. A file that the old factors were saved in stays as it is.
        """
        namespace = namespace_of(a)
        is_reusable = self._held is not None and self._held[1] is None and not self._is_shared
        mine = self._run.namespace
        is_same_kind = (type(namespace), vars(namespace)) == (type(mine), vars(mine))
        if not is_reusable or self._path or not is_same_kind or is_source(a):
            fresh = factorize(a, check=check, **options_of(self._run.settings))
            self.close()
            vars(self).update(vars(fresh))
            return

        handle, a = self._hold()[0], namespace.adopt(a)
        matrix = open_matrix(self._run, a)
        assert isinstance(matrix, tuple)
        status, message, _ = self._run(_core.refactorize, handle, matrix)
        self._n, self.dtype = a.shape[0], floating(namespace.dtype_of(a))
        if check or status not in (*ANSWERED, "singular"):
            judge(status, message, self.report)

    def _hold(self) -> tuple[_core.Factors, object]:
        if self._held is None:
            raise ValueError("these factors have been closed")
        return self._held

    @outside_graphs
    def _copy_out(
        self, function: Callable[[_core.ContextWrapper, _core.Factors, View], Any]
    ) -> Array:
        """A square matrix that the library holds."""
        held, namespace = self._hold(), self._run.namespace
        x = namespace.empty(self.shape, self.dtype)
        status, message, _ = self._run(function, held[0], packed(namespace, x, self.dtype))
        judge(status, message, self.report)
        return namespace.give(x)

    def _solver(self, namespace: ArrayNamespace, nrhs: int) -> Runner:
        run = self._run.on(namespace)
        run.is_watched |= namespace.is_long(self._n, nrhs)
        return run

    def _solve(
        self, namespace: ArrayNamespace, b: Array, request: Request
    ) -> tuple[Array, Report | None]:
        held = self._hold()
        run = self._solver(namespace, count_columns(b.shape, self._n))
        types = promoted(self.dtype, namespace.dtype_of(b))

        def solver(b: View, x: View) -> _core.Solved:
            return run(_core.factors_solve, held[0], request.trans, b, x)

        return solve_columns(
            namespace, solver, b, (types.answer, types.answer_from_factors), request
        )

    @overload
    def solve(
        self, b: Any, trans: int = ..., *, report: Literal[False] = ..., check: bool = ...
    ) -> Array: ...
    @overload
    def solve(
        self, b: Any, trans: int = ..., *, report: Literal[True], check: bool = ...
    ) -> tuple[Array, Report]: ...
    def solve(self, b: Any, trans: int = 0, *, report: bool = False, check: bool = True) -> Any:
        """As `stria.solve`, for A (`trans` 0), its transpose (1) or its conjugate transpose (2).

        The answer has the precision of the matrix, and is complex if the matrix or `b` is. A `b`
        beyond the range of that precision raises ValueError.
        """
        if is_path(b):
            b = read(b)
        namespace = namespace_of(b) if self._tensor is None else namespace_of(self._tensor, b)
        request = Request(report, check, True, choice("trans", trans, (0, 1, 2)))
        if namespace is RECORDED:
            from . import _autograd

            return _autograd.solve_with(self, b, request)

        x, found = self._solve(namespace, namespace.adopt(b), request)
        return (namespace.give(x), found) if report else namespace.give(x)

    def matvec(self, b: Any) -> Array:
        """A^-1 B, as a `scipy.sparse.linalg.LinearOperator` names it."""
        return self.solve(b)

    def rmatvec(self, b: Any) -> Array:
        """A^-H B."""
        return self.solve(b, trans=2)

    matmat = __matmul__ = matvec
    rmatmat = rmatvec

    def __rmatmul__(self, b: Any) -> Array:
        """B A^-1."""
        b = b if hasattr(b, "swapaxes") else np.asarray(b)
        if b.ndim < 2:
            return self.solve(b, trans=1)
        return self.solve(b.swapaxes(-1, -2), trans=1).swapaxes(-1, -2)

    __array_ufunc__ = None  # so that NumPy leaves `b @ factors` to this class

    @overload
    def inv(self, *, report: Literal[False] = ..., check: bool = ...) -> Array: ...
    @overload
    def inv(self, *, report: Literal[True], check: bool = ...) -> tuple[Array, Report]: ...
    def inv(self, *, report: bool = False, check: bool = True) -> Any:
        """As `stria.inv`. The inverse is the kind of array that the matrix was."""
        request = Request(report, check)
        if namespace_of(self._tensor) is RECORDED:
            from . import _autograd

            return _autograd.solve_with(self, _autograd.identity_for(self._tensor), request)
        return self._inv(request)

    @outside_graphs
    def _inv(self, request: Request) -> Any:
        held, namespace, n = self._hold(), self._run.namespace, self._n
        x = namespace.empty((n, n), self.dtype)
        run = self._solver(namespace, n)
        solved = run(_core.factors_solve, held[0], 0, None, packed(namespace, x, self.dtype))
        found = conclude(solved, x, request)
        return (namespace.give(x), found) if request.report else namespace.give(x)

    def cholesky(self) -> Array:
        """L with A = L L^H. It raises `SolveError` unless the method is Cholesky's."""
        if namespace_of(self._tensor) is RECORDED:
            from . import _autograd

            return _autograd.cholesky_with(self._tensor, self._key)
        return self._cholesky()

    def _cholesky(self) -> Array:
        return self._copy_out(_core.factors_cholesky)

    @outside_graphs
    def _slogdet(self) -> Slogdet:
        namespace = self._run.namespace
        sign, log = determinant_of(self._run, self._hold()[0])
        return Slogdet(
            result_as(namespace, sign, self.dtype), result_as(namespace, log, real_part(self.dtype))
        )

    def slogdet(self) -> Slogdet:
        """As `stria.slogdet`."""
        if namespace_of(self._tensor) is RECORDED:
            from . import _autograd

            return Slogdet(*_autograd.slogdet_with(self._tensor, self._key))
        return self._slogdet()


def determinant_of(run: Runner, factors: _core.Factors) -> tuple[Array, Array]:
    """The sign and the logarithm, in double precision and in NumPy."""
    status, message, (sign, log) = run(_core.factors_determinant, factors)
    of_factors, doubt, report = run(_core.factors_report, factors)
    if status != "ok":
        judge(status, message, report_of(report))
    # The determinant of a triangle is the product of its diagonal, whatever its condition.
    elif of_factors == "ill_conditioned" and "triangular" not in report_of(report).method:
        warn(f"{doubt}, so its determinant may have no right digit", LinAlgWarning)
    return np.array(sign), np.array(log)


def result_as(namespace: ArrayNamespace, x: Array, dtype: DType) -> Array:
    """A result in that type. With no axes, it is a scalar if it is NumPy's."""
    x = namespace.adopt(x)
    x = namespace.give(namespace.copy(x if dtype.kind == "c" else x.real, dtype))
    return x[()] if isinstance(x, np.ndarray) else x


def open_matrix(run: Runner, a: Array | Source, columns: int = 0) -> View | _core.Source:
    """One matrix, to be factored and then applied to so many columns."""
    shape = a.shape
    n = require_square(shape)
    if len(shape) > 2:
        raise ValueError(f"the matrix has the shape {tuple(shape)}; lu_factor() takes stacks")
    if isinstance(a, Source):
        return a.open(a.dtype)
    run.is_watched = run.namespace.is_long(n, n / 3 + columns)
    return as_matrix(run.namespace, a, floating(run.namespace.dtype_of(a)))


def factorize_prepared(
    run: Runner, a: Array | Source, save: Path | None, resume: bool, check: bool
) -> Factors:
    matrix = open_matrix(run, a)
    has_budget = run.settings.memory or run.settings.gpu_memory
    if save is None and not has_budget and not isinstance(a, Source) and isinstance(matrix, tuple):
        return Factors(run, run(_core.factorize, matrix), None, None, check)
    path = None if save is None else os.fsencode(save)
    return Factors(run, run(_core.factorize_source, matrix, path, resume), a, save, check)


@outside_graphs
def factorize(
    a: Any,
    *,
    save: Path | None = None,
    resume: bool = False,
    check: bool = True,
    **options: Unpack[Options],
) -> Factors:
    """Factors one matrix, of any form that `solve` takes, and raises and warns as that does.

    With `save` the factors go into that file, and an interrupted run on the same matrix is
    continued. One that does not match is replaced; with `resume` it is an error instead.

    An array is copied, unless it is a memory map, or `memory`, `gpu_memory` or `save` is given.
    It must then stay unchanged while the factors are used.

    NaN, Inf or a matrix that is wrongly stated to be definite leaves no factors, and so raises
    even without `check`.
    """
    if resume and save is None:
        raise ValueError("resume needs the path that was given as save")
    namespace = namespace_of(a)
    if namespace is RECORDED:
        from . import _autograd

        return _autograd.factorize(a, save, resume, check, options)
    return factorize_prepared(*prepare(a, namespace, options), save, resume, check)


def open_factors(
    path: Path, a: Any = None, *, check: bool = True, **options: Unpack[Options]
) -> Factors:
    """Factors that `factorize` or `stria factor` saved. They are read as each solve needs them.

    Without `a`, the matrix that was factored, solves are neither refined nor checked against it.
    A `pivoting` or `structure` that contradicts the file raises ValueError.
    """
    if a is None:
        run, matrix = runner_for(namespace_of(), options), None
    else:
        run, a = prepare(a, namespace_of(a), options)
        matrix = open_matrix(run, a)
    factors = Factors(run, run(_core.factors_open, os.fsencode(path), matrix), a, path, check)

    method = factors.report.method
    structure = "definite" if "Cholesky" in method else "general"
    call = f"{os.fspath(path)} ({method})"
    if "partial pivoting" in method:
        run.refuse(call, "pivoting")
    if factors.shape[0] and options.get("structure") != structure:
        run.refuse(call, "structure")
    return factors
