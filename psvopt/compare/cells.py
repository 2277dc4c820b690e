"""What one solver did with one model, and whether that solved it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import median

from psvopt.proofs.certificates import Status


@dataclass(frozen=True)
class Cell:
    """One backend on one model. With repeats, it has the worst answer and the median times.

    Attributes
    ----------
    model, backend : str
        Their names. A backend's has its options.
    solved : bool
        Whether `error` is within the comparison's accuracy.
    error : float or None
        For an optimum, the larger of `distance` and the relative distance of `own_objective` from
        the proved one. Infinite if a proof contradicts the claim. None with no claim, and where no
        proof settles it.
    claim : Status
        What the solver said of the model as stated.
    own_objective, primal_residual, dual_residual, duality_gap : float or None
        Of the solver's own point and duals. Each residual is over 1 plus its terms.
    integrality : float or None
        In an integer model, which has no duals: the largest distance from a whole number.
    distance : float or None
        The largest of the residuals, or 1 if one is missing. Of a ray or of Farkas multipliers, the
        largest violation over their gain; that has no part in `error`.
    times : tuple of float
        The time in the solver, for each run. `solve_seconds` is their median.
    translation_seconds : float or None
        In the backend, for handing the model over and taking the answer back.
    iterations : int or None
        As the solver counts them.
    peak_bytes : int or None
        The most memory that the backend's process held: on Linux in that solve, and elsewhere in
        its life. A solver in a process of its own is not counted.
    outcome : str
        What became of its certificate in `solve`: ``held``, ``recovered`` or ``failed``. Otherwise
        ``timeout``, ``crashed``, ``unsupported``, or ``none`` for an answer to an integer model.
    status, objective, bound, residual
        What `solve` proved with this backend, as in `Result`. For an integer model, with ``auto``.
    recovery_seconds, check_seconds : float or None
        Within that `solve`: in further calls of the backend, and in psvopt.
    note : str
        What went wrong.
    """

    model: str
    backend: str
    outcome: str = "failed"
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
    translation_seconds: float | None = None
    own_objective: float | None = None
    primal_residual: float | None = None
    dual_residual: float | None = None
    duality_gap: float | None = None
    error: float | None = None
    solved: bool = False
    integrality: float | None = None
    bound: float | None = None

    @property
    def proved(self) -> bool:
        """Whether the outcome is ``held`` or ``recovered``."""
        return self.outcome in ("held", "recovered")

    @property
    def seconds(self) -> float:
        """The time in the solver, or 0 if it gave no answer."""
        return self.solve_seconds or 0.0

    @property
    def spread_seconds(self) -> float | None:
        """The slowest run's time less the fastest's. None for a single run."""
        return max(self.times) - min(self.times) if len(self.times) > 1 else None

    def is_within(self, accuracy: float) -> bool:
        """Whether it would count as solved at this accuracy."""
        return self.error is not None and self.error <= accuracy


def merged(runs: Sequence[Cell]) -> Cell:
    """One cell for several runs. Only the last may differ in its claim."""
    first, last = runs[0], runs[-1]
    if last.claim != first.claim:
        note = f"run 1 claimed {first.claim}, and run {len(runs)} {last.claim}. {last.note}"
        return replace(last, claim=Status.UNKNOWN, note=note.strip())
    if last.solve_seconds is None:
        return last
    return replace(
        max(runs, key=lambda run: run.distance or 0.0),
        times=tuple(run.seconds for run in runs),
        solve_seconds=median(run.seconds for run in runs),
        translation_seconds=median(run.translation_seconds or 0.0 for run in runs),
    )


def judged(cell: Cell, proofs: Sequence[Cell], accuracy: float) -> Cell:
    """With its own answer set against what any backend has proved of the model."""
    if cell.claim == Status.UNKNOWN or not proofs:
        return cell
    cell = replace(cell, error=_error(cell, min(proofs, key=lambda proof: proof.residual or 0.0)))
    return replace(cell, solved=cell.is_within(accuracy))


def _error(cell: Cell, proof: Cell) -> float | None:
    if proof.status == Status.FEASIBLE:  # which refutes infeasibility, and confirms nothing
        return math.inf if cell.claim == Status.INFEASIBLE else None
    if cell.claim != proof.status:
        return math.inf
    if proof.objective is None:
        return 0.0
    if cell.own_objective is None or cell.distance is None:
        return 1.0
    miss = abs(cell.own_objective - proof.objective) / (1 + abs(proof.objective))
    return max(cell.distance, miss) if miss < 1 else 1.0
