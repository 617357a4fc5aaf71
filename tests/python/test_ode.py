"""Models and their stepper, against exact solutions and SciPy."""

import pickle
import tracemalloc
from pathlib import Path
from typing import Any

import numpy as np
import pytest
import stria
from scipy.integrate import solve_ivp, trapezoid
from systems import need

DECAY = stria.Model("param k = 2, size = 3; state y = size, z = 0; y' = -k*y; z' = k*y")
MODELS = Path(__file__).parents[2] / "examples" / "models"


def robertson(t: float, y: Any, p: Any) -> Any:
    a, b, c = y
    return [1e4 * b * c - p[0] * a, p[0] * a - 1e4 * b * c - 3e7 * b * b, 3e7 * b * b]


def test_a_model_describes_and_evaluates_itself() -> None:
    assert (DECAY.states, DECAY.parameters) == (("y", "z"), ("k", "size"))
    assert DECAY.defaults == {"y": 3, "z": 0, "k": 2, "size": 3}
    assert DECAY.initial_states({"size": [5, 6]}).tolist() == [[5, 0], [6, 0]]
    assert DECAY.rates(0, [1, 0]).tolist() == [-2, 2]
    assert DECAY.jacobian(0, [1, 0], {"k": 7}).tolist() == [[-7, 0], [7, 0]]


def test_a_text_model_can_be_sent_to_another_process() -> None:
    assert pickle.loads(pickle.dumps(DECAY)).rates(0, [1, 0]).tolist() == [-2, 2]


def test_a_mistake_in_the_text_is_shown() -> None:
    with pytest.raises(ValueError, match=r"unknown name 'k'[\s\S]*\^"):
        stria.Model("state y = 1\ny' = -k*y")


@pytest.mark.parametrize("given", [MODELS / "robertson.model", robertson])
def test_a_model_that_is_not_text_is_shown_its_constructor(given: Any) -> None:
    with pytest.raises(TypeError, match=r"Model\.read.*Model\.from_functions"):
        stria.Model(given)


@pytest.mark.parametrize("from_text", [True, False])
def test_a_stiff_sweep_agrees_with_scipy(from_text: bool) -> None:
    k1 = np.array([[0.02], [0.06]])
    if from_text:
        ode = stria.Ode(stria.Model.read(MODELS / "robertson.model"), None, {"k1": k1[:, 0]})
    else:
        ode = stria.Ode(stria.Model.from_functions(robertson, 3, 1), [1, 0, 0], k1)
    report = ode.advance(100, at=[1, 100])
    assert (report.status, report.systems, report.steps) == ("ok", 2, ode.steps.sum())
    for i, p in enumerate(k1):
        reference = solve_ivp(
            robertson, (0, 100), [1, 0, 0], "LSODA", [1, 100], args=(p,), rtol=1e-10, atol=1e-14
        )
        np.testing.assert_allclose(report.samples[:, i], reference.y.T, rtol=1e-5, atol=1e-9)
    assert (report.samples[-1] == ode.states).all()


def test_states_and_parameters_may_change_between_calls() -> None:
    ode = stria.Ode(DECAY, rtol=1e-10, atol={"y": 1e-13})
    ode.advance(1)
    assert (ode.states.shape, ode.time, ode.outcome) == ((2,), 1, "reached")
    ode["k"] = 1
    ode.states *= 2
    ode.advance(2)
    assert ode["y"] == pytest.approx(6 * np.exp(-3), rel=1e-9)
    ode.restart(5)
    assert (ode.time, ode.steps) == (5, 0)


@pytest.mark.parametrize("order", "CF")
def test_an_array_is_stepped_in_place_only_on_request(order: Any) -> None:
    given = np.ones((4, 2), np.float32, order)
    stria.Ode(DECAY, given).advance(1)
    assert (given == 1).all()
    ode = stria.Ode(DECAY, given, copy=False)
    assert "float" in ode.advance(1).method and ode.states is given
    np.testing.assert_allclose(given[:, 0], np.exp(-2), rtol=1e-3)


def test_every_so_many_steps_are_sampled() -> None:
    ode = stria.Ode(DECAY, {"y": [1, 2, 4]}, method="euler", step=1 / 1024)
    report = ode.advance(1, every=2)
    assert report.samples.shape == (513, 3, 2)
    assert (report.times == np.linspace(0, 1, 513)[:, None]).all()
    expected = np.outer((1 - 2 / 1024) ** np.arange(0, 1025, 2), [1, 2, 4])
    np.testing.assert_allclose(report.samples[..., 0], expected, rtol=1e-12)


def test_times_that_part_in_a_later_window_are_each_kept() -> None:
    limits = np.full(4096, np.inf)
    limits[7] = 0.9001
    model = stria.Model("param limit = 1; state y = 0; y' = 1; stop y > limit")
    ode = stria.Ode(model, None, {"limit": limits}, method="euler", step=1 / 512, device="cpu")
    report = ode.advance(1, every=1)
    expected = np.linspace(0, 1, 513)[:, None].repeat(4096, 1)
    np.testing.assert_array_equal(report.times[:461], expected[:461])
    np.testing.assert_array_equal(report.times[:, 8:], expected[:, 8:])
    assert np.isnan(report.times[462:, 7]).all()


def test_samples_take_little_memory_beside_their_own() -> None:
    ode = stria.Ode(DECAY, {"y": np.ones(20_000)}, method="euler", step=1 / 256, device="cpu")
    tracemalloc.start()
    samples = ode.advance(1, every=1).samples
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert samples.nbytes < peak < 1.4 * samples.nbytes


@pytest.mark.parametrize("device", ["cpu", pytest.param("gpu", marks=pytest.mark.gpu)])
@pytest.mark.parametrize("every", [1, 3, 64, 65, 150])
def test_samples_end_where_a_system_blows_up(device: Any, every: int) -> None:
    if device == "gpu":
        need("numpy")
    starts = np.array([0.5, 3.0, 0.25, 1.7])
    model = stria.Model("state y = 1; y' = y*y")
    ode = stria.Ode(model, {"y": starts}, method="euler", step=1 / 512, device=device)
    samples = ode.advance(1, every=every, check=False).samples[..., 0]

    path = [starts]
    with np.errstate(over="ignore"):
        for _ in range(512):
            path.append(path[-1] + path[-1] ** 2 / 512)
    expected = np.where(np.isfinite(path), path, np.nan)[::every]
    assert np.isnan(expected[-1]).tolist() == [False, True, False, True]
    np.testing.assert_allclose(np.log(samples[: len(expected)]), np.log(expected), rtol=1e-10)


def test_a_run_is_resumed_to_the_same_bits() -> None:
    first = stria.Ode(DECAY, None, {"k": [1, 30]})
    first.advance(1)
    second = stria.Ode(DECAY, first.states, first.parameters)
    second.time, second.next_step = first.time, first.next_step
    first.advance(2)
    second.advance(2)
    assert (first.states == second.states).all()


def test_a_system_that_blows_up_warns_and_spoils_no_other() -> None:
    ode = stria.Ode(stria.Model("state y = 0; y' = y^2"), {"y": [-1, 1]})
    with pytest.warns(stria.UnfinishedWarning):
        report = ode.advance(2)
    assert (report.status, report.unfinished) == ("unfinished", 1)
    assert ode.outcome.tolist() == ["reached", "step_too_small"]
    assert ode.time == pytest.approx([2, 1], rel=1e-5)
    assert ode["y"][0] == pytest.approx(-1 / 3, rel=1e-5)


def test_functions_give_a_jacobian_an_algebraic_equation_and_a_stop() -> None:
    model = stria.Model.from_functions(
        lambda t, y, p: [-y[1], 2 * y[0] - y[1]],
        states=2,
        jacobian=lambda t, y, p: [[0, -1], [2, -1]],
        time_derivative=lambda t, y, p: [0, 0],
        stop=lambda t, y, p: y[0] < 0.5,
        algebraic=[1],
    )
    ode = stria.Ode(model, [1, 0])
    assert ode.advance(9).stopped == 1
    assert ode.time == pytest.approx(np.log(2) / 2, rel=1e-5)


def test_an_exception_in_a_function_ends_the_call_which_can_go_on() -> None:
    faults = [KeyError("rates")]

    def rates(t: float, y: Any, p: Any) -> Any:
        if t > 0.5 and faults:
            raise faults.pop()
        return -y

    ode = stria.Ode(stria.Model.from_functions(rates, 1), [1])
    with pytest.raises(KeyError, match="rates"):
        ode.advance(1)
    assert ode.time <= 0.5
    ode.advance(1)
    assert ode.states[0] == pytest.approx(np.exp(-1), rel=1e-5)


def test_a_table_and_a_named_expression_agree_with_numpy() -> None:
    x = np.linspace(0, 10, 2001)
    blank = stria.Model("param k = 1; table u; state y = 0; flow = k*u(t); y' = flow")
    with pytest.raises(ValueError, match="the table 'u' has no values"):
        stria.Ode(blank)
    with pytest.raises(ValueError, match="row 2 of the table 'u' lies before"):
        blank.with_table("u", [1, 0], [0, 0])
    model = pickle.loads(pickle.dumps(blank.with_table("u", x, np.cos(x) ** 2)))
    ode = stria.Ode(model, None, {"k": [1, 3]})
    report = ode.advance(10, at=[0.1234, 7])
    np.testing.assert_allclose(ode["y"], np.multiply([1, 3], trapezoid(np.cos(x) ** 2, x)), 1e-11)
    np.testing.assert_allclose(ode["flow"], np.multiply([1, 3], np.cos(10) ** 2), 1e-14)
    flows = np.outer(np.interp(report.times, x, np.cos(x) ** 2), [1, 3])
    np.testing.assert_allclose(ode.evaluate("flow", report), flows, 1e-14)


def test_a_stiff_switching_model_agrees_with_scipy() -> None:
    model = stria.Model("state u = 0; u' = max(0, 1e3*(sin(t) - u)) - u*abs(u - 0.5)")
    times = np.linspace(0.5, 20, 40)
    reference = solve_ivp(
        model.rates, (0, 20), [0], "LSODA", times, rtol=1e-10, atol=1e-12, max_step=0.05
    )
    samples = stria.Ode(model).advance(20, at=times).samples
    np.testing.assert_allclose(samples, reference.y.T, rtol=1e-5)


def test_functions_land_on_their_switch_times() -> None:
    model = stria.Model.from_functions(lambda t, y, p: [30 < t < 30.5], 1, switch_times=[30.5, 30])
    ode = stria.Ode(model, [0.0])
    ode.advance(1000)
    assert ode.states[0] == pytest.approx(0.5, rel=1e-12)


def test_only_float32_states_make_a_run_float32() -> None:
    k = np.ones(3, np.float32)
    assert stria.Ode(DECAY, None, {"k": k}).states.dtype == np.float64
    assert stria.Ode(DECAY, {"y": k}, {"k": k}).states.dtype == np.float32


def test_there_may_be_no_systems() -> None:
    ode = stria.Ode(DECAY, None, {"k": []})
    assert ode.advance(1, at=[1]).samples.shape == (1, 0, 2)


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ({"parameters": {"K": 1}}, ValueError, "'K' is not one of the model's parameters: k, size"),
        ({"parameters": {"k": [1, 2], "size": [1, 2, 3]}}, ValueError, "each system"),
        ({"states": np.ones((3, 2)), "parameters": np.ones((4, 2))}, ValueError, "each system"),
        ({"states": np.ones(3)}, ValueError, r"not \(2,\)"),
        ({"states": {"y": 1j}}, TypeError, "not real"),
        ({"method": "rk45"}, ValueError, "dopri5"),
        ({"method": "euler"}, ValueError, "fixed step"),
        ({"atol": 0}, ValueError, "atol is 0"),
        ({"rtol": [1e-3] * 3}, ValueError, "rtol has the shape"),
        ({"dtype": int}, TypeError, "dtype"),
    ],
)
def test_bad_arguments_are_named(arguments: Any, error: type[Exception], words: str) -> None:
    with pytest.raises(error, match=words):
        stria.Ode(DECAY, **arguments)


@pytest.mark.parametrize(("cap", "outcome"), [(0.5, "too_many_steps"), (np.inf, "reached")])
def test_any_positive_cap_on_steps_holds(cap: Any, outcome: str) -> None:
    ode = stria.Ode(stria.Model("state y = 1; y' = -y"), max_steps=cap)
    ode.advance(10, check=False)
    assert ode.outcome == outcome
