"""Arrays of NumPy, CuPy, PyTorch and other libraries, and views of them for the C interface."""

import functools
import math
import os
import sys
from collections.abc import Sequence
from typing import Any, Literal, TypeAlias

import numpy as np

from . import _core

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


class Library:
    """NumPy, and the operations in which other libraries differ from it."""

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

    def view(self, x: Array, dtype: DType) -> View | None:
        """None if the elements are of another type, not aligned to their size, or reversed."""
        if x.dtype != dtype:
            return None
        return _core.view(x, self.address(x), TYPES[dtype], x.shape, x.strides, 1)

    def may_overwrite(self, x: Array) -> bool:
        return self.foreign is None and x.flags.writeable

    def overwritten(self, x: Array) -> None:
        """Tells the library that Stria has changed `x`."""

    def tracks_gradient(self, *arrays: Array) -> bool:
        return False

    def empty(self, shape: Sequence[int], dtype: DType) -> Array:
        return self.xp.empty(shape, dtype)

    def copy(self, x: Array, dtype: DType, order: Order = "C") -> Array:
        """In the order "F", each matrix of a stack is by columns."""
        if order == "F":
            return self.copy(x.swapaxes(-1, -2), dtype).swapaxes(-1, -2)
        return x.astype(dtype, order="C")

    def identity(self, n: int, dtype: DType) -> Array:
        return self.xp.eye(n, dtype=dtype)

    def is_finite(self, x: Array) -> bool:
        return bool(self.xp.isfinite(x).all())

    def is_long(self, n: int, sides: int) -> bool:
        """Whether a solve may take a tenth of a second, and so has to listen for Ctrl-C."""
        return n * n * (n + 3 * sides) > (1e10 if self.gpu is None else 5e12)


class CuPy(Library):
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

    def may_overwrite(self, x: Array) -> bool:
        return self.foreign is None


HOST = Library()


def in_native_order(x: Array) -> Array:
    return x.astype(x.dtype.newbyteorder("="), copy=False)


def is_tensor(x: Array) -> bool:
    return isinstance(x, getattr(sys.modules.get("torch"), "Tensor", ()))


def gpu_of(x: Array) -> int | None:
    if is_tensor(x):
        return x.get_device() if x.is_cuda else None
    if isinstance(x, np.ndarray) or not hasattr(x, "__dlpack_device__"):
        return None
    kind, ordinal = x.__dlpack_device__()
    return ordinal if kind in DLPACK_GPUS else None


@functools.cache
def torch_on(gpu: int | None, borrows: bool) -> Library:
    from ._torch import Torch

    return Torch(gpu, borrows)


def library_of(*arrays: Array) -> Library:
    """The library of a call's results: on a GPU if any array is, and PyTorch if any is a tensor."""
    others = [x for x in arrays if not isinstance(x, np.ndarray) and hasattr(x, "__dlpack__")]
    if not others:
        return HOST

    gpus = set(map(gpu_of, others)) - {None}
    if len(gpus) > 1:
        raise ValueError(f"the arrays are on different GPUs: {gpus}")
    gpu = gpus.pop() if gpus else None
    if any(map(is_tensor, others)):
        return torch_on(gpu, any(not is_tensor(x) and gpu_of(x) is not None for x in others))

    library = Library() if gpu is None else CuPy(gpu)
    strangers = [x for x in others if not isinstance(x, library.xp.ndarray)]
    library.borrows = any(gpu_of(x) is not None for x in strangers)
    if len(strangers) == len(others):
        namespace = getattr(others[0], "__array_namespace__", None)
        library.foreign = namespace and namespace()
    return library


def floating(dtype: DType) -> DType:
    """The type that numpy.linalg computes in."""
    if dtype.kind in "biu":
        return DOUBLE
    if dtype.char not in "fdFD":
        raise TypeError(
            f"array type {dtype} is unsupported: use float32, float64 or a complex type"
        )
    return np.dtype(dtype.char)


def real_part(dtype: DType) -> DType:
    return FLOAT if dtype.char in "fF" else DOUBLE


def matrix_view(library: Library, x: Array, dtype: DType) -> View | None:
    """None unless `x` is a matrix as BLAS has them, by rows or by columns."""
    view = library.view(x, dtype)
    if view is None:
        return None
    rows, cols, down, across = view[3:]
    if rows <= 1 or cols <= 1:
        return view if (down and across) or not (rows and cols) else None
    return view if (across == 1 and down >= cols) or (down == 1 and across >= rows) else None


def packed(library: Library, x: Array, dtype: DType) -> View:
    """The view of an array that was made here."""
    view = library.view(x, dtype)
    assert view is not None
    return view


def as_matrix(library: Library, x: Array, dtype: DType) -> View:
    """A view of `x`, or of a copy where its type or strides allow none."""
    view = matrix_view(library, x, dtype)
    if view is not None:
        return view
    down, across = library.strides(x)
    return packed(library, library.copy(x, dtype, "F" if abs(down) < abs(across) else "C"), dtype)


def as_real(view: View) -> View:
    """A complex matrix by rows, as a real one with the two parts of each entry side by side."""
    array, address, code, rows, cols, down, _ = view
    return (array, address, TYPES[real_part(DTYPES[code])], rows, 2 * cols, 2 * down, 1)


def as_batch(library: Library, x: Array, dtype: DType, stack: tuple[int, ...]) -> View:
    """The matrices of `x`, broadcast to a stack and numbered in one dimension."""
    view = library.view(x, dtype)
    if view is None:
        x = library.copy(x, dtype)
    elif len(stack) == 1 and x.shape[:-2] == stack:
        return view
    if tuple(x.shape[:-2]) != stack:
        x = library.xp.broadcast_to(x, (*stack, *x.shape[-2:]))
    return packed(library, x.reshape(math.prod(stack), *x.shape[-2:]), dtype)


def stack_of(*shapes: Sequence[int]) -> tuple[int, ...]:
    if len(set(shapes)) == 1:
        return tuple(shapes[0])
    return np.broadcast_shapes(*shapes)


def require_square(shape: Sequence[int]) -> int:
    """The size of the matrices."""
    if len(shape) < 2:
        raise np.linalg.LinAlgError(f"the matrix has the shape {tuple(shape)}: it needs two axes")
    if shape[-2] != shape[-1]:
        raise np.linalg.LinAlgError(f"the matrix is {shape[-2]} x {shape[-1]}, not square")
    return shape[-1]


def as_columns(b: Array, n: int) -> Array:
    """Right-hand sides as a matrix, or a stack of them. Only a 1-dimensional `b` is a vector."""
    if b.ndim == 0 or b.shape[-min(b.ndim, 2)] != n:
        hint = (
            "; for a stack of vectors, pass b[..., None]" if b.ndim > 1 and b.shape[-1] == n else ""
        )
        raise ValueError(f"b has the shape {tuple(b.shape)}, but the matrix has {n} rows{hint}")
    return b[:, None] if b.ndim == 1 else b
