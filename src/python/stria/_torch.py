"""PyTorch's tensors. This is imported only once a call has been given one."""

import cmath
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch.autograd.forward_ad import unpack_dual

from . import _core
from ._arrays import HOST, TYPES, Array, DType, Library, Order, View, gpu_of, in_native_order

NAMES = (
    *("bool", "uint8", "uint16", "uint32", "uint64", "int8", "int16", "int32", "int64"),
    *("float16", "float32", "float64", "complex64", "complex128"),
)
TO_TORCH = {np.dtype(name): getattr(torch, name) for name in NAMES if hasattr(torch, name)}
TO_NUMPY = {theirs: ours for ours, theirs in TO_TORCH.items()}


class Torch(Library):
    xp = torch

    def __init__(self, gpu: int | None, borrows: bool) -> None:
        self.gpu = gpu
        self.borrows = borrows
        self.device = torch.device("cpu") if gpu is None else torch.device("cuda", gpu)

    def stream(self) -> int:
        return 0 if self.gpu is None else int(torch.cuda.current_stream(self.gpu).cuda_stream)

    def wait(self) -> None:
        torch.cuda.current_stream(self.gpu).synchronize()

    def tensor_of(self, x: Array) -> Array:
        """`x` on this library's device, with its history."""
        if not isinstance(x, torch.Tensor):
            if gpu_of(x) is not None:
                return torch.from_dlpack(x)
            x = torch.from_numpy(
                np.require(in_native_order(HOST.adopt(x)), requirements=["C", "W"])
            )
        on_host = x.is_cpu
        if x.layout is not torch.strided or not (on_host or x.is_cuda):
            raise TypeError(f"a tensor is {x.layout} on {x.device}, not dense on a CPU or CUDA")
        return x if on_host == (self.gpu is None) else x.to(self.device)

    def tensor_to_keep(self, x: Array) -> Array:
        """The same for the backward pass, which must not read another library's GPU memory."""
        if isinstance(x, torch.Tensor) or gpu_of(x) is None:
            return self.tensor_of(x)
        own = self.tensor_of(x).clone()
        self.wait()
        return own

    def adopt(self, x: Array) -> Array:
        x = self.tensor_of(x)
        has_history = x.requires_grad
        if (has_history and torch.is_grad_enabled()) or unpack_dual(x).tangent is not None:
            raise TypeError(
                "a tensor has a gradient that this call would lose: pass its detach(). "
                "Only solve() and inv() are differentiable, in reverse mode"
            )
        if has_history:
            x = x.detach()
        # The memory of a conjugate or negative view holds other values than the view does.
        return x.resolve_conj().resolve_neg() if x.is_conj() or x.is_neg() else x

    def to_numpy(self, x: Array) -> Array:
        return (x if x.is_cpu else x.cpu()).numpy()

    def dtype_of(self, x: Array) -> DType:
        if x.dtype not in TO_NUMPY:
            raise TypeError(f"array type {x.dtype} is unsupported")
        return TO_NUMPY[x.dtype]

    def address(self, x: Array) -> int:
        return int(x.data_ptr())

    def strides(self, x: Array) -> tuple[int, ...]:
        return tuple(x.stride())

    def view(self, x: Array, dtype: DType) -> View | None:
        if x.dtype != TO_TORCH[dtype]:
            return None
        return _core.view(x, x.data_ptr(), TYPES[dtype], x.shape, x.stride(), dtype.itemsize)

    def may_overwrite(self, x: Array) -> bool:
        return True

    def overwritten(self, x: Array) -> None:
        if not x.is_inference():
            torch.autograd.graph.increment_version(x)

    def tracks_gradient(self, *arrays: Array) -> bool:
        for x in arrays:
            if getattr(x, "requires_grad", False):
                return bool(torch.is_grad_enabled())
        return False

    def empty(self, shape: Sequence[int], dtype: DType) -> Array:
        return torch.empty(shape, dtype=TO_TORCH[dtype], device=self.device)

    def copy(self, x: Array, dtype: DType, order: Order = "C") -> Array:
        if order == "F":
            return super().copy(x, dtype, order)
        return x.to(TO_TORCH[dtype], copy=True, memory_format=torch.contiguous_format)

    def is_finite(self, x: Array) -> bool:
        """A sum is one operation where isfinite() is several, but it may overflow."""
        return cmath.isfinite(x.sum().item()) or super().is_finite(x)

    def identity(self, n: int, dtype: DType) -> Array:
        return torch.eye(n, dtype=TO_TORCH[dtype], device=self.device)


class Solution(torch.autograd.Function):  # type: ignore[misc, unused-ignore]
    """X = A^-1 B, whose gradients are dB = A^-H dX and dA = -dB X^H."""

    @staticmethod
    def forward(ctx: Any, a: Array, b: Array, answer: list[Array], solve: Any) -> Array:
        x = answer[0].detach()
        ctx.save_for_backward(a, b, x)
        ctx.solve = solve
        return x

    @staticmethod
    def backward(ctx: Any, dx: Array) -> tuple[Array, ...]:
        a, b, x = ctx.saved_tensors
        if b.ndim == 1:
            x, dx = x[..., None], dx[..., None]
        db = ctx.solve(a.mH, dx)
        da = -db @ x.mH if ctx.needs_input_grad[0] else None
        db = (db[..., 0] if b.ndim == 1 else db) if ctx.needs_input_grad[1] else None
        return gradient_for(a, da), gradient_for(b, db), None, None


def gradient_for(x: Array, dx: Array) -> Array:
    """Undoes the broadcasting and the promotion of `x`."""
    if dx is None:
        return None
    return (dx if x.is_complex() else dx.real).sum_to_size(x.shape).to(x.dtype)


def solve_differentiably(
    gpu: int | None,
    a: Array,
    b: Array,
    solve: Callable[[Array, Array], tuple[Array, Any]],
    solve_adjoint: Callable[[Array, Array], Array],
) -> tuple[Array, Any]:
    """What `solve` returns, with the answer joined to the graph."""
    a, b = map(Torch(gpu, borrows=False).tensor_to_keep, (a, b))
    with torch.no_grad():
        x, report = solve(a, b)
    return Solution.apply(a, b, [x], solve_adjoint), report
