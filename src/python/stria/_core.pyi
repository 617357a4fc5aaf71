from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar, type_check_only

from ._arrays import View
from ._context import Settings

_T = TypeVar("_T")
_Reply: TypeAlias = tuple[str, str, _T]  # the status, the message and the result
_Address: TypeAlias = int | None
Fields: TypeAlias = dict[str, Any]  # of a report, by their names
ModelFunction: TypeAlias = Callable[[float, bytes, bytes], bytes]
PackedReport: TypeAlias = bytes  # for report_fields()
Solved: TypeAlias = _Reply[PackedReport]
Factored: TypeAlias = _Reply[tuple[Factors | None, int, PackedReport]]

@type_check_only
class ContextWrapper: ...

@type_check_only
class Source: ...

@type_check_only
class Reader: ...

@type_check_only
class Factors: ...

@type_check_only
class Model: ...

@type_check_only
class Ode: ...

@type_check_only
class Cells: ...

version: str

def numpy_address(x: object, /) -> int: ...
def view(
    x: object,
    address: int,
    code: int,
    shape: tuple[int, ...],
    strides: tuple[int, ...],
    unit: int,
    for_blas: bool,
    /,
) -> View | None: ...
def create(limits_memory: bool, /) -> ContextWrapper: ...
def configure(
    context: ContextWrapper, settings: Settings, stream: int, is_watched: bool, /
) -> _Reply[None]: ...
def gpu_name(context: ContextWrapper, /) -> _Reply[str | None]: ...
def trim(context: ContextWrapper, /) -> _Reply[None]: ...
def shut_down() -> None: ...
def after_fork() -> None: ...
def copy_matrix(context: ContextWrapper, source: View, target: View, /) -> _Reply[None]: ...
def lu_factor(context: ContextWrapper, a: View, pivots: int, /) -> _Reply[int]: ...
def lu_solve(
    context: ContextWrapper, operation: int, lu: View, pivots: int, b: View, /
) -> _Reply[None]: ...
def cholesky_factor(
    context: ContextWrapper, upper: bool, a: View, bad_pivot: int, /
) -> _Reply[None]: ...
def cholesky_solve(
    context: ContextWrapper, upper: bool, factor: View, b: View, /
) -> _Reply[None]: ...
def triangular_solve(
    context: ContextWrapper, operation: int, upper: bool, unit: bool, t: View, b: View, /
) -> _Reply[None]: ...
def lstsq(
    context: ContextWrapper,
    a: View | Source,
    b: View,
    x: View,
    rank_tolerance: float,
    residual_norms: int,
    triangle: View,
    /,
) -> _Reply[Fields]: ...
def report_fields(report: PackedReport, /) -> Fields: ...
def solve(
    context: ContextWrapper, operation: int, a: View | Source, b: View, x: View, /
) -> Solved: ...
def factorize(context: ContextWrapper, a: View, /) -> Factored: ...
def refactorize(context: ContextWrapper, factors: Factors, a: View, /) -> Solved: ...
def factorize_source(
    context: ContextWrapper, a: View | Source, path: bytes | None, resume: bool, /
) -> Factored: ...
def factors_open(context: ContextWrapper, path: bytes, a: View | Source | None, /) -> Factored: ...
def factors_solve(
    context: ContextWrapper, factors: Factors, operation: int, b: View | None, x: View, /
) -> Solved: ...
def factors_report(context: ContextWrapper, factors: Factors, /) -> Solved: ...
def factors_cholesky(context: ContextWrapper, factors: Factors, lower: View, /) -> _Reply[None]: ...
def factors_matrix(context: ContextWrapper, factors: Factors, a: View, /) -> _Reply[None]: ...
def promote(a: int, b: int, /) -> dict[str, int]: ...
def factors_determinant(
    context: ContextWrapper, factors: Factors, /
) -> _Reply[tuple[complex, float]]: ...
def batch_solve(
    context: ContextWrapper,
    a: View,
    b: View,
    x: View,
    info: _Address,
    errors: _Address,
    rcond: _Address,
    check: bool,
    /,
) -> _Reply[tuple[int, int, int, int]]: ...
def batch_factor(context: ContextWrapper, a: View, pivots: int, info: int, /) -> _Reply[None]: ...
def batch_cholesky(context: ContextWrapper, half: int, a: View, info: int, /) -> _Reply[None]: ...
def batch_substitute(
    context: ContextWrapper, operation: int, lu: View, pivots: int, b: View, x: View, /
) -> _Reply[None]: ...
def batch_determinant(
    context: ContextWrapper, a: View, signs: int, logs: int, info: int, /
) -> _Reply[tuple[int, int, int, int]]: ...
def function_source(
    code: int, n: int, fill: Callable[[int, int, int, int], bytes], /
) -> Source: ...
def reader_open(
    context: ContextWrapper,
    path: bytes,
    dialect: tuple[int, ...],
    partner: Reader | None,
    rhs_rows: int,
    /,
) -> _Reply[tuple[Reader, int, tuple[int, ...], bool, str]]: ...
def reader_read(context: ContextWrapper, reader: Reader, a: View, /) -> _Reply[None]: ...
def reader_source(
    context: ContextWrapper, reader: Reader, code: int, cols: int, /
) -> _Reply[Source]: ...
def model_parse(context: ContextWrapper, text: str, /) -> _Reply[Model]: ...
def model_read(context: ContextWrapper, path: bytes, /) -> _Reply[Model]: ...
def model_from_functions(
    context: ContextWrapper,
    functions: tuple[ModelFunction | None, ...],
    states: int,
    parameters: int,
    algebraic: int,
    autonomous: bool,
    switch_times: int,
    switch_count: int,
    /,
) -> _Reply[Model]: ...
def model_with_table(
    context: ContextWrapper, model: Model, name: str, knots: View, /
) -> _Reply[Model]: ...
def model_expression(
    context: ContextWrapper,
    model: Model,
    name: str,
    times: View,
    states: View,
    parameters: View | None,
    values: View,
    /,
) -> _Reply[None]: ...
def model_symbols(model: Model, kind: int, /) -> list[tuple[str, float]]: ...
def model_text(model: Model, /) -> str | None: ...
def model_initial_states(
    context: ContextWrapper, model: Model, parameters: View | None, states: View, /
) -> _Reply[None]: ...
def model_evaluate(
    context: ContextWrapper,
    model: Model,
    t: float,
    y: int,
    p: int,
    rates: _Address,
    jacobian: _Address,
    /,
) -> _Reply[None]: ...
def ode_create(
    context: ContextWrapper,
    model: Model,
    systems: int,
    method: int,
    start: float,
    rtols: int,
    atols: int,
    step: float,
    first_step: float,
    max_step: float,
    max_steps: int,
    /,
) -> _Reply[Ode]: ...
def ode_advance(
    context: ContextWrapper,
    ode: Ode,
    states: View,
    parameters: View | None,
    to: float,
    at: _Address,
    count: int,
    samples: View | None,
    every: int,
    receive: Callable[[int, bytes, bytes], object],
    /,
) -> _Reply[Fields]: ...
def ode_restart(context: ContextWrapper, ode: Ode, start: float, /) -> _Reply[None]: ...
def ode_field(
    context: ContextWrapper, ode: Ode, field: int, values: View, sets: bool, /
) -> _Reply[None]: ...
def method_name(method: int, /) -> str | None: ...
def outcome_name(outcome: int, /) -> str | None: ...
def cells_create(
    context: ContextWrapper, model: Model, settings: tuple[Any, ...], /
) -> _Reply[Cells]: ...
def cells_read_options(
    context: ContextWrapper, path: bytes, model: Model, /
) -> _Reply[tuple[Any, ...]]: ...
def cells_file(
    context: ContextWrapper, cells: Cells, path: bytes, saves: bool, /
) -> _Reply[None]: ...
def cells_symbol(
    context: ContextWrapper, cells: Cells, kind: int, index: int, values: View, sets: bool, /
) -> _Reply[None]: ...
def cells_mask(context: ContextWrapper, cells: Cells, values: View, /) -> _Reply[None]: ...
def cells_interval(
    context: ContextWrapper, cells: Cells, axis: int, /
) -> _Reply[tuple[float, float]]: ...
def cells_clock(context: ContextWrapper, cells: Cells, /) -> _Reply[tuple[float, int]]: ...
def cells_connect_sparse(
    context: ContextWrapper, cells: Cells, count: int, starts: int, senders: int, weights: int, /
) -> _Reply[None]: ...
def cells_connect_dense(
    context: ContextWrapper, cells: Cells, weights: View, /
) -> _Reply[None]: ...
def cells_connect_file(
    context: ContextWrapper, cells: Cells, reader: Reader, /
) -> _Reply[None]: ...
def cells_advance(
    context: ContextWrapper,
    cells: Cells,
    to: float,
    every: int,
    states: int,
    count: int,
    receive: Callable[[float, bytes], object],
    /,
) -> _Reply[Fields]: ...
def cells_method_name(method: int, /) -> str | None: ...
