"""Time stepping for independent copies of a model."""

from __future__ import annotations

import functools
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _core
from ._arrays import (
    DOUBLE,
    FLOAT,
    HOST,
    INT64,
    Array,
    DType,
    as_matrix,
    matrix_view,
    namespace_of,
    packed,
)
from ._context import NO_LIMIT, OUT_OF_CORE, Options, choice, names_of, runner_for
from ._errors import UnfinishedWarning, warn
from ._model import (
    Model,
    Values,
    arrays_in,
    as_rows,
    count_systems,
    host_array,
    index_of,
    parameter_table,
    positive,
    real_array,
    require_model,
    stepping_type,
    table_of,
)
from ._reports import with_names

if TYPE_CHECKING:
    from typing_extensions import Unpack

METHODS = (None, *names_of(_core.method_name, 1))
OUTCOMES = np.array(names_of(_core.outcome_name, 0))
TIME, STEP, OUTCOME, STEPS, REJECTED = range(5)


@dataclass(slots=True)
class OdeReport:
    """What one call did, in all systems together, and its samples."""

    status: str  # "ok" or "unfinished"
    device: str
    systems: int
    stopped: int  # systems whose stop condition holds
    unfinished: int  # those that neither stopped nor reached the end
    steps: int
    rejected: int
    evaluations: int
    factorizations: int
    method: str
    fallback: str  # why work that suits the GPU ran on the CPU
    # With `at` or `every`. A sample that a system did not reach is NaN.
    samples: Array = None  # (samples, systems, states), or (samples, states) for one system
    # In NumPy: `at` itself, or with `every` (samples, systems), read-only if the systems agree.
    times: Array = None


def tolerances(name: str, given: Values, model: Model) -> NDArray[np.float64]:
    """One for each state, where 0 is the default."""
    values = np.zeros(len(model.states))
    if isinstance(given, Mapping):
        for state, value in given.items():
            values[index_of("states", state, model.states)] = positive(name, value)
    elif given is not None:
        if np.shape(given) not in ((), values.shape):
            raise ValueError(f"{name} has the shape {np.shape(given)}, not () or {values.shape}")
        values[:] = positive(name, given)
    return values


class SampleStream:
    """Collects the windows of samples that `every` gives, in buffers that grow in place.

    While all systems have the same times, as with fixed steps, those are kept only once.
    """

    def __init__(self) -> None:
        self.count = 0
        self.values = bytearray()
        self._times = bytearray()
        self._are_shared = True

    def receive(self, count: int, values: bytes, times: bytes) -> None:
        table = np.frombuffer(times, INT64).reshape(count, -1)  # as bits, so that NaNs are equal
        if self._are_shared and (table != table[:, :1]).any():
            self._times = bytearray(np.frombuffer(self._times, INT64).repeat(table.shape[1]).data)
            self._are_shared = False
        self._times += table[:, 0].tobytes() if self._are_shared else times
        self.values += values
        self.count += count

    def times_of(self, systems: tuple[int, ...]) -> NDArray[np.float64]:
        times = np.frombuffer(self._times, DOUBLE)
        if self._are_shared and math.prod(systems) > 1:
            return np.broadcast_to(times[:, None], (self.count, *systems))
        return times.reshape(self.count, *systems)


class Ode:
    """Steps one copy of a model, or many, each with its own step size.

    `states` and `parameters` each map names to a number or to one value a system, or are an array
    of the shape (count,) or (systems, count). What is left out is as the model's text has it. The
    stepper is in float32 if an array of states is and no array has another type, and on the
    arrays' GPU if they are on one.

    `ode.states` and `ode.parameters` are the stepper's own arrays, which may be changed between
    calls; `ode["name"]` is a column of one, or else a named expression, in NumPy. Without `copy`, a
    whole array that is given is used in place if its type and strides allow.

    `rtol` and `atol` are numbers, or have one for each state, or map names to them. `step` is a
    fixed step, with no error control. docs/ode.md has the methods and the defaults.
    """

    def __init__(
        self,
        model: Model,
        states: Values = None,
        parameters: Values = None,
        *,
        method: str | None = None,
        start: float = 0,
        rtol: Values = None,
        atol: Values = None,
        step: float | None = None,
        first_step: float | None = None,
        max_step: float | None = None,
        max_steps: int | None = None,
        dtype: DTypeLike | None = None,
        copy: bool = True,
        **options: Unpack[Options],
    ) -> None:
        require_model(model)
        arrays = arrays_in(states, parameters)
        namespace = namespace_of(*arrays)
        self.model = model
        self._run = runner_for(namespace, options, calls_back=bool(model._functions))
        self._run.refuse("Ode", "products", "precision", "structure", "pivoting", *OUT_OF_CORE)
        is_single = self._are_float(arrays_in(states)) and self._are_float(arrays)
        self._dtype = (FLOAT if is_single else DOUBLE) if dtype is None else stepping_type(dtype)

        parameters = parameter_table(model, namespace, parameters, self._dtype)
        initial = functools.partial(self._initial_states, parameters)
        states = table_of(namespace, "states", states, model.states, initial, self._dtype)
        self._systems = count_systems(states.shape[:-1], parameters.shape[:-1])
        self._states = self._own(states, (*self._systems, len(model.states)), copy)
        self._parameters = self._own(parameters, parameters.shape, copy)

        rtols, atols = tolerances("rtol", rtol, model), tolerances("atol", atol, model)
        self._handle = self._run(
            _core.ode_create,
            model._handle,
            math.prod(self._systems),
            choice("method", method, METHODS),
            start,
            HOST.address(rtols),
            HOST.address(atols),
            positive("step", step),
            positive("first_step", first_step),
            positive("max_step", None if max_step == math.inf else max_step),
            math.ceil(min(positive("max_steps", max_steps), NO_LIMIT)),
        )[2]

    def _are_float(self, arrays: list[Array]) -> bool:
        namespace = self._run.namespace
        found = {namespace.dtype_of(namespace.adopt(x)) for x in arrays if getattr(x, "ndim", 0)}
        return found == {FLOAT}

    def _initial_states(self, parameters: Array) -> Array:
        if self.model._functions:
            raise ValueError("a model of functions has no initial values: give all of its states")
        return self.model.initial_states(self._run.namespace.to_numpy(parameters))

    def _own(self, table: Array, shape: tuple[int, ...], copy: bool) -> Array:
        namespace = self._run.namespace
        may_share = not copy and table.shape == shape and namespace.may_overwrite(table)
        if may_share and matrix_view(namespace, as_rows(table), self._dtype):
            return table
        return namespace.copy(namespace.xp.broadcast_to(table, shape), self._dtype)

    @property
    def states(self) -> Array:
        """Of the shape (systems, states), or (states,) if no value was given for each system."""
        return self._run.namespace.give(self._states)

    @states.setter
    def states(self, values: Array) -> None:
        self._states[...] = real_array(self._run.namespace, "states", values)

    @property
    def parameters(self) -> Array:
        """Of the shape (systems, parameters), or (parameters,) if all systems share them."""
        return self._run.namespace.give(self._parameters)

    @parameters.setter
    def parameters(self, values: Array) -> None:
        self._parameters[...] = real_array(self._run.namespace, "parameters", values)

    def _place_of(self, name: str) -> tuple[Array, int]:
        if name in self.model.parameters:
            return self._parameters, self.model.parameters.index(name)
        return self._states, index_of("states", name, self.model.states)

    def evaluate(self, name: str, report: OdeReport | None = None) -> NDArray[np.float64]:
        """A named expression at the samples of `report`, or else where the systems are now.

        It is worked out on the host, with the present parameters.
        """
        parameters = self._run.namespace.to_numpy(self._parameters)
        if report is None:
            return self.model.evaluate(name, self.time, self._states, parameters)
        if report.samples is None:
            raise ValueError("the report has no samples: give advance() `at` or `every`")
        has_own_times = report.times.ndim > len(self._systems)
        times = report.times if has_own_times else report.times[:, None]
        return self.model.evaluate(name, times, report.samples, parameters)

    def __getitem__(self, name: str) -> Array:
        if name in self.model.expressions:
            return self.evaluate(name)
        table, column = self._place_of(name)
        return self._run.namespace.give(table[..., column])

    def __setitem__(self, name: str, values: Array) -> None:
        table, column = self._place_of(name)
        table[..., column] = real_array(self._run.namespace, name, values)

    def advance(
        self,
        to: float,
        *,
        at: ArrayLike | None = None,
        every: int | None = None,
        check: bool = True,
    ) -> OdeReport:
        """Takes every system from its own time to the time `to`.

        The report has samples `at` those increasing times, or of the start and `every` so many
        steps. A system that fails keeps its last good states, and with `check` there is an
        `UnfinishedWarning`. After that, and after Ctrl-C, another call goes on from where it is.
        """
        namespace, dtype = self._run.namespace, self._dtype
        shape = tuple(self._states.shape)
        times = None if at is None else host_array("at", at, DOUBLE)
        if times is not None and times.ndim != 1:
            raise ValueError(f"at has the shape {times.shape}, and is not a list of times")
        count = 0 if times is None else len(times)
        samples = namespace.empty((count * math.prod(self._systems), shape[-1]), dtype)
        stream = SampleStream()

        namespace.overwritten(self._states)
        status, message, fields = self._run(
            _core.ode_advance,
            self._handle,
            packed(namespace, as_rows(self._states), dtype),
            as_matrix(namespace, as_rows(self._parameters), dtype)
            if self.model.parameters
            else None,
            to,
            HOST.address(times) if count else None,
            count,
            packed(namespace, samples, dtype) if count else None,
            positive("every", every),
            stream.receive,
        )

        report = OdeReport(status, **with_names(fields))
        if every is not None:
            count = stream.count
            samples = namespace.adopt(np.frombuffer(stream.values, dtype))
            times = stream.times_of(self._systems)
        if times is not None:
            report.samples, report.times = namespace.give(samples.reshape(count, *shape)), times
        if check and status != "ok":
            warn(message, UnfinishedWarning)
        return report

    def restart(self, start: float = 0) -> None:
        """Puts every system at that time, with no history. The states stay as they are."""
        self._run(_core.ode_restart, self._handle, start)

    def _get(self, field: int, dtype: DType) -> Any:
        values = np.empty(self._systems, dtype)
        view = packed(HOST, values.reshape(-1, 1), dtype)
        self._run(_core.ode_field, self._handle, field, view, False)
        return values[()]

    def _set(self, field: int, values: ArrayLike) -> None:
        column = np.full(self._systems, values, DOUBLE).reshape(-1, 1)
        self._run(_core.ode_field, self._handle, field, packed(HOST, column, DOUBLE), True)

    @property
    def time(self) -> Array:
        """Of each system. Like those below, it is a copy in NumPy."""
        return self._get(TIME, DOUBLE)

    @time.setter
    def time(self, values: ArrayLike) -> None:
        self._set(TIME, values)

    @property
    def next_step(self) -> Array:
        """The step that each system will try. With `time` and `states`, it resumes a run."""
        return self._get(STEP, DOUBLE)

    @next_step.setter
    def next_step(self, values: ArrayLike) -> None:
        self._set(STEP, values)

    @property
    def outcome(self) -> Array:
        """For each system: "reached", "stopped", "too_many_steps", "non_finite" and so on."""
        return OUTCOMES[self._get(OUTCOME, INT64)]

    @property
    def steps(self) -> Array:
        """The steps that each system has taken since its start."""
        return self._get(STEPS, INT64)

    @property
    def rejected(self) -> Array:
        """Those that it has tried in vain."""
        return self._get(REJECTED, INT64)
