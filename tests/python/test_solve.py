"""solve, inv and slogdet against numpy.linalg."""

import itertools
import pickle
from typing import Any

import numpy as np
import pytest
import stria
from systems import (
    LAYOUTS,
    TYPES,
    assert_agrees,
    hilbert,
    layouts,
    peak_bytes,
    regular,
    uniform,
    wilkinson,
)

NUMPY_2 = int(np.__version__.split(".")[0]) >= 2
SHAPES = [
    ((1,), (1,)),
    ((37,), (37,)),
    ((37,), (37, 5)),
    ((4,), (2, 3, 4, 2)),
    ((4, 4), (4,)),
    ((4, 4), (4, 4)),
    ((6, 4), (6, 4, 1)),
    ((2, 1, 4), (3, 4, 2)),
    ((1, 4), (5, 4, 2)),
    ((0,), (0,)),
    ((0,), (0, 3)),
    ((0,), (2, 0, 3)),
    ((3,), (3, 0)),
    ((3,), (0, 3, 2)),
    ((0, 3), (0, 3, 2)),
    ((2, 0), (2, 0, 1)),
    ((2, 3), (2, 3, 0)),
]


@pytest.mark.skipif(not NUMPY_2, reason="NumPy 1 takes some matrices for stacks of vectors")
@pytest.mark.parametrize("dtype", TYPES)
def test_shapes_broadcast_as_in_numpy(dtype: Any) -> None:
    for matrices, rhs in SHAPES:
        a, b = regular(*matrices, dtype=dtype), uniform(*rhs, dtype=dtype)
        assert_agrees(stria.solve(a, b), np.linalg.solve(a, b))
        assert_agrees(stria.solve(a, b, check=False), np.linalg.solve(a, b))


@pytest.mark.parametrize("dtype", TYPES)
def test_inverses_and_determinants_are_numpys(dtype: Any) -> None:
    for matrices in {shapes[0] for shapes in SHAPES}:
        a = regular(*matrices, dtype=dtype)
        assert_agrees(stria.inv(a), np.linalg.inv(a))
        for found, expected in zip(stria.slogdet(a), np.linalg.slogdet(a), strict=True):
            assert_agrees(found, expected)


@pytest.mark.parametrize("stack", [(), (2,)])
def test_types_are_promoted_as_in_numpy(stack: tuple[int, ...]) -> None:
    types: list[Any] = [bool, np.int8, np.uint64, *TYPES]
    for of_a, of_b in itertools.product(types, types):
        a = np.broadcast_to([[0, 1, 1], [1, 0, 1], [1, 1, 0]], (*stack, 3, 3)).astype(of_a)
        is_float = np.dtype(of_b).kind in "fc"
        b = uniform(*stack, 3, 2, dtype=of_b) if is_float else np.ones((*stack, 3, 2), of_b)
        assert_agrees(stria.solve(a, b), np.linalg.solve(a, b))


def test_lists_and_matrices_keep_numpys_classes() -> None:
    assert_agrees(stria.solve([[0, 2], [-3, 0]], [1, -4]), np.array([4 / 3, 1 / 2]))
    with pytest.warns(PendingDeprecationWarning):
        a = np.matrix(regular(3))
    assert_agrees(stria.inv(a), np.linalg.inv(a))
    assert_agrees(stria.solve(a, a), np.linalg.solve(a, a))


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("types", [(float, float), (float, complex), (complex, complex)])
def test_any_layout_gives_the_answer_and_is_left_intact(layout: str, types: Any) -> None:
    for matrices, rhs in [((5,), (5,)), ((5,), (5, 3)), ((2, 3, 5), (2, 3, 5, 2))]:
        a, b = regular(*matrices, dtype=types[0]), uniform(*rhs, dtype=types[1])
        given = layouts(a)[layout], layouts(b)[layout]
        assert_agrees(stria.solve(*given), np.linalg.solve(a, b))
        assert (given[0] == a).all() and (given[1] == b).all()


def test_repeated_and_overlapping_elements_are_read_rightly() -> None:
    hankel = np.lib.stride_tricks.sliding_window_view(np.array([0.0, 0, 1, 0, 2]), 3)
    for b in (np.broadcast_to(2.0, 3), np.broadcast_to(1j, (3, 2)), hankel):
        assert_agrees(stria.solve(hankel, b), np.linalg.solve(hankel, b))


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("of_b", [float, complex])
@pytest.mark.parametrize("matrices", [(300,), (40, 50)])
def test_the_matrix_is_not_copied(order: Any, of_b: Any, matrices: tuple[int, ...]) -> None:
    a = np.asarray(regular(*matrices, dtype=of_b if len(matrices) > 1 else float), order=order)
    b = uniform(matrices[-1], dtype=of_b)
    assert peak_bytes(lambda: stria.solve(a, b)) < a.nbytes / 8


@pytest.mark.parametrize(
    ("a", "b", "error", "words"),
    [
        (np.ones(3), np.ones(3), np.linalg.LinAlgError, "two axes"),
        (np.ones((2, 3)), np.ones(2), np.linalg.LinAlgError, "2 x 3, not square.*use lstsq"),
        (np.eye(3), np.ones(4), ValueError, r"\(4,\), but the matrix has 3 rows"),
        (np.eye(3), 1.0, ValueError, r"shape \(\)"),
        (regular(5, 3), np.ones((5, 3)), ValueError, r"b\[..., None\]"),
        (regular(5, 3), np.ones((4, 3, 1)), ValueError, "broadcast"),
        (np.eye(3, dtype=np.float16), np.ones(3), TypeError, "float16"),
        (np.eye(3), np.ones(3, np.longdouble), TypeError, "unsupported"),
        (np.eye(3).astype(object), np.ones(3), TypeError, "object"),
        (b"a.npy", np.ones(3), TypeError, "not an array"),
        (np.eye(2), np.ma.array([1.0, 2], mask=[False, True]), TypeError, "masked"),
    ],
)
def test_bad_arguments_are_named(a: Any, b: Any, error: type[Exception], words: str) -> None:
    with pytest.raises(error, match=words):
        stria.solve(a, b)


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"devise": "cpu"}, TypeError, "'devise' is not an option"),
        ({"device": "cuda"}, ValueError, "'cuda', not one of"),
        ({"memory": "lots"}, ValueError, "not a size"),
        ({"memory": -1}, ValueError, "not a size"),
        ({"memory": "1K"}, MemoryError, "memory"),
        ({"stripe_width": -1}, ValueError, "stripe_width"),
        ({"threads": -1}, ValueError, "threads cannot be -1"),
        ({"progress": True}, TypeError, "not a function"),
    ],
)
def test_bad_options_are_named(options: Any, error: type[Exception], words: str) -> None:
    with pytest.raises(error, match=words):
        stria.solve(regular(50), np.ones(50), **options)


def test_a_budget_may_exceed_64_bits() -> None:
    assert stria.solve([[2]], [6], memory=10**30).tolist() == [3]


@pytest.mark.parametrize("memory", ["1300K", "1500K"])
def test_an_inverse_fits_any_budget_that_a_solve_does(memory: str) -> None:
    a = regular(300)
    assert_agrees(stria.inv(a, memory=memory), np.linalg.inv(a))


def test_options_hold_for_one_call() -> None:
    a, b = regular(50), uniform(50)
    reports: list[Any] = [
        stria.solve(a, b, report=True, precision="mixed", skip_condition=True)[1],
        stria.solve(a, b, report=True)[1],
    ]
    assert [(r.precision, np.isnan(r.rcond)) for r in reports] == [("mixed", True), ("full", False)]
    with pytest.raises(stria.SolveError):
        stria.solve([[0, 1], [1, 0]], [1, 2], pivoting="none")


def test_the_gpu_is_used_or_its_absence_is_an_error() -> None:
    if stria.gpu_name():
        assert stria.solve(np.eye(2), np.ones(2), report=True, device="gpu")[1].device == "gpu"
    else:
        with pytest.raises(stria.DeviceError, match="no GPU"):
            stria.solve(np.eye(2), np.ones(2), device="gpu")


def test_the_report_has_the_true_figures() -> None:
    a, b = regular(30), uniform(30, 2, dtype=complex)
    _, report = stria.solve(a, b, report=True)
    assert isinstance(report, stria.Report)
    assert (report.status, report.device, report.tier) == ("ok", "cpu", "in_core")
    assert (report.n, report.right_hand_sides, report.residual_checked) == (30, 2, True)
    assert report.backward_error < 1e-15 and report.forward_error < 1e-13
    assert 0.99 < report.rcond * np.linalg.cond(a, 1) < 3
    assert (report.det_sign, report.log_abs_det) == pytest.approx(tuple(np.linalg.slogdet(a)))
    assert "partial pivoting" in report.method


def test_a_singular_matrix_raises_with_its_report() -> None:
    a = np.diag([1.0, 1, 0])
    with pytest.raises(np.linalg.LinAlgError, match="column 3") as caught:
        stria.solve(a, np.ones(3))
    report = pickle.loads(pickle.dumps(caught.value)).report
    assert (report.status, report.zero_pivot) == ("singular", 3)
    with pytest.raises(np.linalg.LinAlgError):
        stria.inv(a)
    assert np.isnan(stria.solve(a, np.ones(3), check=False)).all()
    assert stria.slogdet(a) == (0, -np.inf)
    assert np.array(stria.slogdet([a, -np.eye(3)])).tolist() == [[0, -1], [-np.inf, 0]]


@pytest.mark.parametrize("stack", [(), (1,)])
@pytest.mark.parametrize("bad", [np.nan, np.inf, complex(0, np.nan)])
def test_nan_and_inf_raise(stack: tuple[int, ...], bad: complex) -> None:
    good, spoilt = np.eye(2).reshape(*stack, 2, 2), np.reshape([1, 0, bad, 1], (*stack, 2, 2))
    for a, b in [(good, spoilt), (spoilt, good)]:
        with pytest.raises(stria.SolveError, match=r"(?i)nan|inf") as caught:
            stria.solve(a, b)
        assert caught.value.report and caught.value.report.status == "non_finite"
    with pytest.raises(stria.SolveError):
        stria.slogdet(spoilt)


@pytest.mark.parametrize("a", [hilbert(14), hilbert(14)[None]])
def test_an_ill_conditioned_matrix_warns_at_the_callers_line(a: Any) -> None:
    with pytest.warns(stria.LinAlgWarning, match="singular to working precision") as caught:
        x, report = stria.solve(a, np.ones(14), report=True)
    assert [warning.filename for warning in caught] == [__file__]
    assert report.status == "ill_conditioned" and np.isfinite(x).all()


def test_one_bad_system_of_a_stack_spoils_no_other() -> None:
    a, b = regular(2, 3, 4), uniform(2, 3, 4, 1)
    expected = np.linalg.solve(a, b)
    a[1, 2, :, 1] = 0
    with pytest.raises(stria.SolveError, match=r"\(1, 2\) is singular.*column 2.*1 of 6"):
        stria.solve(a, b)

    x, report = stria.solve(a, b, report=True, check=False)
    assert isinstance(report, stria.StackReport)
    assert report.info.tolist() == [[0, 0, 0], [0, 0, 2]] and np.isnan(x[1, 2]).all()
    good = report.info == 0
    assert_agrees(x[good], expected[good])
    assert_agrees(report.rcond[good], 1 / np.linalg.cond(a[good], 1))
    assert (report.backward_error[good] < 1e-15).all()


def test_a_stack_gets_scaling_and_refinement_where_it_needs_them() -> None:
    a = np.stack([regular(60), wilkinson(60), regular(60) * np.logspace(-30, 30, 60)[:, None]])
    x = uniform(3, 60, 1)
    assert abs(stria.solve(a, a @ x) - x).max() < 1e-12


@pytest.mark.parametrize("dtype", TYPES)
def test_bad_scaling_does_not_make_a_system_of_a_stack_singular(dtype: Any) -> None:
    big = float(np.finfo(dtype).max) ** 0.75
    cancels = [[1, 2**70, 2**70], [1, 1, 0], [1, 0, 1]]
    underflows = [[1 / big, 0, 0], [big, big, 0], [0, 0, 1]]
    a = np.array([np.eye(3), cancels, underflows], dtype)
    assert_agrees(stria.solve(a, a.sum(axis=2, keepdims=True)), np.ones((3, 3, 1), dtype))
    sign, log = stria.slogdet(a)
    assert_agrees(sign, np.array([1, -1, 1], dtype))
    assert_agrees(log, np.array([0, 71 * np.log(2), 0], sign.real.dtype))

    a[2, :, 2] = 0
    with pytest.raises(stria.SolveError, match=r"index 2 is singular.*column 3.*1 of 3"):
        stria.solve(a, np.ones(3, dtype))
    assert np.array(stria.slogdet(a))[:, 2].tolist() == [0, -np.inf]


def test_a_determinant_that_may_have_no_right_digit_warns() -> None:
    for determinant in (stria.det, stria.slogdet):
        with pytest.warns(stria.LinAlgWarning, match="determinant may have no right digit"):
            determinant(hilbert(14))
    assert 0 < abs(stria.det(hilbert(14), skip_condition=True)) < 1e-100

    triangle = np.eye(70) - np.tri(70, k=-1)
    assert stria.factorize(triangle, check=False).report.status == "ill_conditioned"
    assert stria.slogdet(triangle) == (1, 0)


def test_a_determinant_of_a_stack_does_not_overflow() -> None:
    sign, log = stria.slogdet([[np.eye(2), [[1e308, 1e308], [-1e308, 1e308]]]])
    assert sign.tolist() == [[1, 1]]
    assert_agrees(log, np.array([[0, np.log(2) + 2 * np.log(1e308)]]))


def test_a_stack_of_large_systems_is_checked_too() -> None:
    a, b = regular(2, 513, dtype=np.float32), uniform(2, 513, 1, dtype=np.float32)
    assert_agrees(stria.solve(a, b), np.linalg.solve(a, b))
    a[1, :, 7] = 0
    with pytest.raises(stria.SolveError, match=r"index 1 is singular.*column 8"):
        stria.solve(a, b)


def test_an_answer_that_underflows_says_so() -> None:
    with pytest.warns(stria.LinAlgWarning, match="the answer underflows"):
        stria.solve(1e300 * regular(3), np.full(3, 1e-20))
