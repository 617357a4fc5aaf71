"""Gradients, transforms and graphs of PyTorch, against those of torch.linalg."""

import gc
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pytest
import stria
from systems import TORCH_DEVICES, definite, hilbert, regular, torch_for, uniform

pytestmark = [
    pytest.mark.filterwarnings("ignore::DeprecationWarning:torch"),
    pytest.mark.filterwarnings("ignore::FutureWarning:torch"),
    pytest.mark.filterwarnings("ignore:.*torch.jit"),
]


@pytest.fixture(params=TORCH_DEVICES)
def device(request: pytest.FixtureRequest) -> str:
    return str(request.param)


@pytest.fixture
def torch(device: str) -> Any:
    return torch_for(device)


@pytest.fixture
def put(torch: Any, device: str) -> Callable[..., Any]:
    return lambda x, grad=False: torch.tensor(x, device=device, requires_grad=grad)


def loss_with(linalg: Any) -> Callable[[Any, Any], Any]:
    """It uses every operator, and is not linear in any."""
    lower = {"lower": True} if linalg is stria else {"upper": False}

    def loss(a: Any, b: Any) -> Any:
        terms = linalg.solve(a, b).sin().sum() + linalg.inv(a).cos().sum()
        factor = linalg.cholesky(a @ a.T)
        terms = terms + linalg.solve_triangular(factor, a, **lower).sin().sum()
        return terms + linalg.slogdet(a)[1] ** 2 + linalg.det(a) / 100

    return loss


def assert_gradients(torch: Any, function: Callable[..., Any], *inputs: Any) -> None:
    modes = {"check_forward_ad": True, "check_batched_grad": False, "fast_mode": True}
    assert torch.autograd.gradcheck(function, inputs, **modes)
    assert torch.autograd.gradgradcheck(function, inputs, check_fwd_over_rev=True, fast_mode=True)


@pytest.mark.parametrize("types", [(float, float), (float, complex), (complex, float)])
def test_gradients_agree_with_finite_differences(torch: Any, put: Any, types: Any) -> None:
    for matrices, rhs in [((3,), (3,)), ((3,), (2, 3, 1)), ((2, 3), (3,)), ((2, 3), (1, 3, 2))]:
        a = put(regular(*matrices, dtype=types[0]), grad=True)
        b = put(uniform(*rhs, dtype=types[1]), grad=True)
        assert_gradients(torch, stria.solve, a, b)
        if types[0] is float:
            assert_gradients(torch, lambda a, b: stria.solve(a, b, transposed=True), a, b)
        for function in (stria.inv, stria.det, stria.slogdet):
            assert_gradients(torch, function, a)


@pytest.mark.parametrize("trans", [0, 1, 2])
@pytest.mark.parametrize("dtype", [float, complex])
def test_factors_have_gradients(torch: Any, put: Any, trans: int, dtype: Any) -> None:
    def uses(a: Any, b: Any) -> Any:
        with stria.factorize(a) as factors:
            return factors.solve(b, trans), factors.inv(), factors.slogdet().logabsdet

    a, b = regular(3, dtype=dtype), put(uniform(3, 2, dtype=complex), grad=True)
    assert_gradients(torch, uses, put(a, grad=True), b)
    constant = stria.factorize(put(a))
    assert_gradients(torch, lambda b: constant.solve(b, trans), b)


@pytest.mark.parametrize("lower", [False, True])
@pytest.mark.parametrize("dtype", [float, complex])
@pytest.mark.parametrize("stack", [(), (2,)])
def test_cholesky_and_triangles_have_gradients(
    torch: Any, put: Any, lower: bool, dtype: Any, stack: tuple[int, ...]
) -> None:
    def uses(half: Any, b: Any) -> Any:
        a = half + half.mH
        return (
            stria.cholesky(a, lower),
            stria.factorize(a.reshape(-1, 3, 3)[0]).cholesky(),
            stria.cho_solve(stria.cho_factor(a, lower), b),
            stria.solve(half, b, assume_a="pos", lower=lower),
            *(stria.solve_triangular(half, b, trans, lower, trans == 1) for trans in range(3)),
        )

    a, b = definite(*stack, 3, dtype=dtype), uniform(3, dtype=dtype)
    assert_gradients(torch, uses, put(a, grad=True), put(b, grad=True))


def test_the_factor_of_a_diagonal_matrix_has_its_gradient(torch: Any, put: Any) -> None:
    a = put(np.diag([1.0, 4, 9]), grad=True)
    (ours,) = torch.autograd.grad(stria.factorize(a).cholesky().sum(), a)
    assert torch.allclose(ours, torch.autograd.grad(torch.linalg.cholesky(a).sum(), a)[0])
    with pytest.raises(stria.SolveError, match="no Cholesky factor"):
        stria.factorize(put(np.array([[2.0, 1], [0.5, 2]]), grad=True)).cholesky()


@pytest.mark.parametrize("way", ["cholesky", "factorize"])
def test_a_gaussian_process_trains_as_with_torch(torch: Any, put: Any, way: str) -> None:
    points = put(np.linspace(0, 6, 80))
    y = points.sin() + 0.1 * put(uniform(80))

    def with_torch(k: Any) -> Any:
        return y @ torch.linalg.solve(k, y) + torch.linalg.slogdet(k)[1]

    def with_stria(k: Any) -> Any:
        if way == "factorize":
            factors = stria.factorize(k)
            return y @ factors.solve(y) + factors.slogdet().logabsdet
        factor = stria.cholesky(k)
        whitened = stria.solve_triangular(factor, y, lower=True)
        return whitened @ whitened + 2 * factor.diagonal().log().sum()

    def train(loss: Any) -> Any:
        logs = put(np.zeros(2), grad=True)  # of the length scale and the noise
        for _ in range(30):
            length, noise = logs.exp()
            k = torch.exp(-(((points[:, None] - points) / length) ** 2))
            (gradient,) = torch.autograd.grad(loss(k + noise * put(np.eye(80))), logs)
            logs = logs - 0.01 * gradient
        return logs.detach()

    trained = train(with_stria)
    torch.testing.assert_close(trained, train(with_torch))
    assert 0.002 < trained[1].exp() < 0.005  # the noise has a variance of 1/300


def test_single_factors_round_b_only_where_that_is_safe(torch: Any, put: Any) -> None:
    factors = stria.factorize(put(2 * np.eye(2, dtype=np.float32)))
    b = put(np.ones(2), grad=True)
    x = factors.solve(b)
    x.sum().backward()
    assert (x.dtype, b.grad.tolist()) == (torch.float32, [0.5, 0.5])
    with pytest.raises(ValueError, match="too small"):
        factors.solve(b * 1e-60)


def test_the_triangle_is_that_of_the_matrix_as_it_was_factored(torch: Any, put: Any) -> None:
    a = put(definite(4), grad=True)
    factors, expected = stria.factorize(a), torch.linalg.cholesky(a)
    with torch.no_grad():
        a *= 2  # as an optimizer's step does
    triangle = factors.cholesky()
    torch.testing.assert_close(triangle, expected)
    torch.testing.assert_close(*(torch.autograd.grad(x.sum(), a) for x in (triangle, expected)))


def test_the_backward_pass_reuses_the_factors_and_then_frees_them(put: Any) -> None:
    from stria import _operators

    gc.collect()
    kept = len(_operators.KEPT)
    stages: list[tuple[str, float]] = []
    a, b = put(regular(300), grad=True), put(uniform(300))
    x, report = stria.solve(a, b, report=True, progress=lambda *now: stages.append(now))
    assert report.status == "ok" and ("factor", 1) in stages
    stages.clear()
    x.sum().backward()
    assert {stage for stage, _ in stages} - {"factor"} and ("factor", 1) not in stages
    del x
    assert len(_operators.KEPT) == kept


@pytest.mark.parametrize("stack", [(), (1,)])
def test_the_backward_pass_is_checked(put: Any, stack: tuple[int, ...]) -> None:
    a = put(hilbert(14).reshape(*stack, 14, 14), grad=True)
    with pytest.warns(stria.LinAlgWarning):
        x = stria.solve(a, np.ones(14))
    with pytest.warns(stria.LinAlgWarning):
        x.sum().backward()
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        stria.solve(a, np.ones(14), check=False).sum().backward()
    with pytest.raises(stria.SolveError, match="singular"):
        stria.solve(0 * a, np.ones(14))
    with pytest.raises(stria.SolveError, match=r"NaN"):
        stria.solve(np.nan * a, np.ones(14))


@pytest.mark.parametrize("axes", [(0, 0), (0, None), (None, 1), (2, 0)])
def test_vmap_maps_any_axis(torch: Any, put: Any, axes: Any) -> None:
    def mapped(x: Any, axis: int | None) -> Any:
        return put(x[0] if axis is None else np.moveaxis(x, 0, axis))

    for rhs in [(3,), (3, 2), (5, 3, 2)]:
        a, b = mapped(regular(4, 3), axes[0]), mapped(uniform(4, *rhs), axes[1])
        found = torch.vmap(stria.solve, axes)(a, b)
        expected = torch.vmap(lambda a, b: torch.linalg.inv(a) @ b, axes)(a, b)
        torch.testing.assert_close(found, expected)


@pytest.mark.parametrize(
    "names",
    ["grad", "jacfwd", "hessian", "jacfwd jacfwd", "jacrev jacfwd", "jacrev jacrev", "vmap grad"],
)
def test_torch_func_agrees_with_torch(torch: Any, put: Any, names: str) -> None:
    stack = (2,) if "vmap" in names else ()
    a, b = put(regular(*stack, 3)), put(uniform(*stack, 3))
    ours, theirs = loss_with(stria), loss_with(torch.linalg)
    for name in reversed(names.split()):
        ours = getattr(torch.func, name)(ours)
        # The reverse mode is the reference: torch.linalg's own forward mode does not nest.
        theirs = getattr(torch.func, name.replace("fwd", "rev"))(theirs)
    if names == "hessian":
        theirs = torch.func.jacrev(torch.func.jacrev(loss_with(torch.linalg)))
    torch.testing.assert_close(ours(a, b), theirs(a, b))


def test_factors_work_under_torch_func(torch: Any, put: Any) -> None:
    a, b = put(regular(3)), put(uniform(4, 3))
    found = torch.func.grad(lambda a: torch.vmap(stria.factorize(a).solve)(b).sum())(a)
    torch.testing.assert_close(found, torch.func.grad(lambda a: (b @ a.inverse().T).sum())(a))


def value_and_gradients(torch: Any, function: Any, a: Any, b: Any) -> Any:
    value = function(a, b)
    return value, *torch.autograd.grad(value, (a, b))


@pytest.mark.parametrize("how", ["real", "fake", "symbolic", "pre_dispatch", "jit", "export"])
def test_a_trace_replays_rightly_on_other_values(torch: Any, put: Any, how: str) -> None:
    from torch.fx.experimental.proxy_tensor import make_fx

    loss, example = loss_with(stria), (put(regular(3)), put(uniform(3)))
    if how == "jit":
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", torch.jit.TracerWarning)
            traced = torch.jit.trace(loss, example)
    elif how == "export":
        module = type("Loss", (torch.nn.Module,), {"forward": lambda self, a, b: loss(a, b)})
        traced = torch.export.export(module(), example).module()
    elif how == "pre_dispatch":
        traced = make_fx(loss, pre_dispatch=True)(*example)
    else:
        traced = make_fx(loss, tracing_mode=how)(*example)

    a, b = put(regular(3).T + 1, grad=True), put(uniform(3, seed=1), grad=True)
    expected = value_and_gradients(torch, loss_with(torch.linalg), a, b)
    torch.testing.assert_close(value_and_gradients(torch, traced, a, b), expected)


def test_compile_takes_the_calls_into_one_graph(torch: Any, put: Any) -> None:
    compiled = torch.compile(loss_with(stria), backend="aot_eager", fullgraph=True)
    for n in (3, 4, 5):  # which makes the size symbolic
        a, b = put(regular(n), grad=True), put(uniform(n), grad=True)
        expected = value_and_gradients(torch, loss_with(torch.linalg), a, b)
        torch.testing.assert_close(value_and_gradients(torch, compiled, a, b), expected)


@pytest.mark.gpu
def test_the_default_compiler_agrees_on_the_gpu() -> None:
    torch = torch_for("cuda")
    a, b = (torch.tensor(x, device="cuda", requires_grad=True) for x in (regular(9), uniform(9)))
    found = value_and_gradients(torch, torch.compile(loss_with(stria), fullgraph=True), a, b)
    torch.testing.assert_close(found, value_and_gradients(torch, loss_with(torch.linalg), a, b))


def test_compile_runs_other_calls_between_its_graphs(torch: Any, put: Any) -> None:
    def mixed(a: Any, b: Any) -> Any:
        x, report = stria.solve(2 * a, b, report=True)
        y = stria.lu_solve(stria.lu_factor(a + 0), b)
        return x + y + stria.factorize(a).solve(b), report.status

    compiled = torch.compile(mixed, backend="aot_eager")
    for a in (put(regular(3)), put(regular(3).T)):
        x, status = compiled(a, put(uniform(3)))
        torch.testing.assert_close(x, 2.5 * torch.linalg.solve(a, put(uniform(3))))
        assert status == "ok"


@pytest.mark.filterwarnings("error:Dynamo does not know how to trace")
def test_compile_does_not_look_into_constant_factors(torch: Any, put: Any) -> None:
    a, b = put(regular(3) @ regular(3).T), put(uniform(3))
    factors = stria.factorize(a)

    def use(b: Any) -> Any:
        return factors.inv() @ b + factors.slogdet().logabsdet + factors.cholesky() @ b

    expected = torch.linalg.solve(a, b) + a.logdet() + torch.linalg.cholesky(a) @ b
    torch.testing.assert_close(torch.compile(use, backend="eager")(b), expected)


def test_a_gradient_or_a_trace_is_never_lost_in_silence(torch: Any, put: Any) -> None:
    from torch.fx.experimental.proxy_tensor import make_fx

    a = put(np.eye(3), grad=True)
    with pytest.raises(TypeError, match="detach"):
        stria.lu_factor(a)
    with torch.no_grad():
        stria.lu_factor(a)
    for transform in (make_fx, torch.vmap):
        with pytest.raises(TypeError, match="not a PyTorch operator"):
            transform(lambda a: stria.lu_factor(a))(put(regular(2, 3)))
    with torch.autograd.forward_ad.dual_level(), pytest.raises(TypeError, match="detach"):
        stria.lu_factor(torch.autograd.forward_ad.make_dual(a.detach(), a.detach()))

    saved = put(np.tri(3))
    loss = (a * saved).sum()
    stria.lu_factor(saved, overwrite_a=True)
    with pytest.raises(RuntimeError, match="inplace"):
        loss.backward()


def test_an_option_is_refused_under_autograd_too(put: Any) -> None:
    a = put(np.eye(3), grad=True)
    with pytest.raises(ValueError, match="cannot honour the option precision"):
        stria.slogdet(a, precision="mixed")
    with pytest.raises(ValueError, match="cannot honour the option structure"):
        stria.solve(a, a, assume_a="pos", structure="general")
