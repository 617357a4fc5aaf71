"""Determinants, with the conventions of numpy.linalg."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from . import _core
from ._arrays import DOUBLE, INT32, Array, as_batch, floating, library_of, real_part, require_square
from ._context import Options, Runner
from ._errors import SolveError
from ._factors import Slogdet, factorize_prepared
from ._solve import prepare
from ._stacks import describe

if TYPE_CHECKING:
    from typing_extensions import Unpack


def slogdet_of_one(run: Runner, a: Any) -> Slogdet:
    return factorize_prepared(run, a, None, resume=False, check=False).slogdet()


def slogdet_of_stack(run: Runner, a: Array) -> Slogdet:
    library = run.library
    require_square(a.shape)
    stack = tuple(a.shape[:-2])
    dtype = floating(library.dtype_of(a))
    matrices = as_batch(library, a, dtype, stack)
    results = [library.empty(matrices[0].shape[:1], each) for each in (dtype, DOUBLE, INT32)]
    status = run(_core.batch_determinant, matrices, *map(library.address, results))[0]

    sign, log, info = (each.reshape(stack) for each in results)
    if status != "ok":
        raise SolveError(describe(library.to_numpy(info), "non_finite"))
    return Slogdet(library.give(sign), library.give(library.copy(log, real_part(dtype))))


def slogdet(a: Any, **options: Unpack[Options]) -> Slogdet:
    """The sign and the logarithm of the determinant, as `numpy.linalg.slogdet` gives them.

    A singular matrix gives 0 and -Inf. NaN or Inf raises `SolveError`.
    """
    run, matrix = prepare(a, library_of(a), {"skip_condition": True, **options})
    return (slogdet_of_stack if len(matrix.shape) > 2 else slogdet_of_one)(run, matrix)
