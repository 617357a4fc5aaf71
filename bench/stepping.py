#!/usr/bin/env python3
"""Time `stria.Ode` on one CPU thread against Cantera and NumPy.

usage: stepping.py [PREFIX...] [--json] [--cpu-time] [--repeats N] [--build DIR]

  ode/cpu/gri30, ode/cpu/gri30-one   64 ignitions of methane in air by GRI-Mech 3.0, and one
  ode/cpu/lotka                      Euler steps of 100,000 Lotka-Volterra systems in float32

An error is the largest of |y - exact| / (|exact| + 1e-6) in the checked systems, and ours must be
no larger than the peer's. Cantera has its default tolerances, and ours are tight enough for that.
Reading the mechanism is outside the timing.
"""

import argparse
import importlib
import json
import statistics
import sys
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

ROOT = Path(__file__).resolve().parents[1]
ONE_THREAD = {"device": "cpu", "threads": 1}
RESULT_LINE = (
    "{case}  {seconds:.3g} s, error {error:.1e}  "
    "{baseline} {baseline_seconds:.3g} s, error {baseline_error:.1e}"
)
States = NDArray[Any]


@dataclass(frozen=True)
class Contest:
    baseline: str
    ours: Callable[..., Any]
    theirs: Callable[[], States]
    checked: slice  # of the systems
    exact: States


def error_of(contest: Contest, states: States) -> float:
    difference = np.abs(states[contest.checked] - contest.exact)
    return float(np.max(difference / (np.abs(contest.exact) + 1e-6)))


def ignitions(
    stria: Any, temperatures: States, checked: slice = slice(None, None, 9), rtol: float = 3e-7
) -> Contest:
    """Stoichiometric mixtures at 1 atm, sampled through ignition and on to equilibrium."""
    cantera = importlib.import_module("cantera")
    gas = cantera.Solution("gri30.yaml", transport_model=None)
    mixture = "CH4:1, O2:2, N2:7.52"
    gas.TPX = 300, cantera.one_atm, mixture
    model = stria.Model.from_cantera(gas)
    times = np.geomspace(1e-4, 0.1, 10)

    def ours(starts: Any = temperatures, where: Mapping[str, object] = ONE_THREAD) -> Any:
        ode = stria.Ode(model, {"T": starts}, rtol=rtol, atol=1e-13, **where)
        return ode.advance(times[-1], at=times).samples.swapaxes(0, 1)

    def reactor(start: float, tolerances: tuple[float, float] | None = None) -> States:
        gas.TPX = start, cantera.one_atm, mixture
        network = cantera.ReactorNet([cantera.IdealGasConstPressureReactor(gas, clone=False)])
        if tolerances:
            network.rtol, network.atol = tolerances
        samples = np.empty((len(times), 1 + gas.n_species))
        for t, sample in zip(times, samples, strict=True):
            network.advance(t)
            sample[0], sample[1:] = gas.T, gas.Y
        return samples

    return Contest(
        f"Cantera's reactor (Cantera {cantera.__version__})",
        ours,
        lambda: np.array([reactor(start) for start in temperatures]),
        checked,
        np.array([reactor(start, (1e-13, 1e-22)) for start in temperatures[checked]]),
    )


def lotka(stria: Any) -> Contest:
    """The exact values are those of the same steps in float64."""
    model = stria.Model.read(ROOT / "examples/models/lotka_volterra.model")
    births = np.linspace(0.5, 0.8, 100_000, dtype=np.float32)
    step, steps = 1 / 1024, 5120
    checked = slice(None, None, 1000)

    def ours() -> States:
        ode = stria.Ode(
            model, None, {"birth": births}, method="euler", step=step, dtype="f", **ONE_THREAD
        )
        ode.advance(step * steps)
        return np.asarray(ode.states)

    def loop(birth: States) -> States:
        """In place, which spares NumPy its temporaries."""
        x, y, dx, dy = np.ones((4, len(birth)), birth.dtype)
        growth = step * birth
        for _ in range(steps):
            np.multiply(y, -1.33 * step, out=dx)
            dx += growth
            dx *= x
            np.subtract(x, 1, out=dy)
            dy *= y
            dy *= step
            x += dx
            y += dy
        return np.column_stack((x, y))

    baseline = f"a loop of array operations (NumPy {np.__version__})"
    exact = loop(births[checked].astype(np.float64))
    return Contest(baseline, ours, partial(loop, births), checked, exact)


CASES: dict[str, Callable[[Any], Contest]] = {
    "ode/cpu/gri30": partial(ignitions, temperatures=np.linspace(1200, 1600, 64)),
    "ode/cpu/gri30-one": partial(ignitions, temperatures=np.array([1200.0])),
    "ode/cpu/lotka": lotka,
}


def measure(contest: Contest, repeats: int, clock: Callable[[], float]) -> dict[str, object]:
    """Medians of runs taken in turn, after one of each to warm up."""
    seconds: tuple[list[float], ...] = ([], [])
    errors = [0.0, 0.0]
    for _ in range(repeats + 1):
        for side, run in enumerate((contest.ours, contest.theirs)):
            start = clock()
            states = run()
            seconds[side].append(clock() - start)
            errors[side] = error_of(contest, states)
    return {
        "seconds": statistics.median(seconds[0][1:]),
        "baseline": contest.baseline,
        "baseline_seconds": statistics.median(seconds[1][1:]),
        "error": errors[0],
        "baseline_error": errors[1],
        "correct": errors[0] <= errors[1],
    }


def main() -> int:
    parser = argparse.ArgumentParser(description="Time the ODE steppers on one CPU thread.")
    parser.add_argument("prefixes", nargs="*", default=["ode/"], help="cases to run")
    parser.add_argument("--json", action="store_true", help="print a JSON object a line")
    parser.add_argument("--cpu-time", action="store_true", help="count CPU time")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    options = parser.parse_args()

    sys.path.insert(0, str(options.build / "python"))
    stria = importlib.import_module("stria")
    clock = time.process_time if options.cpu_time else time.perf_counter
    all_correct = True
    for name, prepare in CASES.items():
        if name.startswith(tuple(options.prefixes)):
            result = {"case": name} | measure(prepare(stria), options.repeats, clock)
            all_correct &= bool(result["correct"])
            print(json.dumps(result) if options.json else RESULT_LINE.format(**result), flush=True)
    return 0 if all_correct else 1


if __name__ == "__main__":
    raise SystemExit(main())
