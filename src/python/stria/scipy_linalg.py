"""Stria's solvers with the defaults of scipy.linalg, where those differ from NumPy's.

>>> from stria.scipy_linalg import cholesky, solve  # was: from scipy.linalg import ...

`cholesky` gives the upper factor, `det` is in double precision, `solve`, `cholesky` and
`cho_factor` take a scalar for the matrix, `lstsq` takes stacks, and arrays are converted to the
type that SciPy would compute in. Stria's own keywords, such as `report` and `device`, work
here too.

Any other name, such as `eigh`, is SciPy's own, so this module can stand for all of scipy.linalg.
"""

import importlib.util
from typing import Any

import numpy as np
from numpy.linalg import LinAlgError

import stria

from ._arrays import COMPLEX_DOUBLE, DOUBLE, HOST, Array, namespace_of, stack_of
from ._cholesky import cho_solve
from ._errors import LinAlgWarning
from ._in_place import lapack_type
from ._lu import lu_factor, lu_solve
from ._sources import is_source
from ._triangular import solve_triangular

__all__ = [
    "LinAlgError",
    "LinAlgWarning",
    "cho_factor",
    "cho_solve",
    "cholesky",
    "det",
    "inv",
    "lstsq",
    "lu_factor",
    "lu_solve",
    "solve",
    "solve_triangular",
]


def __getattr__(name: str) -> Any:
    if not name.startswith("_") and importlib.util.find_spec("scipy"):
        return getattr(importlib.import_module("scipy.linalg"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def is_numpys(*arrays: Any) -> bool:
    """Whether SciPy would take them. Tensors, files and the like go to Stria as they are."""
    return namespace_of(*arrays) is HOST and not any(map(is_source, arrays))


def converted(*arrays: Any) -> list[Any]:
    """In the types that SciPy computes in: those of LAPACK, and double for the rest."""
    if not is_numpys(*arrays):
        return list(arrays)
    given = [HOST.adopt(x) for x in arrays]
    np.result_type(*given)  # raises TypeError for kinds that do not mix
    if given[0].dtype.kind in "SU" or any(x.dtype.kind in "OV" for x in given):
        raise ValueError(f"the types {', '.join(str(x.dtype) for x in given)} are not numbers")
    types = [x.dtype if x.dtype.kind in "biufc" else DOUBLE for x in given]
    common = lapack_type(*types)
    real = np.finfo(common).dtype
    return [x.astype(common if x.dtype.kind == "c" else real, copy=False) for x in given]


def solve(a: Any, b: Any, *args: Any, **keywords: Any) -> Any:
    """As `stria.solve`. A matrix of one entry divides a `b` of any shape."""
    a, b = converted(a, b)
    if not is_numpys(a, b) or a.size != 1 or a.ndim > 2:
        return stria.solve(a, b, *args, **keywords)
    b = np.atleast_1d(b)
    result = stria.solve(a.reshape(1, 1), b.reshape(1, -1), *args, **keywords)
    if keywords.get("report"):
        return result[0].reshape(b.shape), result[1]
    return result.reshape(b.shape)


def inv(a: Any, *args: Any, **keywords: Any) -> Any:
    """As `stria.inv`."""
    return stria.inv(*converted(a), *args, **keywords)


def det(a: Any, *args: Any, **keywords: Any) -> Array:
    """As `stria.det`, in double precision."""
    if is_numpys(a):
        a = HOST.adopt(a)
        a = a.astype(COMPLEX_DOUBLE if a.dtype.kind == "c" else DOUBLE, casting="safe", copy=False)
    return stria.det(a, *args, **keywords)


def with_two_axes(a: Any) -> Any:
    """Converted, and a matrix even if it is one number."""
    return np.atleast_2d(*converted(a)) if is_numpys(a) else a


def cholesky(a: Any, lower: bool | None = None, *args: Any, **keywords: Any) -> Array:
    """As `stria.cholesky`, but U with A = U^H U by default."""
    if lower is None:
        keywords.setdefault("upper", True)
    return stria.cholesky(with_two_axes(a), lower, *args, **keywords)


def cho_factor(a: Any, *args: Any, **keywords: Any) -> tuple[Array, bool]:
    """As `stria.cho_factor`."""
    return stria.cho_factor(with_two_axes(a), *args, **keywords)


def lstsq(
    a: Any,
    b: Any,
    cond: float | None = None,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
    lapack_driver: str | None = None,
    **keywords: Any,
) -> Any:
    """As `stria.lstsq`, but it takes stacks, and the residual of a vector is a scalar."""
    a, b = converted(a, b)
    keywords.update(cond=cond, check_finite=check_finite, lapack_driver=lapack_driver)

    def fit(a: Any, b: Any) -> Any:
        outcome = stria.lstsq(a, b, **keywords)
        result = outcome[0] if keywords.get("report") else outcome
        if result.x.ndim == 1 and len(result.residuals):
            result.residuals = result.residuals[0]
        return outcome

    def fit_in_stack(a: Any, b: Any) -> Any:
        x, residuals, rank, s = fit(a, b)
        if rank < a.shape[1] < a.shape[0]:  # it has no residuals, but the others may
            residuals = np.full(b.shape[1:], np.nan, s.dtype)
        return x, residuals, rank, s

    if not is_numpys(a, b) or max(a.ndim, b.ndim) <= 2 or keywords.get("report"):
        return fit(a, b)

    stack = stack_of(a.shape[:-2], b.shape[:-2])
    a, b = (np.broadcast_to(x, (*stack, *x.shape[-2:])) for x in (a, b))
    fields = zip(*(fit_in_stack(a[index], b[index]) for index in np.ndindex(stack)), strict=True)
    return tuple(np.reshape(each, (*stack, *np.shape(each[0]))) for each in fields)
