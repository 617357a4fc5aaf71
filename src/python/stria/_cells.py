"""Time stepping for coupled cells: the points of a grid, or the nodes of a network."""

from __future__ import annotations

import math
import operator
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _core
from ._arrays import (
    DOUBLE,
    DTYPES,
    FLOAT,
    HOST,
    INT64,
    TYPES,
    Array,
    ArrayNamespace,
    DType,
    View,
    as_matrix,
    namespace_of,
    packed,
)
from ._context import OUT_OF_CORE, Options, Path, Runner, choice, names_of, runner_for
from ._errors import UnfinishedWarning, warn
from ._model import (
    PARAMETER,
    STATE,
    Model,
    arrays_in,
    host_array,
    index_of,
    positive,
    real_array,
    require_model,
    stepping_type,
)
from ._reports import with_names
from ._sources import File, is_path

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

METHODS = (None, *names_of(_core.cells_method_name, 1))
Fields = dict[str, NDArray[Any]]


@dataclass(slots=True)
class CellsReport:
    """What one call did, and its snapshots."""

    status: str  # "ok" or "unfinished"
    device: str
    failed_cell: tuple[int, ...] | None  # the index of the first cell that failed
    outcome: str  # "reached", or what happened to that cell
    steps: int
    seconds: float  # of the steps alone
    cells_per_second: float
    bytes_per_second: float
    memory: int  # bytes that the stepper holds on its device
    method: str
    fallback: str  # why work that suits the GPU ran on the CPU
    # With `every` and no `receive`, in NumPy. Each state has the shape (snapshots, *shape).
    times: Array = None
    snapshots: Fields = field(default_factory=dict)
    rejected: int = 0  # adaptive steps that were tried again, shorter
    failed_state: str | None = None  # of the failed cell, if one is to blame
    suggested_step: float | None = None  # after the outcome "step_too_long"


def matrix_of(namespace: ArrayNamespace, values: Array) -> View:
    """Steppers convert from either precision."""
    return as_matrix(namespace, values, FLOAT if namespace.dtype_of(values) == FLOAT else DOUBLE)


class Cells:
    """Steps a model that has a grid or a network.

    Without a `step`, each is chosen to meet `rtol` and `atol`. With one, those only decide when
    Newton's iteration has converged, and the error is monitored unless the stepper is `unchecked`.

    `shape` counts the cells along each axis, or the nodes. `states` and `parameters` map names to
    what `set` takes, and `weights` is what `connect` takes. If one of these arrays is on a GPU, so
    is the stepper, which keeps the states on its device.
    docs/cells.md has the methods and the defaults.
    """

    def __init__(
        self,
        model: Model,
        shape: int | Sequence[int],
        step: float | None = None,
        *,
        states: Mapping[str, Array] | None = None,
        parameters: Mapping[str, Array] | None = None,
        weights: Any = None,
        method: str | None = None,
        start: float = 0,
        seed: int = 0,
        rtol: float | None = None,
        atol: float | None = None,
        dtype: DTypeLike = np.float64,
        unchecked: bool = False,
        **options: Unpack[Options],
    ) -> None:
        require_model(model)
        lengths = [operator.index(length) for length in np.atleast_1d(shape)]
        if not 1 <= len(lengths) <= 3 or min(lengths) < 1:
            raise ValueError(f"shape is {shape}, not one to three positive lengths")
        if not 0 <= seed < 2**64:
            raise ValueError(f"seed is {seed}, not between 0 and 2**64 - 1")
        settings = (
            (*lengths, 0, 0)[:3],
            positive("step", step),
            choice("method", method, METHODS),
            TYPES[stepping_type(dtype)],
            start,
            operator.index(seed),
            positive("rtol", rtol),
            positive("atol", atol),
            bool(unchecked),
        )
        namespace = namespace_of(*arrays_in(states, parameters), weights)
        self._create(self._runner(namespace, options), model, settings, weights)
        for what, given in (("parameters", parameters), ("states", states)):
            if not isinstance(given, Mapping | None):
                raise TypeError(f"{what} must map names to values")
            for name, values in (given or {}).items():
                index_of(what, name, getattr(model, what))
                self.set(name, values)

    @classmethod
    def load(
        cls,
        model: Model,
        path: Path,
        *,
        weights: Any = None,
        unchecked: bool = False,
        **options: Unpack[Options],
    ) -> Self:
        """Goes on from what `save` or `stria cells` wrote. A network needs its weights again."""
        require_model(model)
        run = cls._runner(namespace_of(weights), options)
        settings = run(_core.cells_read_options, os.fsencode(path), model._handle)[2]
        cells = cls.__new__(cls)
        cells._create(run, model, (*settings, bool(unchecked)), weights)
        run(_core.cells_file, cells._handle, os.fsencode(path), False)
        return cells

    @staticmethod
    def _runner(namespace: ArrayNamespace, options: Options) -> Runner:
        if namespace.gpu is not None and options.get("device", "auto") == "auto":
            options = {**options, "device": "gpu"}
        run = runner_for(namespace, options, calls_back=True)
        run.refuse(
            "Cells", "products", "precision", "structure", "pivoting", "stripe_width", *OUT_OF_CORE
        )
        return run

    def _create(self, run: Runner, model: Model, settings: tuple[Any, ...], weights: Any) -> None:
        self._run = run
        self._handle = run(_core.cells_create, model._handle, settings)[2]
        self.model = model
        self.shape: tuple[int, ...] = tuple(length for length in settings[0] if length)
        self.dtype: DType = DTYPES[settings[3]]
        if weights is not None:
            self.connect(weights)

    def save(self, path: Path) -> None:
        """Writes the options, clock, parameters and states to a file that ends in ".npz"."""
        self._run(_core.cells_file, self._handle, os.fsencode(path), True)

    def _symbol(self, name: str) -> tuple[int, int]:
        if name in self.model.parameters:
            return PARAMETER, self.model.parameters.index(name)
        return STATE, index_of("states", name, self.model.states)

    def get(self, name: str, like: Array = None) -> Array:
        """A copy of a state or a parameter, with the stepper's shape.

        It is of the kind of `like`, or else of the arrays that the stepper was made with.
        """
        namespace = self._run.namespace if like is None else namespace_of(like)
        values = namespace.empty((math.prod(self.shape), 1), self.dtype)
        view = packed(namespace, values, self.dtype)
        self._run.on(namespace)(_core.cells_symbol, self._handle, *self._symbol(name), view, False)
        return namespace.give(values.reshape(self.shape))

    def set(self, name: str, values: Array) -> None:
        """Sets a state or a parameter to a number, or to an array that broadcasts to the shape."""
        namespace = namespace_of(values)
        values = real_array(namespace, name, values)
        pairs = zip(reversed(values.shape), reversed(self.shape), strict=False)
        if values.ndim > len(self.shape) or any(given not in (1, n) for given, n in pairs):
            raise ValueError(f"{name} has the shape {tuple(values.shape)}, not {self.shape}")
        if values.ndim:
            values = namespace.xp.broadcast_to(values, self.shape)
        view = matrix_of(namespace, values.reshape(-1, 1))
        self._run.on(namespace)(_core.cells_symbol, self._handle, *self._symbol(name), view, True)

    def connect(self, weights: Any) -> None:
        """Gives the edges of a network: entry (i, j) is the weight from node j to node i.

        `weights` is an array, a sparse matrix of SciPy or CuPy, or a path.
        """
        if is_path(weights):
            self._run(_core.cells_connect_file, self._handle, File(self._run, weights).reader)
            return

        namespace = namespace_of(weights)
        is_sparse = hasattr(weights, "tocsr")
        matrix = weights.tocsr() if is_sparse else real_array(namespace, "weights", weights)
        wanted = (math.prod(self.shape),) * 2
        if matrix.shape != wanted:
            raise ValueError(f"weights has the shape {tuple(matrix.shape)}, not {wanted}")
        if is_sparse:
            starts = host_array("weights", matrix.indptr, INT64)
            senders = host_array("weights", matrix.indices, INT64)
            values = host_array("weights", matrix.data, DOUBLE)
            addresses = map(HOST.address, (starts, senders, values))
            self._run(_core.cells_connect_sparse, self._handle, matrix.nnz, *addresses)
        else:
            view = matrix_of(namespace, matrix)
            self._run.on(namespace)(_core.cells_connect_dense, self._handle, view)

    def advance(
        self,
        to: float,
        *,
        every: int | None = None,
        states: Sequence[str] | None = None,
        receive: Callable[[float, Fields], object] | None = None,
        check: bool = True,
    ) -> CellsReport:
        """Steps to the time `to`.

        A snapshot of the `states` (by default all) is taken `every` so many steps, counted from the
        stepper's start. It goes to `receive(time, fields)` as read-only NumPy arrays, or else into
        the report.

        If a cell fails the stepper keeps its last good step, and with `check` there is an
        `UnfinishedWarning`. After that, and after Ctrl-C, another call goes on from there.
        A given step that is unstable or leaves no right digit warns too.

        Adaptive steps do not depend on where calls end, so a call for each time of interest costs
        no accuracy.
        """
        if every is None and (states is not None or receive is not None):
            raise ValueError("snapshots need `every`")
        names = [states] if isinstance(states, str) else list(states or self.model.states)
        chosen = np.array([index_of("states", name, self.model.states) for name in names], INT64)
        kept: list[tuple[float, Fields]] = []

        def take(time: float, data: bytes) -> None:
            values = np.frombuffer(data, self.dtype).reshape(len(names), *self.shape)
            fields = dict(zip(names, values, strict=True))
            if receive is None:
                kept.append((time, fields))
            else:
                receive(time, fields)

        output = (positive("every", every), HOST.address(chosen), len(chosen), take)
        status, message, found = self._run(_core.cells_advance, self._handle, to, *output)
        if check and status != "ok":
            warn(message, UnfinishedWarning)

        failed = found.pop("failed_cell")
        index = None if failed < 0 else tuple(map(int, np.unravel_index(failed, self.shape)))
        state = found["failed_state"]
        found["failed_state"] = None if state < 0 else self.model.states[state]
        found["suggested_step"] = found["suggested_step"] or None
        report = CellsReport(status, failed_cell=index, **with_names(found))
        if every and receive is None:
            report.times = np.array([time for time, _ in kept])
            for name in names:
                frames = np.array([fields[name] for _, fields in kept], self.dtype)
                report.snapshots[name] = frames.reshape(-1, *self.shape)
        return report

    @property
    def time(self) -> float:
        return self._run(_core.cells_clock, self._handle)[2][0]

    @property
    def steps(self) -> int:
        """Since the start. With the seed, it fixes the noise."""
        return self._run(_core.cells_clock, self._handle)[2][1]

    @property
    def coordinates(self) -> tuple[NDArray[np.float64], ...]:
        """The cells' centres along each axis of a grid, shaped so that they broadcast together."""
        centres = []
        for axis, n in enumerate(self.shape[: len(self.model.axes)]):
            lower, upper = self._run(_core.cells_interval, self._handle, axis)[2]
            centres.append(lower + (np.arange(n) + 0.5) * ((upper - lower) / n))
        return tuple(np.meshgrid(*centres, indexing="ij", sparse=True))

    @property
    def mask(self) -> NDArray[np.bool_]:
        """True for the cells that are stepped."""
        inside = np.empty((math.prod(self.shape), 1), FLOAT)
        self._run(_core.cells_mask, self._handle, packed(HOST, inside, FLOAT))
        return inside.reshape(self.shape).astype(bool)
