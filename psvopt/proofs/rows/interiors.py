"""The proof that a point lies inside a convex hull, in coordinates whose origin is the centre."""

import numpy as np

from psvopt._base.arrays import EPSILON, Floats, Ints, Mask
from psvopt.modeling.problem import Problem
from psvopt.proofs.certificates import Certificate, Optimal, rounded
from psvopt.proofs.lp.checking import check
from psvopt.proofs.rows.screens import CheckedScreen

DEPTH = 1e-6  # the least share of the way from the boundary to the centre that counts as inside


def check_interiors(
    points: Floats, members: Floats, supports: Ints, duals: Floats, screen: CheckedScreen
) -> Mask:
    """Which points are sums of members whose weights add up to less than 1.

    The screen proves that the centre is interior, and bounds the weight that a residual would need.
    """
    weights = np.where(supports >= 0, np.maximum(duals, 0), 0)
    terms = weights[:, :, None] * members[supports]
    rounding = 4 * (points.shape[1] + 2) * EPSILON * abs(terms).sum(axis=(1, 2))
    errors = abs(points - terms.sum(axis=1)).sum(axis=1) + rounding
    inside: Mask = weights.sum(axis=1) + screen.rates.max() * errors < 1 - DEPTH
    return inside


def check_interior(hull_test: Problem, certificate: Certificate) -> bool:
    """The same by an optimum of `formulations.hull_test`, with the point as its objective."""
    if not (isinstance(certificate, Optimal) and check(hull_test, certificate)):
        return False
    optimum = rounded(certificate)
    return isinstance(optimum, Optimal) and hull_test.objective(optimum.x) > -1 + DEPTH
