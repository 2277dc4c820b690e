"""What runs inside a worker process, which serves one backend."""

import gc
from collections.abc import Iterator
from contextlib import suppress

import numpy as np
from scipy import sparse

from psvopt.backends import Backend, get_backend
from psvopt.compare.cells import Cell, cell_of
from psvopt.errors import BackendError
from psvopt.modeling.problem import Problem
from psvopt.solving.solve import solve

BUILT_IN = ("simplex", "highs", "glop", "clarabel")
_adopted: list[str | Backend] = []


def adopt(backend: str | Backend) -> str:
    """Load this process's backend, and return its version."""
    _adopted[:] = [backend]
    return "" if backend == "auto" else get_backend(backend).version()


def warm_up() -> None:
    """Get imports and compilation done, on each kind of problem and of answer."""
    for backend in BUILT_IN if _adopted[0] == "auto" else _adopted:
        for problem in _small_problems():
            with suppress(BackendError):
                solve(problem, backend, 5.0)
    with suppress(BackendError):
        solve(next(_small_problems()), _adopted[0], 5.0, exact=True)
    gc.freeze()  # or a collection would now and then walk every module in the middle of a solve


def measure(model: str, name: str, problem: Problem, time_limit: float | None) -> Cell:
    try:
        return cell_of(model, name, solve(problem, _adopted[0], time_limit))
    except BackendError as error:
        return Cell(model, name, "unsupported", note=str(error))


def _small_problems() -> Iterator[Problem]:
    c, tall = [1.0, 2.0], np.array([[1.0, 1.0], [1.0, 3.0], [2.0, 1.0]])
    for A in (tall, sparse.csr_array(tall)):
        yield Problem(c, A, row_lower=1, lower=0)
        yield Problem(c, A, row_lower=1, lower=0, maximize=True)
    yield Problem(c, tall, row_upper=-1, lower=0)
    yield Problem(c, tall, row_lower=1, Q=np.eye(2))
