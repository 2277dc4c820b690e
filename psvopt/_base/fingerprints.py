"""A name for a compiled function that changes with everything that its machine code holds.

Numba watches only the function's own file. It misses a change in a step or a constant from another
file, and fails on a cache that names a class which has gone.
"""

import hashlib
from collections.abc import Iterator
from enum import EnumMeta
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np


def fingerprint(*things: Any) -> str:
    return hashlib.sha256(repr(list(_contents(things, (), set()))).encode()).hexdigest()[:16]


def names_in(code: CodeType) -> tuple[str, ...]:
    """The globals and attributes that code reads, in its inner functions too."""
    inner = (name for it in code.co_consts if isinstance(it, CodeType) for name in names_in(it))
    return (*code.co_names, *inner)


def _contents(thing: Any, names: tuple[str, ...], seen: set[Any]) -> Iterator[Any]:
    """`names` are those that the reading function uses: of a module, only they count."""
    if isinstance(thing, ModuleType):
        yield thing.__name__
        if thing.__name__.startswith("psvopt") and (thing, names) not in seen:
            seen.add((thing, names))
            yield from _contents([vars(thing).get(name) for name in names], names, seen)
    elif isinstance(thing, tuple | list):
        yield len(thing)
        for part in thing:
            yield from _contents(part, names, seen)
    elif isinstance(thing, set | frozenset):
        yield sorted(map(repr, thing))
    elif isinstance(thing, dict):
        yield from _contents(sorted(thing.items()), names, seen)
    elif isinstance(thing, CodeType):
        yield thing.co_code, thing.co_names
        yield from _contents(thing.co_consts, names, seen)
    elif isinstance(thing, np.ndarray):
        yield thing.dtype.str, thing.shape, thing.tobytes()
    elif callable(thing):
        yield getattr(thing, "__module__", None), getattr(thing, "__name__", None)
        if id(thing) not in seen:
            seen.add(id(thing))
            yield from _definition(thing, seen)
    else:
        yield repr(thing)


def _definition(thing: Any, seen: set[Any]) -> Iterator[Any]:
    if isinstance(thing, EnumMeta):
        yield repr(list(thing))
    elif isinstance(thing, type) and hasattr(thing, "_fields"):
        yield thing._fields
        yield from _contents(list(thing.__annotations__.values()), (), seen)
    elif hasattr(thing, "__wrapped__"):
        yield from _contents([thing.__wrapped__, getattr(thing, "targetoptions", {})], (), seen)
    elif isinstance(thing, FunctionType) and not thing.__module__.startswith(("numpy", "numba")):
        names = names_in(thing.__code__)
        read = [thing.__globals__.get(name) for name in names]
        read += [cell.cell_contents for cell in thing.__closure__ or ()]
        own = [thing.__code__, thing.__defaults__, *thing.__annotations__.values()]
        yield from _contents([*own, *read], names, seen)
