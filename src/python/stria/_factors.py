"""Checked factorizations, for many solves and saved in files."""

from __future__ import annotations

import functools
import os
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, overload

import numpy as np

from . import _core
from ._arrays import (
    COMPLEX_FLOAT,
    DTYPES,
    HOST,
    Array,
    DType,
    Library,
    View,
    as_columns,
    as_matrix,
    floating,
    library_of,
    packed,
    real_part,
    require_square,
)
from ._context import Options, Path, Runner, choice, runner_for
from ._errors import ANSWERED, SolveError, judge
from ._reports import Report, report_of
from ._solve import prepare, solve_columns
from ._sources import Source, is_mapped_from, is_path, read

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack


class Slogdet(NamedTuple):
    """det A = sign * exp(logabsdet)."""

    sign: Array
    logabsdet: Array


class Factors:
    """A factored matrix, from `factorize` or `open_factors`. Its solves are checked and refined.

    `report` has the figures of the factorization, and `dtype` is the type of the matrix.
    """

    def __init__(self, run: Runner, made: _core.Factored, matrix: object, check: bool) -> None:
        status, message, (handle, code, figures) = made
        self.report = report_of(figures)
        if handle is None:
            raise SolveError(message, self.report)
        if check:
            judge(status, message, self.report)
        self.dtype: DType = DTYPES[code]
        self._run = run
        # The library goes on reading the matrix, so a call holds both, even if it is closed.
        self._held: tuple[_core.Factors, object] | None = (handle, matrix)

    def __repr__(self) -> str:
        return f"<stria.Factors of size {self.report.n}: {self.report.method}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Frees the memory and the files now, rather than with the last reference."""
        self._held = None

    def _hold(self) -> tuple[_core.Factors, object]:
        if self._held is None:
            raise ValueError("these factors have been closed")
        return self._held

    def _solve(self, library: Library, operation: int, b: View | None, x: View) -> _core.Solved:
        held = self._hold()
        run = self._run.on(library)
        run.is_watched |= library.is_long(self.report.n, x[0].shape[1])
        return run(_core.factors_solve, held[0], operation, b, x)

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
        library = library_of(b)
        b = library.adopt(read(b) if is_path(b) else b)
        columns = as_columns(b, self.report.n)
        dtype = self.dtype
        given = floating(library.dtype_of(b))
        if given.kind == "c":
            dtype = np.promote_types(dtype, COMPLEX_FLOAT)
        if not np.can_cast(given, dtype) and self.report.n:
            check_rounding(library.to_numpy(columns), given, self.report.rcond)

        solver = functools.partial(self._solve, library, choice("trans", trans, (0, 1, 2)))
        x, figures = solve_columns(library, solver, columns, (self.dtype, dtype), check)
        x = library.give(x[:, 0] if b.ndim == 1 else x)
        return (x, report_of(figures)) if report else x

    @overload
    def inv(self, *, report: Literal[False] = ..., check: bool = ...) -> Array: ...
    @overload
    def inv(self, *, report: Literal[True], check: bool = ...) -> tuple[Array, Report]: ...
    def inv(self, *, report: bool = False, check: bool = True) -> Any:
        """As `stria.inv`. The inverse is the kind of array that the matrix was."""
        library = self._run.library
        x = library.empty((self.report.n,) * 2, self.dtype)
        status, message, figures = self._solve(library, 0, None, packed(library, x, self.dtype))
        if check:
            judge(status, message, report_of(figures))
        if status not in ANSWERED:
            x[...] = np.nan
        return (library.give(x), report_of(figures)) if report else library.give(x)

    def slogdet(self) -> Slogdet:
        """As `stria.slogdet`, to the precision of the factors."""
        status, message, (sign, log) = self._run(_core.factors_determinant, self._hold()[0])
        judge(status, message, self.report)
        return Slogdet(
            scalar(self._run.library, sign if self.dtype.kind == "c" else sign.real, self.dtype),
            scalar(self._run.library, log, real_part(self.dtype)),
        )


def check_rounding(b: Array, dtype: DType, rcond: float) -> None:
    """Refuses right-hand sides, in host memory, that single precision cannot hold."""
    columns = np.moveaxis(b, -2, 0).reshape(b.shape[-2], -1)
    runner_for(HOST, {})(_core.check_rounding, as_matrix(HOST, columns, dtype), rcond)


def scalar(library: Library, value: complex, dtype: DType) -> Array:
    """A scalar of NumPy, or an array with no axes of any other library."""
    x = library.give(library.adopt(np.array(value, dtype)))
    return x[()] if isinstance(x, np.ndarray) else x


def open_matrix(run: Runner, a: Array | Source) -> View | _core.Source:
    n = require_square(a.shape)
    if len(a.shape) > 2:
        raise ValueError(f"the matrix has the shape {tuple(a.shape)}; lu_factor() takes stacks")
    if isinstance(a, Source):
        return a.open(a.dtype)
    run.is_watched = run.library.is_long(n, n)
    return as_matrix(run.library, a, floating(run.library.dtype_of(a)))


def factorize_prepared(
    run: Runner, a: Array | Source, save: Path | None, resume: bool, check: bool
) -> Factors:
    matrix = open_matrix(run, a)
    has_budget = run.settings.memory or run.settings.gpu_memory
    if save is None and not has_budget and not isinstance(a, Source) and isinstance(matrix, tuple):
        return Factors(run, run(_core.factorize, matrix), None, check)
    path = None if save is None else os.fsencode(save)
    return Factors(run, run(_core.factorize_source, matrix, path, resume), a, check)


def factorize(
    a: Any,
    *,
    save: Path | None = None,
    resume: bool = False,
    check: bool = True,
    **options: Unpack[Options],
) -> Factors:
    """Factors one matrix, of any form that `solve` takes, and raises and warns as that does.

    With `save` the factors go into that file. A run that was interrupted is continued if it suits
    the job; if it does not, it is replaced, or with `resume` refused. An array is copied, unless it
    is a memory map or there is a budget or a file: then it must stay unchanged while the factors
    are used.
    """
    if resume and save is None:
        raise ValueError("resume needs the path that was given as save")
    if save is not None and is_mapped_from(a, save):
        raise ValueError(f"{save} is the matrix's own file")
    return factorize_prepared(*prepare(a, library_of(a), options), save, resume, check)


def open_factors(
    path: Path, a: Any = None, *, check: bool = True, **options: Unpack[Options]
) -> Factors:
    """Factors that `factorize` or `stria factor` saved. They are read as each solve needs them.

    Without `a`, the matrix that was factored, solves are neither refined nor checked against it.
    """
    if a is None:
        run, matrix = runner_for(library_of(), options), None
    else:
        run, a = prepare(a, library_of(a), options)
        matrix = open_matrix(run, a)
    return Factors(run, run(_core.factors_open, os.fsencode(path), matrix), a, check)
