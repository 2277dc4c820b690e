"""Running compiled functions as plain Python, where that is quicker than to compile them."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from types import FunctionType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from psvopt._base.fingerprints import names_in

_SECONDS = 6.0  # a fifth of what compiling takes, so a wrong guess costs little
_MOST_ENTRIES = 200_000  # in a call's arrays; once begun, a call cannot be handed to the compiler

_seconds_left = 0.0


@contextmanager
def interpreting_small_work() -> Iterator[None]:
    """For a command, which runs once. A program's later calls would repay the compiling."""
    global _seconds_left
    _seconds_left = _SECONDS
    try:
        yield
    finally:
        _seconds_left = 0.0


def pays_for(arguments: tuple[Any, ...]) -> bool:
    global _seconds_left
    if _seconds_left > 0 and _entries(arguments) > _MOST_ENTRIES:
        _seconds_left = 0.0  # compiling is due, and it would save the small calls' time too
    return _seconds_left > 0


def interpret(function: Callable[..., Any], *arguments: Any, **named: Any) -> Any:
    global _seconds_left
    start = time.thread_time()
    with np.errstate(all="ignore"):
        result = _call_plain(function, *arguments, **named)
    _seconds_left -= time.thread_time() - start
    return result


def _entries(value: Any) -> int:
    return sum(map(_entries, value)) if isinstance(value, tuple) else getattr(value, "size", 1)


def _call_plain(function: Callable[..., Any], *arguments: Any, **named: Any) -> Any:
    return _plain(function)(*arguments, **named)


@cache
def _plain(function: FunctionType) -> FunctionType:
    """A copy whose steps are not compiled either."""
    names = names_in(function.__code__)
    scope = _plain_names(function.__globals__, names)
    return FunctionType(function.__code__, scope, None, function.__defaults__, function.__closure__)


def _plain_names(scope: dict[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
    plain = {name: scope[name] for name in names if name in scope}
    for name, value in plain.items():
        if isinstance(value, ModuleType) and value.__name__.startswith("psvopt"):
            plain[name] = SimpleNamespace(**_plain_names(vars(value), names))
        elif hasattr(value, "py_func"):
            plain[name] = partial(_call_plain, value.py_func)
    return plain
