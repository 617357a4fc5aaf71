"""Matrices that need not fit in memory: files, memory maps and functions."""

from __future__ import annotations

import contextlib
import functools
import math
import operator
import os
import pathlib
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _core
from ._arrays import (
    DTYPES,
    HOST,
    TYPES,
    Array,
    ArrayNamespace,
    DType,
    View,
    floating,
    matrix_view,
    packed,
)
from ._context import Options, Path, Runner, choice, runner_for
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

    given: object  # what the caller passed
    shape: tuple[int, ...]
    dtype: DType

    def open(self, dtype: DType) -> View | _core.Source:
        """The matrix in that type."""
        raise NotImplementedError


class Function(Source):
    def __init__(self, a: Generated) -> None:
        self.given = self.generated = a
        self.shape = (operator.index(a.n),) * 2
        self.dtype = floating(np.dtype(a.dtype))

    def open(self, dtype: DType) -> View | _core.Source:
        self.fill = functools.partial(fill, self.generated, dtype)
        return _core.function_source(TYPES[dtype], self.shape[-1], self.fill)


class Mapped(Function):
    """A memory map. If it cannot be used as it is, it is converted a block at a time."""

    def __init__(self, a: Array) -> None:
        super().__init__(Generated(len(a), lambda rows, cols: a[rows, cols], a.dtype))
        self.given = self.array = a
        self.shape = a.shape

    def open(self, dtype: DType) -> View | _core.Source:
        return matrix_view(HOST, self.array, dtype) or super().open(dtype)


@contextlib.contextmanager
def keywords_for_flags() -> Iterator[None]:
    """The library's advice about a file names the command's flags."""

    def keyword(flag: re.Match[str]) -> str:
        return f"{flag[1]}={ {'yes': True, 'no': False}.get(flag[2], flag[2])!r}"

    try:
        yield
    except OSError as error:
        message, count = re.subn(r"--(decimal|thousands|header|labels) (\w+)", keyword, str(error))
        if not count:
            raise
        raise OSError(f"{message} (these are keywords of stria.read)") from None


class File(Source):
    reader: _core.Reader

    def __init__(
        self, run: Runner, path: Path, dialect: tuple[int, ...] = (0,) * 4, partner: object = None
    ) -> None:
        """A right-hand side's `partner` is A: it gives the rows and, if a file, the spelling."""
        self.run = run
        self.given = pathlib.Path(path).absolute()
        evidence = partner.reader if isinstance(partner, File) else None
        rows = next(iter(getattr(partner, "shape", ())), 0)
        with keywords_for_flags():
            found = run(_core.reader_open, os.fsencode(path), dialect, evidence, rows)[2]
        self.reader, code, self.shape, self.by_columns, note = found
        self.dtype = DTYPES[code]
        if note:
            warn(f"{path}: {note}", UserWarning)

    @keywords_for_flags()
    def open(self, dtype: DType) -> View | _core.Source:
        return self.run(_core.reader_source, self.reader, TYPES[dtype], self.shape[1])[2]

    @keywords_for_flags()
    def read(self) -> NDArray[Any]:
        *rows, cols = self.shape if len(self.shape) > 1 else (*self.shape, 1)
        by_columns = self.by_columns and len(rows) == 1
        array = np.empty((math.prod(rows), cols), self.dtype, "F" if by_columns else "C")
        self.run(_core.reader_read, self.reader, packed(HOST, array, self.dtype))
        return array.reshape(self.shape)


def is_path(a: object) -> bool:
    return isinstance(a, str) or hasattr(a, "__fspath__")


def is_source(a: Any) -> bool:
    return isinstance(a, Generated) or (isinstance(a, np.memmap) and a.ndim == 2) or is_path(a)


def open_source(run: Runner, a: Any) -> Source | NDArray[Any]:
    """A file that holds a stack is read whole."""
    if isinstance(a, Generated):
        return Function(a)
    if isinstance(a, np.memmap):
        return Mapped(a)
    file = File(run, a)
    return file if len(file.shape) == 2 else file.read()


def read(
    path: Path,
    *,
    decimal: Literal["auto", "point", "comma"] = "auto",
    thousands: Literal["auto", "none", "comma", "point", "space"] = "auto",
    header: bool | None = None,
    labels: bool | None = None,
    **options: Unpack[Options],
) -> NDArray[Any]:
    """The array in a file of any format that the `stria` command reads.

    "FILE:NAME" picks one variable of a container. The other keywords settle what a text file leaves
    open: its decimal mark, its thousands separator, and whether its first row of numbers is a
    `header` and its first column has `labels`.
    """
    dialect = (
        choice("decimal", decimal, ("auto", "point", "comma")),
        choice("thousands", thousands, ("auto", "none", "comma", "point", "space")),
        choice("header", header, (None, True, False)),
        choice("labels", labels, (None, True, False)),
    )
    run = runner_for(HOST, options)
    run.refuse(
        "read()", "products", "pivoting", "precision", "structure", "skip_condition", "stripe_width"
    )
    return File(run, path, dialect).read()


def prepare(a: Any, namespace: ArrayNamespace, options: Options) -> tuple[Runner, Array | Source]:
    """The runner for a matrix of any form, and the matrix as an array or a source."""
    if not is_source(a):
        return runner_for(namespace, options), namespace.adopt(a)
    run = runner_for(namespace, options, calls_back=isinstance(a, Generated))
    opened = open_source(run, a)
    return run, opened if isinstance(opened, Source) else namespace.adopt(opened)
