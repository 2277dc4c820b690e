"""The best intercept for a given normal."""

import math

import numpy as np

from psvopt._base.arrays import Floats
from psvopt.proofs.margins.dual import Dual

_FLAT = 1e-14  # a slope that only the rounding of the penalties keeps from zero


def best_intercept(sums: Floats, dual: Dual) -> float:
    """For scores without an intercept. Of a whole interval it takes the middle, as `SVC` does."""
    return sum(optimal_intercepts(sums, dual)) / 2


def optimal_intercepts(sums: Floats, dual: Dual) -> tuple[float, float]:
    """The least and the largest. For a hard margin that no intercept meets, they cross.

    The objective is piecewise linear in the intercept. Its slope starts at the total less the
    penalties of the positive rows, and rises by a row's penalty where it passes its target.
    """
    signs, penalties = dual.signs, dual.penalties
    bends = (dual.p.reshape(-1, len(sums)) - sums).ravel()
    if penalties is None:
        return float(bends[signs > 0].max()), float(bends[signs < 0].min())
    if len(bends) == 1:
        return float(bends[0]), float(bends[0])
    if not np.ndim(penalties) and not dual.total:
        count = int(np.count_nonzero(signs > 0))
        bends.partition(count)
        return float(bends[:count].max()), float(bends[count])
    order, costs = np.argsort(bends), dual.costs()
    positive = math.fsum(costs[signs > 0]) - dual.total
    last = int(abs(np.cumsum(costs[order])[:-1] - positive).argmin())
    slope = math.fsum(costs[order[: last + 1]]) - positive
    low, high = bends[order[last : last + 2]].tolist()
    if abs(slope) <= _FLAT * positive:
        return low, high
    return (high, high) if slope < 0 else (low, low)
