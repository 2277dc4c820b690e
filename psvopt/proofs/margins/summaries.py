"""A few weighted rows that have the soft-margin optimum of all rows, and the check of that.

Rows whose multipliers are their whole penalties enter the dual only through their weighted sum, so
a centroid can stand for them: the dual keeps its value. The primal can only fall, by Jensen's
inequality. So the summary's duality gap is at most that of all rows.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from psvopt._base.arrays import EPSILON, Floats, Ints, Mask, Matrix, dense, slices
from psvopt._base.rows import moved, origin_of, taken
from psvopt.data.class_pairs import ClassPair, class_pair
from psvopt.data.samples import Samples
from psvopt.proofs.certificates import Refusal, Verdict
from psvopt.proofs.margins.knots import Knot, Optimum, Weighted, checked
from psvopt.proofs.margins.ranges import unsettled

Knots: TypeAlias = dict[tuple[int, int], tuple[Knot, ...]]  # for each pair of classes, by rising C

_CELLS_AT_ONCE = 2**18
_SUMMING = 1e-12  # of a centroid, relative to the spread of the rows
_SAME_BOUND = 1e-9


@dataclass(frozen=True)
class Summary:
    """The `kept` rows, with their own weights, and the centroids `points`."""

    kept: Ints
    points: Floats
    codes: Ints  # of the points
    weights: Floats  # of the points


def weighted_pair(pair: ClassPair, weights: Floats | None) -> Weighted:
    return Weighted(pair.X, pair.signs, None if weights is None else weights[pair.numbers])


def summarise(samples: Samples, weights: Floats | None, kept: Ints, inside: Mask) -> Summary:
    """`inside` says for each row against which classes it has its whole penalty."""
    is_merged = np.asarray(inside.any(axis=1))
    is_merged[kept] = False
    rows = np.flatnonzero(is_merged)
    own = np.ones(len(rows)) if weights is None else weights[rows]
    points, totals, first = centroids(samples.X, own, samples.codes[rows], inside[rows], rows)
    return Summary(kept, points, samples.codes[rows[first]], totals)


def centroids(
    X: Matrix, weights: Floats, codes: Ints, marks: Mask, rows: Ints | None = None
) -> tuple[Floats, Floats, Ints]:
    """Of the rows that agree in class and in `marks`: the mean, the weight and the first row.

    With `rows`, the other arguments and the first rows are only about those rows of `X`.
    """
    rows = np.arange(len(codes)) if rows is None else rows
    first, groups = _groups(codes, marks)
    origin, totals = origin_of(X), np.bincount(groups, weights).astype(float)
    sums = np.zeros((len(first), X.shape[1]))
    for part in slices(len(rows), _CELLS_AT_ONCE * X.shape[0] // max(X.size, 1) + 1):
        block, starts = moved(taken(X, rows[part]), origin), np.arange(part.stop - part.start + 1)
        members = weights[part], groups[part], starts
        sums += dense(sparse.csc_array(members, (len(first), len(starts) - 1)) @ block)
    return origin + sums / totals[:, None], totals, first


def intercept_bounds(pair: Weighted, optimum: Optimum) -> Iterator[Floats]:
    """For its least and then its largest value: how tightly each row bounds the intercept."""
    bends = pair.signs - pair.X @ optimum.model[:-1]
    can_rise, can_fall, is_positive = optimum.shares < 1, optimum.shares > 0, pair.signs > 0
    yield np.where(np.where(is_positive, can_rise, can_fall), bends, -np.inf)
    yield np.where(np.where(is_positive, can_fall, can_rise), -bends, -np.inf)


def verify_summary(
    samples: Samples, weights: Floats | None, summary: Summary, knots: Knots, threads: int
) -> Verdict:
    """For each C from the first knot's to the last's, in each pair of classes."""
    count, classes = len(samples.codes), len(samples.classes)
    if list(knots) != list(combinations(range(classes), 2)):
        return Verdict(False, "the proof is not one for each pair of classes")
    is_kept, inside = np.zeros(count, bool), np.zeros((count, classes), bool)
    is_kept[summary.kept], gaps = True, []
    for codes, path in knots.items():
        pair = class_pair(samples, codes)
        try:
            first, gap = _checked_path(weighted_pair(pair, weights), path, is_kept, pair, threads)
        except Refusal as refusal:
            reason = f"of the classes {pair.labels[0]!r} and {pair.labels[1]!r}"
            return Verdict(False, f"{reason}, {refusal.verdict.reason}", refusal.verdict.residual)
        mark_inside(inside, pair, first)
        gaps.append(gap)
    if not _are_alike(summary, summarise(samples, weights, summary.kept, inside), samples.X):
        return Verdict(False, "the centroids are not those of the rows inside the margins")
    return Verdict(True, residual=max(gaps))


def mark_inside(inside: Mask, pair: ClassPair, optimum: Optimum) -> None:
    rows = np.flatnonzero(optimum.shares == 1)
    inside[pair.numbers[rows], np.where(pair.signs[rows] > 0, *pair.codes)] = True


def _checked_path(
    rows: Weighted, path: tuple[Knot, ...], is_kept: Mask, pair: ClassPair, threads: int
) -> tuple[Optimum, float]:
    """The first optimum, and the widest gap."""
    is_kept = is_kept[pair.numbers]

    def require_kept(needed: Mask, why: str) -> None:
        if (missing := needed & ~is_kept).any():
            raise Refusal(f"row {pair.numbers[missing.argmax()]} is not kept, but {why}")

    first = last = checked(path[0], rows, threads)
    require_kept((first.shares > 0) & (first.shares < 1), "lies on the margin")
    gap = first.gap.relative
    for knot in path[1:]:
        if not knot.C > last.C:
            raise Refusal("the values of C do not rise")
        before, last = last, checked(knot, rows, threads)
        require_kept(unsettled(rows, before, last), f"may change side from C = {before.C:g} on")
        gap = max(gap, last.gap.relative)
    for bounds in intercept_bounds(rows, first) if len(path) == 1 else ():
        tightest, slack = bounds.max(), _SAME_BOUND + 4 * EPSILON * abs(first.model[-1])
        if not bounds[is_kept].max(initial=-np.inf) >= tightest - slack:
            require_kept(bounds == tightest, "bounds the intercept")
    return first, gap


def _are_alike(given: Summary, wanted: Summary, X: Matrix) -> bool:
    if given.points.shape != wanted.points.shape or not np.array_equal(given.codes, wanted.codes):
        return False
    allowed = _SUMMING * dense(abs(X[:: X.shape[0] // 1000 + 1]).max(axis=0)).ravel()
    return bool(
        (abs(given.points - wanted.points) <= allowed + _SUMMING * abs(wanted.points)).all()
        and (abs(given.weights - wanted.weights) <= _SUMMING * wanted.weights).all()
    )


def _groups(codes: Ints, marks: Mask) -> tuple[Ints, Ints]:
    """The first row of each group, and each row's group."""
    keys = np.column_stack([codes.astype(">i4")[:, None].view(np.uint8), np.packbits(marks, 1)])
    padded = np.ascontiguousarray(np.pad(keys, ((0, 0), (0, -keys.shape[1] % 8))))
    # Whole numbers sort several times faster than bytes.
    scalars: NDArray[Any] = padded.view(">u8" if padded.shape[1] == 8 else f"V{padded.shape[1]}")
    return np.unique(scalars.ravel(), return_index=True, return_inverse=True)[1:]
