"""Whether a backend's own claim is right. Nothing is polished or recovered here.

The tolerance is loose, since the question is one of meaning and sign, and not of the last digits.
"""

from typing import Any

import numpy as np

from psvopt._base.arrays import Floats
from psvopt.backends import Claim, residuals
from psvopt.modeling.problem import Problem
from psvopt.proofs.certificates import Status
from psvopt.testing.problems import Known

TOLERANCE = 1e-5


def require(condition: Any, complaint: str) -> None:
    """Unlike ``assert``, this also works under ``python -O``."""
    if not condition:
        raise AssertionError(complaint)


def judge(claim: Claim, known: Known, rays: bool) -> None:
    require(isinstance(claim, Claim), f"solve must return a Claim, not {type(claim).__name__}")
    said = f"{claim.status} ({claim.message})" if claim.message else claim.status
    require(claim.status == known.status, f"it claimed {said}, but the problem is {known.status}")
    if known.status == Status.OPTIMAL:
        require_optimum(claim.x, claim.duals, known)
        if claim.bound is not None and known.x is not None:
            best = known.problem.objective(known.x)
            require(_close(claim.bound, best), f"the bound should be {best}, not {claim.bound}")
    if known.status == Status.OPTIMAL or known.problem.has_integers:
        return
    unbounded = known.status == Status.UNBOUNDED
    given, what = (claim.ray, "ray") if unbounded else (claim.multipliers, "multipliers")
    if given is None:
        require(not rays, f"it gave no {what}; if the solver has none to give, pass rays=False")
        return
    vector = _vector(given, what, known.problem.shape[unbounded])
    require(vector.any(), f"every entry of the {what} is zero")
    if unbounded:
        require(
            known.problem.sign * known.problem.c @ vector < 0, f"the ray {vector} does not improve"
        )
        is_right = residuals.of_ray(known.problem, vector) <= TOLERANCE
        require(is_right, f"the ray {vector} leaves the feasible region")
    else:
        require(
            residuals.of_multipliers(known.problem, vector) <= TOLERANCE,
            f"the multipliers {vector} prove nothing; in either sense they are positive on a "
            "row's lower bound and negative on its upper bound",
        )


def require_optimum(x: Any, duals: Any, known: Known) -> None:
    for what, given, right in (("x", x, known.x), ("duals", duals, known.duals)):
        if right is None:  # an integer problem has no duals
            continue
        vector = _vector(given, what, len(right))
        hint = ": the signs are reversed" if _close(-vector, right) else ""
        require(_close(vector, right), f"{what} should be {right}, not {vector}{hint}")


def require_feasible(problem: Problem, x: Floats) -> None:
    require(residuals.of_point(problem, x) <= TOLERANCE, f"the point {x} is not feasible")
    whole = x[problem.integer]
    require((abs(whole - np.rint(whole)) <= TOLERANCE).all(), f"{whole} should be whole numbers")


def _vector(given: Any, what: str, size: int) -> Floats:
    require(given is not None or not size, f"it gave no {what}")
    vector = np.array([] if given is None else given, dtype=float)
    require(vector.shape == (size,), f"{what} should have shape ({size},), not {vector.shape}")
    require(np.isfinite(vector).all(), f"{what} should be finite, not {vector}")
    return vector


def _close(actual: Floats | float, expected: Any) -> bool:
    return bool(np.allclose(actual, expected, rtol=TOLERANCE, atol=TOLERANCE))
