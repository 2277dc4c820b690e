"""Proofs by a hyperplane: that a row is a PSV, and that the classes are separable."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from psvopt._base.arrays import EPSILON, Floats, Ints, Mask, slices
from psvopt._base.compiled import compiled
from psvopt._base.duplicates import distinct
from psvopt._base.loops import fill
from psvopt._base.threads import in_threads
from psvopt.proofs.lp.residuals import MARGIN, TOLERANCE
from psvopt.proofs.rationals import exact_margins, fractions
from psvopt.proofs.rows.pair import Pair

_ENTRIES_A_THREAD = 1_000_000


def check_keeps(pair: Pair, rows: Ints, normals: Floats, among: Ints, threads: int = 1) -> Mask:
    """Which rows their normals prove to be PSVs among the rows `among`.

    The hyperplane through the row must have all of its class on one side, and all of the other
    class strictly on the other (Prop. 8). A normal points towards the class +1.
    """
    among = among[distinct(pair.features(among), pair.signs[among])[0]]
    cases, copies = distinct(pair.features(rows), pair.signs[rows], normals)
    others = np.array(pair.features(among).T, order="C")
    points, normals = (np.array(a[cases], float, order="C") for a in (pair.features(rows), normals))
    extents, signs, other_signs = np.ptp(others, axis=1), pair.signs[rows[cases]], pair.signs[among]
    proved = np.zeros(len(cases), bool)

    def work(part: slice) -> None:
        ours = points[part], signs[part], normals[part], proved[part]
        _check_each(others, other_signs, extents, np.zeros(len(among)), *ours)

    in_threads(work, slices(len(cases), 1 + 4 * _ENTRIES_A_THREAD // (others.size + 1)), threads)
    return proved[copies]


def margins(X: Floats, signs: Ints, hyperplane: NDArray[Any], threads: int = 1) -> NDArray[Any]:
    """``y (w.x + b)``: exact for fractions, and for floats less what rounding can have added."""
    if hyperplane.dtype == object:
        return fractions(exact_margins(X, signs, hyperplane))
    pair, result = Pair.of(X, signs, signs[:0]), np.empty(len(X))
    w, b = np.array(hyperplane[:-1], float), float(hyperplane[-1])

    def work(part: slice) -> None:
        _sure_margins(pair.X[part], pair.signs[part], w, b, result[part])

    in_threads(work, slices(len(X), 1 + _ENTRIES_A_THREAD // len(w)), threads)
    return result


def unseparated(X: Floats, signs: Ints, hyperplane: NDArray[Any], threads: int = 1) -> Ints:
    """The rows that are not surely on their own side of a hyperplane (w, b), the worst first."""
    values = margins(X, signs, hyperplane, threads)
    wrong = np.flatnonzero(~(values > 0))
    return wrong[np.argsort(values[wrong], kind="stable")]


@compiled
def _check_each(
    others: Floats,
    other_signs: Ints,
    extents: Floats,
    levels: Floats,
    points: Floats,
    signs: Ints,
    normals: Floats,
    proved: Mask,
) -> None:
    for q in range(len(points)):
        fill(levels, 0.0)
        most_terms = 0.0
        for k in range(len(others)):
            slope, origin, column = normals[q, k], points[q, k], others[k]
            most_terms += abs(slope) * extents[k]
            for j in range(len(levels)):
                levels[j] += slope * (column[j] - origin)
        violation, gap, gap_terms = 0.0, np.inf, 0.0
        for j in range(len(levels)):
            level = other_signs[j] * levels[j]
            if level > 1e-5 * most_terms:
                continue
            terms = 0.0
            for k in range(len(others)):
                terms += abs(normals[q, k] * (others[k, j] - points[q, k]))
            if other_signs[j] != signs[q]:
                gap = min(gap, level)
                if level <= 4e-6 * terms:  # `check` would see this row as nearly tight
                    gap_terms = max(gap_terms, terms)
            elif terms > 0:
                violation = max(violation, EPSILON - level / terms)
        noise = 4 * max(MARGIN * violation, (len(others) + 2) * EPSILON) * gap_terms
        proved[q] = most_terms < np.inf and violation <= TOLERANCE / 2 and gap > noise


@compiled
def _sure_margins(X: Floats, signs: Ints, w: Floats, b: float, margins: Floats) -> None:
    for i in range(len(X)):
        level, terms = b, abs(b) + 1e-290
        for k in range(len(w)):
            level += w[k] * X[i, k]
            terms += abs(w[k] * X[i, k])
        margins[i] = signs[i] * level - 2 * (len(w) + 2) * EPSILON * terms
