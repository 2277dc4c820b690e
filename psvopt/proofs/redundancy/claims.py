"""The proofs that a side is redundant, and that a row is needed.

Many are checked at once, each as a few inequalities in a short vector of its own.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from psvopt._base.arrays import EPSILON, Ints, Mask, slices
from psvopt.proofs.lp.checking import MAX_RESIDUAL
from psvopt.proofs.lp.completion import refined, solved
from psvopt.proofs.lp.inequalities import Inequalities
from psvopt.proofs.lp.vectors import Vector
from psvopt.proofs.redundancy.sides import BOUND, Sides

_ENTRIES_AT_ONCE = 200_000
_TINY = np.finfo(float).tiny


class _Batch(NamedTuple):
    """Some claims' inequalities side by side, on their vectors end to end."""

    system: Inequalities
    owners: Ints  # each line's claim
    are_sound: Mask  # in all that is no line


class Grades(NamedTuple):
    hold: Mask
    are_nearby: Mask  # they hold only once rounded numbers have moved
    completed: dict[int, Vector]  # by claim: what was judged, if not the given vector


@np.errstate(all="ignore")
def _grade(vectors: NDArray[Any], batch_of: Callable[[Ints, Vector], _Batch], cost: int) -> Grades:
    """As a certificate is: as given, refined in floats, or completed. Each has `cost` entries."""
    hold, are_nearby = np.zeros((2, len(vectors)), bool)
    finite, completed = np.flatnonzero((abs(vectors) < np.inf).all(axis=1)), dict[int, Vector]()
    for part in slices(len(finite), 1 + _ENTRIES_AT_ONCE // (1 + cost)):
        claims, v = finite[part], Vector.of(vectors[finite[part]].ravel())
        for is_first, is_last in ((True, False), (False, False), (False, True)):
            system, owners, are_sound = batch_of(claims, v)
            lines, (broken, moved, _) = system.lines, system.outcomes()
            is_broken, is_moved, is_far = (
                np.bincount(owners[lines.numbers[it]], minlength=len(claims)) > 0
                for it in (broken, moved, broken & (lines.excesses > MAX_RESIDUAL * lines.sizes))
            )
            hold[claims], are_nearby[claims] = are_sound & ~is_broken, is_moved
            again = is_broken & ~is_far
            if is_last or not again.any():
                break
            claims, v = claims[again], v[np.repeat(again, vectors.shape[1])]
            system = batch_of(claims, v).system
            if is_first and system.is_soft.any():
                v = refined(system)
            else:
                v = solved(replace(system, tolerance=None))[0]
            own = slices(len(v.floats), vectors.shape[1])
            completed |= {q: v[it] for q, it in zip(claims.tolist(), own, strict=True)}
    return Grades(hold, are_nearby & hold, completed)


class Implications(NamedTuple):
    """A side is redundant if other sides add up to it, and leave no less room.

    With multipliers from 0, ``sum_j y_j G_j = G_i`` and ``sum_j y_j h_j <= h_i``.
    """

    sides: Ints
    supports: Ints  # a row of sides for each, padded with -1
    multipliers: NDArray[Any]  # floats, or `Fraction`s

    def part(self, chosen: Mask | Ints | slice) -> "Implications":
        return Implications(self.sides[chosen], self.supports[chosen], self.multipliers[chosen])


def check_implications(sides: Sides, claims: Implications, tolerance: float | None) -> Grades:
    """Which of the sides are implied. With no `tolerance`, not even rounded numbers move."""
    count, height = claims.supports.shape[1], sides.width + 1

    def batch_of(chosen: Ints, y: Vector) -> _Batch:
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
        return _Batch(system, np.arange(len(chosen)).repeat(height), are_sound)

    return _grade(claims.multipliers, batch_of, (count + 1) * height)


class Witnesses(NamedTuple):
    """A row is needed if a point breaks it, and meets the other rows and the bounds."""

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

    def batch_of(chosen: Ints, x: Vector) -> _Batch:
        points = x.floats.reshape(len(chosen), width)
        margins = share * (abs(points) @ magnitudes) + floor
        margins += _TINY * abs(points).sum(axis=1, keepdims=True)
        may_fail = ~(h - points @ G.T > margins)
        is_own = sides.rows[among] == claims.rows[chosen, None]
        own, owners = system_of(may_fail & is_own, x, None)
        are_broken = np.isin(np.arange(len(chosen)), owners[own.lines.numbers[own.outcomes()[0]]])
        return _Batch(*system_of(may_fail & ~is_own, x, tolerance), are_broken)

    return _grade(claims.points, batch_of, len(among))
