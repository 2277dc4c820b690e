"""What to report where a model's status hangs on the last digits of its numbers."""

from contextlib import suppress

import numpy as np

from psvopt.backends import Claim
from psvopt.modeling.problem import altered
from psvopt.proofs.certificates import Certificate, Infeasible, Optimal, Refusal, Status, rounded
from psvopt.proofs.lp.checking import lost_digits
from psvopt.proofs.lp.theorems import Theorem
from psvopt.solving.rational.nearby import dual_region, may_be_a_hair, nearby_optimum
from psvopt.solving.recovery import Proof, Recovery, Remedy

_FARTHEST = 1e6  # of a variable's usual size: a point beyond that mends no rounding
_ONLY_ROUNDED = 1e-100  # a tolerance above 0, which moves no other number


def reviewed(recovery: Recovery, proof: Proof | None, tolerance: float) -> Proof | None:
    """Rounding alone makes no model infeasible or unbounded, and gives none a far optimum."""
    found = proof.certificate if proof else None
    if found and not isinstance(found, Optimal) and _is_a_hair(recovery, found, tolerance):
        moved = _by_moving_numbers(recovery, proof, tolerance)
        if moved is None and recovery.caller.deadline.passed():
            return None
        if moved is None and isinstance(found, Infeasible):
            recovery.by_steepest_ray()
            return _unless_refuted(recovery, None, tolerance)
        proof = moved or proof
    if proof and (reason := lost_digits(recovery.problem, proof.certificate.status, tolerance)):
        recovery.refusal = reason
        return None
    return _unless_refuted(recovery, proof, tolerance)


def _unless_refuted(recovery: Recovery, proof: Proof | None, tolerance: float) -> Proof | None:
    """By a ray or a conflict that holds once numbers move. That counts only with a tolerance."""
    for status, miss in sorted(recovery.near_misses.items(), reverse=True):  # a ray comes first
        is_settled = proof and proof.certificate.status in (status, Status.INFEASIBLE)
        if is_settled or _is_a_hair(recovery, miss, 0.0, farthest=1):
            continue
        with suppress(Refusal):
            theorem = Theorem.of(recovery.problem, miss, tolerance or _ONLY_ROUNDED)
            theorem, verdict = theorem.completed()
            if verdict.proof == "exact":  # a conflict that moving numbers may yet undo
                continue
            recovery.refusal = (
                f"it is {status} only if rounded numbers move in their last digits, "
                "which tolerance=1e-14 allows"
            )
            return Proof(theorem.certificate(), verdict, Remedy.MOVED) if tolerance else None
    return proof


def _is_a_hair(
    recovery: Recovery, certificate: Certificate, tolerance: float, farthest: float = _FARTHEST
) -> bool:
    problem, scaling = recovery.problem, recovery.scaling
    if isinstance(certificate, Infeasible):
        region, weights, sizes = problem, certificate.multipliers, scaling.columns
    else:
        region, weights = dual_region(problem), -vars(certificate)["ray"]
        sizes = np.append(scaling.rows / scaling.objective, scaling.columns)[: region.shape[1]]
    return may_be_a_hair(region, weights, farthest * sizes, tolerance)


def _by_moving_numbers(recovery: Recovery, proof: Proof | None, tolerance: float) -> Proof | None:
    """An optimum, or `proof` if no moves undo it, or None if that is not found out."""
    problem, guess = recovery.problem, recovery.near or _loosely_solved(recovery)
    x, duals = guess.x, guess.duals
    if x is None or duals is None:
        return proof
    if proof and isinstance(conflict := proof.certificate, Infeasible):
        sizes = 2 * abs(x) + recovery.scaling.columns
        if not may_be_a_hair(problem, conflict.multipliers, sizes, tolerance):
            return proof
    for _ in range(3):  # what may move depends on the point
        found = nearby_optimum(problem, x, duals, tolerance, recovery.rational_deadline())
        if not isinstance(found, Optimal):
            return proof if isinstance(found, Infeasible) else None
        if moved := recovery.completed(found, Remedy.MOVED):
            return moved
        x, duals = vars(rounded(found)).values()
    return None


def _loosely_solved(recovery: Recovery) -> Claim:
    """With the rows wide enough for a point."""
    problem, least = recovery.problem, recovery.least_violation.claim.x
    if least is None:
        return Claim(Status.UNKNOWN)
    margin = (2 * max(least[-1], 0) + 1e-8) / recovery.scaling.rows
    wide = {"row_lower": problem.row_lower - margin, "row_upper": problem.row_upper + margin}
    claim = recovery.caller.ask(altered(problem, **wide), recovery.scaling)
    if claim.status == Status.OPTIMAL:
        return claim
    return Claim(Status.UNKNOWN, least[:-1], np.zeros(problem.shape[0]))
