"""The best intercept for a given normal."""

import math

import numpy as np

from psvopt._base.arrays import Floats, Ints
from psvopt.proofs.margins.machine import Penalties

_FLAT = 1e-14  # a slope that only the rounding of the penalties keeps from zero


def best_intercept(sums: Floats, signs: Ints, penalties: Penalties) -> float:
    """For scores without an intercept. Of a whole interval it takes the middle, as `SVC` does."""
    return sum(optimal_intercepts(sums, signs, penalties)) / 2


def optimal_intercepts(sums: Floats, signs: Ints, penalties: Penalties) -> tuple[float, float]:
    """The least and the largest. For a hard margin that no intercept meets, they cross.

    The cost of slack is piecewise linear in the intercept. Its slope starts at minus the penalties
    of the positive rows, and rises by a row's penalty where its margin passes 1.
    """
    bends = signs - sums
    if penalties is None:
        return float(bends[signs > 0].max()), float(bends[signs < 0].min())
    if not np.ndim(penalties):
        count = int(np.count_nonzero(signs > 0))
        bends.partition(count)
        return float(bends[:count].max()), float(bends[count])
    order, costs = np.argsort(bends), np.asarray(penalties)
    positive = math.fsum(costs[signs > 0])
    last = int(abs(np.cumsum(costs[order])[:-1] - positive).argmin())
    slope = math.fsum(costs[order[: last + 1]]) - positive
    low, high = bends[order[last : last + 2]].tolist()
    if abs(slope) <= _FLAT * positive:
        return low, high
    return (high, high) if slope < 0 else (low, low)
