"""What runs inside a worker process, which serves one backend."""

import gc
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
from scipy import sparse

from psvopt.backends import Backend, Claim, get_backend, isolation, residuals
from psvopt.backends.options import Options, parse_options
from psvopt.backends.registry import with_own_classes
from psvopt.compare.cells import Cell
from psvopt.errors import BackendError, InputError
from psvopt.modeling.problem import Problem
from psvopt.proofs.certificates import Status
from psvopt.solving.caller import well_formed
from psvopt.solving.solve import solve

_RESET_PEAK = "5"  # see proc_pid_clear_refs(5)
_backend: Backend


@dataclass
class _Auto(Backend):
    """psvopt as a whole. Its proved answer is its own, and all of its work is timed."""

    options: Options
    name = "auto"
    solves_qps = solves_integers = True

    def version(self) -> str:
        self.solve(next(_small_problems()))  # which refuses options that no backend takes
        return ""

    def solve(self, problem: Problem, time_limit: float | None = None) -> Claim:
        result = solve(problem, "auto", time_limit, proof_time=None, options=self.options)
        proof = getattr(result.certificate, "point", result.certificate)
        claim = Claim(result.status, **vars(proof) if proof else {}, iterations=result.iterations)
        is_late = result.attempts[-1].out_of_time or result.status == Status.FEASIBLE
        return replace(claim, out_of_time=is_late)


def adopt(backend: str | Backend) -> str | BackendError:
    """Load this process's backend. Return its version, or why it cannot be used."""
    global _backend
    # The solver runs right here, so that its memory counts and no pipe does. `auto` outlives it.
    isolation.is_expendable = str(backend).split(",")[0] != "auto"
    try:
        _backend = _named(*backend.split(",")) if isinstance(backend, str) else backend
        return _backend.version()
    except InputError as error:
        return BackendError(str(error))


def warm_up() -> None:
    """Get the imports done, on each kind of problem and of answer."""
    for problem in _small_problems():
        if answer(Cell("", ""), problem, 5.0).outcome not in ("unsupported", "none"):
            certify(Cell("", ""), problem, 5.0)
    gc.freeze()  # or a collection would now and then walk every module in the middle of a solve


def answer(cell: Cell, problem: Problem, time_limit: float | None) -> Cell:
    """The solver's own answer to the problem as stated: nothing is scaled, and nothing repaired."""
    if objection := _backend.objection(problem):
        return replace(cell, outcome="unsupported", note=objection)
    with suppress(OSError):  # only Linux can
        Path("/proc/self/clear_refs").write_text(_RESET_PEAK)
    try:
        start = perf_counter()
        given = _backend.solve(problem, time_limit)
        total = perf_counter() - start
        claim = well_formed(problem, given)
    except Exception as error:
        return replace(cell, note=f"{type(error).__name__}: {error}")
    seconds = min(getattr(given, "seconds", None) or total, total)
    cell = replace(
        cell,
        solve_seconds=seconds,
        translation_seconds=total - seconds,
        iterations=claim.iterations,
        peak_bytes=_peak_bytes(),
    )
    with np.errstate(all="ignore"):
        cell = replace(cell, **_figures(problem, claim))
    if claim.out_of_time or seconds > (time_limit or np.inf):
        return replace(cell, outcome="timeout", note="time limit")
    if claim.status in (Status.UNKNOWN, Status.FEASIBLE):
        return replace(cell, note=f"it gave no answer ({claim.message})")
    return replace(cell, claim=claim.status, outcome="none" if problem.has_integers else "failed")


def certify(cell: Cell, problem: Problem, time_limit: float | None) -> Cell:
    """What `solve` makes of this backend, with scaling and recovery."""
    if isinstance(_backend, _Auto):
        result = solve(problem, "auto", time_limit, proof_time=None, options=_backend.options)
    else:
        result = solve(problem, _backend, time_limit)
    last = result.attempts[-1]
    # psvopt can settle a model against the solver's word, which is no credit to its certificate.
    outcome = last.outcome if last.claim == result.status else "failed"
    return replace(
        cell,
        outcome="timeout" if last.out_of_time else outcome,
        status=result.status,
        objective=result.objective,
        bound=result.bound,
        residual=result.residual,
        recovery_seconds=sum(attempt.recovery_seconds for attempt in result.attempts),
        check_seconds=sum(attempt.check_seconds for attempt in result.attempts),
        note=cell.note or ("" if outcome == "held" else f"scaled, {last}"),
    )


def _named(name: str, *words: str) -> Backend:
    options = parse_options(words)
    if name == "auto":
        return _Auto(options)
    backend = get_backend(with_own_classes(name))
    return backend.with_options(options) if options else backend


def _figures(problem: Problem, claim: Claim) -> dict[str, Any]:
    """A solver that stopped short may still have left a point and duals."""
    x, y, ray = claim.x, claim.multipliers, claim.ray
    if claim.status == Status.INFEASIBLE:
        return {} if y is None else {"distance": residuals.of_multipliers(problem, y)}
    if claim.status == Status.UNBOUNDED:
        return {} if ray is None else {"distance": residuals.of_ray(problem, ray)}
    if x is None:
        return {}
    primal = residuals.of_point(problem, x)
    figures = {"own_objective": problem.objective(x), "primal_residual": primal}
    if problem.has_integers:
        fraction = float(abs(x - np.rint(x))[problem.integer].max())
        return figures | {"integrality": fraction, "distance": max(primal, fraction)}
    if claim.duals is None:
        return figures | {"distance": 1.0, "note": "it gave no duals"}
    dual, gap = residuals.of_duals(problem, x, claim.duals)
    return figures | {"dual_residual": dual, "duality_gap": gap, "distance": max(primal, dual, gap)}


def _peak_bytes() -> int | None:
    with suppress(OSError):
        if found := re.search(rb"VmHWM:\s+(\d+) kB", Path("/proc/self/status").read_bytes()):
            return 1024 * int(found[1])
    if sys.platform == "win32":
        return None
    import resource  # Windows lacks it

    unit = 1 if sys.platform == "darwin" else 1024
    return unit * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def _small_problems() -> Iterator[Problem]:
    c, tall = [1.0, 2.0], np.array([[1.0, 1.0], [1.0, 3.0], [2.0, 1.0]])
    for A in (tall, sparse.csr_array(tall)):
        yield Problem(c, A, row_lower=1, lower=0)
        yield Problem(c, A, row_lower=1, lower=0, maximize=True)
    yield Problem(c, tall, row_upper=-1, lower=0)
    yield Problem(c, tall, row_lower=1, Q=np.eye(2))
    yield Problem(c, tall, row_lower=1, lower=0, integer=True)
