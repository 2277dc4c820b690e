"""The rows that may meet their margins at an optimum for some C between two that are solved.

With ``L = 1 / C``, each objective divided by its C is ``L |w|^2 / 2 + loss``, which is linear in L.
So every optimum between the two nearly minimises the sum of the two duality gaps. That sum is at
least a weighted sum of ``|margin - 1|`` over the rows that changed side or lie on the margin, and
it confines the optimum to an ellipsoid. docs/soft-margin.md derives it.
"""

import math

import numpy as np
from scipy import linalg

from psvopt._base.arrays import Floats, Mask, dense, slices
from psvopt._base.rows import origin_of
from psvopt.proofs.margins.knots import Optimum, Weighted
from psvopt.proofs.margins.sums import shifted_intercept

MAX_FEATURES = 2000
_MIN_ROOM = 1e-9  # far above what balancing the classes does to a share
_ROUNDS = 6
_MAX_CONDITION = 1e12
_SAFETY = 1.01  # covers the rounding of the ellipsoid, whose condition is limited
_ROUNDING = 1e-13
_CELLS_AT_ONCE = 2**16


def unsettled(pair: Weighted, low: Optimum, high: Optimum) -> Mask:
    """Every other row has the same share, 0 or 1, at each optimum from `low.C` to `high.C`.

    It also lies strictly on one side of its margin there.
    """
    origin, middle = origin_of(pair.X), (low.model + high.model) / 2
    level = shifted_intercept(middle[:-1], middle[-1], origin)
    centre, count = np.append(middle[:-1], level), len(pair.signs)
    with np.errstate(all="ignore"):
        axes = _axes(pair, origin, centre, low, high)
    if axes is None:
        return np.ones(count, bool)
    is_settled, lengths = np.empty(count, bool), np.linalg.norm(axes, axis=1)
    for part in slices(count, _CELLS_AT_ONCE // len(centre) + 1):
        rows, shares = dense(pair.X[part]) - origin, low.shares[part]
        excess = pair.signs[part] * (rows @ centre[:-1] + level) - 1
        # The triangle inequality settles most rows, and spares them the product with all axes.
        sizes = abs(rows) @ np.column_stack([lengths[:-1], abs(centre[:-1])])
        reach = sizes[:, 0] + lengths[-1]
        rounding = _ROUNDING * len(centre) * (sizes[:, 1] + abs(level) + 1)
        near = np.flatnonzero(~(abs(excess) > reach + rounding))
        reach[near] = np.linalg.norm(rows[near] @ axes[:-1] + axes[-1], axis=1)
        reach += rounding
        is_settled[part] = ((excess > reach) & (shares == 0)) | ((-excess > reach) & (shares == 1))
    return ~is_settled


def _axes(
    pair: Weighted, origin: Floats, centre: Floats, low: Optimum, high: Optimum
) -> Floats | None:
    """Each optimum is ``centre + axes @ e`` for some `e` no longer than 1. None if that fails."""
    budget = _budget(low, high)
    radius = min(
        math.sqrt(2 * budget * end.C) + _error(end) + np.linalg.norm(end.model[:-1] - centre[:-1])
        for end in (low, high)
    )
    total = low.shares + high.shares
    rows = np.flatnonzero(abs(total - 1) < 1 - _MIN_ROOM)
    if not len(rows) or len(origin) > MAX_FEATURES:
        return None
    rooms = np.minimum(total[rows], 2 - total[rows]) / _SAFETY
    rooms *= 1 if pair.weights is None else pair.weights[rows]
    Z = np.column_stack([dense(pair.X[rows]) - origin, np.ones(len(rows))]) * pair.signs[rows, None]
    # A step from the centre has rooms @ |Z @ step| <= budget, and a normal within the radius.
    budget += rooms @ (abs(Z @ centre - 1) + _ROUNDING * len(centre) * (abs(Z) @ abs(centre)))
    ball, limits = np.eye(len(centre))[:-1] / radius, budget / rooms
    for _ in range(_ROUNDS):  # any limits give a true bound; Lewis weights give a tight one
        stacked = np.vstack([Z * np.sqrt(rooms / (budget * limits))[:, None], ball])
        scales = np.linalg.norm(stacked, axis=0)
        if not np.isfinite(scales).all():
            return None
        R = np.linalg.qr(stacked / scales, "r")
        if not linalg.lapack.dtrcon(R)[0] * _MAX_CONDITION > 1:
            return None
        axes = linalg.solve_triangular(R, np.eye(len(R))) / scales[:, None]
        lengths = np.linalg.norm(Z @ axes, axis=1)
        ratio, limits = (lengths / limits).max(), lengths
    # In the norm of `stacked`, a step's squared length is at most ratio * its length + 1.
    return np.asarray(_SAFETY * (ratio / 2 + math.hypot(ratio / 2, 1)) * axes)


def _budget(low: Optimum, high: Optimum) -> float:
    """At least the sum of the two gaps, each divided by its C, at any optimum between them."""
    bounds = []
    for end, other in ((low, high), (high, low)):
        length, slope = float(np.linalg.norm(end.model[:-1])), 1 / other.C - 1 / end.C
        inexact = abs(slope) * _error(end) * (length + _error(end))
        bounds.append(2 * end.gap.objective / end.C + slope * length**2 / 2 + inexact)
    rounding = _ROUNDING * (high.gap.objective + low.gap.objective * (1 + high.C / low.C)) / low.C
    return float(np.max(bounds)) - low.gap.lower / low.C - high.gap.lower / high.C + rounding


def _error(end: Optimum) -> float:
    """How far its normal may lie from the optimum's, and from that of its multipliers."""
    return math.sqrt(2 * end.gap.relative * end.gap.objective)
