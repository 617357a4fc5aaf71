"""What the unchecked calls share, which work in place as LAPACK's do."""

import functools
import math

import numpy as np

from . import _core
from ._arrays import (
    COMPLEX_DOUBLE,
    COMPLEX_FLOAT,
    DOUBLE,
    FLOAT,
    INT32,
    Array,
    ArrayNamespace,
    DType,
    Order,
    View,
    as_batch,
    matrix_view,
    packed,
    stack_of,
)
from ._context import OUT_OF_CORE, Options, Runner, runner_for

THREADED_ENTRIES = 1 << 15  # from which a copy is worth sharing among threads


def in_place_runner(call: str, namespace: ArrayNamespace, options: Options) -> Runner:
    run = runner_for(namespace, options, is_watched=False)
    run.refuse(call, "precision", "structure", *OUT_OF_CORE)
    return run


@functools.cache
def lapack_type(*dtypes: DType) -> DType:
    """SciPy's choice: single precision if that holds every value, as it does those of int16."""
    for dtype in dtypes:
        if dtype.kind not in "biufc":
            raise TypeError(f"array type {dtype} is unsupported")
    is_single = all(np.can_cast(dtype, COMPLEX_FLOAT) for dtype in dtypes)
    if any(dtype.kind == "c" for dtype in dtypes):
        return COMPLEX_FLOAT if is_single else COMPLEX_DOUBLE
    return FLOAT if is_single else DOUBLE


def require_finite(namespace: ArrayNamespace, name: str, x: Array) -> None:
    if not namespace.is_finite(x):
        raise ValueError(f"{name} must not contain infs or NaNs")


def copy_of(run: Runner, x: Array, dtype: DType, order: Order) -> View:
    """NumPy would copy on one thread, and PyTorch's would go on spinning beside Stria's."""
    namespace = run.namespace
    is_shared = namespace.gpu is None and math.prod(x.shape) >= THREADED_ENTRIES
    source = matrix_view(namespace, x, dtype) if is_shared else None
    if source is None:
        return packed(namespace, namespace.copy(x, dtype, order), dtype)

    workspace = (
        namespace.empty(x.shape[::-1], dtype).T if order == "F" else namespace.empty(x.shape, dtype)
    )
    target = packed(namespace, workspace, dtype)
    run(_core.copy_matrix, source, target)
    return target


def to_overwrite(run: Runner, x: Array, dtype: DType, is_allowed: bool, order: Order = "F") -> View:
    """A view of the matrix itself if that may be and can be, or else of a copy."""
    view = matrix_view(run.namespace, x, dtype) if is_allowed else None
    if view is None:
        return copy_of(run, x, dtype, order)
    run.namespace.overwritten(x)
    return view


def substitute_stack(
    run: Runner, operation: int, lu: Array, pivots: Array, b: Array, dtype: DType
) -> Array:
    namespace = run.namespace
    stack = stack_of(lu.shape[:-2], pivots.shape[:-1], b.shape[:-2])
    factors, rhs = (as_batch(namespace, each, dtype, stack) for each in (lu, b))
    pivots = namespace.copy(namespace.xp.broadcast_to(pivots, (*stack, lu.shape[-1])), INT32)
    x = namespace.empty(rhs[0].shape, dtype)
    run.is_watched = namespace.gpu is None
    answers = packed(namespace, x, dtype)
    run(_core.batch_substitute, operation, factors, namespace.address(pivots), rhs, answers)
    return x.reshape(*stack, *b.shape[-2:])
