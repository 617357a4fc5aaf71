#!/usr/bin/env python3
"""Time the steppers on a GPU, with their input and output there. It needs CuPy.

usage: gpu_stepping.py [PREFIX...] [--json] [--build DIR]

  cubie/gpu/rober, pollu, lorenz   sweeps of one parameter, against Cubie
  ode/gpu/lorenz-fixed             1,000 steps of dopri5, against a bare kernel
  ode/gpu/gri30                    16,384 ignitions, against a sample on one core with Cantera
  grid/gpu/adi                     a step of adi2 on 1024 x 1024 cells, against one of imex2

Against Cubie, each side counts with the fastest of its settings whose error is within the case's
limit. Every setting's time and error go to the standard error stream.
"""

import argparse
import importlib
import json
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from ensembles import LORENZ, POLLUTION, ROBERTSON, Ensemble, Timing, median_seconds, time_cubie
from stepping import RESULT_LINE, ROOT, error_of, ignitions

# The coefficients of Dormand and Prince's method, by stage. The last row ends the step.
DOPRI5 = (
    (1 / 5,),
    (3 / 40, 9 / 40),
    (44 / 45, -56 / 15, 32 / 9),
    (19372 / 6561, -25360 / 2187, 64448 / 6561, -212 / 729),
    (9017 / 3168, -355 / 33, 46732 / 5247, 49 / 176, -5103 / 18656),
    (35 / 384, 0, 500 / 1113, 125 / 192, -2187 / 6784, 11 / 84),
)

BARE_LORENZ = """
extern "C" __global__ void lorenz(const float *rhos, float *ends, int steps, float h)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    const float rho = rhos[i];
    float y[3] = {1, 0, 0}, u[3] = {1, 0, 0}, k[6][3];

    for (int step = 0; step < steps; step++) {
        %s
        for (int j = 0; j < 3; j++)
            y[j] = u[j];
    }
    for (int j = 0; j < 3; j++)
        ends[3 * i + j] = y[j];
}"""

BARE_STAGE = """
        k[{s}][0] = 10 * (u[1] - u[0]);
        k[{s}][1] = u[0] * (rho - u[2]) - u[1];
        k[{s}][2] = u[0] * u[1] - 8.0f / 3 * u[2];
        for (int j = 0; j < 3; j++)
            u[j] = y[j] + h * ({sum});"""

Outcome = tuple[Timing, Timing, bool]  # ours, the peer's, and whether ours is right


def fastest(timings: list[Timing], limit: float) -> Timing:
    """Of those within the limit, or else the most accurate."""
    within = [each for each in timings if each.error <= limit]
    if not within:
        return min(timings, key=lambda each: each.error)
    return min(within, key=lambda each: each.seconds)


def against_cubie(ensemble: Ensemble, theirs: list[Timing]) -> Outcome:
    ours = [ensemble.time_stria(settings) for settings in ensemble.stria_settings]
    for each in ours + theirs:
        print(f"{each.seconds:.3g} s, error {each.error:.1e}: {each.name}", file=sys.stderr)
    best = fastest(ours, ensemble.limit)
    return best, fastest(theirs, ensemble.limit), best.error <= ensemble.limit


def fixed_steps(stria: Any, cupy: Any) -> Outcome:
    steps, block = 1000, 128
    stages = [
        BARE_STAGE.format(s=s, sum=" + ".join(f"{a}f * k[{i}][j]" for i, a in enumerate(row) if a))
        for s, row in enumerate(DOPRI5)
    ]
    kernel = cupy.RawKernel(BARE_LORENZ % "".join(stages), "lorenz")
    ends = cupy.empty((LORENZ.systems, 3), np.float32)
    step = LORENZ.end / steps
    arguments = (cupy.asarray(LORENZ.values()), ends, np.int32(steps), np.float32(step))
    seconds = median_seconds(lambda: kernel((LORENZ.systems // block,), (block,), arguments))
    bare = Timing("a bare kernel", seconds, LORENZ.error(ends[LORENZ.checked].get()))
    ours = LORENZ.time_stria({"method": "dopri5", "step": step})
    return ours, bare, ours.error <= bare.error


def methane(stria: Any, cupy: Any) -> Outcome:
    """Cantera has eight of the systems, which are evenly spread, and all of those are checked."""
    temperatures = np.linspace(1200, 1600, 16_384)
    sample = np.linspace(0, len(temperatures) - 1, 8).astype(int)
    contest = ignitions(stria, temperatures[sample], checked=slice(None), rtol=7e-7)
    reactors = median_seconds(contest.theirs) * len(temperatures) / len(sample)
    theirs = Timing(contest.baseline, reactors, error_of(contest, contest.theirs()))

    starts, runs = cupy.asarray(temperatures), []
    seconds = median_seconds(lambda: runs.append(contest.ours(starts, {})))
    ours = Timing("rodas5p", seconds, error_of(contest, runs[-1][sample].get()))
    return ours, theirs, ours.error <= theirs.error


def alternating_directions(stria: Any, cupy: Any) -> Outcome:
    """An error is that of the first steps against the CPU's, as a part of their largest change."""
    model = stria.Model.read(ROOT / "examples/models/cells/brusselator.model")
    side, steps, checked_steps = 1024, 256, 2
    step = 1 / (8 * 0.002 * side**2)

    def timing(method: str) -> Timing:
        cells = stria.Cells(model, (side, side), step, method=method, device="gpu")
        exact = stria.Cells(model, (side, side), step, method=method, device="cpu", unchecked=True)
        start = exact.get("u")
        cells.advance(checked_steps * step)
        exact.advance(checked_steps * step)
        error = np.abs(cells.get("u") - exact.get("u")).max() / np.abs(exact.get("u") - start).max()
        seconds = median_seconds(lambda: cells.advance((cells.steps + steps) * step))
        return Timing(f"our {method}", seconds / steps, float(error))

    ours = timing("adi2")
    return ours, timing("imex2"), ours.error < 1e-6


ENSEMBLES = {"cubie/gpu/rober": ROBERTSON, "cubie/gpu/pollu": POLLUTION, "cubie/gpu/lorenz": LORENZ}
CASES: dict[str, Callable[[Any, Any], Outcome]] = {
    "ode/gpu/lorenz-fixed": fixed_steps,
    "ode/gpu/gri30": methane,
    "grid/gpu/adi": alternating_directions,
}


def run_cases(prefixes: tuple[str, ...]) -> Iterator[tuple[str, Outcome]]:
    chosen = {name: each for name, each in ENSEMBLES.items() if name.startswith(prefixes)}
    for name, theirs in zip(chosen, time_cubie(list(chosen.values())), strict=True):
        yield name, against_cubie(chosen[name], theirs)
    for name, run in CASES.items():
        if name.startswith(prefixes):
            yield name, run(importlib.import_module("stria"), importlib.import_module("cupy"))


def main() -> int:
    parser = argparse.ArgumentParser(description="Time the steppers on a GPU.")
    parser.add_argument("prefixes", nargs="*", default=[""], help="cases to run")
    parser.add_argument("--json", action="store_true", help="print a JSON object a line")
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    options = parser.parse_args()

    sys.path.insert(0, str(options.build / "python"))
    all_correct = True
    for name, (ours, theirs, is_correct) in run_cases(tuple(options.prefixes)):
        result = {
            "case": name,
            "seconds": ours.seconds,
            "baseline": theirs.name,
            "baseline_seconds": theirs.seconds,
            "error": ours.error,
            "baseline_error": theirs.error,
            "correct": is_correct,
            "note": ours.name,
        }
        all_correct &= is_correct
        print(json.dumps(result) if options.json else RESULT_LINE.format(**result), flush=True)
    return 0 if all_correct else 1


if __name__ == "__main__":
    raise SystemExit(main())
