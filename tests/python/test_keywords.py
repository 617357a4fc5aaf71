"""SciPy's keywords, and options that a call cannot honour."""

import os
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pytest
import scipy.linalg
import stria
import stria.scipy_linalg
from systems import assert_agrees, hilbert, regular, uniform

STRUCTURES = ["gen", "sym", "her", "pos", "upper triangular", "lower triangular", "diagonal"]


@pytest.mark.parametrize("assume_a", [*STRUCTURES, "tridiagonal"])
@pytest.mark.parametrize("lower", [False, True])
@pytest.mark.parametrize("dtype", [float, complex])
def test_only_the_stated_entries_are_read(assume_a: str, lower: bool, dtype: Any) -> None:
    for stack in ((), (2,)):
        a, b = uniform(*stack, 6, 6, dtype=dtype) + 9 * np.eye(6), uniform(6, 2, dtype=dtype)
        keywords: Any = {"assume_a": assume_a, "lower": lower}
        expected = scipy.linalg.solve(a, b, **keywords)
        assert_agrees(stria.solve(a, b, **keywords), expected)
        assert_agrees(stria.inv(a, **keywords) @ b, expected)
        if dtype is float and assume_a in ("gen", "upper triangular"):
            expected = scipy.linalg.solve(a, b, transposed=True, **keywords)
            assert_agrees(stria.solve(a, b, transposed=True, **keywords), expected)


@pytest.mark.parametrize("assume_a", ["sym", "her", "pos", "tridiagonal"])
@pytest.mark.parametrize("dtype", [float, complex])
def test_a_memory_map_takes_any_structure(tmp_path: Path, assume_a: str, dtype: Any) -> None:
    a, b = uniform(6, 6, dtype=dtype) + 9 * np.eye(6), uniform(6, dtype=dtype)
    np.save(tmp_path / "a.npy", a)
    x = stria.solve(np.load(tmp_path / "a.npy", mmap_mode="r"), b, assume_a=assume_a)
    assert_agrees(x, scipy.linalg.solve(a, b, assume_a=assume_a))


def test_an_answer_overwrites_only_what_it_may() -> None:
    a, b = np.asfortranarray(regular(4)), uniform(4)
    expected = np.linalg.solve(a, b)
    assert stria.solve(a, b, overwrite_b=True) is b
    assert_agrees(b, expected)

    given = a.copy("F")
    assert_agrees(stria.solve(given, given[:, 1], overwrite_b=True), np.eye(4)[1])
    assert (given == a).all()
    assert stria.inv(given, overwrite_a=True) is given
    assert_agrees(given, np.linalg.inv(a))

    a.flags.writeable = b.flags.writeable = False
    assert stria.inv(a, overwrite_a=True) is not a
    assert stria.solve(a, b, overwrite_b=True) is not b


@pytest.mark.parametrize("keywords", [{"check": False}, {"check_finite": False}])
@pytest.mark.parametrize("unit", [1, 1j])
def test_nan_spoils_only_its_column(keywords: Any, unit: complex) -> None:
    a, b = regular(5), np.asfortranarray(unit * uniform(5, 3))
    expected = np.linalg.solve(a, b)
    b[3, 1] = np.inf
    for x in (
        stria.solve(a, b, **keywords),
        stria.solve(a, b[None], **keywords)[0],
        stria.solve(a[None], b, **keywords)[0],
        stria.solve(a, b.copy("F"), overwrite_b=True, **keywords),
        stria.factorize(a).solve(b, check=False),
    ):
        assert np.isnan(x[:, 1]).all()
        assert_agrees(x[:, ::2], expected[:, ::2])


@pytest.mark.parametrize("stack", [(), (1,)])
def test_without_check_finite_nan_is_passed_on_but_singularity_is_not(stack: Any) -> None:
    spoilt = np.reshape([1, 0, np.nan, 1], (*stack, 2, 2))
    assert np.isnan(stria.inv(spoilt, check_finite=False)).all()
    assert np.isnan(stria.det(spoilt, check_finite=False)).all()
    with pytest.raises(stria.SolveError, match="singular"):
        stria.solve(np.ones_like(spoilt), [1, 2], check_finite=False)


def test_nan_in_one_system_leaves_the_others_checked() -> None:
    a = np.stack([np.full((14, 14), np.nan), hilbert(14), regular(14)])
    with pytest.warns(stria.LinAlgWarning, match="index 1 is singular to working precision"):
        x = stria.solve(a, np.ones(14), check_finite=False)
    assert np.isnan(x[0]).all()
    assert_agrees(x[2], np.linalg.solve(a[2], np.ones(14)))


def test_det_is_numpys() -> None:
    for a in (regular(5), regular(2, 5, dtype=np.complex64), np.ones((2, 2)), np.eye(0)):
        assert_agrees(stria.det(a), np.linalg.det(a))


@pytest.mark.parametrize(
    ("call", "name"),
    [
        (lambda a: stria.lu_factor(a, precision="mixed"), "precision"),
        (lambda a: stria.lu_solve((a, [0, 1]), a, scratch="."), "scratch"),
        (lambda a: stria.slogdet(a, precision="mixed"), "precision"),
        (lambda a: stria.solve(a[None], a, precision="mixed"), "precision"),
        (lambda a: stria.lstsq(a, a, skip_condition=True), "skip_condition"),
        (lambda a: stria.cholesky(a, structure="lower"), "structure"),
        (lambda a: stria.det(a[None], pivoting="none"), "pivoting"),
        (lambda a: stria.inv(a[None], direct_io=True), "direct_io"),
        (lambda a: stria.read("a.npy", structure="lower"), "structure"),
    ],
)
def test_an_option_that_cannot_be_honoured_is_refused(call: Any, name: str) -> None:
    with pytest.raises(ValueError, match=f"cannot honour the option {name}"):
        call(np.eye(2))


def test_scipy_linalg_stands_for_the_whole_of_scipys_module() -> None:
    assert stria.scipy_linalg.eigh is scipy.linalg.eigh
    assert stria.scipy_linalg.lu_factor is stria.lu_factor
    assert not hasattr(stria.scipy_linalg, "no_such_call")


@pytest.mark.parametrize("a", [(9, 3), (3, 3), (3, 9), (2, 9, 3)])
@pytest.mark.parametrize("columns", [(), (1,), (2,)])
def test_scipy_linalg_gives_residuals_of_scipys_shape(a: Any, columns: Any) -> None:
    system = uniform(*a), uniform(a[-2], *columns)
    ours, theirs = stria.scipy_linalg.lstsq(*system)[1], scipy.linalg.lstsq(*system)[1]
    assert np.shape(ours) == np.shape(theirs) and np.allclose(ours, theirs)


def test_scipy_linalg_fits_a_stack_whose_ranks_differ() -> None:
    a = np.array([[[1.0], [1]], [[0], [0]]])
    x, residuals, rank, _ = stria.scipy_linalg.lstsq(a, [1, 3])
    assert np.allclose(x, [[2], [0]]) and rank.tolist() == [1, 0]
    assert np.allclose(residuals, [2, np.nan], equal_nan=True)


@pytest.mark.parametrize("a", [9.0, [9]])
def test_scipy_linalg_factors_one_number(a: Any) -> None:
    assert stria.scipy_linalg.cholesky(a).tolist() == [[3]]
    assert stria.scipy_linalg.cho_factor(a)[0].tolist() == [[3]]


def test_scipy_linalg_takes_numpys_keyword_for_the_triangle() -> None:
    a, upper = [[4, 2], [2, 10]], np.array([[2, 1], [0, 3]], float)
    assert_agrees(stria.scipy_linalg.cholesky(a, upper=True), upper)
    assert_agrees(stria.scipy_linalg.cholesky(a, upper=False), upper.T)


def test_a_filter_on_scipys_warning_catches_ours_though_scipy_is_not_imported_by_us() -> None:
    program = """
import sys, warnings, stria, stria.scipy_linalg
assert not {"scipy", "torch"} & set(sys.modules)
import scipy.linalg
warnings.simplefilter("error", scipy.linalg.LinAlgWarning)
try:
    stria.inv(scipy.linalg.hilbert(14))
except stria.LinAlgWarning:
    print("caught")
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=120)
    assert (done.stdout, done.stderr) == (b"caught\n", b"")


@pytest.mark.skipif("STRIA_BUILD_DIR" not in os.environ, reason="it needs the command")
@pytest.mark.parametrize(
    ("call", "dtype"), [("solve", float), ("solve", complex), ("lstsq", float)]
)
def test_a_report_prints_as_the_commands_summary(tmp_path: Path, call: str, dtype: Any) -> None:
    paths = [tmp_path / name for name in ("a.npy", "b.npy", "x.npy")]
    np.save(paths[0], regular(9, dtype=dtype) * np.logspace(0, 20, 9)[:, None])
    np.save(paths[1], uniform(9, dtype=dtype))
    command = [f"{os.environ['STRIA_BUILD_DIR']}/stria", call, *paths[:2], "-o", paths[2]]
    summary = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True)
    report = getattr(stria, call)(np.load(paths[0]), np.load(paths[1]), report=True)[1]
    indented = [line[2:] for line in summary.stdout.splitlines() if line.startswith("  ")]
    assert str(report).splitlines() == indented
