"""Determinants, with the conventions of numpy.linalg and the keywords of scipy.linalg."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core
from ._arrays import (
    DOUBLE,
    INT32,
    RECORDED,
    Array,
    DType,
    as_batch,
    floating,
    namespace_of,
    real_part,
    require_square,
)
from ._context import OUT_OF_CORE, Options, Runner
from ._errors import SolveError, judge
from ._factors import Slogdet, determinant_of, open_matrix, result_as
from ._reports import report_of
from ._sources import Source, prepare
from ._stacks import Tally
from ._structure import whole_stack

if TYPE_CHECKING:
    from typing_extensions import Unpack


def slogdet_of_one(run: Runner, a: Array | Source, check_finite: bool) -> tuple[Array, Array]:
    matrix = open_matrix(run, a)  # which the factors borrow
    status, message, (factors, _, report) = run(_core.factorize_source, matrix, None, False)
    if factors is not None:
        return determinant_of(run, factors)
    if check_finite or status != "non_finite":
        raise SolveError(message, report_of(report))
    return np.array(complex(np.nan)), np.array(np.nan)


def slogdet_of_stack(
    run: Runner, a: Array, dtype: DType, check_finite: bool
) -> tuple[Array, Array]:
    namespace = run.namespace
    run.refuse("a stack", "pivoting", "stripe_width", *OUT_OF_CORE)
    require_square(a.shape)
    stack = tuple(a.shape[:-2])
    matrices = as_batch(namespace, whole_stack(run, a), dtype, stack)
    results = [namespace.empty(matrices[0].shape[:1], each) for each in (dtype, DOUBLE, INT32)]
    tally = Tally(*run(_core.batch_determinant, matrices, *map(namespace.address, results))[2])

    sign, log, _ = (each.reshape(stack) for each in results)
    if tally.failures and (check_finite or tally.status != "non_finite"):
        judge(tally.status, tally.describe(stack), None)
    return sign, log


def slogdet_prepared(
    run: Runner, a: Array | Source, check_finite: bool
) -> tuple[Array, Array, DType]:
    """The sign, the logarithm in double precision, and the type of the matrix."""
    run.refuse("a determinant", "precision")
    dtype = a.dtype if isinstance(a, Source) else floating(run.namespace.dtype_of(a))
    if len(a.shape) > 2:
        return *slogdet_of_stack(run, a, dtype, check_finite), dtype
    return *slogdet_of_one(run, a, check_finite), dtype


def slogdet(
    a: Any, overwrite_a: bool = False, check_finite: bool = True, **options: Unpack[Options]
) -> Slogdet:
    """The sign and the logarithm of the determinant, as `numpy.linalg.slogdet` gives them.

    A zero pivot gives 0 and -Inf. Any other matrix that is singular to working precision gives a
    `LinAlgWarning`, unless it is triangular or in a stack, or `skip_condition` is set.

    NaN or Inf raises `SolveError`, or without `check_finite` gives NaN. `overwrite_a` saves no
    memory, as the factors are checked against A.
    """
    namespace = namespace_of(a)
    if namespace is RECORDED:
        from . import _autograd

        return Slogdet(*_autograd.slogdet(a, check_finite, options))

    sign, log, dtype = slogdet_prepared(*prepare(a, namespace, options), check_finite)
    return Slogdet(result_as(namespace, sign, dtype), result_as(namespace, log, real_part(dtype)))


def det(
    a: Any, overwrite_a: bool = False, check_finite: bool = True, **options: Unpack[Options]
) -> Array:
    """The determinant, as `numpy.linalg.det` gives it. The arguments are those of `slogdet`.

    The determinant of a large matrix easily overflows or underflows; `slogdet` does not.
    """
    namespace = namespace_of(a)
    if namespace is RECORDED:
        sign, log = slogdet(a, overwrite_a, check_finite, **options)
        return sign * log.exp()

    sign, log, dtype = slogdet_prepared(*prepare(a, namespace, options), check_finite)
    return result_as(
        namespace, namespace.adopt(sign) * namespace.xp.exp(namespace.adopt(log)), dtype
    )
