"""Determinants, with the conventions of numpy.linalg."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core
from ._arrays import DOUBLE, INT32, Array, as_batch, floating, library_of, real_part, require_square
from ._context import DEFAULTS, Options, Runner
from ._errors import SolveError
from ._factors import Slogdet, factorize_prepared
from ._solve import prepare
from ._stacks import are_badly_scaled, describe, on_host

if TYPE_CHECKING:
    from typing_extensions import Unpack


def slogdet_of_one(run: Runner, a: Any) -> Slogdet:
    return factorize_prepared(run, a, None, resume=False, check=False).slogdet()


def review(run: Runner, a: Array, sign: Array, log: Array, info: Array) -> None:
    """The batched solver does not scale, so a zero or an overflow may be due to that alone."""
    library = run.library
    failed = library.xp.where((info < 0) | (sign == 0))[0]
    if not len(failed):
        return
    matrices = library.to_numpy(a[failed])
    chosen = np.flatnonzero(are_badly_scaled(matrices))
    if not len(chosen):
        return
    run = on_host(run)
    run.settings = run.settings._replace(pivoting=DEFAULTS.pivoting)  # as the batched one has it
    second = [slogdet_of_one(run, matrix) for matrix in matrices[chosen]]
    doubtful = failed[library.adopt(chosen)]
    sign[doubtful] = library.adopt(np.array([each.sign for each in second], matrices.dtype))
    log[doubtful] = library.adopt(np.array([each.logabsdet for each in second], DOUBLE))
    info[doubtful] = 0


def slogdet_of_stack(run: Runner, a: Array) -> Slogdet:
    library = run.library
    require_square(a.shape)
    stack = tuple(a.shape[:-2])
    dtype = floating(library.dtype_of(a))
    matrices = as_batch(library, a, dtype, stack)
    results = [library.empty(matrices[0].shape[:1], each) for each in (dtype, DOUBLE, INT32)]
    run.is_watched = library.gpu is None
    run(_core.batch_determinant, matrices, *map(library.address, results))
    review(run, matrices[0], *results)

    sign, log, info = (each.reshape(stack) for each in results)
    if (info < 0).any():
        raise SolveError(describe(library.to_numpy(info), "non_finite"))
    return Slogdet(library.give(sign), library.give(library.copy(log, real_part(dtype))))


def slogdet(a: Any, **options: Unpack[Options]) -> Slogdet:
    """The sign and the logarithm of the determinant, as `numpy.linalg.slogdet` gives them.

    A singular matrix gives 0 and -Inf. NaN or Inf raises `SolveError`.
    """
    run, matrix = prepare(a, library_of(a), {"skip_condition": True, **options})
    return (slogdet_of_stack if len(matrix.shape) > 2 else slogdet_of_one)(run, matrix)
