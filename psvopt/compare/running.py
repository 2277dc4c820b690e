"""`compare_solvers`: every backend on every model, one solve at a time."""

import math
import os
import platform
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from importlib.metadata import version
from numbers import Integral, Real
from typing import Any

from tqdm import tqdm

from psvopt._base.files.atomic import FilePath
from psvopt._base.files.outputs import require_writable
from psvopt._base.version import VERSION
from psvopt.backends import Backend
from psvopt.compare.cells import Cell, merged
from psvopt.compare.comparison import Comparison
from psvopt.compare.entries import entries_of
from psvopt.compare.journal import Journal
from psvopt.compare.models import Builder, gather
from psvopt.compare.worker import Worker
from psvopt.errors import InputError
from psvopt.modeling.problem import Problem
from psvopt.proofs.files.models import name_of


def compare_solvers(
    models: Any,
    backends: str | Backend | Iterable[str | Backend] | None = None,
    time_limit: float | None = 60.0,
    *,
    relax: bool = False,
    sample: int | None = None,
    repeats: int = 1,
    journal: FilePath | None = None,
) -> Comparison:
    """Run each backend on each model in a worker process, and check every answer.

    Parameters
    ----------
    models : path, Problem or Model, or a list or dict of them
        A path is that of an MPS, QPS or LP file, of a folder of them, or of a data file, which
        stands for the LPs (18) of its rows.
    backends : str or Backend, or a list of them, optional
        A name may have options after it, as in ``"highs,solver=ipm"``. The default is
        ``simplex``, ``highs``, ``glop`` and ``clarabel``.
    time_limit : float or None, default 60
        In seconds, for one run of one backend on one model.
    relax : bool, default False
        Solve the relaxations of integer models.
    sample : int, optional
        Of a data file, take the LPs of so many rows only.
    repeats : int, default 1
        The runs of each backend on each model. From 3 on, backends are ranked by time too.
    journal : path, optional
        A file to which each cell is saved as it finishes. Cells that it already has, for the same
        numbers, options, versions and limits, are not measured again.

    Returns
    -------
    Comparison

    Raises
    ------
    InputError
        If an argument is not valid, or no model can be read.
    BackendError
        If a backend is unknown, does not load, or refuses an option.

    Examples
    --------
    >>> problem = psvopt.Problem(c=[1, 2], A=[[1, 1]], row_lower=1, lower=0)
    >>> comparison = psvopt.compare_solvers(problem, "highs,solver=ipm", repeats=3)
    >>> cell = comparison.cells[0]
    >>> cell.backend, cell.objective, len(cell.times)
    ('highs,solver=ipm', 1.0, 3)
    """
    if journal is not None:
        require_writable(journal)
    return compare(gather(models, relax, sample), backends, time_limit, repeats, Journal(journal))


def compare(
    builders: dict[str, Builder],
    backends: Any,
    time_limit: float | None,
    repeats: int,
    journal: Journal,
    report: Callable[[Cell], None] | None = None,
) -> Comparison:
    """With `report`, which gets each cell as it finishes, a terminal shows the progress too."""
    if not (isinstance(repeats, Integral) and repeats > 0):
        raise InputError(f"repeats must be a whole number from 1, not {repeats!r}")
    time_limit, workers = _checked(time_limit), list(map(Worker, entries_of(backends)))
    cells, refused = [], {}
    with ExitStack() as stack:
        for worker in workers:
            stack.callback(worker.stop)
            worker.start()
        size = {"ncols": 78, "nrows": 24}  # tqdm draws nothing on a terminal that reports none
        quiet = None if report else True
        for model in tqdm(builders, unit="model", leave=False, disable=quiet, **size):
            try:
                problem = builders[model]()
            except (InputError, OSError) as error:
                refused[model] = str(error)
                continue
            row = {}
            for cell in _row(model, problem, workers, time_limit, int(repeats), journal):
                row[cell.backend] = cell
                if report:
                    report(cell)
            cells += [row[worker.name] for worker in workers]
    if not cells:
        raise InputError("\n".join(refused.values()))
    for reason in refused.values():
        warnings.warn(f"a model was left out: {reason}", stacklevel=3)
    versions = {worker.name: worker.version for worker in workers}
    return Comparison(tuple(cells), versions, time_limit, refused, int(repeats), _environment())


def _row(
    model: str,
    problem: Problem,
    workers: list[Worker],
    time_limit: float | None,
    repeats: int,
    journal: Journal,
) -> Iterator[Cell]:
    """The backends take turns, so that a change in the machine's load touches all alike."""
    common = model, journal.path and name_of(problem), time_limit, repeats, VERSION
    keys = {worker: (*common, worker.name, worker.version) for worker in workers}
    yield from (journal.saved[key] for key in keys.values() if key in journal.saved)
    runs: dict[Worker, list[Cell]] = {it: [] for it in workers if keys[it] not in journal.saved}
    while runs:
        for worker, own in list(runs.items()):
            own.append(worker.measure(model, problem, time_limit))
            if len(own) == repeats or not own[-1].proved:
                cell = merged(runs.pop(worker))
                journal.add(keys[worker], cell)
                yield cell


def _checked(time_limit: Any) -> float | None:
    if time_limit is None:
        return None
    if not (isinstance(time_limit, Real) and float(time_limit) > 0):
        raise InputError(f"time_limit must be a positive number of seconds, not {time_limit!r}")
    return float(time_limit) if math.isfinite(time_limit) else None


def _environment() -> str:
    libraries = ", ".join(f"{name} {version(name)}" for name in ("numpy", "scipy", "numba"))
    return (
        f"psvopt {VERSION}, Python {platform.python_version()}, {libraries}; "
        f"{platform.platform()}, {os.cpu_count()} processors"
    )
