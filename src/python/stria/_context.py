"""Options, and the contexts that calls run on."""

from __future__ import annotations

import atexit
import collections
import os
import re
import threading
import weakref
from collections.abc import Callable, Sequence
from typing import (
    Any,
    Concatenate,
    Literal,
    NamedTuple,
    ParamSpec,
    TypeAlias,
    TypedDict,
    TypeVar,
    cast,
)

from . import _core
from ._arrays import HOST, ArrayNamespace
from ._errors import FAILURES, NUMERICAL
from ._reports import DEVICES, PRECISIONS

P = ParamSpec("P")
T = TypeVar("T")
Path: TypeAlias = str | os.PathLike[str]

OUT_OF_CORE = ("scratch", "direct_io")  # the options for factors that do not fit in memory
CHOICES = {
    "device": DEVICES,
    "pivoting": ("partial", "none"),
    "precision": PRECISIONS,
    "structure": ("auto", "general", "definite", "upper", "lower"),
    "products": ("auto", "native", "int8"),
}
# What every call honours, as it knows no other way.
PLAIN_CHOICES = {
    (name, CHOICES[name].index(value))
    for name, value in (("precision", "full"), ("products", "native"))
}
NO_LIMIT = 2**62  # stands for any larger bound, which 64 bits might not hold


class Options(TypedDict, total=False):
    """The keyword arguments that every solver and stepper takes."""

    device: Literal["auto", "cpu", "gpu"]
    pivoting: Literal["partial", "none"]
    precision: Literal["auto", "full", "mixed"]  # of the factors, not of the answer
    structure: Literal["auto", "general", "definite", "upper", "lower"]
    products: Literal["auto", "native", "int8"]  # how a GPU multiplies large matrices
    skip_condition: bool  # no estimates: a nearly singular matrix then passes
    direct_io: bool
    stripe_width: int
    memory: int | str | None  # the most working memory, as bytes or as "256M"
    gpu_memory: int | str | None
    threads: int | None  # on the CPU
    scratch: Path | Sequence[Path] | None  # folders for factors that do not fit
    progress: Callable[[str, float], object] | None  # (stage, fraction); raise to cancel


class Settings(NamedTuple):
    """The options, as the extension takes them."""

    device: int
    pivoting: int
    precision: int
    structure: int
    products: int
    skip_condition: bool
    direct_io: bool
    stripe_width: int
    memory: int
    gpu_memory: int
    threads: int
    scratch: tuple[bytes, ...]
    progress: Callable[[str, float], object] | None


def choice(name: str, value: object, choices: Sequence[object]) -> int:
    if value not in choices:
        raise ValueError(f"{name} is {value!r}, not one of {', '.join(map(repr, choices))}")
    return choices.index(value)


def names_of(name: Callable[[int], str | None], first: int) -> list[str]:
    """The names of one of the library's enumerations."""
    names: list[str] = []
    while isinstance(found := name(first + len(names)), str):
        names.append(found)
    return names


def bytes_of(name: str, size: int | str | None) -> int:
    if size is None:
        return 0
    parts = re.fullmatch(r"(\d+\.?\d*(?:e\+?\d+)?) ?(?:([KMGT])i?)?B?", str(size), re.IGNORECASE)
    count = parts and int(float(parts[1]) * 1024 ** " KMGT".index((parts[2] or " ").upper()))
    if not count:
        raise ValueError(f"{name} is {size!r}, not a size such as 1000000, '256M' or '1.5G'")
    return min(count, NO_LIMIT)


def folders_of(_name: str, scratch: Path | Sequence[Path] | None) -> tuple[bytes, ...]:
    is_one = scratch and isinstance(scratch, str | os.PathLike)
    return tuple(map(os.fsencode, cast(Sequence[Path], [scratch] if is_one else scratch or ())))


def callback_of(name: str, progress: object) -> object:
    if progress is not None and not callable(progress):
        raise TypeError(f"{name} is {progress!r}, not a function of the stage and the fraction")
    return progress


DEFAULTS = Settings(0, 0, 0, 0, 0, False, False, 0, 0, 0, 0, (), None)  # the first of each choice
POSITIONS = {name: position for position, name in enumerate(Settings._fields)}
CONVERSIONS: dict[str, Callable[[str, Any], object]] = {
    **dict.fromkeys(CHOICES, lambda name, value: choice(name, value, CHOICES[name])),
    "memory": bytes_of,
    "gpu_memory": bytes_of,
    "threads": lambda _name, count: count or 0,
    "scratch": folders_of,
    "progress": callback_of,
}


def settings_of(options: Options) -> Settings:
    values: list[Any] = list(DEFAULTS)
    for name, value in options.items():
        if name not in POSITIONS:
            raise TypeError(f"{name!r} is not an option; those are {', '.join(Settings._fields)}")
        values[POSITIONS[name]] = CONVERSIONS[name](name, value) if name in CONVERSIONS else value
    return Settings._make(values)


def options_of(settings: Settings) -> Options:
    """The inverse of settings_of()."""
    options: Any = {
        name: value
        for name, value in settings._asdict().items()
        if value != getattr(DEFAULTS, name)
    }
    for name in options.keys() & CHOICES.keys():
        options[name] = CHOICES[name][options[name]]
    if "scratch" in options:
        options["scratch"] = list(map(os.fsdecode, settings.scratch))
    return cast(Options, options)


class Context:
    """Working memory and threads. Calls on it take turns."""

    def __init__(self, namespace: ArrayNamespace = HOST) -> None:
        # Only a context for host arrays trims itself: a CUDA graph may hold another's memory.
        self.wrapper = _core.create(namespace.gpu is None)
        if namespace.gpu is not None:
            # A context takes the current GPU if its first call has no array, as that of Cells.
            with namespace.selected():
                _core.gpu_name(self.wrapper)
        # A call from a callback gets past this lock, so that the extension can refuse it.
        self.lock = threading.RLock()
        self.calls = 0
        self.configuration: tuple[Settings, int, bool] | None = None
        with REGISTRY.lock:
            REGISTRY.contexts.add(self)


class ThreadContexts(threading.local):
    def __init__(self) -> None:
        self.contexts = collections.defaultdict[int | None, list[Context]](list)  # for each GPU


class Registry:
    """Every context of this process, and those that each thread has for each GPU."""

    def __init__(self) -> None:
        self.contexts = weakref.WeakSet[Context]()
        self.lock = threading.RLock()
        self.thread = ThreadContexts()

    def idle_context(self, namespace: ArrayNamespace) -> Context:
        own = self.thread.contexts[namespace.gpu]
        for context in own:
            if not context.calls:
                return context
        own.append(Context(namespace))
        return own[-1]

    def after_fork(self) -> None:
        """The threads that held the locks are gone, and so is CUDA."""
        _core.after_fork()
        self.lock = threading.RLock()
        self.thread = ThreadContexts()
        for context in self.contexts:
            context.lock = threading.RLock()


REGISTRY = Registry()
os.register_at_fork(after_in_child=REGISTRY.after_fork)
atexit.register(_core.shut_down)


def checked(reply: tuple[str, str, T]) -> tuple[str, str, T]:
    """Raises for any status but a numerical one."""
    if reply[0] not in NUMERICAL:
        raise FAILURES.get(reply[0], RuntimeError)(reply[1])
    return reply


class Runner:
    """Makes calls on one context, with one set of options, on the stream of a library's arrays."""

    __slots__ = ("context", "is_watched", "namespace", "settings")

    def __init__(
        self, context: Context, settings: Settings, namespace: ArrayNamespace, is_watched: bool
    ) -> None:
        self.context = context
        self.settings = settings
        self.namespace = namespace
        self.is_watched = is_watched  # whether it listens for Ctrl-C

    def on(self, namespace: ArrayNamespace) -> Runner:
        return Runner(self.context, self.settings, namespace, self.is_watched)

    def refuse(self, call: str, *names: str) -> None:
        """Raises if one of these options, which the call cannot honour, asks for anything."""
        for name in () if self.settings is DEFAULTS else names:
            value = getattr(self.settings, name)
            if value and (name, value) not in PLAIN_CHOICES:
                raise ValueError(f"{call} cannot honour the option {name}: leave it out")

    def __call__(
        self,
        function: Callable[Concatenate[_core.ContextWrapper, P], tuple[str, str, T]],
        /,
        *args: P.args,
        **kwargs: P.kwargs,
    ) -> tuple[str, str, T]:
        context = self.context
        configuration = (self.settings, self.namespace.stream(), self.is_watched)
        with context.lock:
            context.calls += 1
            try:
                if configuration != context.configuration:
                    context.configuration = None
                    checked(_core.configure(context.wrapper, *configuration))
                    context.configuration = configuration
                return checked(function(context.wrapper, *args, **kwargs))
            finally:
                context.calls -= 1
                if self.namespace.borrows:
                    self.namespace.wait()


def runner_for(
    namespace: ArrayNamespace,
    options: Options,
    *,
    is_watched: bool = True,
    calls_back: bool = False,
) -> Runner:
    """Work shares its thread's context, unless it has a budget or its callbacks might need that."""
    settings = settings_of(options) if options else DEFAULTS
    if calls_back or settings.progress is not None or settings.memory or settings.gpu_memory:
        return Runner(Context(namespace), settings, namespace, is_watched)
    return Runner(REGISTRY.idle_context(namespace), settings, namespace, is_watched)


def gpu_name() -> str | None:
    """The name of the GPU, or None if there is none that Stria can use.

    It starts CUDA, after which this thread sends smaller problems from host memory to the GPU.
    """
    return runner_for(HOST, {})(_core.gpu_name)[2]


def trim() -> None:
    """Frees the working memory that is kept between calls, except that of calls now running.

    A CUDA graph that captured a call must not be replayed afterwards.
    """
    with REGISTRY.lock:
        contexts = list(REGISTRY.contexts)
    for context in contexts:
        if not context.calls:
            with context.lock:
                _core.trim(context.wrapper)
