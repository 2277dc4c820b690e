"""`compare_solvers`: every backend on every model, one solve at a time."""

import math
import os
import platform
import warnings
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import replace
from importlib.metadata import version
from numbers import Integral, Real
from typing import Any

from tqdm import tqdm

from psvopt._base.files.atomic import FilePath
from psvopt._base.files.outputs import require_writable
from psvopt._base.version import VERSION
from psvopt.backends import Backend
from psvopt.compare.cells import Cell, judged, merged
from psvopt.compare.comparison import Comparison
from psvopt.compare.journal import Journal
from psvopt.compare.measuring import answer, certify
from psvopt.compare.models import Builder, gather
from psvopt.compare.worker import Worker
from psvopt.errors import BackendError, InputError
from psvopt.modeling.problem import Problem
from psvopt.proofs.certificates import Status
from psvopt.proofs.files.models import name_of

_DEFAULT_BACKENDS = ("simplex", "highs", "glop", "clarabel")


def compare_solvers(
    models: Any,
    backends: str | Backend | Iterable[str | Backend] | None = None,
    time_limit: float | None = 60.0,
    *,
    accuracy: float = 1e-6,
    relax: bool = False,
    sample: int | None = None,
    repeats: int = 1,
    journal: FilePath | None = None,
    proof_time: float | None = 60.0,
) -> Comparison:
    """Run each backend on each model, and judge its own answer against a proof.

    Parameters
    ----------
    models : path, Problem or Model, or a list or dict of them
        A path is that of an MPS, QPS or LP file, of a folder of them, or of a data file, which
        stands for the discardability LPs of its rows.
    backends : str or Backend, or a list of them, optional
        A name, or ``module:Class``, may have options after it, as in ``"highs,solver=ipm"``. The
        default is ``simplex``, ``highs``, ``glop`` and ``clarabel``.
    time_limit : float or None, default 60
        In seconds, for one run of one backend on one model, and again for its certificate.
    accuracy : float, default 1e-6
        A solver has solved a model if its status is the proved one, and its residuals and its
        distance from the proved optimum are at most this.
    relax : bool, default False
        Solve the relaxations of integer models.
    sample : int, optional
        Of a data file, take the LPs of so many rows only.
    repeats : int, default 1
        The runs of each backend on each model. From 3 on, backends are ranked by time too.
    journal : path, optional
        A file to which each cell is saved as it finishes. Cells that it already has, for the same
        numbers, options, versions and limits, are not measured again.
    proof_time : float or None, default 60
        Seconds for proving an integer model's optimum. That is done once, and is not timed.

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
    >>> cell.backend, cell.solved, cell.own_objective, len(cell.times)
    ('highs,solver=ipm', True, 1.0, 3)
    """
    if journal is not None:
        require_writable(journal)
    contest = Contest(backends, time_limit, proof_time, accuracy, repeats, Journal(journal))
    return contest.run(gather(models, relax, sample))


class Contest:
    def __init__(
        self,
        backends: Any,
        time_limit: Any,
        proof_time: Any,
        accuracy: Any,
        repeats: Any,
        journal: Journal,
    ) -> None:
        if not (isinstance(repeats, Integral) and int(repeats) > 0):
            raise InputError(f"repeats must be a whole number from 1, not {repeats!r}")
        if not (isinstance(accuracy, Real) and 0 < float(accuracy) < 1):
            raise InputError(f"accuracy must be between 0 and 1, not {accuracy!r}")
        self.time_limit = _limit("time_limit", time_limit)
        self.proof_time = _limit("proof_time", proof_time)
        self.repeats, self.accuracy, self.journal = int(repeats), float(accuracy), journal
        self.workers, self.referee = _workers(backends), Worker("auto")

    def run(
        self, builders: dict[str, Builder], report: Callable[[list[Cell]], None] | None = None
    ) -> Comparison:
        """With `report`, which gets the cells of each model, a terminal shows the progress too."""
        cells, refused = [], {}
        with ExitStack() as stack:
            stack.callback(self.referee.stop)
            for worker in self.workers:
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
                cells += (row := self._judged(self._measured(model, problem), problem))
                if report:
                    report(row)
        if not cells:
            raise InputError("\n".join(refused.values()))
        for reason in refused.values():
            warnings.warn(f"a model was left out: {reason}", stacklevel=3)
        versions = {worker.name: worker.version for worker in self.workers}
        conditions = self.time_limit, refused, self.repeats, _environment(), self.accuracy
        return Comparison(tuple(cells), versions, *conditions)

    def _measured(self, model: str, problem: Problem) -> list[Cell]:
        """The backends take turns, so that a change in the machine's load touches all alike."""
        limit, saved = self.time_limit, self.journal.saved
        common = model, self.journal.path and name_of(problem), limit, self.repeats, VERSION
        keys = {it: (*common, it.name, it.version, "unscaled") for it in self.workers}
        runs: dict[Worker, list[Cell]] = {it: [] for it in keys if keys[it] not in saved}
        done = {it: saved[key] for it, key in keys.items() if key in saved}
        while runs:
            for worker, own in list(runs.items()):
                own.append(worker.measure(answer, Cell(model, worker.name), problem, limit))
                if len(own) < self.repeats and Status.UNKNOWN != own[-1].claim == own[0].claim:
                    continue
                cell = merged(runs.pop(worker))
                if cell.outcome not in ("unsupported", "timeout", "crashed", "none"):
                    cell = worker.measure(certify, cell, problem, limit)
                self.journal.add(keys[worker], cell)
                done[worker] = cell
        return [done[worker] for worker in self.workers]

    def _judged(self, row: list[Cell], problem: Problem) -> list[Cell]:
        """If none of the compared backends leads to a proof, ``auto`` is asked for one."""
        proofs = [cell for cell in row if cell.status != Status.UNKNOWN]
        if not proofs and any(cell.claim != Status.UNKNOWN for cell in row):
            limit = self.proof_time if problem.has_integers else self.time_limit
            key = self.journal.path and name_of(problem), limit, VERSION, "proof"
            if (proof := self.journal.saved.get(key)) is None:
                proof = self.referee.measure(certify, Cell("", ""), problem, limit)
                self.journal.add(key, proof)
            proofs = [proof] if proof.status != Status.UNKNOWN else []
            if problem.has_integers:
                proved = {name: getattr(proof, name) for name in ("status", "objective", "bound")}
                row = [replace(cell, **proved) for cell in row]
        return [judged(cell, proofs, self.accuracy) for cell in row]


def _limit(name: str, seconds: Any) -> float | None:
    if not (seconds is None or (isinstance(seconds, Real) and float(seconds) > 0)):
        raise InputError(f"{name} must be a positive number of seconds, not {seconds!r}")
    return None if seconds in (None, math.inf) else float(seconds)


def _workers(backends: Any) -> list[Worker]:
    backends = _DEFAULT_BACKENDS if backends is None else backends
    several = isinstance(backends, Iterable) and not isinstance(backends, str)
    workers: dict[str, Worker] = {}
    for worker in map(Worker, backends if several else [backends]):
        if workers.setdefault(worker.name, worker) is not worker:
            raise BackendError(f"the backend {worker.name!r} is named twice")
    if not workers:
        raise BackendError("there are no backends to compare")
    return list(workers.values())


def _environment() -> str:
    libraries = ", ".join(f"{name} {version(name)}" for name in ("numpy", "scipy"))
    return (
        f"psvopt {VERSION}, Python {platform.python_version()}, {libraries}; "
        f"{platform.platform()}, {os.cpu_count()} processors"
    )
