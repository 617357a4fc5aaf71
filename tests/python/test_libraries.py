"""Arrays of CuPy, PyTorch and other libraries with DLPack."""

import functools
import importlib
import os
from collections.abc import Callable
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, Literal

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse
import stria
from systems import TYPES, assert_agrees, need, regular, uniform, wilkinson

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
    put = functools.partial(need("torch").as_tensor, device=name.removeprefix("torch_"))
    return Kind(put, lambda x: x.cpu().numpy(), "cpu" if name == "torch_cpu" else "gpu")


NATIVE = [pytest.param(name, marks=gpu) for name in ("cupy", "torch_cpu", "torch_cuda")]
ON_GPU = [pytest.param(name, marks=gpu) for name in ("cupy", "torch_cuda")]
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
    for matrices, sides in shapes:
        a, b = regular(*matrices, dtype=dtype), uniform(*sides, dtype=dtype)
        expected = np.linalg.inv(a) @ b
        kind.assert_agrees(stria.solve(kind.put(a), kind.put(b)), expected)
        kind.assert_agrees(stria.inv(kind.put(a)), np.linalg.inv(a))
        kind.assert_agrees(stria.slogdet(kind.put(a)).sign, np.linalg.slogdet(a)[0])
        kind.assert_agrees(stria.lu_solve(stria.lu_factor(kind.put(a)), kind.put(b)), expected)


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


@for_kinds(EVERY)
def test_a_network_keeps_the_callers_kind(kind: Kind) -> None:
    w, v = uniform(9, 9), uniform(9)
    cells = stria.Cells(
        NETWORK, 9, 1, states={"v": kind.put(v)}, weights=kind.put(w), method="euler"
    )
    assert cells.advance(1).device == kind.device
    kind.assert_agrees(cells.get("v"), v + w @ v)
    assert_agrees(cells.get("v", like=v), v + w @ v)


@gpu
def test_weights_may_be_a_sparse_matrix_of_cupy() -> None:
    cupy = need("cupy")
    sparse = importlib.import_module("cupyx.scipy.sparse")
    weights = sparse.csr_matrix(scipy.sparse.csr_matrix([[0, 2.0], [0, 0]]))
    cells = stria.Cells(NETWORK, 2, 1, states={"v": cupy.ones(2)}, weights=weights, method="euler")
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
    source, sides, late = kind.put(a), kind.put(b), kind.put(np.zeros_like(a))
    stream = cupy.cuda.Stream(non_blocking=True)
    theirs = torch.cuda.ExternalStream(stream.ptr)
    for _ in range(2):  # the first round allocates and compiles, which waits for the GPU
        late[...] = 0
        torch.cuda.synchronize()
        with torch.cuda.stream(theirs):
            torch.cuda._sleep(200_000_000)
        with torch.cuda.stream(theirs) if torch.is_tensor(late) else stream:
            late[...] = source
            doubled = 2 * stria.solve(late, sides, check=False)
        stream.synchronize()
        kind.assert_agrees(doubled, 2 * (np.linalg.inv(a) @ b))


@for_kinds([*ON_GPU, pytest.param("jax", marks=gpu)])
def test_an_array_of_another_library_may_be_reused_when_the_call_returns(kind: Kind) -> None:
    torch, cupy = need("torch"), need("cupy")
    a, b = regular(50, 8), uniform(50, 8, 1)
    matrices, sides = kind.put(a), cupy.empty(b.shape)
    stream = cupy.cuda.Stream(non_blocking=True)
    theirs = torch.cuda.ExternalStream(stream.ptr)
    for _ in range(2):  # the first round allocates and compiles, which waits for the GPU
        sides.set(b)
        torch.cuda.synchronize()
        with stream, torch.cuda.stream(theirs):
            torch.cuda._sleep(200_000_000)
            x = stria.solve(matrices, Foreign(sides), check=False)
        sides.fill(0)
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


@gpu
@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_conjugate_and_negative_views_have_their_own_values(device: str) -> None:
    torch, kind = need("torch"), kind_named(f"torch_{device}")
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
@pytest.mark.parametrize("device", ["cpu", "cuda"])
@pytest.mark.parametrize("types", [(float, float), (float, complex), (complex, float)])
def test_gradients_agree_with_finite_differences(device: str, types: Any) -> None:
    torch = need("torch")
    for matrices, sides in [((3,), (3,)), ((3,), (2, 3, 1)), ((2, 3), (3,)), ((2, 3), (1, 3, 2))]:
        arrays = regular(*matrices, dtype=types[0]), uniform(*sides, dtype=types[1])
        a, b = (torch.tensor(x, device=device, requires_grad=True) for x in arrays)
        assert torch.autograd.gradcheck(stria.solve, (a, b), fast_mode=True)
        assert torch.autograd.gradgradcheck(stria.solve, (a, b), fast_mode=True)
        assert torch.autograd.gradcheck(stria.inv, (a,), fast_mode=True)


@gpu
def test_a_gradient_does_not_depend_on_another_librarys_array_staying() -> None:
    torch, cupy = need("torch"), need("cupy")
    a, b = cupy.asarray(regular(4)), torch.ones(4, dtype=torch.float64, device="cuda")
    x = stria.solve(a, b.requires_grad_())
    a.fill(0)
    x.sum().backward()
    assert_agrees(b.grad.cpu().numpy(), np.linalg.solve(regular(4).T, np.ones(4)))


@gpu
@pytest.mark.filterwarnings("ignore:.*torch.jit:DeprecationWarning")
def test_a_gradient_is_never_lost_in_silence() -> None:
    torch = need("torch")
    a = torch.eye(3, requires_grad=True)
    for call in (stria.slogdet, stria.lu_factor, stria.factorize):
        with pytest.raises(TypeError, match="detach"):
            call(a)
        with torch.no_grad():
            call(a)
    with torch.autograd.forward_ad.dual_level(), pytest.raises(TypeError, match="detach"):
        stria.inv(torch.autograd.forward_ad.make_dual(torch.eye(3), torch.eye(3)))

    saved = torch.ones(3, 3).tril()
    loss = (a * saved).sum()
    stria.lu_factor(saved, overwrite_a=True)
    with pytest.raises(RuntimeError, match="inplace"):
        loss.backward()
