"""Arrays of NumPy, CuPy, PyTorch and other libraries, and views of them for the C interface."""

import contextlib
import functools
import math
import os
import sys
from collections.abc import Sequence
from typing import Any, Literal, TypeAlias

import numpy as np

from . import _core
from ._tracing import is_recorded

# Of NumPy, CuPy, PyTorch or another library with DLPack; as an argument, also nested lists. Which
# of them a result is depends on all the arguments.
Array: TypeAlias = Any
DType: TypeAlias = np.dtype[Any]
Order: TypeAlias = Literal["C", "F"]
# The array, its address, its type, its lengths, and its strides in elements.
View: TypeAlias = tuple[Any, ...]

FLOAT, DOUBLE, COMPLEX_FLOAT, COMPLEX_DOUBLE, INT32, INT64 = map(
    np.dtype, ("f4", "f8", "c8", "c16", "i4", "i8")
)
TYPES: dict[DType, int] = {FLOAT: 1, DOUBLE: 2, COMPLEX_FLOAT: 3, COMPLEX_DOUBLE: 4, INT64: 5}
DTYPES = {code: dtype for dtype, code in TYPES.items()}
DLPACK_GPUS = (2, 13)  # CUDA's own and its managed memory
MASK_ENTRIES = 1 << 24  # the most that are masked at once, so that work in place needs little room


def row_blocks(count: int, length: int) -> list[slice]:
    """Of `count` rows with `length` entries each."""
    height = max(MASK_ENTRIES // max(length, 1), 1)
    return [slice(i, min(i + height, count)) for i in range(0, count, height)]


class ArrayNamespace:
    """The array operations that Stria needs, for NumPy. Subclasses serve other libraries."""

    xp: Any = np
    gpu: int | None = None
    foreign: Any = None  # the namespace of another library, whose arrays these stand in for
    # Another library owns an argument on the GPU. It knows nothing of this one's stream, and may
    # reuse the memory as soon as the call returns, so no work may be left queued.
    borrows = False

    def stream(self) -> int:
        return 0

    def wait(self) -> None:
        """Until the stream is empty."""

    def selected(self) -> contextlib.AbstractContextManager[object]:
        """Within this, the arrays' GPU is the thread's current one."""
        return contextlib.nullcontext()

    def adopt(self, x: Array) -> Array:
        """`x` as an array of this library, sharing its memory where that can be."""
        if type(x) is np.ndarray:
            return x
        if isinstance(x, np.ndarray):
            if type(x) is not np.memmap and np.ma.is_masked(x):
                raise TypeError("an array has masked entries, which cannot be left out")
        elif hasattr(x, "__dlpack__"):
            return np.from_dlpack(x)
        elif hasattr(x, "toarray"):
            raise TypeError("a matrix is sparse, and Stria is dense: pass its toarray()")
        elif isinstance(x, str | bytes | os.PathLike):
            raise TypeError(f"{x!r:.200} is not an array: stria.read() gives that of a file")
        return np.asarray(x)

    def give(self, x: Array) -> Array:
        """A result, as the caller's kind of array."""
        if self.borrows:
            self.wait()
        return x if self.foreign is None else self.foreign.from_dlpack(x)

    def to_numpy(self, x: Array) -> Array:
        return x

    def dtype_of(self, x: Array) -> DType:
        dtype: DType = x.dtype
        return dtype

    def address(self, x: Array) -> int:
        return _core.numpy_address(x)

    def strides(self, x: Array) -> tuple[int, ...]:
        strides: tuple[int, ...] = x.strides
        return strides

    def view(self, x: Array, dtype: DType, for_blas: bool = False) -> View | None:
        """None if the elements are of another type, not aligned to their size, or reversed.

        A vector is viewed as a column. BLAS needs a matrix that is by rows or by columns.
        """
        if x.dtype != dtype:
            return None
        return _core.view(x, self.address(x), TYPES[dtype], x.shape, x.strides, 1, for_blas)

    def may_overwrite(self, given: Array) -> bool:
        """Whether an argument, before adopt(), is mutable. DLPack does not always tell."""
        return isinstance(given, np.ndarray) and given.flags.writeable

    def overwritten(self, x: Array) -> None:
        """Tells the library that Stria has changed `x`."""

    def empty(self, shape: Sequence[int], dtype: DType) -> Array:
        return self.xp.empty(shape, dtype)

    def copy(self, x: Array, dtype: DType, order: Order = "C") -> Array:
        """In the order "F", each matrix of a stack is by columns."""
        if order == "F":
            return self.copy(x.swapaxes(-1, -2), dtype).swapaxes(-1, -2)
        return x.astype(dtype, order="C")

    def identity(self, n: int, dtype: DType) -> Array:
        return self.xp.eye(n, dtype=dtype)

    def keep_triangle(self, x: Array, lower: bool) -> None:
        """Sets the other triangle of each matrix to zero."""
        if x.strides[-2] < x.strides[-1]:
            x, lower = x.swapaxes(-1, -2), not lower
        for rows in row_blocks(*x.shape[-2:]):
            shape = rows.stop - rows.start, x.shape[-1]
            left = self.xp.tri(*shape, k=rows.start - (not lower), dtype=bool)
            self.xp.copyto(x[..., rows, :], 0, where=~left if lower else left)

    def singular_values(self, x: Array) -> Array:
        return self.xp.linalg.svd(x, compute_uv=False)

    def is_finite(self, x: Array) -> bool:
        if x.ndim != 2 or math.prod(x.shape) <= MASK_ENTRIES:
            return bool(self.xp.isfinite(x).all())
        down, across = self.strides(x)
        x = x.T if down < across else x
        return all(self.xp.isfinite(x[rows]).all() for rows in row_blocks(*x.shape))

    def is_long(self, n: int, columns: float) -> bool:
        """Whether applying an n x n matrix to so many columns takes long enough to need Ctrl-C.

        A factorization counts as n / 3 columns.
        """
        return n * n * columns > (3e9 if self.gpu is None else 1.5e12)


class CuPy(ArrayNamespace):
    def __init__(self, gpu: int) -> None:
        import cupy

        if gpu != cupy.cuda.runtime.getDevice():
            raise ValueError(
                f"an array is on GPU {gpu}: call Stria in `with cupy.cuda.Device({gpu})`"
            )
        self.xp = cupy
        self.gpu = gpu

    def stream(self) -> int:
        stream: int = self.xp.cuda.get_current_stream().ptr
        return stream

    def wait(self) -> None:
        self.xp.cuda.get_current_stream().synchronize()

    def adopt(self, x: Array) -> Array:
        if isinstance(x, self.xp.ndarray):
            return x
        if gpu_of(x) is not None:
            return self.xp.from_dlpack(x)
        return self.xp.asarray(in_native_order(HOST.adopt(x)))

    def to_numpy(self, x: Array) -> Array:
        return x.get()

    def address(self, x: Array) -> int:
        address: int = x.data.ptr
        return address

    def may_overwrite(self, given: Array) -> bool:
        return isinstance(given, self.xp.ndarray)


class Recorded(ArrayNamespace):
    """Tensors whose operations PyTorch records, for a gradient, a transform or a graph.

    Their memory is out of bounds: PyTorch would not see the work. See _autograd.py.
    """

    def adopt(self, x: Array) -> Array:
        raise TypeError(
            "this call is not a PyTorch operator, so it cannot be differentiated or traced: pass "
            "a tensor's detach(), outside of torch.func and of tracing"
        )


HOST = ArrayNamespace()
RECORDED = Recorded()


def in_native_order(x: Array) -> Array:
    return x.astype(x.dtype.newbyteorder("="), copy=False)


def gpu_of(x: Array) -> int | None:
    if isinstance(x, np.ndarray) or not hasattr(x, "__dlpack_device__"):
        return None
    kind, ordinal = x.__dlpack_device__()
    return ordinal if kind in DLPACK_GPUS else None


@functools.cache
def torch_on(gpu: int | None, borrows: bool) -> ArrayNamespace:
    from ._torch import Torch

    return Torch(gpu, borrows)


def namespace_of(*arrays: Array) -> ArrayNamespace:
    """That of a call's results, or RECORDED."""
    return RECORDED if is_recorded(arrays) else owner_of(*arrays)


def owner_of(*arrays: Array) -> ArrayNamespace:
    """The namespace of the results: on a GPU if any array is, and PyTorch if any is a tensor."""
    tensor = getattr(sys.modules.get("torch"), "Tensor", ())
    has_tensor = False
    gpu = None
    others = []  # of neither NumPy nor PyTorch
    for x in arrays:
        if isinstance(x, tensor):
            has_tensor = True
            ordinal = x.get_device() if x.is_cuda else None
        elif not isinstance(x, np.ndarray) and hasattr(x, "__dlpack__"):
            others.append(x)
            ordinal = gpu_of(x)
        else:
            continue
        if gpu is None:
            gpu = ordinal
        elif ordinal not in (None, gpu):
            raise ValueError(f"the arrays are on different GPUs: {gpu} and {ordinal}")

    if not others:
        return torch_on(gpu, False) if has_tensor else HOST
    if has_tensor:
        return torch_on(gpu, any(gpu_of(x) is not None for x in others))
    return owner_of_others(others, gpu)


def owner_of_others(arrays: list[Array], gpu: int | None) -> ArrayNamespace:
    namespace = ArrayNamespace() if gpu is None else CuPy(gpu)
    strangers = [x for x in arrays if not isinstance(x, namespace.xp.ndarray)]
    namespace.borrows = any(gpu_of(x) is not None for x in strangers)
    if len(strangers) == len(arrays):
        array_api = getattr(arrays[0], "__array_namespace__", None)
        namespace.foreign = array_api and array_api()
    return namespace


def with_class_of(given: Any, x: Array) -> Array:
    """A result in the subclass of ndarray that an argument has, as numpy.linalg gives it."""
    if type(x) is not np.ndarray or type(given) is np.ndarray or not isinstance(given, np.ndarray):
        return x
    return x if isinstance(given, np.matrix) and x.ndim > 2 else given.__array_wrap__(x)


@functools.cache
def floating(dtype: DType) -> DType:
    """The type that numpy.linalg computes in."""
    if dtype.kind in "biu":
        return DOUBLE
    if dtype.char not in "fdFD":
        raise TypeError(
            f"array type {dtype} is unsupported in linalg: use float32, float64 or a complex type"
        )
    return np.dtype(dtype.char)


def real_part(dtype: DType) -> DType:
    return FLOAT if dtype.char in "fF" else DOUBLE


def matrix_view(namespace: ArrayNamespace, x: Array, dtype: DType) -> View | None:
    """None unless `x` is a matrix as BLAS has them, by rows or by columns."""
    return namespace.view(x, dtype, True)


def packed(namespace: ArrayNamespace, x: Array, dtype: DType) -> View:
    """The view of an array that was made here."""
    view = namespace.view(x, dtype)
    assert view is not None
    return view


def as_matrix(namespace: ArrayNamespace, x: Array, dtype: DType) -> View:
    """A view of `x`, or of a copy where its type or strides allow none."""
    view = namespace.view(x, dtype, True)
    if view is not None:
        return view
    strides = namespace.strides(x)
    order: Order = "F" if abs(strides[0]) < abs(strides[-1]) else "C"
    return packed(namespace, namespace.copy(x, dtype, order), dtype)


def overlap(a: View, b: View) -> bool:
    """Whether the ranges of memory that two matrices span have a byte in common."""

    def end(view: View) -> int:
        _, address, code, rows, cols, down, across = view
        return int(address + ((rows - 1) * down + (cols - 1) * across + 1) * DTYPES[code].itemsize)

    return bool(a[1] < end(b) and b[1] < end(a))


def as_batch(namespace: ArrayNamespace, x: Array, dtype: DType, stack: tuple[int, ...]) -> View:
    """The matrices of `x`, broadcast to a stack and numbered in one dimension."""
    view = namespace.view(x, dtype)
    if view is None:
        x = namespace.copy(x, dtype)
    elif len(stack) == 1 and x.shape[:-2] == stack:
        return view
    if tuple(x.shape[:-2]) != stack:
        x = namespace.xp.broadcast_to(x, (*stack, *x.shape[-2:]))
    return packed(namespace, x.reshape(math.prod(stack), *x.shape[-2:]), dtype)


def stack_of(*shapes: Sequence[int]) -> tuple[int, ...]:
    if len(set(shapes)) == 1:
        return tuple(shapes[0])
    return np.broadcast_shapes(*shapes)


def require_square(shape: Sequence[int], advice: str = "") -> int:
    """The size of the matrices."""
    if len(shape) < 2:
        raise np.linalg.LinAlgError(f"the matrix has the shape {tuple(shape)}: it needs two axes")
    if shape[-2] != shape[-1]:
        raise np.linalg.LinAlgError(f"the matrix is {shape[-2]} x {shape[-1]}, not square{advice}")
    return shape[-1]


def count_columns(shape: Sequence[int], n: int) -> int:
    """The right-hand sides for each matrix of n rows. Only a 1-dimensional `b` is a vector."""
    if len(shape) == 1 and shape[0] == n:
        return 1
    if len(shape) > 1 and shape[-2] == n:
        return shape[-1]
    hint = "; for a stack of vectors, pass b[..., None]" if shape and shape[-1] == n else ""
    raise ValueError(f"b has the shape {tuple(shape)}, but the matrix has {n} rows{hint}")


def as_columns(b: Array, n: int) -> Array:
    """Right-hand sides as a matrix, or a stack of them."""
    count_columns(b.shape, n)
    return b[:, None] if b.ndim == 1 else b
