"""What one solver did with one model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import median, median_low
from typing import Any

import numpy as np

from psvopt.backends import Claim
from psvopt.compare import residuals
from psvopt.modeling.problem import Problem
from psvopt.proofs.certificates import Status
from psvopt.solving.recovery import Remedy
from psvopt.solving.result import Result


@dataclass(frozen=True)
class Cell:
    """One backend on one model. With repeats, each figure is the median of the runs.

    Attributes
    ----------
    model, backend : str
        Their names. A backend's has its options.
    outcome : str
        ``held``, ``recovered``, ``failed``, ``timeout``, ``crashed`` or ``unsupported``.
    claim : Status
        What the solver said.
    status : Status
        What was proved.
    objective, residual : float or None
        The proved optimum, and the proof's largest violation relative to its terms.
    solve_seconds, recovery_seconds : float or None
        In the solver: up to its claim, and in further calls for a missing proof.
    check_seconds : float or None
        In psvopt: scaling, checking and polishing.
    note : str
        Why the proof did not hold as given.
    distance : float or None
        How far the solver's raw answer was from a proof, from 0 to 1.
    iterations : int or None
        As the solver counts them.
    peak_bytes : int or None
        The most memory that the backend's process held during the solve.
    times : tuple of float
        All the time in the solver, for each run.
    """

    model: str
    backend: str
    outcome: str
    claim: Status = Status.UNKNOWN
    status: Status = Status.UNKNOWN
    objective: float | None = None
    residual: float | None = None
    solve_seconds: float | None = None
    recovery_seconds: float | None = None
    check_seconds: float | None = None
    note: str = ""
    distance: float | None = None
    iterations: int | None = None
    peak_bytes: int | None = None
    times: tuple[float, ...] = ()

    @property
    def proved(self) -> bool:
        """Whether the outcome is ``held`` or ``recovered``."""
        return self.status != Status.UNKNOWN

    @property
    def seconds(self) -> float:
        """All the time in the solver."""
        if self.times:
            return median(self.times)
        return (self.solve_seconds or 0.0) + (self.recovery_seconds or 0.0)

    @property
    def spread_seconds(self) -> float | None:
        """The slowest run's time less the fastest's. None for a single run."""
        return max(self.times) - min(self.times) if len(self.times) > 1 else None


def cell_of(model: str, backend: str, result: Result, peak_bytes: int | None) -> Cell:
    last, attempts = result.attempts[-1], result.attempts
    outcome, note = last.outcome, "" if last.outcome == "held" else str(last)
    # psvopt's rational simplex can settle a small model alone, which is no credit to the solver.
    if last.recovery == Remedy.RATIONALS and last.claim != result.status:
        said = last.message if last.claim == Status.UNKNOWN else last.claim
        outcome, note = "failed", f"the solver said {said}; psvopt alone proved {result.status}"
    proved = outcome in ("held", "recovered")
    return Cell(
        model=model,
        backend=backend,
        outcome="timeout" if last.out_of_time else outcome,
        claim=last.claim,
        status=result.status if proved else Status.UNKNOWN,
        objective=result.objective if proved else None,
        residual=result.residual if proved else None,
        solve_seconds=sum(attempt.solve_seconds for attempt in attempts),
        recovery_seconds=sum(attempt.recovery_seconds for attempt in attempts),
        check_seconds=sum(attempt.check_seconds for attempt in attempts),
        note=note,
        distance=_distance(result.problem, getattr(last, "raw", None)),
        iterations=last.iterations,
        peak_bytes=peak_bytes,
    )


def merged(runs: Sequence[Cell]) -> Cell:
    """One cell for several runs. Only the last may lack a proof, and it then stands for all."""
    last = runs[-1]
    if not last.proved:
        earlier = f"run {len(runs)} had no proof, though those before it had: "
        return replace(last, note=earlier + last.note) if runs[1:] else last
    middle: dict[str, Any] = {}
    for name in ("solve_seconds", "recovery_seconds", "check_seconds", "iterations", "peak_bytes"):
        if None not in (values := [getattr(run, name) for run in runs]):
            middle[name] = (median if name.endswith("seconds") else median_low)(values)
    shown = next((run for run in runs if run.outcome == "recovered"), last)
    return replace(shown, **middle, times=tuple(run.seconds for run in runs))


def _distance(problem: Problem, raw: Claim | None) -> float | None:
    """A solver that stopped short may still have left a point and duals."""
    if raw is None:
        return None
    with np.errstate(all="ignore"):
        if raw.status == Status.INFEASIBLE:
            y = raw.multipliers
            return None if y is None else residuals.of_multipliers(problem, y)
        if raw.status == Status.UNBOUNDED:
            return None if raw.ray is None else residuals.of_ray(problem, raw.ray)
        if raw.x is None or raw.duals is None:
            return None
        return residuals.of_optimum(problem, raw.x, raw.duals)
