"""How the package compiles its inner loops."""

from collections.abc import Callable
from functools import cached_property, update_wrapper
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

from psvopt._base import interpreting
from psvopt._base.fingerprints import fingerprint

_Function = TypeVar("_Function", bound=Callable[..., Any])

# Compiled code allocates nothing, so it runs without reference counts (`_nrt`), which would cost
# more than the arithmetic on a small basis. Sums may be reordered, to be vectorised, but NaN and
# infinity keep their meaning.
_OPTIONS = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract"},
    "_nrt": False,
}
_INNER = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}


def compiled(function: _Function) -> _Function:
    """Compile a function that Python calls. It releases the GIL and is cached on disk.

    It must also be right as plain Python, as which a command may run it on a small input.
    """
    return cast(_Function, _Entry(function, is_python=True))


def always_compiled(function: _Function) -> _Function:
    """The same for a function that Python cannot run, such as one with an intrinsic."""
    return cast(_Function, _Entry(function, is_python=False))


def compiled_in_order(function: _Function) -> _Function:
    """`compiled`, but each operation is rounded as it is written: an error-free sum needs that."""
    return cast(_Function, _Entry(function, is_python=True, fastmath=False))


def step(function: _Function) -> _Function:
    """Compile a function that only compiled code calls."""
    return _compile(function, **_INNER)


def inlined(function: _Function) -> _Function:
    """Compile a step that is so short, or so hot, that a call would cost more than a copy."""
    return _compile(function, **_INNER, forceinline=True)


def inlined_in_order(function: _Function) -> _Function:
    """`inlined`, but each operation is rounded as it is written."""
    return _compile(function, **_INNER, forceinline=True, fastmath=False)


class _Entry:
    """The cache is opened on the first call, when all that the function reads is defined."""

    def __init__(self, function: Callable[..., Any], is_python: bool, **options: bool) -> None:
        update_wrapper(self, function)
        self.py_func, self._is_python, self._options = function, is_python, options

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        if self._is_python and interpreting.pays_for(arguments) and not self._is_ready():
            return interpreting.interpret(self.py_func, *arguments, **named)
        return self.dispatcher(*arguments, **named)

    @cached_property
    def dispatcher(self) -> Any:
        function, options = self.py_func, self._options
        function.__qualname__ = f"{function.__name__}_{fingerprint(function, _OPTIONS | options)}"
        try:
            return _compile(function, cache=True, **options)
        except RuntimeError:  # no folder for the cache is writable
            return _compile(function, **options)

    @property
    def _numba_type_(self) -> Any:
        """Lets compiled code call it."""
        return numba.typeof(self.dispatcher)

    def _is_ready(self) -> bool:
        return bool(self.dispatcher.signatures) or self._was_cached

    @cached_property
    def _was_cached(self) -> bool:
        folder = self.dispatcher.stats.cache_path
        return bool(folder) and any(Path(folder).glob(f"*.{self.py_func.__qualname__}-*.nbi"))


def _compile(function: _Function, **options: bool) -> _Function:
    return cast(_Function, numba.njit(**_OPTIONS | options)(function))
