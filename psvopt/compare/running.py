"""`compare_solvers`: every backend on every model, one solve at a time."""

import math
import warnings
from collections.abc import Iterable
from contextlib import ExitStack
from numbers import Real
from typing import Any

from tqdm import tqdm

from psvopt.backends import Backend
from psvopt.compare.comparison import Comparison
from psvopt.compare.measuring import BUILT_IN
from psvopt.compare.models import Builder, gather
from psvopt.compare.worker import Worker
from psvopt.errors import BackendError, InputError


def compare_solvers(
    models: Any,
    backends: str | Backend | Iterable[str | Backend] | None = None,
    time_limit: float | None = 60.0,
    *,
    relax: bool = False,
    sample: int | None = None,
) -> Comparison:
    """Run each backend on each model in a worker process, and check every answer.

    `models` is an MPS file, a folder of them, a data file, a `Problem` or a `Model`; or a list of
    these, or a dict by name. A data file stands for the LPs (18) of all its rows, or of `sample`
    rows. `time_limit` is in seconds, for one backend on one model.
    """
    return compare(gather(models, relax, sample), backends, time_limit)


def compare(
    builders: dict[str, Builder], backends: Any, time_limit: float | None, progress: bool = False
) -> Comparison:
    time_limit, workers = _checked(time_limit), _workers(backends)
    cells, refused = [], {}
    with ExitStack() as stack:
        for worker in workers:
            stack.callback(worker.stop)
            worker.start()
        # The backends take turns, so that a change in the machine's load touches all alike.
        for model in tqdm(builders, unit="model", leave=False, disable=None if progress else True):
            try:
                problem = builders[model]()
            except (InputError, OSError) as error:
                refused[model] = str(error)
            else:
                cells += [worker.measure(model, problem, time_limit) for worker in workers]
    if not cells:
        raise InputError("\n".join(refused.values()))
    for reason in refused.values():
        warnings.warn(f"a model was left out: {reason}", stacklevel=3)
    versions = {worker.name: worker.version for worker in workers}
    return Comparison(tuple(cells), versions, time_limit, refused)


def _checked(time_limit: Any) -> float | None:
    if time_limit is None:
        return None
    if not (isinstance(time_limit, Real) and float(time_limit) > 0):
        raise InputError(f"time_limit must be a positive number of seconds, not {time_limit!r}")
    return float(time_limit) if math.isfinite(time_limit) else None


def _workers(backends: Any) -> list[Worker]:
    if backends is None:
        backends = BUILT_IN
    several = isinstance(backends, Iterable) and not isinstance(backends, str)
    workers: dict[str, Worker] = {}
    for backend in backends if several else [backends]:
        if not isinstance(backend, str | Backend):
            raise BackendError(f"a backend is a name or a Backend, not {backend!r}")
        name = backend if isinstance(backend, str) else backend.name
        if name in workers:
            raise BackendError(f"the backend {name!r} is named twice")
        workers[name] = Worker(name, backend)
    if not workers:
        raise BackendError("there are no backends to compare")
    return list(workers.values())
