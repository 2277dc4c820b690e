"""How the package compiles its inner loops."""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import psvopt

_Function = TypeVar("_Function", bound=Callable[..., Any])


def compiled(function: _Function) -> _Function:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    function.__qualname__ += f"_{_edition(Path(function.__code__.co_filename).parent)}"
    try:
        return _compile(function, cache=True)
    except RuntimeError:  # no folder for the cache is writable
        return _compile(function)


def step(function: _Function) -> _Function:
    """Compile a function that only compiled code calls."""
    return _compile(function, no_cpython_wrapper=True, no_cfunc_wrapper=True)


def inlined(function: _Function) -> _Function:
    """Compile a step that is so short, or so hot, that a call would cost more than a copy."""
    return _compile(function, no_cpython_wrapper=True, no_cfunc_wrapper=True, forceinline=True)


@cache
def _edition(folder: Path) -> str:
    """A name for the cache's files that changes with the code.

    Numba itself misses a change in a function that is called from another file, and fails on a
    cache that names a class which has gone, as one left by an earlier version may.
    """
    here = Path(__file__)
    sources = [here, here.with_name("loops.py"), *sorted(folder.glob("*.py"))]
    code = b"".join(path.read_bytes() for path in sources if path.is_file())
    return hashlib.sha256(psvopt.__version__.encode() + code).hexdigest()[:12]


def _compile(function: _Function, **options: bool) -> _Function:
    import numba

    # Compiled code allocates nothing, so it runs without reference counts (`_nrt`), which would
    # cost more than the arithmetic on a small basis. Sums may be reordered, to be vectorised, but
    # NaN and infinity keep their meaning.
    compiler = numba.njit(
        nogil=True, error_model="numpy", fastmath={"reassoc", "contract"}, _nrt=False, **options
    )
    return cast(_Function, compiler(function))
