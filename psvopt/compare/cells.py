"""What one solver did with one model."""

from dataclasses import dataclass

from psvopt.proofs.certificates import Status
from psvopt.solving.result import Result


@dataclass(frozen=True)
class Cell:
    """`outcome` is held, recovered, failed, timeout, crashed or unsupported.

    `claim` is what the solver said, and `status` is what was proved.
    """

    model: str
    backend: str
    outcome: str
    claim: Status = Status.UNKNOWN
    status: Status = Status.UNKNOWN
    objective: float | None = None
    residual: float | None = None
    solve_seconds: float | None = None  # in the solver's first call
    recovery_seconds: float | None = None  # in its further calls, for a missing proof
    check_seconds: float | None = None  # in psvopt: scaling, checking and polishing
    note: str = ""

    @property
    def proved(self) -> bool:
        return self.status != Status.UNKNOWN

    @property
    def seconds(self) -> float:
        """All the time in the solver."""
        return (self.solve_seconds or 0.0) + (self.recovery_seconds or 0.0)


def cell_of(model: str, backend: str, result: Result) -> Cell:
    last, attempts = result.attempts[-1], result.attempts
    outcome, note = last.outcome, "" if last.outcome == "held" else str(last)
    # psvopt's rational simplex can settle a small model alone, which is no credit to the solver.
    if last.recovery == "rational arithmetic" and last.claim != result.status:
        said = last.message if last.claim == Status.UNKNOWN else last.claim
        outcome, note = "failed", f"the solver said {said}; psvopt alone proved {result.status}"
    if outcome == "failed" and last.message == "time limit":
        outcome = "timeout"
    proved = outcome in ("held", "recovered")
    return Cell(
        model,
        backend,
        outcome,
        last.claim,
        result.status if proved else Status.UNKNOWN,
        result.objective if proved else None,
        result.residual if proved else None,
        sum(attempt.solve_seconds for attempt in attempts),
        sum(attempt.recovery_seconds for attempt in attempts),
        sum(attempt.check_seconds for attempt in attempts),
        note,
    )
