"""Matrices and comparisons that the tests share."""

import importlib.util
import os
import tracemalloc
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
import pytest
import stria
from numpy.typing import DTypeLike

TYPES = [np.float32, np.float64, np.complex64, np.complex128]
Matrix: TypeAlias = Any


def need(name: str) -> Any:
    """A library for a test on the GPU, which skips without both, or fails if they are required."""
    give_up = pytest.fail if os.environ.get("STRIA_REQUIRE_GPU") == "1" else pytest.skip
    if not stria.gpu_name():
        give_up("there is no GPU")
    if not importlib.util.find_spec(name):
        give_up(f"{name} is not installed")
    return importlib.import_module(name)


TORCH_DEVICES = [
    pytest.param("cpu", marks=pytest.mark.torch),
    pytest.param("cuda", marks=pytest.mark.gpu),
]


def torch_for(device: str) -> Any:
    return need("torch") if device == "cuda" else pytest.importorskip("torch")


def uniform(*shape: int, dtype: DTypeLike = np.float64, seed: int = 0) -> Matrix:
    parts = np.random.default_rng([seed, *shape]).uniform(-1, 1, (2, *shape))
    return (parts[0] + 1j * parts[1] if np.dtype(dtype).kind == "c" else parts[0]).astype(dtype)


def regular(*shape: int, dtype: DTypeLike = np.float64) -> Matrix:
    """Matrices of the size shape[-1] that need pivoting, and whose condition is below 10."""
    n = shape[-1]
    dominant = uniform(*shape, n, dtype=dtype) + 3 * np.sqrt(n) * np.eye(n)
    return np.roll(dominant, 1, axis=-2).astype(dtype)


def definite(*shape: int, dtype: DTypeLike = np.float64) -> Matrix:
    """Hermitian positive definite matrices of the size shape[-1], whose condition is below 10."""
    n = shape[-1]
    half = uniform(*shape, n, dtype=dtype)
    return (half + half.swapaxes(-1, -2).conj() + 6 * np.sqrt(n) * np.eye(n)).astype(dtype)


def hilbert(n: int) -> Matrix:
    return 1 / (np.add.outer(np.arange(n), np.arange(n)) + 1)


def wilkinson(n: int) -> Matrix:
    """Partial pivoting doubles its last column at every step."""
    a = np.eye(n) - np.tri(n, k=-1)
    a[:, -1] = 1
    return a


def assert_agrees(found: Any, expected: Any) -> None:
    """The same class, shape and type, and the values to a hundred roundings."""
    assert type(found) is type(expected)
    assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
    if expected.size:
        assert abs(found - expected).max() <= 100 * np.finfo(found.dtype).eps * abs(expected).max()


def peak_bytes(call: Callable[[], object]) -> int:
    """The most that Python and NumPy allocate during the call."""
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def layouts(x: Matrix) -> dict[str, Matrix]:
    """The same values in every kind of memory that NumPy allows."""
    spaced = np.zeros((*x.shape, 3), x.dtype)
    spaced[..., 1] = x
    records = np.zeros(x.shape, [("tag", "u1"), ("value", x.dtype)])
    records["value"] = x
    padded = np.pad(x, 1)[(slice(1, -1),) * x.ndim]
    read_only = x.copy()
    read_only.flags.writeable = False
    return {
        "columns": np.asfortranarray(x),
        "padded": padded,
        "reversed": np.flip(np.flip(x).copy()),
        "spaced": spaced[..., 1],
        "unaligned": records["value"],
        "swapped": x.astype(x.dtype.newbyteorder()),
        "read_only": read_only,
    }


LAYOUTS = list(layouts(np.zeros(1)))
