"""Factorizations, saved factors, and matrices that are not in memory."""

import copy
import gc
import pickle
import weakref
from pathlib import Path
from typing import Any

import numpy as np
import pytest
import scipy.io
import scipy.sparse.linalg
import stria
from systems import TYPES, assert_agrees, hilbert, peak_bytes, regular, uniform

N = 300
BUDGET = "500K"  # the matrix has 703K


@pytest.mark.parametrize("dtype", TYPES)
def test_factors_solve_all_three_systems_after_the_matrix_has_changed(dtype: Any) -> None:
    a = regular(20, dtype=dtype)
    given = a.copy()
    factors = stria.factorize(given)
    given[:] = 0
    for b in (uniform(20, dtype=dtype), uniform(2, 20, 3, dtype=np.result_type(dtype, "c8"))):
        for trans, system in enumerate([a, a.T, a.T.conj()]):
            assert_agrees(factors.solve(b, trans), np.linalg.solve(system, b))
    assert_agrees(factors.inv(), np.linalg.inv(a))
    assert factors.inv(report=True)[1].right_hand_sides == len(a)
    assert_agrees(factors.slogdet().logabsdet, np.linalg.slogdet(a)[1])


def test_factors_raise_and_warn_as_solve_does() -> None:
    with pytest.raises(stria.SolveError):
        stria.factorize(np.zeros((2, 2)))
    with pytest.raises(stria.SolveError):
        stria.factorize(np.zeros((2, 2)), check=False).solve(np.ones(2))
    with pytest.warns(stria.LinAlgWarning):
        factors = stria.factorize(hilbert(14))
    with pytest.warns(stria.LinAlgWarning):
        factors.solve(np.ones(14))
    with pytest.raises(ValueError, match="takes stacks"):
        stria.factorize(regular(2, 3))


@pytest.mark.parametrize("unit", [1, 1j])
def test_single_factors_refuse_a_b_that_rounding_would_spoil(unit: complex) -> None:
    for diagonal, b, words in [
        ([1, 1], [3e-60, 5e-60], "too small"),
        ([1e-30, 1e-30], [[1, 3e-44], [1, 5e-44]], "too small"),
        ([1e-30, 1], [3e-44, 1e-30], "too small"),
        ([1e30, 1e30], [3e50, 5e50], "too large"),
    ]:
        factors = stria.factorize(np.diag(np.array(diagonal, np.float32)))
        with pytest.raises(ValueError, match=words):
            factors.solve(unit * np.array(b))

    factors = stria.factorize(np.eye(2, dtype=np.float32))
    with pytest.raises(ValueError, match="right-hand side 2 has entries too large"):
        factors.solve(unit * np.array([[[1], [1]], [[1], [1e60]]]))
    assert factors.solve(unit * np.ones((2, 0))).shape == (2, 0)
    x = factors.solve(unit * np.array([[1, 0], [1e-300, 0]]))
    assert x.tolist() == [[unit, 0], [0, 0]]
    with pytest.raises(stria.SolveError, match="Inf"):
        factors.solve([unit, np.inf])


def test_factors_are_not_saved_over_their_matrix_or_other_data(tmp_path: Path) -> None:
    a = regular(4)
    npy, csv, npz = (tmp_path / name for name in ("a.npy", "a.csv", "a.npz"))
    np.save(npy, a)
    np.savetxt(csv, a, delimiter=",")
    np.savez(npz, a=a)
    mapped = np.load(npy, mmap_mode="r")
    maps = [(each, npy) for each in (mapped, mapped[:2, :2], np.asarray(mapped).T)]
    for given, path in [(npy, npy), (csv, csv), (f"{npz}:a", npz), (2 * a, npz), *maps]:
        with pytest.raises(ValueError, match=r"the matrix's own file|contents would be lost"):
            stria.factorize(given, save=path)
        assert np.array_equal(stria.read(path), a)


def test_closed_factors_refuse() -> None:
    with stria.factorize(np.eye(2)) as factors:
        assert factors.report.rcond == 1
    with pytest.raises(ValueError, match="closed"):
        factors.solve(np.ones(2))


def test_saved_factors_solve_with_and_without_the_matrix(tmp_path: Path) -> None:
    a, b = regular(50), uniform(50)
    stria.factorize(a, save=tmp_path / "a.lu").close()
    for matrix in (a, None):
        x, report = stria.open_factors(tmp_path / "a.lu", matrix).solve(b, report=True)
        assert_agrees(x, np.linalg.solve(a, b))
        assert report.residual_checked == (matrix is not None)
    with pytest.raises(ValueError, match=r"a\.lu"):
        stria.open_factors(tmp_path / "a.lu", 2 * a)
    with pytest.raises(OSError, match=r"absent\.lu"):
        stria.open_factors(tmp_path / "absent.lu")


def test_saved_factors_refuse_an_option_that_contradicts_them(tmp_path: Path) -> None:
    a, path = np.eye(3) + 1, tmp_path / "a.lu"
    cases: list[tuple[Any, list[Any]]] = [
        ({"structure": "general"}, [{"pivoting": "none"}, {"structure": "definite"}]),
        ({"pivoting": "none"}, [{"structure": "upper"}]),
        ({"structure": "definite", "pivoting": "none"}, [{"structure": "general"}]),
        ({"precision": "mixed"}, []),
    ]
    for made_with, contradictions in cases:
        made = stria.factorize(a, save=path, **made_with).report
        opened = stria.open_factors(path, a, **made_with).report
        assert (opened.method, opened.fallback) == (made.method, made.fallback)
        for options in contradictions:
            with pytest.raises(ValueError, match=f"cannot honour the option {next(iter(options))}"):
                stria.open_factors(path, a, **options)


def test_the_report_follows_factors_that_are_replaced() -> None:
    def solve(factors: stria.Factors) -> None:
        factors.solve(uniform(14), check=False)

    cases: list[tuple[Any, Any, bool]] = [
        (regular(5), stria.Factors.slogdet, False),
        (np.eye(5) + 1, stria.Factors.cholesky, False),
        (hilbert(14) * np.arange(1, 15), solve, True),
    ]
    for a, call, skip_condition in cases:
        factors = stria.factorize(a, precision="mixed", skip_condition=skip_condition)
        other = copy.copy(factors)
        assert factors.report.precision == "mixed"
        call(factors)
        factors.close()
        for report in (factors.report, other.report):
            assert report.precision == "full" and "given up" in report.fallback
            assert report.method.startswith("double") and np.isfinite(report.log_abs_det)


def test_an_interrupted_factorization_is_resumed(tmp_path: Path) -> None:
    def interrupt(stage: str, fraction: float) -> None:
        if stage == "factor" and fraction > 0.7:
            raise KeyboardInterrupt

    a, b, path = regular(N), uniform(N), tmp_path / "a.lu"
    with pytest.raises(KeyboardInterrupt):
        stria.factorize(a, save=path, memory=BUDGET, progress=interrupt)
    assert not path.exists()
    factors = stria.factorize(a, save=path, memory=BUDGET, resume=True)
    assert 0 < factors.report.resumed_columns < N
    assert_agrees(factors.solve(b), np.linalg.solve(a, b))


@pytest.mark.parametrize("form", ["path", "memmap"])
@pytest.mark.parametrize(("stored", "order"), [("f8", "C"), ("f8", "F"), (">i4", "C")])
def test_a_file_is_solved_out_of_core(tmp_path: Path, form: str, stored: str, order: Any) -> None:
    a, b = np.array(1000 * regular(N), stored, order=order), uniform(N, dtype=complex)
    np.save(tmp_path / "a.npy", a)
    given = tmp_path / "a.npy" if form == "path" else np.load(tmp_path / "a.npy", mmap_mode="r")

    x, report = stria.solve(given, b, report=True, memory=BUDGET, scratch=tmp_path)
    assert_agrees(x, np.linalg.solve(a, b))
    assert isinstance(report, stria.Report) and report.tier == "disk"
    assert peak_bytes(lambda: stria.solve(given, b, memory=BUDGET)) < 8 * N * N / 2
    assert [path.name for path in tmp_path.iterdir()] == ["a.npy"]


def test_a_map_that_is_definite_by_its_upper_triangle_is_not_copied(tmp_path: Path) -> None:
    half, b = np.triu(uniform(N, N), 1), uniform(N)
    np.save(tmp_path / "a.npy", half + N * np.eye(N))
    given = np.load(tmp_path / "a.npy", mmap_mode="r")

    def solve() -> Any:
        return stria.solve(given, b, assume_a="pos", memory=BUDGET)

    assert_agrees(solve(), np.linalg.solve(given + half.T, b))
    assert peak_bytes(solve) < 8 * N * N / 2


def test_files_of_other_formats_and_shapes_are_read(tmp_path: Path) -> None:
    a, stack, b = regular(6, dtype=complex), regular(3, 6), uniform(6, 2)
    scipy.io.mmwrite(tmp_path / "a.mtx", a)
    np.savetxt(tmp_path / "b.csv", b, delimiter=",")
    assert_agrees(stria.solve(tmp_path / "a.mtx", f"{tmp_path}/b.csv"), np.linalg.solve(a, b))
    assert_agrees(stria.inv(tmp_path / "a.mtx"), np.linalg.inv(a))
    for array in (b[:, 0], np.asfortranarray(b), np.asfortranarray(stack), stack):
        np.save(tmp_path / "x.npy", array)
        assert np.array_equal(stria.read(tmp_path / "x.npy"), array)
    assert_agrees(stria.solve(tmp_path / "x.npy", b), np.linalg.solve(stack, b[None]))
    with pytest.raises(np.linalg.LinAlgError, match="6 x 2, not square"):
        stria.solve(tmp_path / "b.csv", b)
    with pytest.raises(OSError, match=r"absent\.npy"):
        stria.solve(tmp_path / "absent.npy", b)


def test_an_array_says_how_many_rows_a_file_of_right_hand_sides_has(tmp_path: Path) -> None:
    b = tmp_path / "b.csv"
    b.write_text("0\n1.5\n2.5\n")
    with pytest.warns(UserWarning, match="as a title or header"):
        assert stria.solve(np.eye(2), b).tolist() == [[1.5], [2.5]]
    b.write_text("1,5\n2,5\n")
    with pytest.raises(OSError, match="is ambiguous"):
        stria.solve(np.eye(2), b)


def test_a_generated_matrix_may_use_other_factors() -> None:
    a, c, b = regular(N), uniform(N, N), uniform(N)
    inner = stria.factorize(a)
    schur = stria.Generated(N, lambda rows, cols: a[rows, cols] - inner.solve(c[:, cols])[rows])
    expected = np.linalg.solve(a - np.linalg.solve(a, c), b)
    assert_agrees(stria.solve(schur, b), expected)
    assert_agrees(stria.factorize(schur, memory=BUDGET, skip_condition=True).solve(b), expected)


@pytest.mark.parametrize(
    ("block", "error", "words"),
    [
        (lambda rows, cols: 1 / 0, ZeroDivisionError, "division"),
        (lambda rows, cols: np.eye(2), ValueError, r"returned the shape \(2, 2\)"),
        (lambda rows, cols: 1j * np.eye(3)[rows, cols], TypeError, "complex128, not float64"),
    ],
)
def test_a_fault_of_a_block_reaches_the_caller(block: Any, error: Any, words: str) -> None:
    with pytest.raises(error, match=words):
        stria.solve(stria.Generated(3, block), np.ones(3))


def test_factors_that_their_own_callbacks_refer_to_are_collected() -> None:
    class Problem:
        def __init__(self) -> None:
            self.factors = stria.factorize(stria.Generated(3, self.block), progress=self.hear)

        def block(self, rows: slice, cols: slice) -> Any:
            return np.eye(3)[rows, cols]

        def hear(self, stage: str, fraction: float) -> None:
            self.stage = stage

    problem = weakref.ref(Problem())
    gc.collect()
    assert problem() is None


def test_factors_take_another_matrix(tmp_path: Path) -> None:
    for factors in (
        stria.factorize(np.eye(2), pivoting="none"),
        stria.factorize(np.eye(2), save=tmp_path / "a.lu", pivoting="none"),
    ):
        with pytest.raises(np.linalg.LinAlgError, match="not square"):
            factors.refactor(np.ones((2, 3)))
        assert factors.solve([1, 2]).tolist() == [1, 2]
        for dtype in (float, np.complex64):
            a = np.roll(regular(7, dtype=dtype), -1, axis=0)
            factors.refactor(a)
            assert (factors.shape, factors.dtype) == (a.shape, a.dtype)
            assert "no pivoting" in factors.report.method
            assert_agrees(factors.inv(), np.linalg.inv(a))
        with pytest.raises(stria.SolveError):
            factors.refactor(np.zeros((2, 2)))
    assert stria.open_factors(tmp_path / "a.lu").shape == (2, 2)


def test_a_copy_keeps_its_factors_when_the_original_takes_another_matrix() -> None:
    factors = stria.factorize(np.eye(2))
    kept = copy.copy(factors)
    factors.refactor(2 * np.eye(2))
    assert (kept.solve([2, 4]).tolist(), factors.solve([2, 4]).tolist()) == ([2, 4], [1, 2])


def test_factors_are_a_linear_operator_and_a_preconditioner() -> None:
    a, b = regular(30, dtype=complex), uniform(30, 2, dtype=complex)
    inverse = scipy.sparse.linalg.aslinearoperator(stria.factorize(a))
    assert_agrees(inverse @ b, np.linalg.solve(a, b))
    assert_agrees(inverse.H @ b[:, 0], np.linalg.solve(a.conj().T, b[:, 0]))
    assert_agrees(stria.factorize(a) @ b, np.linalg.solve(a, b))
    for rows in (b.T, b[:, 0], b.T.tolist()):
        assert_agrees(rows @ stria.factorize(a), rows @ np.linalg.inv(a))
    near = a + 1e-6 * uniform(30, 30)
    x, info = scipy.sparse.linalg.gmres(near, b[:, 0], M=stria.factorize(a), restart=3, maxiter=1)
    assert info == 0 and np.allclose(near @ x, b[:, 0])


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", [np.float32, complex])
def test_factors_are_pickled_with_their_options(tmp_path: Path, order: Any, dtype: Any) -> None:
    scales = np.logspace(0, 12, 40, dtype=np.float32)[:, None]
    a, b = np.asarray(regular(40, dtype=dtype) * scales, order=order), uniform(40, dtype=dtype)
    np.save(tmp_path / "a.npy", a)
    for factors in (
        stria.factorize(a, skip_condition=True, progress=lambda stage, fraction: None),
        stria.factorize(a, memory="100M", scratch=tmp_path),
        stria.factorize(tmp_path / "a.npy"),
        stria.factorize(a, save=tmp_path / "a.lu"),
        stria.open_factors(tmp_path / "a.lu"),
    ):
        loaded = pickle.loads(pickle.dumps(factors))
        assert_agrees(loaded.solve(b), factors.solve(b))
        assert np.isnan(loaded.report.rcond) == np.isnan(factors.report.rcond)


def test_keywords_or_the_matrix_settle_an_ambiguous_text_file(tmp_path: Path) -> None:
    a, b = tmp_path / "a.csv", tmp_path / "b.csv"
    b.write_text("1,200.5\n2,400.5\n")
    with pytest.raises(OSError, match=r"thousands='comma'.*keywords of stria\.read"):
        stria.read(b)
    assert stria.read(b, decimal="point", thousands="none").tolist() == [[1, 200.5], [2, 400.5]]
    with pytest.warns(UserWarning, match="thousands separators"):
        assert stria.read(b, decimal="point", thousands="comma").tolist() == [[1200.5], [2400.5]]
    b.write_text("1,2\n3,4\n5,6\n")
    with pytest.warns(UserWarning, match="skipped line 1"):
        assert stria.read(b, header=True, labels=True).tolist() == [[4], [6]]

    a.write_text("0,5;0\n0;0,25\n")
    b.write_text("1,200\n2,400\n")  # by itself, two columns
    with pytest.warns(UserWarning, match="commas as decimal marks") as caught:
        assert stria.solve(a, b).tolist() == [[2.4], [9.6]]
    assert {warning.filename for warning in caught} == {__file__}
