"""Proofs by a hyperplane: that a row is a PSV, and that the classes are separable."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from psvopt._base.arrays import EPSILON, Floats, Ints, Mask, slices
from psvopt._base.duplicates import distinct
from psvopt._base.rationals import as_flint, fractions, objects, rationals
from psvopt._base.threads import in_threads
from psvopt._native.check_hyperplanes import sure_margins, violations
from psvopt.proofs.rows.exact import signed_rows
from psvopt.proofs.rows.pair import Pair

# A needless row does no harm, so unlike a drop, a keep has a tolerance: the differences between
# classmates may move by this share of themselves, if the other class stays far clearer than that.
_KEEP_TOLERANCE, _CLEARANCE = 5e-10, 4e6
_PASSED_OVER = 1e-5  # of the largest terms that a level can have: far above its rounding
_ENTRIES_A_THREAD = 1_000_000


def check_keeps(pair: Pair, rows: Ints, normals: Floats, among: Ints, threads: int = 1) -> Mask:
    """Which rows their normals prove to be PSVs among the rows `among`.

    The hyperplane through the row must have all of its class on one side, and all of the other
    class strictly on the other (Prop. 8). A normal points towards the class +1.
    """
    if normals.shape != (len(rows), len(pair.columns)):
        raise ValueError("each row needs a normal, with an entry for each column")
    among = among[distinct(pair.features(among), pair.signs[among])[0]]
    cases, copies = distinct(pair.features(rows), pair.signs[rows], normals)
    others, normals = pair.features(among), np.array(normals[cases], float, order="C")
    centred = np.ascontiguousarray((others - others[0]).T)
    points, signs = pair.features(rows[cases]), pair.signs[rows[cases]]
    clear, found = _PASSED_OVER * abs(normals) @ np.ptp(centred, axis=1), np.empty((len(cases), 2))

    def work(part: slice) -> None:
        ours = points[part], signs[part], normals[part], clear[part], found[part]
        violations(others, centred, pair.signs[among], *ours)

    in_threads(work, slices(len(cases), 1 + 4 * _ENTRIES_A_THREAD // (others.size + 1)), threads)
    crossing, gap = found.T
    noise = np.maximum(np.minimum(_CLEARANCE * crossing, 4e-6), 4 * (len(centred) + 2) * EPSILON)
    proved: Mask = (clear < np.inf) & (crossing <= _KEEP_TOLERANCE) & (gap > noise)
    return proved[copies]


def margins(X: Floats, signs: Ints, hyperplane: NDArray[Any], threads: int = 1) -> NDArray[Any]:
    """``y (w.x + b)``: exact for fractions, and for floats less what rounding can have added."""
    if hyperplane.dtype == object:
        exact = as_flint(signed_rows(X, signs)) * as_flint(rationals(hyperplane)[:, None])
        return fractions(objects(exact.entries()))
    pair, result = Pair.of(X, signs, signs[:0]), np.empty(len(X))
    w, b = np.array(hyperplane[:-1], float), float(hyperplane[-1])
    if w.shape != X.shape[1:]:
        raise ValueError("a hyperplane needs an entry for each column, and an intercept")

    def work(part: slice) -> None:
        sure_margins(pair.X[part], pair.signs[part], w, b, result[part])

    in_threads(work, slices(len(X), 1 + _ENTRIES_A_THREAD // len(w)), threads)
    return result


def unseparated(X: Floats, signs: Ints, hyperplane: NDArray[Any], threads: int = 1) -> Ints:
    """The rows that are not surely on their own side of a hyperplane (w, b), the worst first."""
    values = margins(X, signs, hyperplane, threads)
    wrong = np.flatnonzero(~(values > 0))
    return wrong[np.argsort(values[wrong], kind="stable")]
