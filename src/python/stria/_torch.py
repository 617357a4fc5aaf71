"""PyTorch's tensors. This is imported only once a call has been given one."""

import cmath
import contextlib
from collections.abc import Sequence

import numpy as np
import torch

from . import _core
from ._arrays import HOST, TYPES, Array, ArrayNamespace, DType, Order, View, gpu_of, in_native_order

NAMES = (
    *("bool", "uint8", "uint16", "uint32", "uint64", "int8", "int16", "int32", "int64"),
    *("float16", "float32", "float64", "complex64", "complex128"),
)
TO_TORCH = {np.dtype(name): getattr(torch, name) for name in NAMES if hasattr(torch, name)}
TO_NUMPY = {theirs: ours for ours, theirs in TO_TORCH.items()}
# PyTorch's threads spin for milliseconds after their work, and slow Stria's. One thread reads this
# many entries in less time than that.
SERIAL_ENTRIES = 1 << 22


class Torch(ArrayNamespace):
    xp = torch

    def __init__(self, gpu: int | None, borrows: bool) -> None:
        self.gpu = gpu
        self.borrows = borrows
        self.device = torch.device("cpu") if gpu is None else torch.device("cuda", gpu)

    def stream(self) -> int:
        """As torch.cuda.current_stream(), which takes microseconds to wrap this in an object."""
        return 0 if self.gpu is None else int(torch._C._cuda_getCurrentRawStream(self.gpu))

    def wait(self) -> None:
        torch.cuda.current_stream(self.gpu).synchronize()

    def selected(self) -> contextlib.AbstractContextManager[object]:
        scope: contextlib.AbstractContextManager[object] = torch.cuda.device(self.gpu)
        return scope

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
        if x.requires_grad:
            x = x.detach()
        # The memory of a conjugate or negative view holds other values than the view does.
        return x.resolve_conj().resolve_neg() if x.is_conj() or x.is_neg() else x

    def to_numpy(self, x: Array) -> Array:
        return (x if x.is_cpu else x.cpu()).numpy()

    def dtype_of(self, x: Array) -> DType:
        dtype = TO_NUMPY.get(x.dtype)
        if dtype is None:
            raise TypeError(f"array type {x.dtype} is unsupported")
        return dtype

    def address(self, x: Array) -> int:
        return int(x.data_ptr())

    def strides(self, x: Array) -> tuple[int, ...]:
        return tuple(x.stride())

    def view(self, x: Array, dtype: DType, for_blas: bool = False) -> View | None:
        if x.dtype is not TO_TORCH[dtype]:
            return None
        code, size = TYPES[dtype], dtype.itemsize
        return _core.view(x, x.data_ptr(), code, x.shape, x.stride(), size, for_blas)

    def may_overwrite(self, given: Array) -> bool:
        return isinstance(given, torch.Tensor)

    def overwritten(self, x: Array) -> None:
        if not x.is_inference():
            torch.autograd.graph.increment_version(x)

    def empty(self, shape: Sequence[int], dtype: DType) -> Array:
        return torch.empty(size=shape, dtype=TO_TORCH[dtype], device=self.device)

    def copy(self, x: Array, dtype: DType, order: Order = "C") -> Array:
        if order == "F":
            return super().copy(x, dtype, order)
        return x.to(TO_TORCH[dtype], copy=True, memory_format=torch.contiguous_format)

    def keep_triangle(self, x: Array, lower: bool) -> None:
        (x.tril_ if lower else x.triu_)()

    def singular_values(self, x: Array) -> Array:
        return torch.linalg.svdvals(x)

    def is_finite(self, x: Array) -> bool:
        """A sum is one operation where isfinite() is several, but it may overflow."""
        if x.is_cpu and x.numel() <= SERIAL_ENTRIES:
            return HOST.is_finite(x.numpy())
        return cmath.isfinite(x.sum().item()) or super().is_finite(x)

    def identity(self, n: int, dtype: DType) -> Array:
        return torch.eye(n, dtype=TO_TORCH[dtype], device=self.device)
