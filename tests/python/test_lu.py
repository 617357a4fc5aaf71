"""lu_factor and lu_solve against scipy.linalg."""

import itertools
from typing import Any

import numpy as np
import pytest
import scipy.linalg
import stria
from systems import LAYOUTS, TYPES, assert_agrees, layouts, regular, uniform


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("shape", [(1, 1), (9, 9), (9, 4), (4, 9), (0, 0), (3, 0)])
def test_factors_and_pivots_are_scipys(dtype: Any, shape: tuple[int, int]) -> None:
    a = uniform(*shape, dtype=dtype)
    (lu, piv), expected = stria.lu_factor(a), scipy.linalg.lu_factor(a)
    assert_agrees(lu, expected[0])
    assert lu.flags.f_contiguous
    assert piv.dtype == np.int32 and piv.tolist() == expected[1].tolist()


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("trans", [0, 1, 2])
def test_either_library_solves_from_the_others_factors(dtype: Any, trans: int) -> None:
    a = regular(20, dtype=dtype)
    ours, theirs = stria.lu_factor(a), scipy.linalg.lu_factor(a)
    for b in (uniform(20, dtype=dtype), uniform(20, 3, dtype=dtype), uniform(20, 0, dtype=dtype)):
        expected = scipy.linalg.lu_solve(theirs, b, trans)
        assert_agrees(stria.lu_solve(theirs, b, trans), expected)
        assert_agrees(scipy.linalg.lu_solve(ours, b, trans), expected)


@pytest.mark.filterwarnings("ignore:.*deprecated in SciPy:DeprecationWarning")
def test_types_are_promoted_as_in_scipy() -> None:
    types: list[Any] = [bool, np.int16, np.int32, np.uint64, np.float16, np.longdouble, *TYPES]
    for of_a, of_b in itertools.product(types, types):
        a, b = np.array([[0, 1], [1, 1]], of_a), np.array([1, 0], of_b)
        ours, theirs = stria.lu_factor(a), scipy.linalg.lu_factor(a)
        assert_agrees(ours[0], theirs[0])
        assert_agrees(stria.lu_solve(ours, b), scipy.linalg.lu_solve(theirs, b))


@pytest.mark.parametrize("shape", [(2, 3, 5, 5), (2, 5, 3), (0, 4, 4), (2, 0, 0)])
def test_a_stack_is_factored_matrix_by_matrix(shape: tuple[int, ...]) -> None:
    a = uniform(*shape, dtype=complex)
    lu, piv = stria.lu_factor(a)
    assert (lu.shape, piv.shape) == (shape, (*shape[:-2], min(shape[-2:])))
    for index in np.ndindex(shape[:-2]):
        expected = scipy.linalg.lu_factor(a[index])
        assert_agrees(lu[index], expected[0])
        assert piv[index].tolist() == expected[1].tolist()


@pytest.mark.parametrize("trans", [0, 1, 2])
@pytest.mark.parametrize("matrices", [(5,), (3, 5), (2, 1, 5)])
def test_stacks_broadcast_in_a_solve(trans: int, matrices: tuple[int, ...]) -> None:
    a, b = regular(*matrices, dtype=complex), uniform(2, 3, 5, 2, dtype=complex)
    system = [a, a.swapaxes(-1, -2), a.swapaxes(-1, -2).conj()][trans]
    assert_agrees(stria.lu_solve(stria.lu_factor(a), b, trans), np.linalg.solve(system, b))


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("overwrite", [False, True])
def test_an_input_is_overwritten_only_if_that_is_allowed(layout: str, overwrite: bool) -> None:
    a, b = regular(6), uniform(6, 2)
    given_a, given_b = layouts(a)[layout], layouts(b)[layout]
    lu, piv = stria.lu_factor(given_a, overwrite_a=overwrite)
    x = stria.lu_solve((lu, piv), given_b, overwrite_b=overwrite)
    assert_agrees(x, np.linalg.solve(a, b))
    if overwrite and layout in ("columns", "padded"):
        assert lu is given_a and x is given_b
    else:
        assert (given_a == a).all() and (given_b == b).all()


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_matrix_that_threads_copy_is_kept_and_factored(layout: str) -> None:
    a = uniform(210, 190)
    given = layouts(a)[layout]
    lu, piv = stria.lu_factor(given)
    np.testing.assert_array_equal(given, a)
    np.testing.assert_array_equal(piv, scipy.linalg.lu_factor(a)[1])
    np.testing.assert_allclose(lu, scipy.linalg.lu_factor(a)[0], atol=1e-11)
    assert lu.flags.f_contiguous


def test_a_zero_pivot_warns() -> None:
    a = np.diag([1.0, 1, 0])
    with pytest.warns(stria.LinAlgWarning, match="Diagonal number 3 is exactly zero"):
        assert (stria.lu_factor(a)[0] == a).all()
    with pytest.warns(stria.LinAlgWarning, match=r"index 1 is singular.*column 3"):
        stria.lu_factor([np.eye(3), a])


def test_nan_is_refused_unless_the_check_is_off() -> None:
    bad = np.array([[1, np.nan], [0, 1]])
    factors = stria.lu_factor(np.eye(2))
    with pytest.raises(ValueError, match="a must not contain"):
        stria.lu_factor(bad)
    with pytest.raises(ValueError, match="b must not contain"):
        stria.lu_solve(factors, bad)
    assert np.isnan(stria.lu_factor(bad, check_finite=False)[0]).any()
    assert np.isnan(stria.lu_solve(factors, bad, check_finite=False)).any()


@pytest.mark.parametrize(
    ("piv", "trans", "words"),
    [
        ([1, 2], 0, "count from 0"),
        ([-1, 1], 0, "count from 0"),
        ([0], 0, "2 integers"),
        ([0.0, 1.0], 0, "2 integers"),
        ([0, 1], "T", "trans is 'T'"),
    ],
)
def test_bad_pivots_and_operations_are_named(piv: Any, trans: Any, words: str) -> None:
    with pytest.raises(ValueError, match=words):
        stria.lu_solve((np.eye(2), piv), np.ones(2), trans)
