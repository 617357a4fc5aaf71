"""Threads, signals, fork and exit."""

import os
import signal
import subprocess
import sys
import threading
import time
import timeit
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from subprocess import PIPE
from typing import Any

import numpy as np
import pytest
import stria
from stria import _arrays, _context, _core
from systems import assert_agrees, need, regular, uniform


def endless() -> stria.Ode:
    return stria.Ode(stria.Model("state y = 0; y' = 1"), method="euler", step=1, device="cpu")


@pytest.fixture
def alarm_interrupts() -> Iterator[None]:
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    yield
    signal.setitimer(signal.ITIMER_REAL, 0)
    signal.signal(signal.SIGALRM, previous)


def test_threads_get_the_same_bits_as_one_and_may_share_factors() -> None:
    a = regular(100)
    factors = stria.factorize(a)

    def work(seed: int) -> Any:
        b = uniform(100, seed=seed)
        return [stria.solve(a, b), factors.solve(b), stria.factorize(a).solve(b)]

    with ThreadPoolExecutor(8) as pool:
        assert np.array_equal(list(pool.map(work, range(32))), list(map(work, range(32))))


def test_factors_outlive_their_thread() -> None:
    with ThreadPoolExecutor(1) as pool:
        factors = pool.submit(stria.factorize, regular(9)).result()
    stria.trim()
    assert_agrees(factors.inv(), np.linalg.inv(regular(9)))


def test_another_thread_runs_during_a_call_and_its_ctrl_c_ends_that() -> None:
    ode = endless()
    dropped = [stria.factorize(np.eye(2))]  # on the stepper's context, while that is in use

    def interrupt() -> None:
        dropped.clear()
        stria.trim()
        os.kill(os.getpid(), signal.SIGINT)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.1, interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        ode.advance(1e12)
    signal.signal(signal.SIGINT, previous)
    assert ode.outcome == "interrupted" and ode.states[0] == ode.time > 0


@pytest.mark.gpu
def test_ctrl_c_ends_a_compilation() -> None:
    need("numpy")
    program = """
import signal, stria
signal.signal(signal.SIGINT, signal.default_int_handler)
rate = " + ".join(f"exp(-{k}*y)" for k in range(3000))
try:
    stria.Ode(stria.Model(f"state y = 1; y' = {rate}"), device="gpu").advance(1)
except KeyboardInterrupt:
    print("interrupted")
"""
    uncached = os.environ | {"STRIA_CACHE_DIR": ""}
    with subprocess.Popen([sys.executable, "-c", program], stdout=PIPE, env=uncached) as child:
        while (
            child.poll() is None and "libnvrtc" not in Path(f"/proc/{child.pid}/maps").read_text()
        ):
            time.sleep(0.01)
        time.sleep(0.3)  # the compiler is now parsing, and would have its own handler
        child.send_signal(signal.SIGINT)
        assert child.communicate()[0] == b"interrupted\n"
    assert child.returncode == 0


@pytest.mark.usefixtures("alarm_interrupts")
def test_ctrl_c_ends_a_factorization_part_way() -> None:
    a = np.eye(3000)
    a[-2:, -2:] = [[0, 1], [1, 0]]  # the last step but one would exchange these rows
    signal.setitimer(signal.ITIMER_REAL, 0.05)
    with pytest.raises(KeyboardInterrupt):
        stria.lu_factor(a, overwrite_a=True, check_finite=False, device="cpu", stripe_width=1)
    assert a[-1, -1] == 0


@pytest.mark.usefixtures("alarm_interrupts")
def test_ctrl_c_leaves_cells_at_a_whole_step() -> None:
    cells = stria.Cells(stria.Model("network; state v = 0; v' = 1"), 3, 1, method="euler")
    signal.setitimer(signal.ITIMER_REAL, 0.05)
    with pytest.raises(KeyboardInterrupt):
        cells.advance(1e12)
    assert (cells.get("v") == cells.steps).all()


def test_progress_grows_to_one_and_may_call_stria() -> None:
    heard: list[tuple[str, float]] = []

    def hear(stage: str, fraction: float) -> bool:
        heard.append((stage, stria.solve([[1]], [fraction])[0]))
        return True

    stria.solve(regular(40), uniform(40), progress=hear, stripe_width=8)
    fractions = [fraction for stage, fraction in heard if stage == "factor"]
    assert len(fractions) > 3 and fractions == sorted(fractions) and fractions[-1] == 1


def test_an_object_refuses_a_call_from_its_own_callback() -> None:
    ode: stria.Ode = stria.Ode(stria.Model.from_functions(lambda t, y, p: [ode.time], 1), [0])
    with pytest.raises(RuntimeError, match="in the middle of another call"):
        ode.advance(1)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_child_of_fork_solves_though_a_call_was_running() -> None:
    a, b = regular(400), uniform(400)
    factors = stria.factorize(a, device="cpu")
    expected = factors.solve(b)
    started, forked = threading.Event(), threading.Event()

    def wait_for_fork(stage: str, fraction: float) -> None:
        if stage == "solve":
            started.set()
            forked.wait()

    busy = stria.factorize(np.eye(2), progress=wait_for_fork)
    thread = threading.Thread(target=busy.solve, args=([1, 2],))
    thread.start()
    started.wait()
    child = os.fork()
    if child == 0:
        status = 1
        try:
            signal.alarm(60)
            assert_agrees(factors.solve(b), expected)
            assert_agrees(stria.solve(a, b), expected)
            with pytest.raises(RuntimeError, match="forked"):
                busy.solve([1, 2])
            factors.close()
            stria.trim()
            status = 0
        finally:
            os._exit(status)
    forked.set()
    thread.join()
    assert os.waitpid(child, 0)[1] == 0


def test_exit_cancels_daemon_threads_and_still_serves_exit_handlers() -> None:
    program = """
import atexit, threading, time
atexit.register(lambda: print(kept.solve([4, 6])))
import numpy as np, stria

def solve_for_ever():
    while True:
        stria.solve(np.eye(300), np.ones(300))

kept = stria.factorize(2 * np.eye(2))
models = stria.Model("state y = 0; y' = 1"), stria.Model.from_functions(lambda t, y, p: [1], 1)
for model in models:
    ode = stria.Ode(model, [0], method="euler", step=1, device="cpu")
    threading.Thread(target=ode.advance, args=(1e12,), daemon=True).start()
threading.Thread(target=solve_for_ever, daemon=True).start()
time.sleep(0.1)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=120)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"[2. 3.]\n", b"")


@pytest.mark.skipif("STRIA_PRELOAD" in os.environ, reason="the sanitizer slows the interpreter")
def test_a_small_solve_adds_under_20_microseconds() -> None:
    a, b = regular(4), uniform(4)
    wrapper = _context.Context().wrapper
    views = [_arrays.packed(_arrays.HOST, x, a.dtype) for x in (a, b[:, None], np.empty((4, 1)))]

    def yardstick() -> None:
        """It takes 10 us on a quiet core, and as much longer as the interpreter is slowed."""
        for _ in range(100):
            isinstance(a.shape[0], str)

    # Even CPU time swells on a shared core, and in spells: so the three take turns.
    calls = lambda: stria.solve(a, b), lambda: _core.solve(wrapper, 0, *views), yardstick
    rounds = [
        [timeit.timeit(call, timer=time.thread_time, number=20) / 20 for call in calls]
        for _ in range(200)
    ]
    whole, bare, yard = np.min(rounds, axis=0)
    assert whole - bare < 20e-6 * max(1, yard / 10e-6)


@pytest.mark.skipif("STRIA_PRELOAD" in os.environ, reason="the sanitizer holds freed memory")
def test_much_host_memory_is_not_kept() -> None:
    def resident() -> int:
        return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")

    a, b = regular(16), np.ones((16, 1 << 21))  # its work needs two copies of B, of 256 MiB each
    before = resident()
    stria.solve(a, b)
    assert resident() - before < 256 << 20
