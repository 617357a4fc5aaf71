"""Arrays of CuPy, PyTorch and other libraries with DLPack."""

import contextlib
import functools
import importlib
import os
import pickle
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, Literal

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse
import stria
from stria import _arrays, _cells, _core
from systems import (
    TORCH_DEVICES,
    TYPES,
    assert_agrees,
    definite,
    need,
    regular,
    torch_for,
    uniform,
    wilkinson,
)

gpu = pytest.mark.gpu
NETWORK = stria.Model("network; state v = 0; v' = sum(weight*v[j])")
DECAY = stria.Model("param k = 2; state y = k, z = 0; y' = -k*y; z' = k*y")


class Foreign:
    """An array of a library that offers the array API's protocols and nothing else."""

    def __init__(self, array: Any) -> None:
        self.array = array

    def __dlpack__(self, **arguments: Any) -> Any:
        return self.array.__dlpack__(**arguments)

    def __dlpack_device__(self) -> Any:
        return self.array.__dlpack_device__()

    def __array_namespace__(self) -> Any:
        return SimpleNamespace(from_dlpack=Foreign)


@dataclass
class Kind:
    put: Callable[[Any], Any]
    get: Callable[[Any], Any]
    device: Literal["cpu", "gpu"]

    def assert_agrees(self, found: Any, expected: Any) -> None:
        like = self.put(np.zeros(1))
        assert (type(found), found.__dlpack_device__()) == (type(like), like.__dlpack_device__())
        assert_agrees(np.asarray(self.get(found)), np.asarray(expected))


def kind_named(name: str) -> Kind:
    if name == "foreign":
        return Kind(Foreign, lambda x: x.array, "cpu")
    if name == "cupy":
        return Kind(need("cupy").asarray, lambda x: x.get(), "gpu")
    if name == "jax":
        os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
        jax = need("jax")
        jax.config.update("jax_enable_x64", True)
        return Kind(jax.device_put, np.asarray, "gpu")
    device = name.removeprefix("torch_")
    put = functools.partial(torch_for(device).as_tensor, device=device)
    return Kind(put, lambda x: x.cpu().numpy(), "cpu" if name == "torch_cpu" else "gpu")


ON_GPU = [pytest.param(name, marks=gpu) for name in ("cupy", "torch_cuda")]
NATIVE = [*ON_GPU, pytest.param("torch_cpu", marks=pytest.mark.torch)]
EVERY = ["foreign", *NATIVE, pytest.param("jax", marks=gpu)]


@pytest.fixture
def kind(request: pytest.FixtureRequest) -> Kind:
    return kind_named(request.param)


def for_kinds(names: list[Any]) -> pytest.MarkDecorator:
    return pytest.mark.parametrize("kind", names, indirect=True)


@for_kinds(EVERY)
@pytest.mark.parametrize("dtype", TYPES)
def test_results_are_the_callers_kind_of_array(kind: Kind, dtype: Any) -> None:
    shapes = [((9,), (9,)), ((9,), (2, 9, 3)), ((2, 1, 9), (3, 9, 2)), ((0,), (0,)), ((0, 2), (2,))]
    for matrices, rhs in shapes:
        a, b = regular(*matrices, dtype=dtype), uniform(*rhs, dtype=dtype)
        expected = np.linalg.inv(a) @ b
        kind.assert_agrees(stria.solve(kind.put(a), kind.put(b)), expected)
        kind.assert_agrees(stria.inv(kind.put(a)), np.linalg.inv(a))
        kind.assert_agrees(stria.slogdet(kind.put(a)).sign, np.linalg.slogdet(a)[0])
        kind.assert_agrees(stria.lu_solve(stria.lu_factor(kind.put(a)), kind.put(b)), expected)


@for_kinds(EVERY)
@pytest.mark.parametrize("lower", [False, True])
def test_definite_and_triangular_systems_keep_the_callers_kind(kind: Kind, lower: bool) -> None:
    for matrices in ((9,), (2, 9)):
        a, b = definite(*matrices, dtype=complex), uniform(9, 2, dtype=complex)
        given, rhs = kind.put(a), kind.put(b)
        kind.assert_agrees(stria.cholesky(given, lower), np.linalg.cholesky(a, upper=not lower))
        expected = np.linalg.solve(a, b)
        kind.assert_agrees(stria.cho_solve(stria.cho_factor(given, lower), rhs), expected)
        for assume_a in ("pos", "her"):
            kind.assert_agrees(stria.solve(given, rhs, lower, assume_a=assume_a), expected)
        expected = np.linalg.solve((np.tril if lower else np.triu)(a).swapaxes(-1, -2).conj(), b)
        kind.assert_agrees(stria.solve_triangular(given, rhs, "C", lower), expected)
        kind.assert_agrees(stria.det(given), np.linalg.det(a))
        with pytest.raises(stria.SolveError, match="not positive definite"):
            stria.cholesky(kind.put(-a))


@for_kinds(EVERY)
def test_a_fit_keeps_the_callers_kind(kind: Kind) -> None:
    a, b = uniform(30, 4), uniform(30, 2, dtype=complex)
    fit, expected = stria.lstsq(kind.put(a), kind.put(b)), np.linalg.lstsq(a, b, rcond=None)
    for index in (0, 1, 3):
        kind.assert_agrees(fit[index], expected[index])


@for_kinds(EVERY)
def test_kinds_and_types_mix(kind: Kind) -> None:
    a, b = np.array([[0, 2], [-3, 1]]), uniform(2, 3, dtype=complex)
    expected = np.linalg.solve(a, b)
    kind.assert_agrees(stria.solve(kind.put(a), b), expected)
    kind.assert_agrees(stria.solve(a.astype(">f8")[::-1], kind.put(b[::-1].copy())), expected)
    kind.assert_agrees(stria.solve(stria.Generated(2, lambda i, j: a[i, j]), kind.put(b)), expected)
    factors = stria.factorize(kind.put(a))
    assert factors.report.device == kind.device
    kind.assert_agrees(factors.solve(kind.put(b), trans=1), np.linalg.solve(a.T, b))
    kind.assert_agrees(factors.inv(), np.linalg.inv(a))
    single = stria.factorize(kind.put(a.astype(np.float32)))
    kind.assert_agrees(single.solve(kind.put(b)), expected.astype(np.complex64))


@for_kinds(NATIVE)
def test_factors_are_refactored_pickled_and_hand_out_their_triangle(kind: Kind) -> None:
    a = definite(40, dtype=complex)
    factors = stria.factorize(kind.put(regular(9)))
    factors.refactor(kind.put(a))
    kind.assert_agrees(factors.cholesky(), np.linalg.cholesky(a))
    kind.assert_agrees(pickle.loads(pickle.dumps(factors)).inv(), np.linalg.inv(a))


@for_kinds(EVERY)
def test_scales_are_examined_on_the_host(kind: Kind) -> None:
    a = np.array([np.eye(2), [[1e-200, 0], [1e200, 2e200]]])
    x = stria.solve(kind.put(a), kind.put(a.sum(axis=2, keepdims=True)))
    kind.assert_agrees(x, np.ones((2, 2, 1)))
    assert np.allclose(kind.get(stria.slogdet(kind.put(a)).logabsdet), np.log([1, 2]))
    with pytest.raises(ValueError, match="too small"):
        stria.factorize(kind.put(np.eye(2, dtype=np.float32))).solve(kind.put(np.full(2, 1e-60)))


@for_kinds(EVERY)
def test_doubtful_systems_of_a_stack_are_mended_and_bad_ones_named(kind: Kind) -> None:
    a, x = np.stack([regular(60), wilkinson(60)]), uniform(2, 60, 1)
    assert abs(kind.get(stria.solve(kind.put(a), kind.put(a @ x))) - x).max() < 1e-12
    for n in (3, 513):
        a = regular(2, n)
        a[1, :, 1] = 0
        with pytest.raises(stria.SolveError, match="index 1 is singular") as caught:
            stria.solve(kind.put(a), kind.put(uniform(n)), device=kind.device)
        report = caught.value.report
        assert isinstance(report, stria.StackReport)
        assert (report.device, kind.get(report.info).tolist()) == (kind.device, [0, 2])


@for_kinds(EVERY)
def test_a_stepper_keeps_the_callers_kind(kind: Kind) -> None:
    k = np.array([1.0, 2, 3])
    for sampling in ({"at": [0, 0.5, 1]}, {"every": 512}):
        ode = stria.Ode(DECAY, None, {"k": kind.put(k)}, method="euler", step=1 / 1024)
        report = ode.advance(1, **dict[str, Any](sampling))
        y = k * (1 - k / 1024) ** np.array([[0], [512], [1024]])
        assert report.device == kind.device
        kind.assert_agrees(report.samples, np.stack([y, k - y], axis=-1))
        kind.assert_agrees(ode.states, np.stack([y[-1], k - y[-1]], axis=-1))


def test_cells_start_on_the_gpu_of_their_arrays(monkeypatch: pytest.MonkeyPatch) -> None:
    current, started = [0], []

    class OnSecondGpu(_arrays.ArrayNamespace):
        gpu = 1

        @contextlib.contextmanager
        def selected(self) -> Iterator[None]:
            current.append(self.gpu)
            yield
            current.pop()

    monkeypatch.setattr(_core, "gpu_name", lambda _: started.append(current[-1]))
    monkeypatch.setattr(_cells, "namespace_of", lambda *_: OnSecondGpu())
    stria.Cells(stria.Model("grid x = [0, 1]; state u = 1; u' = -u"), 4, device="cpu")
    assert (started, current) == ([1], [0])


@for_kinds(EVERY)
def test_a_network_keeps_the_callers_kind(kind: Kind) -> None:
    w, v = uniform(9, 9), uniform(9)
    cells = stria.Cells(
        NETWORK,
        9,
        1,
        states={"v": kind.put(v)},
        weights=kind.put(w),
        method="euler",
        unchecked=True,
    )
    assert cells.advance(1).device == kind.device
    kind.assert_agrees(cells.get("v"), v + w @ v)
    assert_agrees(cells.get("v", like=v), v + w @ v)


@gpu
def test_weights_may_be_a_sparse_matrix_of_cupy() -> None:
    cupy = need("cupy")
    sparse = importlib.import_module("cupyx.scipy.sparse")
    weights = sparse.csr_matrix(scipy.sparse.csr_matrix([[0, 2.0], [0, 0]]))
    cells = stria.Cells(
        NETWORK, 2, 1, states={"v": cupy.ones(2)}, weights=weights, method="euler", unchecked=True
    )
    cells.advance(1)
    assert cells.get("v").tolist() == [3, 1]


@for_kinds(NATIVE)
@pytest.mark.parametrize("by_columns", [False, True])
def test_either_order_is_factored_in_place(kind: Kind, by_columns: bool) -> None:
    a = regular(40)
    expected = scipy.linalg.lu_factor(a)
    given = kind.put(a.T.copy()).T if by_columns else kind.put(a.copy())
    piv = stria.lu_factor(given, overwrite_a=True)[1]
    kind.assert_agrees(given, expected[0])
    assert kind.get(piv).tolist() == expected[1].tolist()


@for_kinds(EVERY)
def test_an_array_of_another_library_is_never_overwritten(kind: Kind) -> None:
    a, b = regular(4), uniform(4)
    factors = stria.lu_factor(kind.put(a))
    immutable = b.copy() if kind.device == "cpu" else need("cupy").asarray(b)
    for x in (
        stria.lu_solve(factors, Foreign(immutable), overwrite_b=True),
        stria.solve(kind.put(a), Foreign(immutable), overwrite_b=True),
    ):
        assert_agrees(np.asarray(kind.get(x)), np.linalg.solve(a, b))
        assert immutable.tolist() == b.tolist()


@for_kinds(EVERY)
def test_nan_in_one_column_spoils_only_that(kind: Kind) -> None:
    a, b = regular(5), uniform(5, 3)
    b[2, 1] = np.nan
    x = np.asarray(kind.get(stria.solve(kind.put(a), kind.put(b), check=False)))
    assert np.isnan(x[:, 1]).all()
    assert_agrees(x[:, ::2], np.linalg.solve(a, b[:, ::2]))


@for_kinds(NATIVE)
def test_slices_with_steps_are_read_rightly(kind: Kind) -> None:
    a, b = np.kron(regular(5), np.ones((2, 3))), uniform(10, 4)
    found = stria.solve(kind.put(a)[::2, 1::3], kind.put(b)[::2, 1])
    kind.assert_agrees(found, np.linalg.solve(regular(5), b[::2, 1]))


@gpu
def test_a_matrix_on_the_gpu_is_not_copied() -> None:
    torch, cupy = need("torch"), need("cupy")
    a, b = torch.as_tensor(regular(500), device="cuda"), torch.ones(500, device="cuda")
    pool = cupy.cuda.MemoryPool()
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    with cupy.cuda.using_allocator(pool.malloc):
        for each in (a, a.T):
            shared = cupy.from_dlpack(each)
            answers = stria.solve(each, b), stria.solve(shared, b), stria.solve(shared, [1] * 500)
            assert answers[0].tolist() == answers[1].tolist() == answers[2].tolist()
    assert torch.cuda.max_memory_allocated() - before + pool.total_bytes() < a.nbytes / 8


@for_kinds(ON_GPU)
@pytest.mark.parametrize("matrices", [(200,), (50, 8)])
def test_work_follows_a_slow_producer_on_its_stream(kind: Kind, matrices: tuple[int, ...]) -> None:
    torch, cupy = need("torch"), need("cupy")
    a, b = regular(*matrices), uniform(matrices[-1])
    source, rhs, late = kind.put(a), kind.put(b), kind.put(np.zeros_like(a))
    stream = cupy.cuda.Stream(non_blocking=True)
    theirs = torch.cuda.ExternalStream(stream.ptr)
    for _ in range(2):  # the first round allocates and compiles, which waits for the GPU
        late[...] = 0
        torch.cuda.synchronize()
        with torch.cuda.stream(theirs):
            torch.cuda._sleep(200_000_000)
        with torch.cuda.stream(theirs) if torch.is_tensor(late) else stream:
            late[...] = source
            doubled = 2 * stria.solve(late, rhs, check=False)
        stream.synchronize()
        kind.assert_agrees(doubled, 2 * (np.linalg.inv(a) @ b))


@for_kinds([*ON_GPU, pytest.param("jax", marks=gpu)])
def test_an_array_of_another_library_may_be_reused_when_the_call_returns(kind: Kind) -> None:
    torch, cupy = need("torch"), need("cupy")
    a, b = regular(50, 8), uniform(50, 8, 1)
    matrices, rhs = kind.put(a), cupy.empty(b.shape)
    stream = cupy.cuda.Stream(non_blocking=True)
    theirs = torch.cuda.ExternalStream(stream.ptr)
    for _ in range(2):  # the first round allocates and compiles, which waits for the GPU
        rhs.set(b)
        torch.cuda.synchronize()
        with stream, torch.cuda.stream(theirs):
            torch.cuda._sleep(200_000_000)
            x = stria.solve(matrices, Foreign(rhs), check=False)
        rhs.fill(0)
        torch.cuda.synchronize()
        kind.assert_agrees(x, np.linalg.inv(a) @ b)


@gpu
def test_an_unchecked_stack_is_captured_in_a_graph() -> None:
    torch = need("torch")
    a, b = (torch.as_tensor(x, device="cuda") for x in (regular(100, 4), uniform(100, 4, 1)))
    first = stria.solve(a, b)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        x = stria.solve(a, b, check=False)
    b *= 2
    graph.replay()
    assert torch.equal(x, 2 * first)


@pytest.mark.parametrize("device", TORCH_DEVICES)
def test_conjugate_and_negative_views_have_their_own_values(device: str) -> None:
    torch, kind = torch_for(device), kind_named(f"torch_{device}")
    a, b = regular(6, dtype=complex), uniform(6, dtype=complex)
    adjoint, negative = kind.put(a).mH, kind.put(b).conj().imag
    assert adjoint.is_conj() and negative.is_neg()
    expected = np.linalg.solve(a.conj().T, -b.imag)
    kind.assert_agrees(stria.solve(adjoint, negative), expected)
    kind.assert_agrees(stria.lu_solve(stria.lu_factor(adjoint, True), negative, 0, True), expected)
    for refused in (torch.eye(6).to_sparse(), torch.eye(6).bfloat16(), torch.eye(6).to("meta")):
        with pytest.raises(TypeError):
            stria.solve(refused, b)


@gpu
def test_a_gradient_does_not_depend_on_another_librarys_array_staying() -> None:
    torch, cupy = need("torch"), need("cupy")
    a, b = cupy.asarray(regular(4)), torch.ones(4, dtype=torch.float64, device="cuda")
    x = stria.solve(a, b.requires_grad_())
    a.fill(0)
    x.sum().backward()
    assert_agrees(b.grad.cpu().numpy(), np.linalg.solve(regular(4).T, np.ones(4)))
