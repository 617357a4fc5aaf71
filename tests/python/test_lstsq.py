"""lstsq against numpy.linalg."""

import pickle
from pathlib import Path
from typing import Any

import numpy as np
import pytest
import stria
from systems import TYPES, assert_agrees, uniform


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("shape", [(40, 6), (6, 40), (1, 1), (0, 3), (3, 0)])
def test_all_four_results_are_numpys(dtype: Any, shape: tuple[int, int]) -> None:
    a = uniform(*shape, dtype=dtype)
    for b in (uniform(shape[0], dtype=dtype), uniform(shape[0], 3, dtype=np.complex128)):
        x, residuals, rank, s = stria.lstsq(a, b)
        expected = np.linalg.lstsq(a, b, rcond=None)
        for ours, theirs in ((x, expected[0]), (residuals, expected[1]), (s, expected[3])):
            assert_agrees(ours, theirs)
        assert rank == expected[2]


def test_the_rank_follows_rcond_and_by_default_not_the_units() -> None:
    a, b = uniform(30, 3) * [1, 1e-12, 1e-30], uniform(30)
    assert [stria.lstsq(a, b, rcond).rank for rcond in (None, -1, 1e-2)] == [3, 2, 1]
    assert_agrees(stria.lstsq(a, b, 1e-2).x, np.linalg.lstsq(a, b, 1e-2)[0])
    assert stria.lstsq(a, b, 1e-2).residuals.shape == (0,)


def test_rounding_errors_that_all_columns_share_add_nothing_to_the_rank() -> None:
    result = stria.lstsq(np.ones((400, 400)), np.ones(400), device="cpu")
    assert result.rank == 1
    assert_agrees(result.x, np.full(400, 1 / 400))


def test_singular_values_are_those_of_the_matrix_as_it_was() -> None:
    a = uniform(9, 4)
    expected = np.linalg.svd(a, compute_uv=False)
    result = stria.lstsq(a, uniform(9))
    a[:] = 0
    assert "s" not in vars(result)
    copy = pickle.loads(pickle.dumps(result))
    assert_agrees(copy[3], expected)
    assert np.array_equal(copy.x, result.x)


@pytest.mark.parametrize("form", ["path", "memmap", "swapped memmap"])
def test_a_tall_file_is_streamed(tmp_path: Path, form: str) -> None:
    a, b, path = uniform(20000, 8), uniform(20000), tmp_path / "a.npy"
    np.save(path, a.astype(">f8") if "swapped" in form else a)
    given = path if form == "path" else np.load(path, mmap_mode="r")
    result, report = stria.lstsq(given, b, report=True, memory="1M")
    assert_agrees(result.x, np.linalg.lstsq(a, b, rcond=None)[0])
    assert report.rank == 8 and (report.matrix_streamed or form == "memmap")


def test_scipys_keywords_are_taken() -> None:
    a, b = uniform(30, 3) * [1, 1e-12, 1e-30], uniform(30)
    assert stria.lstsq(a, b, cond=1e-2, lapack_driver="gelsy").rank == 1
    with pytest.raises(TypeError, match="only one"):
        stria.lstsq(a, b, 1e-2, cond=1e-2)


@pytest.mark.parametrize("keywords", [{"check": False}, {"check_finite": False}])
def test_nan_spoils_only_its_column(keywords: Any) -> None:
    a, b = uniform(30, 3), uniform(30, 4)
    x, residuals = np.linalg.lstsq(a, b[:, ::2], rcond=None)[:2]
    b[5, 1], b[0, 3] = np.nan, np.inf
    result, report = stria.lstsq(a, b, report=True, **keywords)
    assert_agrees(result.x[:, ::2], x)
    assert_agrees(result.residuals[::2], residuals)
    assert np.isnan(result.x[:, 1::2]).all() and np.isnan(result.residuals[1::2]).all()
    assert report.status == "non_finite" and np.isnan(b[5, 1])


def test_bad_input_is_named() -> None:
    with pytest.raises(np.linalg.LinAlgError, match=r"\(3, 2\) and b \(4,\)"):
        stria.lstsq(np.ones((3, 2)), np.ones(4))
    with pytest.raises(stria.SolveError, match="NaN"):
        stria.lstsq([[1], [np.nan]], [1, 2])
    x, _, _, s = stria.lstsq([[1], [np.nan]], [1, 2], check_finite=False)
    assert np.isnan([x, s]).all()
    with pytest.raises(ValueError, match="rank tolerance is nan"):
        stria.lstsq([[1]], [1], np.nan)


def test_a_text_file_is_staged_in_the_given_folder(tmp_path: Path, monkeypatch: Any) -> None:
    a, b = uniform(30, 3), uniform(30)
    np.savetxt(tmp_path / "a.csv", a, delimiter=",")
    monkeypatch.setenv("TMPDIR", str(tmp_path / "missing"))
    with pytest.raises(OSError, match="missing"):
        stria.lstsq(tmp_path / "a.csv", b)
    assert_agrees(stria.lstsq(tmp_path / "a.csv", b, scratch=tmp_path).x, np.linalg.lstsq(a, b)[0])
