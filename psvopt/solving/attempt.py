"""One backend's attempt at a problem: its claim, and the proof that came of it."""

import time
from dataclasses import dataclass

import numpy as np

from psvopt.backends import Backend, Claim
from psvopt.modeling.problem import Problem
from psvopt.proofs.certificates import Infeasible, Optimal, Status, rounded
from psvopt.proofs.lp.checking import bounds_cross, check
from psvopt.solving.caller import Caller, Deadline
from psvopt.solving.recovery import Proof, Recovery

# Up to these sizes, doubt is settled in rationals even though nobody asked for it.
_SMALL_BASIS = 80
_SMALL_ENTRIES = 100_000
_UNASKED_SECONDS = 10.0
_ROUNDING = 2e-14  # a residual that better arithmetic in floats would not remove
_AIM_WHEN_LARGE = 1e-11


@dataclass(frozen=True)
class Attempt:
    """What one backend claimed, and what became of it."""

    backend: str
    claim: Status
    message: str  # the solver's own word for the outcome
    refusal: str  # why the proof as given was refused, if it was
    recovery: str | None  # how the proof was recovered: empty if it held, None if there is none
    solve_seconds: float  # in the backend's first call
    recovery_seconds: float  # in its further calls
    check_seconds: float  # all the rest: scaling, checking, polishing and rationals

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
    problem: Problem, backend: Backend, deadline: Deadline, exact: bool
) -> tuple[Attempt, Proof | None]:
    start, caller = time.perf_counter(), Caller(backend, deadline)
    with np.errstate(all="ignore"):  # a wild claim may overflow; the check then refuses it
        claim, refusal, proof = _search(problem, caller, exact)
    first, further = sum(caller.seconds[:1]), sum(caller.seconds[1:])
    message = "time limit" if proof is None and deadline.passed() else claim.message
    rest = time.perf_counter() - start - first - further
    how = proof.recovery if proof else None
    return Attempt(backend.name, claim.status, message, refusal, how, first, further, rest), proof


def _search(problem: Problem, caller: Caller, exact: bool) -> tuple[Claim, str, Proof | None]:
    """The backend's claim, why its own proof was refused, and the proof that was found."""
    if bounds_cross(problem):
        crossed = Proof(Infeasible(np.zeros(problem.shape[0])), 0.0, "crossed bounds")
        return Claim(Status.UNKNOWN, message="it was not asked"), "", crossed
    recovery = Recovery(problem, caller, _ROUNDING if _is_small(problem) else _AIM_WHEN_LARGE)
    proof = recovery.search()
    claim, refusal = recovery.claim, recovery.refusal
    if exact:
        proof = _in_rationals(problem, claim, proof, caller)
        return claim, refusal or ("" if proof else "it could not be made exact"), proof
    if (proof is None or proof.residual > _ROUNDING) and _is_small(problem):
        caller.deadline = Deadline(min(caller.deadline.at, Deadline.after(_UNASKED_SECONDS).at))
        proof = _in_rationals(problem, claim, proof, caller) or proof
    return claim, refusal, proof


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
    return Proof(certificate, 0.0, "rational arithmetic")
