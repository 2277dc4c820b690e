"""Sets of linear models under which some rows stay on one side of their margins.

For the models ``centre + axes @ v`` with ``|v| <= 1``, the margin of a row ``z = (x, 1)`` differs
from its margin at the centre by at most ``|z @ axes|``. Rows that are further than that from the
margin enter the objective of each such model linearly, or not at all. So their centroids give the
same objective there, and the rows themselves need not be remembered.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from psvopt._base.arrays import EPSILON, Floats, Ints, Mask, slices
from psvopt.proofs.margins.sums import shifted_intercept

_MAX_CONDITION = 1e12
_MAX_RADIUS = 0.99  # solving with such axes errs by far less than the rest
_CELLS_AT_ONCE = 2**16


@dataclass(frozen=True, eq=False)
class Ellipsoid:
    """Of models ``(w, b)``. With `outside_only`, also of their multiples by more than 1.

    Those take no row from outside its margin to inside, so only rows outside may then be merged.
    """

    centre: Floats
    axes: Floats
    outside_only: bool = False

    def clearances(self, X: Floats, signs: Ints | int) -> tuple[Floats, Floats]:
        """The rows' margins less 1, and how far those can move."""
        scores, reach = np.empty((2, len(X)))
        rounding = (len(self.centre) + 4) * EPSILON * (abs(self.centre) + abs(self.axes).sum(1))
        for part in slices(len(X), _CELLS_AT_ONCE // len(self.centre) + 16):
            moves = X[part] @ self.axes[:-1] + self.axes[-1]
            reach[part] = np.sqrt(np.einsum("ij,ij->i", moves, moves))
            reach[part] += abs(X[part]) @ rounding[:-1] + rounding[-1] + EPSILON
            scores[part] = X[part] @ self.centre[:-1] + self.centre[-1]
        excess = signs * scores - 1
        return excess, np.where(excess < 0, np.inf, reach) if self.outside_only else reach

    def radius_of(self, model: Floats) -> float:
        """1 on the boundary, and infinite if floats cannot tell."""
        with np.errstate(all="ignore"):
            units = abs(self.axes).max(axis=1, keepdims=True)
            axes, points = self.axes / units, np.column_stack([model, self.centre]) / units
            if not (np.isfinite(axes).all() and np.linalg.cond(axes) < _MAX_CONDITION):
                return np.inf
            share = 1.0
            if self.outside_only and model.any():
                own, centre = np.linalg.solve(axes, points).T
                share = np.clip(own @ centre / (own @ own), 0, 1)
            radius = np.linalg.norm(np.linalg.solve(axes, points @ [share, -1]))
        return float(np.nan_to_num(radius, nan=np.inf))


@dataclass(frozen=True, eq=False)
class Region:
    """An ellipsoid for each pair of `classes`, by number. Rows are measured from `origin`."""

    origin: Floats
    classes: tuple[Any, ...]
    ellipsoids: dict[tuple[int, int], Ellipsoid]

    def clearances(self, X: Floats, codes: Ints) -> tuple[Floats, Floats]:
        """As an ellipsoid's, with a column for each class but the row's own."""
        if len(self.classes) == 2:
            found = self.ellipsoids[0, 1].clearances(X, 2 * codes - 1)
            return found[0][:, None], found[1][:, None]
        excess, reach = np.empty((2, len(X), len(self.classes) - 1))
        for own in range(len(self.classes)):
            rows = np.flatnonzero(codes == own)
            members, rivals = X[rows], np.delete(np.arange(len(self.classes)), own).tolist()
            for slot, rival in enumerate(rivals):
                ellipsoid = self.ellipsoids[min(own, rival), max(own, rival)]
                sign = 1 if own > rival else -1
                excess[rows, slot], reach[rows, slot] = ellipsoid.clearances(members, sign)
        return excess, reach

    def sides(self, X: Floats, codes: Ints) -> tuple[Mask, Mask]:
        """Which rows keep all their sides throughout the region, and which margins each is in."""
        excess, reach = self.clearances(X, codes)
        return np.asarray((abs(excess) > reach).all(axis=1)), excess < 0

    def contains(
        self, labels: tuple[Any, Any], normal: Floats, intercept: float, origin: Floats
    ) -> bool:
        """A model of two classes, for rows measured from `origin`.

        It may have further features, in which the rows of this region were all zero.
        """
        if not all(label in self.classes for label in labels):
            return False
        first, second = map(self.classes.index, labels)
        known = normal[: len(self.origin)]
        level = shifted_intercept(
            np.append(known, -normal), intercept, np.append(self.origin, origin)
        )
        model = np.append(known, level) * (1 if first < second else -1)
        return (
            self.ellipsoids[min(first, second), max(first, second)].radius_of(model) < _MAX_RADIUS
        )
