"""Grids and networks, against the same schemes in NumPy."""

from pathlib import Path
from typing import Any

import numpy as np
import pytest
import scipy.io
import scipy.sparse
import stria
from systems import assert_agrees, uniform

DRIFT = stria.Model("""
    grid x = [0, 1], y = [1, 3]
    periodic x, y
    param c = 1
    state u = x + y, v = 0
    u' = c*(u[x+1] - u[y-1])
    v' = u
""")
NETWORK = stria.Model("network; state v = cell; v' = sum(weight*(v[j] - v))")
NOISY = stria.Model("network; param s = 1; state v = 0; v' = -v; noise v = s")


def drift(u: Any, c: Any, steps: int) -> Any:
    for _ in range(steps):
        u = u + c * (np.roll(u, -1, axis=0) - np.roll(u, 1, axis=1)) / 8
    return u


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_grid_has_numpys_order_of_axes(dtype: Any) -> None:
    u, c = np.asfortranarray(uniform(5, 7)), np.arange(7) % 2
    cells = stria.Cells(
        DRIFT, (5, 7), 1 / 8, states={"u": u}, parameters={"c": c}, method="euler", dtype=dtype
    )
    report = cells.advance(0.5)
    assert (report.status, report.steps, cells.time, cells.steps) == ("ok", 4, 0.5, 4)
    assert_agrees(cells.get("u"), drift(u, c, 4).astype(dtype))
    assert (cells.get("c") == c).all()


def test_coordinates_and_the_mask_are_the_models() -> None:
    cells = stria.Cells(DRIFT, (5, 7), 1)
    x, y = cells.coordinates
    assert_agrees(cells.get("u"), x + y)
    half = stria.Model("grid x = [0, 4]; mask x > 1; state u = 0; u' = laplacian(u)")
    assert stria.Cells(half, 4, 1).mask.tolist() == [False, True, True, True]


def test_snapshots_are_kept_or_handed_over() -> None:
    cells = stria.Cells(DRIFT, (5, 7), 1 / 8, method="euler")
    u = cells.get("u")
    report = cells.advance(0.5, every=2)
    assert report.times.tolist() == [0, 0.25, 0.5] and list(report.snapshots) == ["u", "v"]
    assert_agrees(report.snapshots["u"], np.array([drift(u, 1, steps) for steps in (0, 2, 4)]))

    heard: dict[float, Any] = {}
    assert not cells.advance(1, every=4, states=["v"], receive=heard.__setitem__).snapshots
    assert list(heard) == [1] and list(heard[1]) == ["v"]
    assert (heard[1]["v"] == cells.get("v")).all()


def test_an_exception_ends_a_call_at_a_whole_step() -> None:
    def interrupt(time: float, fields: object) -> None:
        if time > 0:
            raise KeyboardInterrupt

    cells = stria.Cells(DRIFT, (5, 7), 1 / 8, method="euler")
    u = cells.get("u")
    with pytest.raises(KeyboardInterrupt):
        cells.advance(4, every=2, receive=interrupt)
    assert 2 <= cells.steps < 32
    assert_agrees(cells.get("u"), drift(u, 1, cells.steps))


@pytest.mark.parametrize("form", ["rows", "columns", "coo", "csc", "file"])
def test_weights_lead_from_columns_to_rows(tmp_path: Path, form: str) -> None:
    w = np.array([[0, 2, 0], [0, 0, 1], [0, 0, 0]])
    scipy.io.mmwrite(tmp_path / "w.mtx", scipy.sparse.coo_matrix(w))
    weights = {
        "rows": w,
        "columns": np.asfortranarray(w, np.float32),
        "coo": scipy.sparse.coo_array(w),
        "csc": scipy.sparse.csc_matrix(w),
        "file": tmp_path / "w.mtx",
    }[form]
    cells = stria.Cells(NETWORK, 3, 0.25, weights=weights, method="euler")
    cells.advance(0.25)
    assert cells.get("v").tolist() == [0.5, 1.25, 2]


def test_a_saved_run_goes_on_with_the_same_noise(tmp_path: Path) -> None:
    first = stria.Cells(NOISY, 50, 1 / 8, parameters={"s": uniform(50)}, seed=2**63, dtype="f4")
    first.advance(1)
    first.save(tmp_path / "run.npz")
    try:
        second = stria.Cells.load(NOISY, tmp_path / "run.npz")
    except NotImplementedError as error:
        pytest.skip(str(error))
    first.advance(2)
    second.advance(2)
    assert (second.shape, second.dtype.name, second.steps) == ((50,), "float32", 16)
    assert first.get("v").all() and (first.get("v") == second.get("v")).all()
    with pytest.raises(OSError, match="model"):
        stria.Cells.load(NETWORK, tmp_path / "run.npz")


def test_a_cell_that_fails_is_named() -> None:
    model = stria.Model("grid x = [0, 1], y = [0, 1]; state u = 0; u' = u^2")
    u = np.zeros((3, 4))
    u[2, 1] = 1e100
    cells = stria.Cells(model, (3, 4), 1, states={"u": u}, method="euler")
    with pytest.warns(stria.UnfinishedWarning):
        report = cells.advance(9)
    assert (report.failed_cell, report.outcome, cells.time) == ((2, 1), "non_finite", 1)


@pytest.mark.parametrize(
    ("model", "arguments", "error", "words"),
    [
        (DRIFT, {"shape": 4}, ValueError, "shape|axes"),
        (DRIFT, {"shape": (4, 0)}, ValueError, "positive lengths"),
        (DRIFT, {"step": -1}, ValueError, "step"),
        (DRIFT, {"states": {"c": 1}}, ValueError, "'c' is not one of the model's states"),
        (DRIFT, {"states": {"u": np.ones((3, 4))}}, ValueError, r"\(3, 4\), not \(4, 3\)"),
        (DRIFT, {"method": "rodas5p"}, ValueError, "imex2"),
        (DRIFT, {"states": np.ones((4, 3))}, TypeError, "map names"),
        ("grid x = [0, 1]", {}, TypeError, "not a Model"),
        (DRIFT, {"seed": -1}, ValueError, "seed"),
        (NETWORK, {"shape": 3, "weights": scipy.sparse.eye(2)}, ValueError, r"not \(3, 3\)"),
        (NETWORK, {"shape": 3, "weights": 1j * scipy.sparse.eye(3)}, TypeError, "not real"),
    ],
)
def test_bad_arguments_are_named(model: Any, arguments: Any, error: Any, words: str) -> None:
    with pytest.raises(error, match=words):
        stria.Cells(model, **{"shape": (4, 3), "step": 1, **arguments})


def test_a_coupled_model_is_refused_by_the_other_stepper() -> None:
    with pytest.raises(ValueError, match="cells"):
        stria.Ode(DRIFT)


def test_without_a_step_the_calls_change_no_step(tmp_path: Path) -> None:
    decay = stria.Model("network; state v = 1 + cell; v' = -v")
    whole, parts = stria.Cells(decay, 2), stria.Cells(decay, 2)
    assert whole.advance(3).status == "ok"
    parts.advance(1.234)
    parts.save(tmp_path / "s.npz")
    parts = stria.Cells.load(decay, tmp_path / "s.npz")
    parts.advance(3)
    assert (parts.get("v") == whole.get("v")).all()
    np.testing.assert_allclose(whole.get("v"), np.exp(-3) * np.array([1, 2]), rtol=1e-5)
    with pytest.raises(ValueError, match="noise needs a given step"):
        stria.Cells(NOISY, 2)


def test_an_unstable_step_warns_and_suggests_another() -> None:
    heat = stria.Model("grid x = [0, 1]; state u = x < 0.5; u' = laplacian(u)")
    with pytest.warns(stria.UnfinishedWarning, match="too long"):
        report = stria.Cells(heat, 100, 1e-3).advance(0.01)
    assert (report.outcome, report.failed_state) == ("step_too_long", "u")
    assert stria.Cells(heat, 100, report.suggested_step).advance(0.01).suggested_step is None
    assert stria.Cells(heat, 100, 1e-3, unchecked=True).advance(0.01).status == "ok"
