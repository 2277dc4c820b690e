"""The proof that a row is needed: a point that breaks it, and meets the other rows and bounds."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from psvopt._base.arrays import EPSILON, Ints, Mask
from psvopt.proofs.lp.inequalities import Inequalities
from psvopt.proofs.lp.vectors import Vector
from psvopt.proofs.redundancy.claims import Batch, Grades, grade
from psvopt.proofs.redundancy.sides import Sides

_TINY = np.finfo(float).tiny


class Witnesses(NamedTuple):
    rows: Ints
    points: NDArray[Any]  # of floats, or of `Fraction`s


def check_witnesses(
    sides: Sides, claims: Witnesses, among: Ints, tolerance: float | None
) -> Grades:
    """Which rows their points prove to be needed among the sides `among`."""
    G, h, width = sides.G[among], sides.h[among], sides.width
    # A sum of n terms errs by n EPSILON of them at most, and the rest is for underflow.
    share, magnitudes = (width + 4) * EPSILON + 1e-12, abs(G).T
    floor = _TINY * (np.ones(width) @ magnitudes + width)

    def system_of(pairs: Mask, x: Vector, tolerance: float | None) -> tuple[Inequalities, Ints]:
        points, places = pairs.nonzero()
        lines, columns, values = sides.entries(among[places])
        entries = values, (lines, points[lines] * width + columns)
        matrix = sparse.csr_array(entries, (len(points), len(x.floats)))
        low, free = np.full(len(points), -np.inf), np.ones(len(x.floats), bool)
        return Inequalities(matrix, low, h[places], x, tolerance, str, free), points

    def batch_of(chosen: Ints, x: Vector) -> Batch:
        points = x.floats.reshape(len(chosen), width)
        margins = share * (abs(points) @ magnitudes) + floor
        margins += _TINY * abs(points).sum(axis=1, keepdims=True)
        may_fail = ~(h - points @ G.T > margins)
        is_own = sides.rows[among] == claims.rows[chosen, None]
        own, owners = system_of(may_fail & is_own, x, None)
        are_broken = np.isin(np.arange(len(chosen)), owners[own.lines.numbers[own.outcomes()[0]]])
        return Batch(*system_of(may_fail & ~is_own, x, tolerance), are_broken)

    return grade(claims.points, batch_of, len(among))
