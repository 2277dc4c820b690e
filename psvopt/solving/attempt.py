"""One backend's attempt at a problem: its claim, and the proof that came of it."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import InitVar, dataclass
from typing import TypeAlias

import numpy as np

from psvopt._base.arrays import Floats
from psvopt._native.check_sums import allowances
from psvopt.backends import Claim
from psvopt.backends.interface import OUT_OF_TIME
from psvopt.errors import InputError
from psvopt.modeling.problem import Problem, altered
from psvopt.proofs.certificates import Infeasible, Status
from psvopt.proofs.lp.checking import check_strictly
from psvopt.proofs.lp.conditions import bounds_cross
from psvopt.solving.caller import Caller
from psvopt.solving.last_digits import reviewed
from psvopt.solving.recovery import Proof, Recovery, Remedy

# Gets the first claim in some cheaper way than one call on the whole problem, and may prove it.
Shortcut: TypeAlias = Callable[[Problem, Caller], tuple[Claim, Proof | None]]


@dataclass(frozen=True)
class Attempt:
    """What one backend claimed, and what became of it.

    Attributes
    ----------
    backend : str
        Its name.
    claim : Status
        What it said, right or not.
    message : str
        The solver's own word for the outcome.
    refusal : str
        Why the proof as given was refused, if it was.
    recovery : str or None
        How the proof was recovered: empty if it held as given, None if there is none.
    solve_seconds : float
        In the backend, up to its claim.
    recovery_seconds : float
        In its further calls.
    check_seconds : float
        All the rest: scaling, checking, polishing and rationals.
    iterations : int or None
        Up to its claim, as the solver counts them. None if it does not say.
    out_of_time : bool
        Whether a time limit ended the attempt before it had a proof.
    raw : Claim or None
        The claim with its vectors, unchecked, in the problem's units.

    Examples
    --------
    >>> import psvopt
    >>> print(psvopt.solve(psvopt.Problem([1], lower=2)).attempts[0])
    highs claimed optimal, and its proof held
    """

    backend: str
    claim: Status
    message: str
    refusal: str
    recovery: Remedy | None
    solve_seconds: float
    recovery_seconds: float
    check_seconds: float
    iterations: int | None = None
    out_of_time: bool = False
    raw: InitVar[Claim | None] = None  # no field, so that `asdict` gives plain values

    def __post_init__(self, raw: Claim | None) -> None:
        object.__setattr__(self, "raw", raw)

    @property
    def outcome(self) -> str:
        """``held``, ``recovered`` or ``failed``."""
        return "failed" if self.recovery is None else "recovered" if self.recovery else "held"

    def __str__(self) -> str:
        said = f"{self.backend} claimed {self.claim}"
        if self.claim == Status.UNKNOWN:
            said = f"{self.backend} gave no answer ({self.message})"
        elif self.refusal:
            said += f", but {self.refusal}"
        if self.recovery is None:
            return f"{said}; no proof was found"
        if self.recovery:
            return f"{said}; the proof was got by {self.recovery}"
        return f"{said}, and its proof held"


def attempt(
    problem: Problem, caller: Caller, tolerance: float | None, shortcut: Shortcut | None = None
) -> tuple[Attempt, Proof | None]:
    if bounds_cross(problem):
        return _with_crossed_bounds(problem, caller, tolerance)
    start = time.perf_counter()
    with np.errstate(all="ignore"):  # a wild claim may overflow; the check then refuses it
        given, proof = shortcut(problem, caller) if shortcut else (None, None)
        recovery = Recovery(problem, caller, tolerance, given)
        claim, solve_seconds = recovery.claim, caller.seconds
        proof = proof or recovery.search()
        if tolerance is not None:
            with suppress(InputError):  # as in the search
                proof = reviewed(recovery, proof, tolerance)
    is_late = proof is None and (
        claim.out_of_time or caller.has_stalled or caller.deadline.passed()
    )
    record = Attempt(
        backend=caller.backend.name,
        claim=claim.status,
        message=OUT_OF_TIME.message if is_late else claim.message,
        refusal=recovery.refusal,
        recovery=proof.recovery if proof else None,
        solve_seconds=solve_seconds,
        recovery_seconds=caller.seconds - solve_seconds,
        check_seconds=time.perf_counter() - start - caller.seconds,
        iterations=claim.iterations,
        out_of_time=is_late,
        raw=claim,
    )
    return record, proof


def _with_crossed_bounds(
    problem: Problem, caller: Caller, tolerance: float | None
) -> tuple[Attempt, Proof | None]:
    """It is infeasible, unless the bounds may move so far as to meet."""
    if tolerance is not None and not bounds_cross(problem, tolerance):
        met: dict[str, Floats] = {}
        for names in (("lower", "upper"), ("row_lower", "row_upper")):
            low, high = (getattr(problem, name).copy() for name in names)
            at = low > high
            down, up = allowances(low[at], tolerance), allowances(high[at], tolerance)
            low[at] = high[at] = high[at] + (low[at] - high[at]) * (up / (up + down))
            met |= dict(zip(names, (low, high), strict=True))
        record, proof = attempt(altered(problem, **met), caller, tolerance)
        if proof is None:
            return record, None
        if proof.certificate.status == Status.OPTIMAL:
            verdict = check_strictly(problem, proof.certificate, tolerance)
            return record, Proof(proof.certificate, verdict, proof.recovery) if verdict else None
    certificate, recovery = Infeasible(np.zeros(problem.shape[0])), Remedy.CROSSED_BOUNDS
    record = Attempt(
        caller.backend.name, Status.UNKNOWN, "it was not asked", "", recovery, 0.0, 0.0, 0.0
    )
    return record, Proof(certificate, check_strictly(problem, certificate), recovery)
