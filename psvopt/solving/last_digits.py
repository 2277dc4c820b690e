"""What to report where a model's status hangs on the last digits of its numbers."""

from contextlib import suppress

import numpy as np

from psvopt.backends import Claim
from psvopt.modeling.problem import altered
from psvopt.proofs.certificates import Certificate, Infeasible, Optimal, Refusal, Status, rounded
from psvopt.proofs.lp.theorems import Theorem
from psvopt.solving.rational.nearby import dual_region, may_be_a_hair, nearby_optimum
from psvopt.solving.recovery import Proof, Recovery, Remedy

_FARTHEST = 1e6  # of a variable's usual size: a point beyond that mends no rounding
_FAR_OUT = 1e9  # of the same: such a point may be there only through rounding
_ONLY_ROUNDED = 1e-100  # a tolerance above 0, which moves no other number


def reviewed(recovery: Recovery, proof: Proof | None, tolerance: float) -> Proof | None:
    """Rounding alone makes no model infeasible or unbounded, and gives none a far optimum."""
    problem = recovery.problem
    if proof and not isinstance(certificate := proof.certificate, Optimal):
        if _is_a_hair(recovery, certificate, tolerance):
            proof = _by_moving_numbers(recovery, tolerance) or proof
        is_unsure = problem.rounded and proof.certificate is certificate
        if is_unsure and _is_a_hair(recovery, certificate, 1e-15):
            recovery.refusal = f"{problem.rounded}, which a float cannot hold, and that matters"
            return None
    if proof and not _is_far_out(recovery, proof.certificate):
        return proof
    if proof and not recovery.near_miss:
        recovery.by_auxiliary_lps()
    if (miss := recovery.near_miss) is None:
        return proof
    with suppress(Refusal):
        theorem, verdict = Theorem.of(problem, miss, tolerance or _ONLY_ROUNDED).completed()
        if tolerance:
            return Proof(theorem.certificate(), verdict, Remedy.MOVED)
        recovery.refusal = (
            f"it is {miss.status} only if rounded numbers move in their last digits, "
            "which tolerance=1e-14 allows"
        )
        return None
    return proof


def _is_far_out(recovery: Recovery, certificate: Certificate) -> bool:
    if isinstance(certificate, Infeasible) or abs(certificate.x).max(initial=0) < 1e3:
        return False
    return bool((abs(certificate.x) > _FAR_OUT * recovery.scaling.columns).any())


def _is_a_hair(recovery: Recovery, certificate: Certificate, tolerance: float) -> bool:
    problem, scaling = recovery.problem, recovery.scaling
    if isinstance(certificate, Infeasible):
        region, weights, sizes = problem, certificate.multipliers, scaling.columns
    else:
        region, weights = dual_region(problem), -vars(certificate)["ray"]
        sizes = np.append(scaling.rows / scaling.objective, scaling.columns)[: region.shape[1]]
    return may_be_a_hair(region, weights, _FARTHEST * sizes, tolerance)


def _by_moving_numbers(recovery: Recovery, tolerance: float) -> Proof | None:
    guess: Optimal | Claim = recovery.near or _loosely_solved(recovery)
    for _ in range(3):  # what may move depends on the point
        if guess.x is None or guess.duals is None:
            break
        deadline = recovery.rational_deadline()
        found = nearby_optimum(recovery.problem, guess.x, guess.duals, tolerance, deadline)
        if found is None:
            break
        if proof := recovery.completed(found, Remedy.MOVED):
            return proof
        guess = Optimal(**vars(rounded(found)))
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
