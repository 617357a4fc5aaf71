#!/usr/bin/env python3
"""The case ode/gpu/rober with its peer, diffrax: ode_diffrax.py PATH_OF_STRIA_BENCH.

Prints one line in the form of `stria-bench --json`. The problem and the measure of error are those
of families/ode.c; diffrax's exact values come from SciPy's Radau. It needs JAX with CUDA.
"""

import importlib
import json
import subprocess
import sys
import time
from typing import Any

SYSTEMS, CHECKED = 1 << 20, 16
END, RTOL, ATOL = 1e5, 1e-6, 1e-10


def rates(y: Any, k1: Any) -> list[Any]:
    slow, back, fast = k1 * y[0], 1e4 * y[1] * y[2], 3e7 * y[1] ** 2
    return [back - slow, (slow - back) - fast, fast]


def error_of(state: list[float], k1: float) -> float:
    exact = importlib.import_module("scipy.integrate").solve_ivp(
        lambda _, y: rates(y, k1), (0, END), [1, 0, 0], "Radau", rtol=1e-10, atol=1e-16
    )
    pairs = zip(state, exact.y[:, -1], strict=True)
    return float(max(abs(got - wanted) / (abs(wanted) + ATOL / RTOL) for got, wanted in pairs))


def measure_diffrax() -> tuple[float, float]:
    """Seconds for one run, without compilation, and its error."""
    jax = importlib.import_module("jax")
    jax.config.update("jax_enable_x64", True)
    diffrax = importlib.import_module("diffrax")

    def solve(k1: Any) -> Any:
        return diffrax.diffeqsolve(
            diffrax.ODETerm(lambda _, y, k: jax.numpy.stack(rates(y, k))),
            diffrax.Kvaerno5(),
            t0=0.0,
            t1=END,
            dt0=1e-6,
            y0=jax.numpy.array([1.0, 0, 0]),
            args=k1,
            stepsize_controller=diffrax.PIDController(rtol=RTOL, atol=ATOL),
        ).ys[0]

    constants = jax.block_until_ready(jax.numpy.linspace(0.02, 0.06, SYSTEMS))
    compiled = jax.jit(jax.vmap(solve)).lower(constants).compile()
    start = time.perf_counter()
    states = jax.block_until_ready(compiled(constants))
    seconds = time.perf_counter() - start

    rows = [i * (SYSTEMS - 1) // (CHECKED - 1) for i in range(CHECKED)]
    return seconds, max(error_of(states[i].tolist(), float(constants[i])) for i in rows)


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    result = json.loads(subprocess.check_output([sys.argv[1], "ode/gpu/rober", "--json"]))
    seconds, error = measure_diffrax()
    result.update(baseline="diffrax Kvaerno5", baseline_seconds=seconds, baseline_error=error)
    result["correct"] = result["correct"] and result["error"] <= error
    print(json.dumps(result))


if __name__ == "__main__":
    main()
