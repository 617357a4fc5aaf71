"""Cholesky factorizations and triangular solves against numpy.linalg and scipy.linalg."""

import itertools
import pickle
import tracemalloc
from typing import Any

import numpy as np
import pytest
import scipy.linalg
import stria
from systems import LAYOUTS, TYPES, assert_agrees, definite, layouts, regular, uniform


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("shape", [(1,), (70,), (2, 3, 5), (0,), (0, 3)])
def test_the_factor_is_numpys_and_reads_one_triangle(dtype: Any, shape: tuple[int, ...]) -> None:
    a = definite(*shape, dtype=dtype)
    factor = np.linalg.cholesky(a)
    assert_agrees(stria.cholesky(np.tril(a)), factor)
    assert_agrees(stria.cholesky(np.triu(a), upper=True), factor.swapaxes(-1, -2).conj())
    assert_agrees(stria.cholesky(a, lower=False), factor.swapaxes(-1, -2).conj())


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("overwrite", [False, True])
def test_a_matrix_is_overwritten_only_if_that_is_allowed(layout: str, overwrite: bool) -> None:
    a = definite(6, dtype=complex)
    given = layouts(a)[layout]
    factor = stria.cholesky(given, overwrite_a=overwrite)
    assert_agrees(factor, np.linalg.cholesky(a))
    assert factor is given if overwrite and layout in ("columns", "padded") else (given == a).all()


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("lower", [False, True])
def test_work_in_place_masks_a_block_at_a_time(order: Any, lower: bool, monkeypatch: Any) -> None:
    monkeypatch.setattr(stria._arrays, "MASK_ENTRIES", 4000)
    a = np.array(definite(400), order=order)
    wanted, spoilt = scipy.linalg.cholesky(a, lower), a.copy(order)
    tracemalloc.start()
    factor = stria.cholesky(a, lower, overwrite_a=True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert_agrees(factor, wanted)
    assert peak < a.size / 2
    spoilt[-1, -1] = np.inf
    with pytest.raises(ValueError, match="infs or NaNs"):
        stria.cholesky(spoilt, lower)


def test_a_matrix_that_is_not_definite_is_named_with_its_column() -> None:
    a = np.diag([1.0, 2, -1])
    with pytest.raises(stria.SolveError, match=r"not positive definite.*column 3"):
        stria.cholesky(a)
    with pytest.raises(stria.SolveError, match=r"index 1 is not positive definite.*column 3"):
        stria.cho_factor([np.eye(3), a])
    for given in (a, a[None]):
        with pytest.raises(stria.SolveError, match="not positive definite"):
            stria.solve(given, np.ones(3), assume_a="pos")
    with pytest.raises(ValueError, match="must not contain"):
        stria.cholesky([[np.inf]])
    with pytest.raises(ValueError, match="contradicts"):
        stria.cholesky(a, lower=True, upper=True)


def test_each_matrix_of_a_stack_is_tested_for_definiteness_by_itself() -> None:
    a = np.stack([np.diag(each) for each in ([1, np.nan, 1], [1, -2, 1], [1, 2, 4])])
    with pytest.raises(stria.SolveError, match=r"index 1 is not positive definite.*column 2"):
        stria.solve(a, np.ones(3), assume_a="pos", check_finite=False)
    x, report = stria.solve(a, np.ones(3), assume_a="pos", check=False, report=True)
    assert isinstance(report, stria.StackReport) and report.info.tolist() == [-1, 2, 0]
    assert np.isnan(x[:2]).all() and x[2].tolist() == [1, 0.5, 0.25]


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("lower", [False, True])
def test_either_library_solves_from_the_others_factor(dtype: Any, lower: bool) -> None:
    for matrices, rhs in [((5,), (5,)), ((5,), (2, 5, 3)), ((5, 5), (5,)), ((2, 1, 5), (3, 5, 2))]:
        a, b = definite(*matrices, dtype=dtype), uniform(*rhs, dtype=dtype)
        ours, theirs = stria.cho_factor(a, lower), scipy.linalg.cho_factor(a, lower)
        for x in (stria.cho_solve(ours, b), stria.cho_solve(theirs, b)):
            assert_agrees(x, np.linalg.inv(a) @ b)
        assert_agrees(scipy.linalg.cho_solve(ours, b), np.linalg.inv(a) @ b)


@pytest.mark.parametrize("stack", [(), (2,)])
@pytest.mark.parametrize("dtype", TYPES)
def test_triangular_solves_are_scipys(stack: tuple[int, ...], dtype: Any) -> None:
    a, b = np.roll(regular(*stack, 4, dtype=dtype), -1, axis=-2), uniform(4, 2, dtype=dtype)
    operations: list[Any] = [0, 1, 2, "C"]
    for arguments in itertools.product(operations, [False, True], [False, True]):
        expected = scipy.linalg.solve_triangular(a, b, *arguments)
        assert_agrees(stria.solve_triangular(a, b, *arguments), expected)
    a[..., 2, 2] = 0
    with pytest.raises(stria.SolveError, match="singular"):
        stria.solve_triangular(a, b)


@pytest.mark.parametrize("dtype", TYPES)
def test_checked_factors_hand_out_their_triangle(dtype: Any) -> None:
    a = definite(20, dtype=dtype)
    for factors in (stria.factorize(a), stria.factorize(np.tril(a), structure="definite")):
        assert_agrees(factors.cholesky(), np.linalg.cholesky(a))
        assert_agrees(pickle.loads(pickle.dumps(factors)).inv(), np.linalg.inv(a))
    for given in (np.tril(a), np.tril(a)[None]):
        assert np.allclose(stria.slogdet(given, structure="definite")[1], np.linalg.slogdet(a)[1])
    with pytest.raises(stria.SolveError, match="no Cholesky factor"):
        stria.factorize(regular(3, dtype=dtype)).cholesky()
    with pytest.raises(stria.SolveError, match="not positive definite"):
        stria.slogdet(-a, check_finite=False, structure="definite")
