"""The proof that a row is needed: a point that breaks it, and meets the other rows and bounds."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from psvopt._base.arrays import EPSILON, Floats, Ints, Mask, Matrix, slices
from psvopt.proofs.rationals import ExactMatrix, rationals
from psvopt.proofs.redundancy.sides import Sides

MARGIN, TOLERANCE = 1e6, 1e-9
_ENTRIES_AT_ONCE = 200_000


class Witnesses(NamedTuple):
    rows: Ints
    points: NDArray[Any]  # of floats, or of `Fraction`s


def check_witnesses(sides: Sides, claims: Witnesses, among: Ints, exact: bool = False) -> Mask:
    """Which rows their points prove to be needed among the sides `among`."""
    G, h, owners = sides.G[among], sides.h[among], sides.rows[among]
    proved = np.zeros(len(claims.rows), bool)
    if exact or claims.points.dtype == object:
        lines, limits = ExactMatrix(G), rationals(h)
        for q, (row, point) in enumerate(zip(*claims, strict=True)):
            broken = owners[lines.times(rationals(point)) > limits]
            proved[q] = len(broken) and (broken == row).all()
        return proved
    rounding = 2 * (sides.width + 2) * EPSILON
    for part in slices(len(proved), 1 + _ENTRIES_AT_ONCE // (len(among) + 1)):
        excess, is_own = excesses(G, h, claims.points[part]), owners == claims.rows[part, None]
        gain = excess.max(axis=1, where=is_own, initial=-1)
        worst = excess.max(axis=1, where=~is_own, initial=-1)
        # A point that rests on other rows, as it must on an equality, may miss them by rounding.
        needed = np.where(worst < -rounding, rounding, MARGIN * (np.maximum(worst, 0) + EPSILON))
        proved[part] = (worst <= TOLERANCE) & (gain > needed)
    return proved


def excesses(G: Matrix, h: Floats, points: Floats) -> Floats:
    """How far each point is beyond each side, as a share of the terms. NaN where they overflow."""
    with np.errstate(all="ignore"):
        terms = abs(points) @ abs(G.T) + (abs(h) + 1e-290)
        excess: Floats = np.where(terms < np.inf, (points @ G.T - h) / terms, np.nan)
    return excess
