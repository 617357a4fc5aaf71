#!/usr/bin/env python3
"""Times the Python package, called with no options, against torch.linalg on the same tensors.

usage: default_calls.py [PREFIX...]

It runs the cases whose names begin with a prefix, such as `default/gpu` or `default-stack/`, and
prints a line of JSON for each, as `stria-bench --json` does. A name is FAMILY/DEVICE/TYPE/N. A
prefix that is a whole name runs just that case, and may have any N.

A case is correct if Stria gave no warning, and its backward error is at most twice PyTorch's. An
error below one rounding always passes, since a residual cannot be computed more exactly.
"""

import json
import re
import statistics
import sys
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import stria
import torch

Tensor: TypeAlias = Any

TYPES = {"s": torch.float32, "d": torch.float64, "c": torch.complex64, "z": torch.complex128}
SIZES = {
    "default/gpu/d": (64, 256, 1024, 2048, 4096, 8192, 16384, 32768),
    "default/gpu/s": (1024, 8192, 16384),
    "default-sides/gpu/d": (1024, 4096, 16384),
    "default-inverse/gpu/d": (1024, 4096, 16384),
    "default-again/gpu/d": (1024, 4096, 16384),
    "default-definite/gpu/d": (1024, 4096, 16384),
    "default-stack/gpu/d": (4, 8, 16, 32, 64, 256, 512, 1024, 2048),
    "default-stack/gpu/s": (8, 64),
    "default/cpu/d": (64, 256, 1024, 4096),
    "default-sides/cpu/d": (4096,),
    "default-inverse/cpu/d": (4096,),
    "default-again/cpu/d": (4096,),
    "default-definite/cpu/d": (4096,),
    "lu-mkl/cpu/d": (1024,),
}
STACK_ENTRIES = 1 << 25
SECONDS_PER_CASE = 0.25  # in which the sides take turns, so that a slow spell falls on both
SECONDS_PER_TURN = 0.03  # of repetitions, of which there are at least two
SECONDS_TO_IDLE = 0.05  # a library's threads go on spinning after a call


@dataclass(frozen=True)
class Case:
    family: str
    device: str
    typecode: str
    n: int

    @property
    def options(self) -> stria.Options:
        """There are none, except to keep a CPU case off a GPU that would take it."""
        return {"device": "cpu"} if self.device == "cpu" and torch.cuda.is_available() else {}

    def uniform(self, *shape: int) -> Tensor:
        device = "cuda" if self.device == "gpu" else "cpu"
        return torch.empty(shape, dtype=TYPES[self.typecode], device=device).uniform_(-0.5, 0.5)


@dataclass(frozen=True)
class Race:
    """Two ways to solve A X = B."""

    a: Tensor
    b: Tensor
    ours: Callable[[], Tensor]
    peer: Callable[[], Tensor]
    peer_name: str


def solve_race(case: Case, a: Tensor, b: Tensor) -> Race:
    options = case.options
    return Race(
        a, b, lambda: stria.solve(a, b, **options), lambda: torch.linalg.solve(a, b), "solve"
    )


def one_column(case: Case) -> Race:
    return solve_race(case, case.uniform(case.n, case.n), case.uniform(case.n, 1))


def many_columns(case: Case) -> Race:
    return solve_race(case, case.uniform(case.n, case.n), case.uniform(case.n, case.n // 16))


def stack(case: Case) -> Race:
    """About 2^25 entries; but no more than 2^20 items, and 2^26 entries of large ones."""
    entries = STACK_ENTRIES * (2 if case.n >= 1024 else 1)
    count = max(min(entries // case.n**2, 1 << 20), 2)
    return solve_race(case, case.uniform(count, case.n, case.n), case.uniform(count, case.n, 1))


def inverse(case: Case) -> Race:
    a, options = case.uniform(case.n, case.n), case.options
    identity = torch.eye(case.n, dtype=a.dtype, device=a.device)
    return Race(a, identity, lambda: stria.inv(a, **options), lambda: torch.linalg.inv(a), "inv")


def again(case: Case) -> Race:
    a, b = case.uniform(case.n, case.n), case.uniform(case.n, 1)
    factors = stria.factorize(a, **case.options)
    lu, pivots = torch.linalg.lu_factor(a)
    return Race(
        a, b, lambda: factors.solve(b), lambda: torch.linalg.lu_solve(lu, pivots, b), "lu_solve"
    )


def definite(case: Case) -> Race:
    """An exponential kernel on points in a cube, with noise, as in a Gaussian process."""
    points = case.uniform(case.n, 3)
    kernel = torch.exp(-5 * torch.cdist(points, points))
    a, b = (kernel + kernel.T) / 2, case.uniform(case.n, 1)
    a.diagonal().add_(1e-3)
    return Race(
        a,
        b,
        solve_race(case, a, b).ours,
        lambda: torch.cholesky_solve(b, torch.linalg.cholesky(a)),
        "cholesky + cholesky_solve",
    )


def unchecked_lu(case: Case) -> Race:
    a, b, options = case.uniform(case.n, case.n).T, case.uniform(case.n, 1), case.options

    def ours() -> Tensor:
        """PyTorch does not look for NaN either."""
        factors = stria.lu_factor(a, check_finite=False, **options)
        return stria.lu_solve(factors, b, check_finite=False, **options)

    def peer() -> Tensor:
        return torch.linalg.lu_solve(*torch.linalg.lu_factor(a), b)

    return Race(a, b, ours, peer, "lu_factor + lu_solve")


FAMILIES: dict[str, Callable[[Case], Race]] = {
    "default": one_column,
    "default-sides": many_columns,
    "default-inverse": inverse,
    "default-again": again,
    "default-definite": definite,
    "default-stack": stack,
    "lu-mkl": unchecked_lu,
}


def take_turn(call: Callable[[], Tensor], case: Case) -> tuple[list[float], Tensor]:
    """The times of some calls, after one to warm up. Also the last result."""
    wait = torch.cuda.synchronize if case.device == "gpu" else lambda: None
    if case.device == "cpu":
        time.sleep(SECONDS_TO_IDLE)
    x = call()
    wait()
    times: list[float] = []
    while len(times) < 2 or sum(times) < SECONDS_PER_TURN:
        del x  # so that the result's memory is reused
        start = time.perf_counter()
        x = call()
        wait()
        times.append(time.perf_counter() - start)
    return times, x


def backward_error(race: Race, x: Tensor) -> float:
    """|b - A x| / (|A| |x| + |b|) in the infinity norm, for the worst column of any system."""
    residual = (race.b - race.a @ x).abs().amax(-2)
    norm = torch.linalg.matrix_norm(race.a, torch.inf)[..., None]
    return float((residual / (norm * x.abs().amax(-2) + race.b.abs().amax(-2))).max())


def peer_version(case: Case) -> str:
    if case.device == "gpu":
        return f"PyTorch {torch.__version__}"
    blas = "with MKL" if torch.backends.mkl.is_available() else "without MKL"
    return f"PyTorch {torch.__version__} {blas} on {torch.get_num_threads()} threads"


def measure(case: Case) -> dict[str, object]:
    torch.manual_seed(case.n)
    race = FAMILIES[case.family](case)
    ours: list[float] = []
    theirs: list[float] = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("ignore")
        warnings.simplefilter("always", stria.LinAlgWarning)
        while sum(ours) + sum(theirs) < SECONDS_PER_CASE:
            times, x = take_turn(race.ours, case)
            peer_times, peer_x = take_turn(race.peer, case)
            ours += times
            theirs += peer_times
    seconds, peer_seconds = statistics.median(ours), statistics.median(theirs)
    error, peer_error = backward_error(race, x), backward_error(race, peer_x)
    # Among thousands of random single-precision systems, some really are ill-conditioned.
    has_false_alarm = bool(caught) and not (race.a.ndim > 2 and case.typecode in "sc")
    limit = max(2 * peer_error, torch.finfo(race.a.dtype).eps / 2)
    return {
        "seconds": float(f"{seconds:.4g}"),
        "baseline": f"torch.linalg.{race.peer_name} ({peer_version(case)})",
        "baseline_seconds": float(f"{peer_seconds:.4g}"),
        "ratio": round(peer_seconds / seconds, 2),
        "error": float(f"{error:.2g}"),
        "baseline_error": float(f"{peer_error:.2g}"),
        "correct": error <= limit and not has_false_alarm,
    }


def names_for(prefix: str) -> list[str]:
    if re.fullmatch(rf"({'|'.join(FAMILIES)})/(cpu|gpu)/[sdcz]/\d+", prefix):
        return [prefix]
    names = [f"{group}/{n}" for group, sizes in SIZES.items() for n in sizes]
    chosen = [name for name in names if name.startswith(prefix)]
    if not chosen:
        sys.exit(f"no case begins with {prefix!r}\n\n{__doc__}")
    return chosen


def main() -> int:
    is_correct = True
    for name in [name for prefix in sys.argv[1:] or [""] for name in names_for(prefix)]:
        family, device, typecode, n = name.split("/")
        if device == "gpu" and not torch.cuda.is_available():
            print(f"{name}: skipped, as PyTorch has no GPU", file=sys.stderr)
            continue
        result = measure(Case(family, device, typecode, int(n)))
        print(json.dumps({"case": name, **result}), flush=True)
        is_correct = is_correct and bool(result["correct"])
        if int(n) > 8192:
            stria.trim()
            torch.cuda.empty_cache()
    return 0 if is_correct else 1


if __name__ == "__main__":
    sys.exit(main())
