"""The derivatives of the operators, in both modes and to any order.

Each is made of the operators themselves, so it reuses their factors and is checked as they are.
An operator alone has no forward mode, and no derivative under torch.func; these classes add both.
"""

import functools
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.autograd import Function, forward_ad

from . import _operators


def save(ctx: Any, *tensors: Tensor | None) -> None:
    ctx.save_for_backward(*tensors)
    ctx.save_for_forward(*tensors)


def nestable(rule: Callable[..., Any]) -> Callable[..., Any]:
    """A forward rule of `ctx`, the saved tensors and the tangents, that may be differentiated too.

    PyTorch turns forward mode off in such a rule, so that jacfwd(jacfwd(f)) would be wrong.
    """

    @functools.wraps(rule)
    def jvp(ctx: Any, *tangents: Tensor | None) -> Any:
        saved = [x if x is None else forward_ad.unpack_dual(x).primal for x in ctx.saved_tensors]
        with forward_ad._set_fwd_grad_enabled(True):
            return rule(ctx, saved, *tangents)

    return jvp


def gradient_for(x: Tensor, dx: Tensor) -> Tensor:
    """Undoes the broadcasting of `x`, and its use in complex arithmetic."""
    return (dx if x.is_complex() else dx.real).sum_to_size(x.shape)


def operated(a: Tensor, trans: int) -> Tensor:
    return (a, a.mT, a.mH)[trans]


def identity_for(a: Tensor) -> Tensor:
    return torch.eye(a.shape[-1], dtype=a.dtype, device=a.device)


class Solve(Function):
    """X = op(A)^-1 B."""

    @staticmethod
    def forward(
        a: Tensor | None, b: Tensor, key: Tensor | None, trans: int, keywords: str
    ) -> Tensor:
        return _operators.solve(a, b, key, trans, keywords)

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
        a, b, key, ctx.trans, ctx.keywords = inputs
        ctx.shape_of_b = b.shape
        save(ctx, a, key, output)

    @staticmethod
    def backward(ctx: Any, dx: Tensor) -> tuple[Tensor | None, ...]:
        """dB = op(A)^-H dX, and op(dA) = -dB X^H."""
        a, key, x = ctx.saved_tensors
        if ctx.trans == 1:
            db = Solve.apply(a, dx.conj(), key, 0, ctx.keywords).conj()
        else:
            db = Solve.apply(a, dx, key, 2 - ctx.trans, ctx.keywords)
        da = gradient_for(a, operated(-db @ x.mH, ctx.trans)) if ctx.needs_input_grad[0] else None
        return da, db.sum_to_size(ctx.shape_of_b), None, None, None

    @staticmethod
    @nestable
    def jvp(ctx: Any, saved: list[Any], da: Tensor | None, db: Tensor, *others: None) -> Tensor:
        """dX = op(A)^-1 (dB - op(dA) X)."""
        a, key, x = saved
        residual = db if da is None else db - operated(da, ctx.trans).to(x.dtype) @ x
        return Solve.apply(a, residual, key, ctx.trans, ctx.keywords)


class Slogdet(Function):
    """log det A = log(sign) + logabsdet, whose differential is trace(A^-1 dA)."""

    @staticmethod
    def forward(a: Tensor, key: Tensor | None, keywords: str) -> tuple[Tensor, Tensor]:
        sign, log = _operators.slogdet(a, key, keywords)
        return sign, log

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: tuple[Tensor, Tensor]) -> None:
        a, key, ctx.keywords = inputs
        save(ctx, a, key, output[0])

    @staticmethod
    def backward(ctx: Any, dsign: Tensor, dlog: Tensor) -> tuple[Tensor | None, ...]:
        a, key, sign = ctx.saved_tensors
        weight = torch.complex(dlog, (dsign * sign.conj()).imag) if a.is_complex() else dlog
        inverse = Solve.apply(a, identity_for(a), key, 2, ctx.keywords)
        return weight[..., None, None] * inverse, None, None

    @staticmethod
    @nestable
    def jvp(ctx: Any, saved: list[Any], da: Tensor, *others: None) -> tuple[Tensor, Tensor]:
        a, key, sign = saved
        trace = Solve.apply(a, da, key, 0, ctx.keywords).diagonal(0, -2, -1).sum(-1)
        return (trace - trace.real) * sign, trace.real.clone()


def half_of(a: Tensor, lower: bool, unit: bool) -> Tensor:
    """The entries that a triangular solve reads."""
    return a.tril(-1 if unit else 0) if lower else a.triu(1 if unit else 0)


class SolveTriangular(Function):
    """X = T^-1 B, where T is one triangle of A."""

    @staticmethod
    def forward(a: Tensor, b: Tensor, lower: bool, unit: bool, keywords: str) -> Tensor:
        return _operators.solve_triangular(a, b, lower, unit, keywords)

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
        a, b, ctx.lower, ctx.unit, ctx.keywords = inputs
        ctx.shape_of_b = b.shape
        save(ctx, a, output)

    @staticmethod
    def backward(ctx: Any, dx: Tensor) -> tuple[Tensor | None, ...]:
        """dB = T^-H dX, and dT = -dB X^H."""
        a, x = ctx.saved_tensors
        db = SolveTriangular.apply(a.mH, dx, not ctx.lower, ctx.unit, ctx.keywords)
        da = None
        if ctx.needs_input_grad[0]:
            da = gradient_for(a, half_of(-db @ x.mH, ctx.lower, ctx.unit))
        return da, db.sum_to_size(ctx.shape_of_b), None, None, None

    @staticmethod
    @nestable
    def jvp(ctx: Any, saved: list[Any], da: Tensor, db: Tensor, *others: None) -> Tensor:
        """dX = T^-1 (dB - dT X)."""
        a, x = saved
        residual = db - half_of(da, ctx.lower, ctx.unit) @ x
        return SolveTriangular.apply(a, residual, ctx.lower, ctx.unit, ctx.keywords)


def between_inverses(t: Tensor, lower: bool, s: Tensor, keywords: str) -> Tensor:
    """T^-1 S T^-H."""
    half_done = SolveTriangular.apply(t, s.mH, lower, False, keywords)
    return SolveTriangular.apply(t, half_done.mH, lower, False, keywords)


def lower_half(s: Tensor) -> Tensor:
    """The lower triangle, with half of the diagonal."""
    return (s.tril() + s.tril(-1)) / 2


class Cholesky(Function):
    """A = L L^H. As in torch.linalg, A is taken to be Hermitian, and so is its gradient."""

    @staticmethod
    def forward(a: Tensor, key: Tensor | None, keywords: str) -> Tensor:
        return _operators.cholesky(a, key, keywords)

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
        ctx.keywords = inputs[2]
        save(ctx, output)

    @staticmethod
    def backward(ctx: Any, dl: Tensor) -> tuple[Tensor, None, None]:
        """dA = L^-H S L^-1, where S is the Hermitian part of lower_half(L^H dL)."""
        (factor,) = ctx.saved_tensors
        half = lower_half(factor.mH @ dl)
        return between_inverses(factor.mH, False, (half + half.mH) / 2, ctx.keywords), None, None

    @staticmethod
    @nestable
    def jvp(ctx: Any, saved: list[Any], da: Tensor, *others: None) -> Tensor:
        """dL = L lower_half(L^-1 dA L^-H)."""
        (factor,) = saved
        return factor @ lower_half(between_inverses(factor, True, da, ctx.keywords))


# Each with the number of its leading arguments that are stacks.
OPERATORS = (
    (_operators.solve, Solve, 2),
    (_operators.slogdet, Slogdet, 1),
    (_operators.solve_triangular, SolveTriangular, 2),
    (_operators.cholesky, Cholesky, 1),
)
for operator, function, stacks in OPERATORS:
    function.vmap = staticmethod(_operators.vmap_rule(function.apply, stacks))
    # A traced graph holds the bare operator.
    operator.register_vmap(_operators.vmap_rule(operator, stacks))
    operator.register_autograd(function.backward, setup_context=function.setup_context)
