"""Equations, as text or as Python functions."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable, Mapping, Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _core
from ._arrays import (
    DOUBLE,
    FLOAT,
    HOST,
    INT32,
    Array,
    ArrayNamespace,
    DType,
    as_matrix,
    namespace_of,
    packed,
)
from ._cantera import reactor_text
from ._context import Path, runner_for
from ._sources import returned

if TYPE_CHECKING:
    from typing_extensions import Self

Function: TypeAlias = Callable[[float, NDArray[np.float64], NDArray[np.float64]], ArrayLike]
# Some of the symbols by name, or an array with all of them along its last axis.
Values: TypeAlias = Mapping[str, Array] | Array

STATE, PARAMETER, AXIS, EXPRESSION, TABLE = range(5)


class Model:
    """M y' = f(t, y, p), from text in the language of docs/models.md.

    `states`, `parameters`, `axes`, `expressions` and `tables` hold their names in order.
    `defaults` maps the first two to the values that the text gives them, or to NaN. An error in
    the text raises ValueError.
    """

    def __init__(self, text: str) -> None:
        if not isinstance(text, str):
            raise TypeError(
                f"text is a {type(text).__name__}, not a str: "
                "see Model.read(path) and Model.from_functions(rates, states)"
            )
        self._describe(runner_for(HOST, {})(_core.model_parse, text)[2])

    @classmethod
    def read(cls, path: Path) -> Self:
        """The model in a file. An error in it raises OSError."""
        model = cls.__new__(cls)
        model._describe(runner_for(HOST, {})(_core.model_read, os.fsencode(path))[2])
        return model

    @classmethod
    def from_cantera(cls, solution: Any, constant: str = "pressure") -> Self:
        """An adiabatic reactor of a `cantera.Solution`, at constant "pressure" or "volume".

        The states are T and the mass fractions, in the solution's order and with names such as
        Y_CH2_S for CH2(S). The parameter is the pressure P, or the density rho. All start as the
        solution is now. A type of phase, rate or thermodynamic data that is not supported raises
        NotImplementedError.
        """
        return cls(reactor_text(solution, constant))

    @classmethod
    def from_functions(
        cls,
        rates: Function,
        states: int,
        parameters: int = 0,
        *,
        jacobian: Function | None = None,
        time_derivative: Function | None = None,
        stop: Function | None = None,
        algebraic: Sequence[int] = (),
        autonomous: bool = False,
        switch_times: ArrayLike = (),
    ) -> Self:
        """A model of functions of (t, y, p), with the symbols y0, y1, ... and p0, p1, ...

        They run on the CPU, one system at a time, and take read-only float64 arrays. Derivatives
        that are not given come from finite differences. Rates of NaN ask for a shorter step. The
        states whose indices are in `algebraic` have the equation 0 = rates[i]. Steps land on the
        `switch_times`, at which the functions may jump.
        """
        functions = (
            adapted("rates", rates, (states,)),
            jacobian and adapted("jacobian", jacobian, (states, states)),
            time_derivative and adapted("time_derivative", time_derivative, (states,)),
            stop and adapted("stop", stop, ()),
        )
        flags = np.zeros(states, INT32)
        flags[list(algebraic)] = 1
        times = np.sort(host_array("switch_times", switch_times, DOUBLE), axis=None)
        made = runner_for(HOST, {})(
            _core.model_from_functions,
            functions,
            states,
            parameters,
            HOST.address(flags),
            autonomous,
            HOST.address(times),
            len(times),
        )
        model = cls.__new__(cls)
        model._describe(made[2], functions)
        return model

    def with_table(self, name: str, x: ArrayLike, y: ArrayLike) -> Self:
        """A copy in which that table is linear between the points (x, y), as `numpy.interp` is."""
        x, y = host_array("x", x, DOUBLE), host_array("y", y, DOUBLE)
        if np.ndim(x) != 1 or np.shape(x) != np.shape(y):
            raise ValueError(f"x and y have the shapes {np.shape(x)} and {np.shape(y)}, not (n,)")
        knots = np.column_stack((x, y))
        view = packed(HOST, knots, DOUBLE)
        model = type(self).__new__(type(self))
        model._describe(runner_for(HOST, {})(_core.model_with_table, self._handle, name, view)[2])
        model._knots = self._knots | {name: knots}
        return model

    def _describe(self, handle: _core.Model, functions: tuple[object, ...] = ()) -> None:
        self._handle = handle
        self._functions = functions  # the extension only borrows them
        self._knots: dict[str, NDArray[np.float64]] = {}  # of the tables that were given later
        symbols = [dict(_core.model_symbols(handle, kind)) for kind in range(TABLE + 1)]
        self.states, self.parameters, self.axes, self.expressions, self.tables = map(tuple, symbols)
        self.defaults: Mapping[str, float] = MappingProxyType(symbols[STATE] | symbols[PARAMETER])

    @property
    def text(self) -> str | None:
        """None for a model of functions."""
        return _core.model_text(self._handle)

    def __reduce__(self) -> tuple[Any, ...]:
        if self.text is None:
            raise TypeError("a model of functions cannot be pickled: make it in each process")
        return restored, (type(self), self.text, self._knots)

    def __repr__(self) -> str:
        return f"<stria.Model with the states {self.states} and the parameters {self.parameters}>"

    def initial_states(self, parameters: Values = None) -> NDArray[np.float64]:
        """The values that the text gives, for one set of parameters or for each row of many."""
        table = parameter_table(self, HOST, parameters, DOUBLE)
        states = np.empty((*table.shape[:-1], len(self.states)))
        runner_for(HOST, {})(
            _core.model_initial_states,
            self._handle,
            as_matrix(HOST, as_rows(table), DOUBLE) if self.parameters else None,
            packed(HOST, as_rows(states), DOUBLE),
        )
        return states

    def rates(self, t: float, y: ArrayLike, parameters: Values = None) -> NDArray[np.float64]:
        """f of a text model at one point."""
        return self._evaluate(t, y, parameters, 1)

    def jacobian(self, t: float, y: ArrayLike, parameters: Values = None) -> NDArray[np.float64]:
        """The exact df/dy of a text model at one point."""
        return self._evaluate(t, y, parameters, 2)

    def evaluate(
        self, name: str, t: ArrayLike, y: ArrayLike, parameters: Values = None
    ) -> NDArray[np.float64]:
        """A named expression at each point of `y`, whose last axis has the states.

        `t` is broadcast over the other axes. With a set of parameters for each system, the systems
        are the last of those.
        """
        index_of("expressions", name, self.expressions)
        states = host_array("y", y, DOUBLE)
        p = as_rows(HOST.copy(parameter_table(self, HOST, parameters, DOUBLE), DOUBLE))
        if states.shape[-1:] != (len(self.states),) or states.shape[-2:-1] != p.shape[:1] != (1,):
            raise ValueError(
                f"y has the shape {states.shape}, not (..., {len(p)}, {len(self.states)})"
            )
        values = np.empty(states.shape[:-1])
        times = np.full(values.shape, host_array("t", t, DOUBLE))
        runner_for(HOST, {})(
            _core.model_expression,
            self._handle,
            name,
            packed(HOST, times.reshape(-1, 1), DOUBLE),
            packed(HOST, states.reshape(-1, len(self.states)), DOUBLE),
            as_matrix(HOST, p, DOUBLE) if self.parameters else None,
            packed(HOST, values.reshape(-1, 1), DOUBLE),
        )
        return values[()]

    def _evaluate(self, t: float, y: ArrayLike, parameters: Values, axes: int) -> NDArray[Any]:
        y = host_array("y", y, DOUBLE)
        p = HOST.copy(parameter_table(self, HOST, parameters, DOUBLE), DOUBLE)
        if np.shape(y) != (len(self.states),) or p.ndim != 1:
            raise ValueError(f"a point has {len(self.states)} states, and one set of parameters")
        result = np.empty((len(self.states),) * axes)
        outputs = (HOST.address(result), None) if axes == 1 else (None, HOST.address(result))
        run = runner_for(HOST, {})
        run(_core.model_evaluate, self._handle, t, HOST.address(y), HOST.address(p), *outputs)
        return result


def restored(kind: type[Model], text: str, tables: Mapping[str, NDArray[np.float64]]) -> Model:
    model = kind(text)
    for name, knots in tables.items():
        model = model.with_table(name, *knots.T)
    return model


def call(name: str, f: Function, shape: tuple[int, ...], t: float, y: bytes, p: bytes) -> bytes:
    return returned(f"{name}()", f(t, np.frombuffer(y), np.frombuffer(p)), shape, DOUBLE).tobytes()


def adapted(name: str, f: Function, shape: tuple[int, ...]) -> _core.ModelFunction:
    return functools.partial(call, name, f, shape)


def require_model(model: object) -> None:
    if not isinstance(model, Model):
        raise TypeError("model is not a Model: make one with Model(text) or Model.read(path)")


def arrays_in(*given: Values) -> list[Array]:
    return [x for each in given for x in (each.values() if isinstance(each, Mapping) else [each])]


def stepping_type(dtype: DTypeLike) -> DType:
    if np.dtype(dtype) not in (FLOAT, DOUBLE):
        raise TypeError(f"dtype is {np.dtype(dtype)}, not float32 or float64")
    return np.dtype(dtype)


def real_array(namespace: ArrayNamespace, name: str, values: Array) -> Array:
    values = namespace.adopt(values)
    if namespace.dtype_of(values).kind not in "biuf":
        raise TypeError(f"{name} is {values.dtype}, not real")
    return values


def host_array(name: str, values: Array, dtype: DType) -> Array:
    """A copy in host memory, with no gaps."""
    namespace = namespace_of(values)
    return HOST.copy(namespace.to_numpy(real_array(namespace, name, values)), dtype)


def positive(name: str, value: Any) -> Any:
    """The library takes 0 for "the default", which is None here."""
    if value is not None and not np.all(np.greater(value, 0)):
        raise ValueError(f"{name} is {value}: it must be positive")
    return 0 if value is None else value


def as_rows(table: Array) -> Array:
    return table[None] if table.ndim == 1 else table


def index_of(what: str, name: str, names: Sequence[str]) -> int:
    if name not in names:
        raise ValueError(f"{name!r} is not one of the model's {what}: {', '.join(names) or 'none'}")
    return names.index(name)


def table_of(
    namespace: ArrayNamespace,
    what: str,
    given: Values,
    names: Sequence[str],
    defaults: Callable[[], Array],
    dtype: DType,
) -> Array:
    """An array with a column for each of `names`, and either one axis or a row for each system."""
    if given is not None and not isinstance(given, Mapping):
        table = real_array(namespace, what, given)
        if table.ndim not in (1, 2) or table.shape[-1] != len(names):
            raise ValueError(
                f"{what} has the shape {tuple(table.shape)}, "
                f"not ({len(names)},) or (systems, {len(names)})"
            )
        return table

    columns = {
        index_of(what, name, names): real_array(namespace, name, values)
        for name, values in (given or {}).items()
    }
    base = namespace.adopt(defaults() if len(columns) < len(names) else np.zeros(len(names)))
    systems = count_systems(base.shape[:-1], *(values.shape for values in columns.values()))
    table = namespace.copy(namespace.xp.broadcast_to(base, (*systems, len(names))), dtype)
    for index, values in columns.items():
        table[..., index] = values
    return table


def count_systems(*shapes: Sequence[int]) -> tuple[int, ...]:
    """(systems,), or () if every value is a scalar."""
    found = {tuple(shape) for shape in shapes}
    many = found - {(), (1,)}
    if len(many) > 1 or any(len(shape) > 1 for shape in many):
        raise ValueError(f"values have the shapes {sorted(many)}, not one entry for each system")
    return max(many or found)


def parameter_table(model: Model, namespace: ArrayNamespace, given: Values, dtype: DType) -> Array:
    def defaults() -> Array:
        if model._functions:
            raise ValueError("a model of functions has no defaults: give all of its parameters")
        return np.array([model.defaults[name] for name in model.parameters])

    return table_of(namespace, "parameters", given, model.parameters, defaults, dtype)
