"""The proof that a side is redundant: other sides that add up to it, and leave no less room.

With multipliers from 0, ``sum_j y_j G_j = G_i`` and ``sum_j y_j h_j <= h_i``.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from psvopt._base.arrays import Ints, Mask
from psvopt.proofs.lp.inequalities import Inequalities
from psvopt.proofs.lp.vectors import Vector
from psvopt.proofs.redundancy.claims import Batch, Grades, grade
from psvopt.proofs.redundancy.sides import BOUND, Sides


class Implications(NamedTuple):
    sides: Ints
    supports: Ints  # a row of sides for each, padded with -1
    multipliers: NDArray[Any]  # floats, or `Fraction`s

    def part(self, chosen: Mask | Ints | slice) -> "Implications":
        return Implications(self.sides[chosen], self.supports[chosen], self.multipliers[chosen])


def check_implications(sides: Sides, claims: Implications, tolerance: float | None) -> Grades:
    """Which of the sides are implied. With no `tolerance`, not even rounded numbers move."""
    count, height = claims.supports.shape[1], sides.width + 1

    def batch_of(chosen: Ints, y: Vector) -> Batch:
        supports = claims.supports[chosen].ravel()
        used = np.flatnonzero((supports >= 0) & (y.floats != 0))
        weights, columns, values = sides.entries(supports[used])
        weights = np.append(used[weights], used)
        lines = weights // count * height + np.append(columns, np.full(len(used), sides.width))
        values = np.append(values, sides.h[supports[used]])
        matrix = sparse.csr_array((values, (lines, weights)), (len(chosen) * height, len(supports)))
        own = claims.sides[chosen]
        high = np.column_stack([sides.block(own), sides.h[own]])
        low = np.where(np.arange(height) < sides.width, high, -np.inf)
        system = Inequalities(matrix, low.ravel(), high.ravel(), y, tolerance, str, y.floats != 0)
        are_sound: Any = (y.floats.reshape(len(chosen), count) >= 0).all(axis=1)
        if tolerance is not None:  # a row's numbers cannot move one way for each of its sides
            rows = np.where(y.floats != 0, sides.rows[supports], BOUND).reshape(len(chosen), count)
            rows = np.sort(np.where(claims.supports[chosen] >= 0, rows, BOUND))
            are_sound &= ((rows[:, 1:] != rows[:, :-1]) | (rows[:, 1:] == BOUND)).all(axis=1)
        return Batch(system, np.arange(len(chosen)).repeat(height), are_sound)

    return grade(claims.multipliers, batch_of, (count + 1) * height)
