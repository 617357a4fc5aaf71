"""Whether PyTorch is recording a call. Nothing here imports PyTorch."""

import functools
import sys
from collections.abc import Callable, Sequence
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")


def is_tracing(torch: Any) -> bool:
    """Under torch.compile, torch.export, torch.func, torch.jit.trace or make_fx."""
    if torch.compiler.is_compiling():
        return True
    internal = torch._C
    if internal._are_functorch_transforms_active() or internal._is_tracing():
        return True
    if not (internal._len_torch_dispatch_stack() or internal._is_torch_function_mode_enabled()):
        return False
    modes = internal._TorchDispatchModeKey
    return bool(
        internal._get_dispatch_mode(modes.PROXY)
        or internal._get_dispatch_mode(modes.FAKE)
        or internal._dispatch_tls_is_dispatch_key_included(internal.DispatchKey.PreDispatch)
    )


def is_recorded(arrays: Sequence[Any]) -> bool:
    """Whether a call on these arguments has to be visible to PyTorch, as an operator."""
    torch = sys.modules.get("torch")
    if torch is None:
        return False
    has_tensor = False
    for x in arrays:
        if isinstance(x, torch.Tensor):
            if x.requires_grad and torch.is_grad_enabled():
                return True
            has_tensor = True
    return has_tensor and (is_tracing(torch) or has_tangent(torch, arrays))


def has_tangent(torch: Any, arrays: Sequence[Any]) -> bool:
    forward_ad = torch.autograd.forward_ad
    return forward_ad._current_level >= 0 and any(
        torch.is_tensor(x) and forward_ad.unpack_dual(x).tangent is not None for x in arrays
    )


def outside_graphs(function: Callable[P, T]) -> Callable[P, T]:
    """Makes torch.compile end its graph at this function, and run it as it is.

    Asking is_compiling() would not do. The compiler passes over a call that is given no tensor, and
    then takes up the calls within it that are.
    """
    uncompiled: Callable[P, T] | None = None

    @functools.wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> T:
        nonlocal uncompiled
        if uncompiled is None and "torch._dynamo" in sys.modules:
            uncompiled = sys.modules["torch"].compiler.disable(function)
        return (uncompiled or function)(*args, **kwargs)

    return call
