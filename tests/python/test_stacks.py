"""What a stack reports with no options."""

from typing import Any

import numpy as np
import pytest
import stria
from systems import TYPES, assert_agrees, hilbert, regular, uniform, wilkinson


def test_a_warning_names_the_first_doubtful_system() -> None:
    a = regular(2, 3, 14)
    a[1, 0] = a[1, 2] = hilbert(14)
    with pytest.warns(stria.LinAlgWarning, match=r"\(1, 0\) is singular to working.*2 of 6"):
        x = stria.solve(a, np.ones(14))
    assert_agrees(x[0], np.linalg.solve(a[0], np.ones((3, 14, 1)))[..., 0])


def test_an_error_names_the_gravest_failure_and_carries_a_report() -> None:
    a = np.stack([hilbert(14), np.full((14, 14), np.nan), np.zeros((14, 14)), regular(14)])
    with pytest.raises(stria.SolveError, match=r"index 2 is singular.*column 1.*3 of 4") as caught:
        stria.solve(a, np.ones(14))
    report = caught.value.report
    assert isinstance(report, stria.StackReport)
    assert report.info.tolist() == [-2, -1, 1, 0] and report.backward_error[3] < 1e-15


@pytest.mark.parametrize("dtype", TYPES)
def test_growth_spoils_no_answer_inverse_or_determinant(dtype: Any) -> None:
    a = np.stack([wilkinson(60)] * 3).astype(dtype)
    a[..., -1] = 1 + uniform(3, 60) / 4
    x = uniform(3, 60, 1, dtype=dtype)
    tolerance = 500 * np.finfo(dtype).eps
    assert abs(stria.solve(a, a @ x) - x).max() < tolerance
    assert abs(stria.inv(a) @ a - np.eye(60)).max() < tolerance
    determinants = a[..., -1].real.astype(float) @ 2.0 ** np.r_[58:-1:-1, 0]
    assert abs(stria.slogdet(a)[1] - np.log(determinants)).max() < tolerance
