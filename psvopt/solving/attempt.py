"""One backend's attempt at a problem: its claim, and the proof that came of it."""

import time
from dataclasses import InitVar, dataclass

import numpy as np

from psvopt.backends import Backend, Claim
from psvopt.backends.interface import OUT_OF_TIME
from psvopt.modeling.problem import Problem
from psvopt.proofs.certificates import Infeasible, Optimal, Status, rounded
from psvopt.proofs.lp.checking import bounds_cross, check
from psvopt.solving.caller import Caller, Deadline
from psvopt.solving.recovery import Proof, Recovery, Remedy, Shortcut

# Up to these sizes, doubt is settled in rationals even though nobody asked for it.
_SMALL_BASIS = 80
_SMALL_ENTRIES = 100_000
_UNASKED_SECONDS = 10.0
_ROUNDING = 2e-14  # a residual that better arithmetic in floats would not remove
_AIM_WHEN_LARGE = 1e-11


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
    problem: Problem,
    backend: Backend,
    deadline: Deadline,
    exact: bool,
    shortcut: Shortcut | None = None,
) -> tuple[Attempt, Proof | None]:
    if bounds_cross(problem):
        crossed = Proof(Infeasible(np.zeros(problem.shape[0])), 0.0, Remedy.CROSSED_BOUNDS)
        unasked = backend.name, Status.UNKNOWN, "it was not asked", "", crossed.recovery
        return Attempt(*unasked, 0.0, 0.0, 0.0), crossed
    start, caller = time.perf_counter(), Caller(backend, deadline)
    aim = _ROUNDING if _is_small(problem) else _AIM_WHEN_LARGE
    with np.errstate(all="ignore"):  # a wild claim may overflow; the check then refuses it
        recovery = Recovery(problem, caller, aim, shortcut)
        claim, solve_seconds = recovery.claim, caller.seconds
        proof, refusal = _search(recovery, exact)
    is_late = proof is None and (claim.out_of_time or deadline.passed())
    record = Attempt(
        backend=backend.name,
        claim=claim.status,
        message=OUT_OF_TIME.message if is_late else claim.message,
        refusal=refusal,
        recovery=proof.recovery if proof else None,
        solve_seconds=solve_seconds,
        recovery_seconds=caller.seconds - solve_seconds,
        check_seconds=time.perf_counter() - start - caller.seconds,
        iterations=claim.iterations,
        out_of_time=is_late,
        raw=claim,
    )
    return record, proof


def _search(recovery: Recovery, exact: bool) -> tuple[Proof | None, str]:
    """The proof that was found, and why the backend's own was refused."""
    problem, caller, proof = recovery.problem, recovery.caller, recovery.search()
    if exact:
        proof = _in_rationals(problem, recovery.claim, proof, caller)
        return proof, recovery.refusal or ("" if proof else "it could not be made exact")
    if (proof is None or proof.residual > _ROUNDING) and _is_small(problem):
        caller.deadline = Deadline(min(caller.deadline.at, Deadline.after(_UNASKED_SECONDS).at))
        proof = _in_rationals(problem, recovery.claim, proof, caller) or proof
    return proof, recovery.refusal


def _is_small(problem: Problem) -> bool:
    basis = min(problem.shape) if problem.Q is None else problem.shape[1]
    return basis <= _SMALL_BASIS and max(problem.A.size, sum(problem.shape)) <= _SMALL_ENTRIES


def _in_rationals(
    problem: Problem, claim: Claim, proof: Proof | None, caller: Caller
) -> Proof | None:
    from psvopt.solving.rational.settling import settle

    if caller.deadline.passed():
        return None
    if proof is not None:
        near = rounded(proof.certificate)
        claim = (
            Claim(near.status, near.x, near.duals)
            if isinstance(near, Optimal)
            else Claim(near.status)
        )
    certificate = settle(problem, claim, caller)
    if certificate is None or not check(problem, certificate, exact=True):
        return None
    return Proof(certificate, 0.0, Remedy.RATIONALS)
