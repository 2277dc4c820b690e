"""What runs inside a worker process, which serves one backend."""

import gc
from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import scipy.sparse.csgraph  # noqa: F401 (the check would import it in the middle of a solve)
from scipy import sparse

from psvopt.backends import get_backend
from psvopt.compare import memory
from psvopt.compare.cells import Cell, cell_of
from psvopt.compare.entries import BUILT_IN, Entry
from psvopt.errors import BackendError, InputError
from psvopt.modeling.problem import Problem
from psvopt.solving.solve import solve

_adopted: list[Entry] = []


def adopt(entry: Entry) -> str | BackendError:
    """Load this process's backend. Return its version, or why it cannot be used."""
    try:
        if entry.backend == "auto":
            solve(next(_small_problems()), time_limit=5.0, options=entry.options)
            _adopted[:] = [entry]
            return ""
        backend = get_backend(entry.backend)
        backend = backend.with_options(entry.options) if entry.options else backend
    except InputError as error:
        return BackendError(str(error))
    _adopted[:] = [Entry(entry.name, backend)]
    return backend.version()


def warm_up() -> None:
    """Get imports and compilation done, on each kind of problem and of answer."""
    (entry,) = _adopted
    for backend in BUILT_IN if entry.backend == "auto" else [entry.backend]:
        for problem in _small_problems():
            with suppress(BackendError):
                solve(problem, backend, 5.0)
    with suppress(BackendError):
        solve(next(_small_problems()), entry.backend, 5.0, exact=True)
    gc.freeze()  # or a collection would now and then walk every module in the middle of a solve


def measure(model: str, problem: Problem, time_limit: float | None) -> Cell:
    (entry,) = _adopted
    memory.reset_peak()
    try:
        result = solve(problem, entry.backend, time_limit, options=entry.options)
    except BackendError as error:
        return Cell(model, entry.name, "unsupported", note=str(error))
    return cell_of(model, entry.name, result, memory.peak_bytes())


def _small_problems() -> Iterator[Problem]:
    c, tall = [1.0, 2.0], np.array([[1.0, 1.0], [1.0, 3.0], [2.0, 1.0]])
    for A in (tall, sparse.csr_array(tall)):
        yield Problem(c, A, row_lower=1, lower=0)
        yield Problem(c, A, row_lower=1, lower=0, maximize=True)
    yield Problem(c, tall, row_upper=-1, lower=0)
    yield Problem(c, tall, row_lower=1, Q=np.eye(2))
