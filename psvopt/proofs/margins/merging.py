"""A lower bound on an SVM's objective from fewer rows: groups of one class become centroids.

The loss is convex, so merging lowers the objective everywhere or leaves it (Jensen's inequality),
however the groups are chosen. A lower bound for the merged rows is thus one for all rows.
"""

import numpy as np

from psvopt._base.arrays import EPSILON, Floats, Ints, Mask
from psvopt.proofs.certificates import Verdict
from psvopt.proofs.margins.dual import Dual
from psvopt.proofs.margins.gaps import Gap, gap_of, measure
from psvopt.proofs.margins.knots import GAP
from psvopt.proofs.margins.machine import Machine
from psvopt.proofs.margins.sums import Sums, sums_of

_ULPS_OF_A_CENTROID = 64


def losses(X: Floats, signs: Ints, penalties: Floats, normal: Floats, intercept: float) -> Sums:
    """What these rows add to the objective of a model."""
    return sums_of(X, Dual(signs, penalties), normal, intercept)


def lower_bound(
    machine: Machine, X: Floats, signs: Ints, penalties: Floats, is_centroid: Mask
) -> float:
    """From a machine's multipliers on merged rows, less what the centroids' rounding can do."""
    assert machine.normal is not None
    lower = measure(machine, X, Dual(signs, penalties)).lower
    if not np.isfinite(lower):
        return -np.inf
    merged = is_centroid[machine.support]
    sizes = abs(X[machine.support[merged]]) @ abs(machine.normal)
    return float(lower - _ULPS_OF_A_CENTROID * EPSILON * abs(machine.coefficients[merged]) @ sizes)


def near_optimal(all_losses: Sums, normal: Floats, lower: float) -> Verdict:
    """Whether a model's objective on all rows meets a lower bound."""
    found = gap_of(all_losses, normal)
    if found.reason:
        return Verdict(False, found.reason, np.inf)
    return Gap(
        found.objective, lower, float(abs(found.objective - lower) / found.objective)
    ).verdict(GAP)
