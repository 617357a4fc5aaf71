"""Stria's calls as PyTorch operators, which graphs can hold. _autograd.py has their derivatives.

An operator takes only tensors, numbers and text. So its keywords come as JSON, and factors as a
key: a tensor of one integer, under which they are kept for as long as that tensor lives. Where the
factors are gone, as in a graph that was saved and loaded, an operator factors the matrix again.
"""

import contextlib
import contextvars
import copy
import itertools
import json
import os
import weakref
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ._arrays import owner_of, real_part
from ._cholesky import factor_half
from ._columns import Request
from ._context import Options
from ._determinants import slogdet_prepared
from ._errors import SolveError
from ._factors import Factors, factorize_prepared, result_as
from ._in_place import in_place_runner
from ._solve import solve_prepared
from ._sources import prepare
from ._triangular import Triangle, substitute

KEPT: dict[int, Factors] = {}
NO_FACTORS = 0
KEYS = itertools.count(int.from_bytes(os.urandom(7), "little") + 1)  # not another process's


@dataclass
class Listener:
    """What passes between a call and its operators besides tensors, when they run at once."""

    progress: Callable[[str, float], object] | None = None
    report: Any = None
    factors: Factors | None = None


LISTENER = contextvars.ContextVar[Listener | None]("listener", default=None)


@contextlib.contextmanager
def listening(options: Options) -> Iterator[Listener]:
    listener = Listener(options.get("progress"))
    token = LISTENER.set(listener)
    try:
        yield listener
    finally:
        LISTENER.reset(token)


def encode(request: Request, options: Options, **others: object) -> str:
    plain = {name: value for name, value in options.items() if name != "progress"}
    return json.dumps([asdict(request), plain, others], default=plain_value)


def plain_value(value: Any) -> object:
    return value.item() if isinstance(value, np.generic) else os.fspath(value)


def decode(keywords: str) -> tuple[Request, Options, dict[str, Any], Listener]:
    request, options, others = json.loads(keywords)
    listener = LISTENER.get() or Listener()
    if listener.progress is not None:
        options["progress"] = listener.progress
    return Request(**request), options, others, listener


def key_for(factors: Factors) -> Tensor:
    number = next(KEYS)
    KEPT[number] = copy.copy(factors)
    memory = np.array(number)
    weakref.finalize(memory, KEPT.pop, number)
    return torch.from_numpy(memory)


def kept_under(key: Tensor | None) -> Factors | None:
    return None if key is None else KEPT.get(int(key))


@torch.library.custom_op("stria::factorize", mutates_args=())
def factorize(a: Tensor, keywords: str) -> Tensor:
    """The key of the factors of one matrix. If it has none, a solve will say why."""
    request, options, others, listener = decode(keywords)
    run, matrix = prepare(a, owner_of(a), options)
    try:
        listener.factors = factorize_prepared(
            run, matrix, others.get("save"), others.get("resume", False), request.check
        )
    except SolveError:
        if others:
            raise
        return torch.tensor(NO_FACTORS, device="cpu")
    return key_for(listener.factors)


@torch.library.custom_op("stria::solve", mutates_args=())
def solve(a: Tensor | None, b: Tensor, key: Tensor | None, trans: int, keywords: str) -> Tensor:
    """The checked solve. `b` has two axes or more, and the answer's type or a wider one."""
    request, options, _, listener = decode(keywords)
    request.trans = trans
    namespace = owner_of(a, b)
    b = namespace.adopt(b)
    factors = kept_under(key)
    if factors is not None:
        x, listener.report = factors._solve(namespace, b, request)
    elif a is not None:
        x, listener.report = solve_prepared(*prepare(a, namespace, options), b, request)
    else:
        raise ValueError("the factors that this graph was made with are gone")
    return x


@torch.library.custom_op("stria::slogdet", mutates_args=())
def slogdet(a: Tensor, key: Tensor | None, keywords: str) -> tuple[Tensor, Tensor]:
    factors = kept_under(key)
    if factors is not None:
        return tuple(factors._slogdet())
    request, options, _, _ = decode(keywords)
    namespace = owner_of(a)
    sign, log, dtype = slogdet_prepared(*prepare(a, namespace, options), request.check_finite)
    return result_as(namespace, sign, dtype), result_as(namespace, log, real_part(dtype))


@torch.library.custom_op("stria::cholesky", mutates_args=())
def cholesky(a: Tensor, key: Tensor | None, keywords: str) -> Tensor:
    """L, from the lower triangle."""
    factors = kept_under(key)
    if factors is not None:
        return factors._cholesky()
    request, options, _, _ = decode(keywords)
    namespace = owner_of(a)
    run = in_place_runner("cholesky()", namespace, options)
    a = namespace.adopt(a)
    factor = factor_half(run, a, namespace.dtype_of(a), True, False, request.check_finite)
    return factor.tril_().contiguous()


@torch.library.custom_op("stria::solve_triangular", mutates_args=())
def solve_triangular(a: Tensor, b: Tensor, lower: bool, unit: bool, keywords: str) -> Tensor:
    """`b` has two axes or more, and the type of `a`."""
    request, options, _, _ = decode(keywords)
    namespace = owner_of(a, b)
    run = in_place_runner("solve_triangular()", namespace, options)
    triangle = Triangle(namespace.adopt(a), lower, unit)
    return substitute(run, triangle, namespace.adopt(b), request).contiguous()


# The shapes and types of the results, for tracing.


@factorize.register_fake
def key_like(a: Tensor, keywords: str) -> Tensor:
    return torch.empty((), dtype=torch.int64, device="cpu")


@solve.register_fake
def answer_like(a: Tensor | None, b: Tensor, key: object, trans: int, keywords: str) -> Tensor:
    stack = torch.broadcast_shapes(() if a is None else a.shape[:-2], b.shape[:-2])
    name = decode(keywords)[2].get("dtype")
    return b.new_empty((*stack, *b.shape[-2:]), dtype=name and getattr(torch, name))


@slogdet.register_fake
def determinant_like(a: Tensor, *others: object) -> tuple[Tensor, Tensor]:
    return a.new_empty(a.shape[:-2]), a.new_empty(a.shape[:-2], dtype=a.dtype.to_real())


@cholesky.register_fake
def factor_like(a: Tensor, *others: object) -> Tensor:
    return a.new_empty(a.shape)


@solve_triangular.register_fake
def substituted_like(a: Tensor, b: Tensor, lower: bool, unit: bool, keywords: str) -> Tensor:
    return answer_like(a, b, None, 0, keywords)


# Under vmap, the mapped axis becomes the first axis of a stack.


def as_stacks(axes: tuple[int | None, ...], *tensors: Tensor | None) -> list[Tensor | None]:
    """Moves each mapped axis to the front, ahead of every axis that the tensors broadcast."""
    given = list(zip(tensors, axes, strict=False))
    most = max(x.ndim - (axis is not None) for x, axis in given if x is not None)
    return [
        x
        if x is None or axis is None
        else x.movedim(axis, 0)[(slice(None), *[None] * (most + 1 - x.ndim))]
        for x, axis in given
    ]


@factorize.register_vmap
def factorize_mapped(info: object, axes: object, a: Tensor, keywords: str) -> tuple[Tensor, None]:
    return torch.tensor(NO_FACTORS, device="cpu"), None


def vmap_rule(call: Callable[..., Any], tensors: int) -> Callable[..., Any]:
    """For a call whose first so many arguments are stacks that broadcast."""

    def rule(info: object, axes: tuple[int | None, ...], *arguments: Any) -> tuple[Any, int]:
        return call(*as_stacks(axes, *arguments[:tensors]), *arguments[tensors:]), 0

    return rule
