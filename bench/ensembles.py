"""Sweeps of one parameter of a small model, as Stria and Cubie run them on a GPU."""

import importlib
import multiprocessing
import re
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cached_property, partial
from importlib.metadata import version
from typing import Any

import numpy as np
from stepping import ROOT, States

CHECKED_SYSTEMS = 16
TIMED_SECONDS = 0.1
COMPILING_SECONDS = 900

Settings = dict[str, Any]


@dataclass(frozen=True)
class Timing:
    name: str
    seconds: float
    error: float


def median_seconds(run: Callable[[], object], prepare: Callable[[], object] = tuple) -> float:
    """Of the runs that fill TIMED_SECONDS, after one to warm up."""
    synchronize = importlib.import_module("cupy").cuda.runtime.deviceSynchronize
    seconds: list[float] = []
    while sum(seconds[1:]) < TIMED_SECONDS:
        prepare()
        synchronize()
        start = time.perf_counter()
        run()
        synchronize()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds[1:])


def in_words(settings: Settings) -> str:
    tolerances = [f"{name} {settings[name]:g}" for name in ("rtol", "atol") if name in settings]
    return ", ".join([settings.get("method") or settings["algorithm"], *tolerances])


@dataclass(frozen=True)
class Ensemble:
    text: str  # a model with one parameter
    span: tuple[float, float]  # of that
    systems: int
    dtype: type
    end: float
    floor: float  # an error is the largest |y - exact| / (|exact| + floor) in the checked systems
    limit: float
    stria_settings: tuple[Settings, ...]
    cubie_settings: tuple[Settings, ...]

    def model(self) -> Any:
        return importlib.import_module("stria").Model(self.text)

    def values(self) -> States:
        return np.linspace(*self.span, self.systems, dtype=self.dtype)

    @property
    def checked(self) -> States:
        return np.linspace(0, self.systems - 1, CHECKED_SYSTEMS).astype(int)

    @cached_property
    def exact(self) -> States:
        """Those of the CPU at tolerances near the rounding of double precision."""
        values = self.values()[self.checked, None].astype(np.float64)
        ode = importlib.import_module("stria").Ode(
            self.model(), None, values, rtol=1e-12, atol=1e-16, device="cpu"
        )
        ode.advance(self.end)
        return np.asarray(ode.states)

    def error(self, ends: States) -> float:
        return float(np.max(np.abs(ends - self.exact) / (np.abs(self.exact) + self.floor)))

    def time_stria(self, settings: Settings) -> Timing:
        values = importlib.import_module("cupy").asarray(self.values()[:, None])
        ode = importlib.import_module("stria").Ode(
            self.model(), None, values, dtype=self.dtype, **settings
        )
        start = ode.states.copy()

        def restart() -> None:
            ode.states = start
            ode.restart()

        seconds = median_seconds(lambda: ode.advance(self.end), restart)
        return Timing(in_words(settings), seconds, self.error(ode.states[self.checked].get()))

    def cubie_solver(self, settings: Settings) -> tuple[Any, list[int]]:
        """With the model's state for each of its own. Cubie writes `dx = ...` for x' = ..."""
        cubie, model = importlib.import_module("cubie"), self.model()
        statements = re.findall(r"^(\w+)('?) = (.*)$", self.text.replace("^", "**"), re.MULTILINE)
        system = cubie.create_ODE_system(
            [f"{'d' * len(prime)}{name} = {value}" for name, prime, value in statements],
            states=dict(zip(model.states, model.initial_states().tolist(), strict=True)),
            parameters=dict.fromkeys(model.parameters, self.span[1]),
            name=re.sub(r"\W", "_", f"{model.states[0]} {in_words(settings)}"),
            precision=self.dtype,
        )
        solver = cubie.Solver(
            system,
            output_types=["state"],
            save_every=self.end,
            dt_max=self.end,
            time_logging_level=None,
            **settings,
        )
        solver.compile()
        return solver, [model.states.index(name) for name in system.initial_values.names]

    def time_cubie(self, settings: Settings, barrier: Any, turn: Any) -> Timing:
        """Its time is that of its own block size, or of the better of two others."""
        try:
            solver, order = self.cubie_solver(settings)
        finally:
            barrier.wait(COMPILING_SECONDS)
        start = self.model().initial_states()[order].astype(self.dtype)
        with turn:
            result = solver.solve(
                np.repeat(start[:, None], self.systems, axis=1),
                self.values()[None],
                duration=self.end,
            )
            ends = np.array(result.time_domain_array[-1][:, self.checked]).T[:, np.argsort(order)]
            del result
            given = solver.device_initial_values, solver.device_parameters
            solve = partial(solver.solve, *given, duration=self.end, on_device=True)
            seconds = min(median_seconds(partial(solve, blocksize=b)) for b in (None, 64, 256))
        name = f"Cubie's {in_words(settings)} (Cubie {version('cubie')})"
        return Timing(name, seconds, self.error(ends))


def time_cubie(ensembles: list[Ensemble]) -> list[list[Timing]]:
    """Cubie compiles slowly and for each tolerance. So every setting has a process, and when all
    have compiled they take turns on the GPU."""
    count = sum(len(each.cubie_settings) for each in ensembles)
    if not count:
        return []
    context = multiprocessing.get_context("spawn")
    with context.Manager() as manager, ProcessPoolExecutor(count, context) as pool:
        shared = manager.Barrier(count), manager.Lock()
        futures = [
            [pool.submit(each.time_cubie, settings, *shared) for settings in each.cubie_settings]
            for each in ensembles
        ]
        return [[future.result() for future in row] for row in futures]


def ours(method: str, *rtols: float) -> tuple[Settings, ...]:
    return tuple({"method": method, "rtol": rtol} for rtol in rtols)


def stiff(algorithm: str, rtol: float) -> Settings:
    return {"algorithm": algorithm, "rtol": rtol, "atol": 1e-4 * rtol, "dt": 1e-6, "dt_min": 1e-14}


def explicit(algorithm: str, tolerance: float) -> Settings:
    return {
        "algorithm": algorithm,
        "rtol": tolerance,
        "atol": tolerance,
        "dt": 1e-3,
        "dt_min": 1e-9,
    }


def example(name: str) -> str:
    return (ROOT / "examples/models" / name).read_text(encoding="utf-8")


# The settings are those near the limit, and ours have the default atol. Cubie misses the limit with
# vern7 at the tolerance of tsit5, and on Robertson's problem with radau_iia_5 at an rtol of 1e-3.
ROBERTSON = Ensemble(
    example("robertson.model"),
    span=(0.02, 0.06),
    systems=2**20,
    dtype=np.float64,
    end=1e5,
    floor=1e-4,
    limit=1e-7,
    stria_settings=ours("rodas5p", 1.2e-7, 1.3e-7),
    cubie_settings=(stiff("radau_iia_5", 1e-4),),
)

POLLUTION = Ensemble(
    example("pollution.model"),
    span=(0.175, 0.525),
    systems=2**17,
    dtype=np.float64,
    end=60.0,
    floor=1e-4,
    limit=1.5e-6,
    stria_settings=ours("rodas5p", 5e-5),
    cubie_settings=(stiff("radau_iia_5", 1e-4), stiff("rodas3p", 1e-6)),
)

LORENZ = Ensemble(
    "param rho = 21\nstate x = 1, y = 0, z = 0\n"
    "x' = 10*(y - x)\ny' = x*(rho - z) - y\nz' = x*y - 8/3*z\n",
    span=(0.0, 21.0),
    systems=2**23,
    dtype=np.float32,
    end=1.0,
    floor=1,
    limit=4e-6,
    stria_settings=ours("bs5", 1.4e-5, 1.6e-5, 1.8e-5),
    cubie_settings=(explicit("tsit5", 1e-6),),
)
