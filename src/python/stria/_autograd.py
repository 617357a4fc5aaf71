"""The public calls for tensors that PyTorch records, in terms of differentiable operators.

This is imported only once a call has been given such a tensor.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from . import _operators
from ._arrays import HOST, DType, as_columns, floating, owner_of, require_square
from ._columns import Request, promoted
from ._context import Options, Path, runner_for
from ._derivatives import Cholesky, Slogdet, Solve, SolveTriangular, operated
from ._factors import Factors
from ._in_place import lapack_type
from ._operators import encode, key_for, listening
from ._solve import require_real_if_transposed
from ._structure import completed, in_our_terms
from ._torch import TO_TORCH, Torch

ANY_TENSOR = Torch(None, borrows=False)  # for what does not depend on the device


def tensors_of(*arrays: Any) -> list[Tensor]:
    """On one device, with their history."""
    return [Torch(owner_of(*arrays).gpu, borrows=False).tensor_to_keep(x) for x in arrays]


def as_floating(a: Tensor) -> Tensor:
    require_square(a.shape)
    return a.to(TO_TORCH[floating(ANY_TENSOR.dtype_of(a))])


def as_read(a: Tensor, options: Options) -> Tensor:
    """The whole matrix, so that the gradient goes to the entries that its structure has."""
    return completed(torch, a, options.get("structure", "auto"), lower=True)


def identity_for(a: Tensor) -> Tensor:
    dtype = a.dtype if a.is_floating_point() or a.is_complex() else torch.float64
    return torch.eye(require_square(a.shape), dtype=dtype, device=a.device)


def key_of(a: Tensor, b: Tensor, options: Options) -> Tensor | None:
    """Factors one matrix ahead of its use, unless no derivative will need the factors again."""
    if a.ndim > 2 or (torch.compiler.is_compiling() and not (a.requires_grad or b.requires_grad)):
        return None
    return _operators.factorize(a.detach(), encode(Request(check=False), options))


def solve_recorded(
    a: Tensor | None,
    b: Tensor,
    key: Tensor | None,
    n: int,
    request: Request,
    options: Options,
    dtype: DType,
) -> Any:
    """`dtype` is that of the answer."""
    keywords = encode(request, options, dtype=dtype.name)
    with listening(options) as listener:
        x = Solve.apply(a, as_columns(b, n), key, request.trans, keywords)
    x = x[..., 0] if b.ndim == 1 else x
    if request.report and listener.report is None:
        raise TypeError("a traced call has no report")
    return (x, listener.report) if request.report else x


def solve_system(
    a: Any, b: Any, assume_a: str | None, lower: bool, fields: tuple[Any, ...], options: Options
) -> Any:
    request = Request(*fields)
    a, b = tensors_of(a, b)
    n = require_square(a.shape)
    if request.trans:
        require_real_if_transposed(a.is_complex())
    types = promoted(ANY_TENSOR.dtype_of(a), ANY_TENSOR.dtype_of(b))
    a, b = a.to(TO_TORCH[types.matrix]), b.to(TO_TORCH[types.answer])
    if assume_a is not None:
        runner_for(HOST, options).refuse("a call with assume_a", "structure")
        a, structure = in_our_terms(torch, a, assume_a, lower)
        options = {**options, "structure": structure}
    a = as_read(a, options)
    with listening(options):
        key = key_of(a, b, options)
    return solve_recorded(a, b, key, n, request, options, types.answer)


def in_graph(function: Any, needs_python: bool) -> Any:
    """How torch.compile is to take a function: whole, or as the end of its graph."""
    return torch.compiler.disable(function) if needs_python else function


def solve(
    a: Any, b: Any, assume_a: str | None, lower: bool, request: Request, options: Options
) -> Any:
    fields = (request.report, request.check, request.check_finite, request.trans)
    call = in_graph(solve_system, request.report or options.get("progress") is not None)
    return call(a, b, assume_a, lower, fields, options)


def inv(a: Tensor, assume_a: str | None, lower: bool, request: Request, options: Options) -> Any:
    return solve(a, identity_for(a), assume_a, lower, request, options)


def slogdet(a: Tensor, check_finite: bool, options: Options) -> tuple[Tensor, Tensor]:
    runner_for(HOST, options).refuse("a determinant", "precision")
    a = as_read(as_floating(*tensors_of(a)), options)
    with listening(options):
        keywords = encode(Request(check_finite=check_finite), options)
        sign, log = Slogdet.apply(a, key_of(a, a, options), keywords)
    return sign, log


def cholesky(a: Tensor, lower: bool, check_finite: bool, options: Options) -> Tensor:
    a = as_floating(*tensors_of(a))
    with listening(options):
        keywords = encode(Request(check_finite=check_finite), options)
        factor = Cholesky.apply(a if lower else a.mH, None, keywords)
    return factor if lower else factor.mH


def solve_triangular(
    a: Any, b: Any, trans: int, lower: bool, unit: bool, check_finite: bool, options: Options
) -> Tensor:
    a, b = tensors_of(a, b)
    dtype = TO_TORCH[lapack_type(ANY_TENSOR.dtype_of(a), ANY_TENSOR.dtype_of(b))]
    columns = as_columns(b, require_square(a.shape)).to(dtype)
    with listening(options):
        keywords = encode(Request(check_finite=check_finite), options)
        a, lower = operated(a.to(dtype), trans), lower != (trans > 0)
        x = SolveTriangular.apply(a, columns, lower, unit, keywords)
    return x[..., 0] if b.ndim == 1 else x


def factorize(a: Tensor, save: Path | None, resume: bool, check: bool, options: Options) -> Factors:
    a = as_read(as_floating(*tensors_of(a)), options)
    with listening(options) as listener:
        keywords = encode(Request(check=check), options, save=save, resume=resume)
        key = _operators.factorize(a.detach(), keywords)
    if listener.factors is None:
        raise TypeError(
            "factorize() needs the values of one matrix: in vmap or a trace, use solve()"
        )
    listener.factors._tensor, listener.factors._key = a, key
    return listener.factors


@torch.compiler.disable
def key_of_factors(factors: Factors) -> Tensor:
    factors._hold()
    if factors._key is None:
        factors._key = key_for(factors)
    return factors._key


def solve_with(factors: Factors, b: Any, request: Request) -> Any:
    key = key_of_factors(factors) if factors._key is None else factors._key
    fields = (request.report, request.check, request.check_finite, request.trans)
    call = in_graph(solve_factored, request.report)
    return call(factors._tensor, b, key, factors.shape[0], factors.dtype.char, fields)


def solve_factored(
    a: Tensor | None, b: Any, key: Tensor, n: int, typecode: str, fields: tuple[Any, ...]
) -> Any:
    b = tensors_of(b, a)[0] if a is not None else b
    types = promoted(np.dtype(typecode), ANY_TENSOR.dtype_of(b))
    b = b.to(TO_TORCH[types.answer])  # the library rounds it, where that is safe
    return solve_recorded(a, b, key, n, Request(*fields), {}, types.answer_from_factors)


def slogdet_with(a: Tensor, key: Tensor) -> tuple[Tensor, Tensor]:
    sign, log = Slogdet.apply(a, key, encode(Request(), {}))
    return sign, log


def cholesky_with(a: Tensor, key: Tensor) -> Tensor:
    return Cholesky.apply(a, key, encode(Request(), {}))


# torch.compile then leaves these to the tracer of its back end, which can follow them.
for function in (
    solve_system,
    solve_factored,
    slogdet,
    slogdet_with,
    cholesky,
    cholesky_with,
    solve_triangular,
):
    torch.compiler.allow_in_graph(function)
