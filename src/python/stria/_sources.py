"""Matrices that need not fit in memory: files, memory maps and functions."""

from __future__ import annotations

import contextlib
import functools
import math
import operator
import os
import pathlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _core
from ._arrays import DTYPES, HOST, TYPES, Array, DType, View, floating, matrix_view, packed
from ._context import Options, Path, Runner, runner_for
from ._errors import warn

if TYPE_CHECKING:
    from typing_extensions import Unpack


@dataclass(frozen=True)
class Generated:
    """An n x n matrix that is never stored.

    `block(rows, cols)` takes two slices and returns those entries. It is asked for each block
    several times, and must give the same values each time.
    """

    n: int
    block: Callable[[slice, slice], ArrayLike]
    dtype: DTypeLike = np.float64


def returned(name: str, result: ArrayLike, shape: tuple[int, ...], dtype: DType) -> NDArray[Any]:
    """What the user's function `name` returned, as an array of the shape and type that it owes."""
    array: NDArray[Any] = HOST.adopt(result)
    if array.shape != shape:
        raise ValueError(f"{name} returned the shape {array.shape}, not {shape}")
    if not np.can_cast(array.dtype, dtype, "same_kind"):
        raise TypeError(f"{name} returned {array.dtype}, not {dtype}")
    return array.astype(dtype, copy=False)


def fill(a: Generated, dtype: DType, row: int, col: int, rows: int, cols: int) -> bytes:
    block = a.block(slice(row, row + rows), slice(col, col + cols))
    return returned("block()", block, (rows, cols), dtype).tobytes("F")


class Source:
    """A matrix that the library reads as it goes. This must live for as long as it does."""

    shape: tuple[int, ...]
    dtype: DType

    def open(self, dtype: DType) -> View | _core.Source:
        """The matrix in that type."""
        raise NotImplementedError


class Function(Source):
    def __init__(self, a: Generated) -> None:
        self.generated = a
        self.shape = (operator.index(a.n),) * 2
        self.dtype = floating(np.dtype(a.dtype))

    def open(self, dtype: DType) -> View | _core.Source:
        self.fill = functools.partial(fill, self.generated, dtype)
        return _core.function_source(TYPES[dtype], self.shape[0], self.fill)


class Mapped(Function):
    """A memory map. If it cannot be used as it is, it is converted a block at a time."""

    def __init__(self, a: Array) -> None:
        super().__init__(Generated(len(a), lambda rows, cols: a[rows, cols], a.dtype))
        self.array = a
        self.shape = a.shape

    def open(self, dtype: DType) -> View | _core.Source:
        return matrix_view(HOST, self.array, dtype) or super().open(dtype)


class File(Source):
    def __init__(self, run: Runner, path: Path) -> None:
        self.run = run
        found = run(_core.reader_open, os.fsencode(path))[2]
        self.reader, code, self.shape, self.by_columns, note = found
        self.dtype = DTYPES[code]
        if note:
            warn(f"{path}: {note}", UserWarning)

    def open(self, dtype: DType) -> View | _core.Source:
        return self.run(_core.reader_source, self.reader, TYPES[dtype])[2]

    def read(self) -> NDArray[Any]:
        *rows, cols = self.shape if len(self.shape) > 1 else (*self.shape, 1)
        by_columns = self.by_columns and len(rows) == 1
        array = np.empty((math.prod(rows), cols), self.dtype, "F" if by_columns else "C")
        self.run(_core.reader_read, self.reader, packed(HOST, array, self.dtype))
        return array.reshape(self.shape)


def is_path(a: object) -> bool:
    return isinstance(a, str) or hasattr(a, "__fspath__")


def is_source(a: Any) -> bool:
    if type(a) is np.ndarray:
        return False
    return isinstance(a, Generated) or (isinstance(a, np.memmap) and a.ndim == 2) or is_path(a)


def is_mapped_from(a: Any, path: Path) -> bool:
    """Whether `a` is a view of a map of that file. To the library it is only memory."""
    while isinstance(a, np.ndarray) and not getattr(a, "filename", None):
        a = a.base
    with contextlib.suppress(OSError):
        if isinstance(a, np.memmap) and a.filename:
            return pathlib.Path(a.filename).samefile(path)
    return False


def open_source(run: Runner, a: Any) -> Source | NDArray[Any]:
    """A file that holds a stack is read whole."""
    if isinstance(a, Generated):
        return Function(a)
    if isinstance(a, np.memmap):
        return Mapped(a)
    file = File(run, a)
    return file if len(file.shape) == 2 else file.read()


def read(path: Path, **options: Unpack[Options]) -> NDArray[Any]:
    """The array in a file of any format that the `stria` command reads.

    "FILE:NAME" picks one variable of a container.
    """
    return File(runner_for(HOST, options), path).read()
