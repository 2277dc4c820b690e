"""The proof that a row is discardable: a few rows of which it is a combination.

Row i is discardable if ``sum_j weight_j side_j (x_j, 1) = (x_i, 1)`` with weights from 0 and some
weight on the other class, where side_j is 1 in i's class and -1 in the other. The equations are
read on the user's own numbers, measured from an *anchor*, a row that carries much of the weight:
from anywhere else, large terms that cancel would hide a residual.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from psvopt._base.arrays import EPSILON, Floats, Ints
from psvopt._base.compiled import compiled, inlined, step
from psvopt.proofs.lp.residuals import TOLERANCE
from psvopt.proofs.rows.pair import Pair

ANCHOR_SHARE = 0.05  # of the heaviest weight
_RESIDUAL = 1e-13  # of its terms; the rounding of the data comes on top
_LEAST_MARGIN = 1e-8  # as a relative change of the differences that would undo the proof
_WIDE_MARGIN = 1e-3
_CLEAR_WEIGHT = 1e-9  # of the margin's terms: a smaller weight may be a rounded negative one
_MOST_CONDITION = 1e9

# The grades of a proof. With NEAR_A_FACE it holds, unless the row misses the cone of its support by
# a rounding error. With ILL_CONDITIONED, floats cannot tell.
REFUSED, ILL_CONDITIONED, NEAR_A_FACE, CLEAR = range(4)


class Weights(NamedTuple):
    """The numbers that go with each support. None of them is trusted."""

    values: Floats  # one for each place in the support
    anchors: NDArray[np.int64]  # a place in the support
    slopes: Floats  # of the weight on the other class, in each equation's right side


class Sums(NamedTuple):
    """Scratch, with an entry for each equation."""

    residual: Floats
    terms: Floats
    rounding: Floats  # how far the rounding of the data may have moved the residual


def grade_drops(pair: Pair, rows: Ints, supports: Ints, weights: Weights) -> NDArray[np.int8]:
    grades, sums = np.zeros(len(rows), np.int8), Sums(*np.zeros((3, len(pair.columns) + 1)))
    _grade_each(pair, rows, supports, weights, sums, grades)
    return grades


@compiled
def _grade_each(
    pair: Pair, rows: Ints, supports: Ints, weights: Weights, sums: Sums, grades: NDArray[np.int8]
) -> None:
    for q in range(len(rows)):
        i, support, values, anchor = rows[q], supports[q], weights.values[q], weights.anchors[q]
        holds, least, used = values[anchor] > 0, np.inf, 0
        for s in range(len(support)):
            if values[s] != 0:
                holds &= values[s] > 0 and support[s] >= 0 and support[s] != i
                holds &= values[anchor] >= ANCHOR_SHARE * values[s]
                least, used = min(least, values[s]), used + 1
        if not (holds and equations_hold(pair, i, support, values, support[anchor], sums)):
            continue
        terms = _margin_terms(pair, i, support, values, support[anchor], weights.slopes[q], sums)
        total = sums.terms[-1]
        if terms > _MOST_CONDITION * total:
            grades[q] = ILL_CONDITIONED
        elif terms >= 0:
            is_clear = used == len(sums.terms) and least > _CLEAR_WEIGHT * max(terms, total)
            grades[q] = CLEAR if is_clear else NEAR_A_FACE


@step
def equations_hold(
    pair: Pair, i: int, support: Ints, values: Floats, anchor: int, sums: Sums
) -> bool:
    """Fill in the sums, measured from the row `anchor`. True if only rounding is left over."""
    size, origin = len(pair.columns), pair.X[anchor]
    residual, terms, rounding = sums
    for k in range(size + 1):
        residual[k] = pair.X[i, pair.columns[k]] - origin[pair.columns[k]] if k < size else 1.0
        terms[k], rounding[k] = abs(residual[k]), 1.0
    for s in range(len(support)):
        if values[s] != 0:
            row, weight = pair.X[support[s]], values[s] * side_of(pair, i, support[s])
            for k in range(size):
                term = weight * (row[pair.columns[k]] - origin[pair.columns[k]])
                residual[k] -= term
                terms[k] += abs(term)
                rounding[k] += abs(weight) if term != 0 else 0.0
            residual[size] -= weight
            terms[size] += abs(weight)
    holds = True
    for k in range(size + 1):
        rounding[k] *= EPSILON * abs(origin[pair.columns[k]]) if k < size else 0.0
        allowed = min(_RESIDUAL * terms[k] + 4 * rounding[k], TOLERANCE / 10 * terms[k])
        holds &= abs(residual[k]) <= allowed < np.inf
    return holds


@inlined
def side_of(pair: Pair, i: int, j: int) -> float:
    return 1.0 if pair.signs[i] == pair.signs[j] else -1.0


@inlined
def _margin_terms(
    pair: Pair, i: int, support: Ints, values: Floats, anchor: int, slopes: Floats, sums: Sums
) -> float:
    """The size of the terms that make up the margin, or -1 if noise could have made it.

    The margin is the weight on the other class. True slopes give 1 on each row of that class and
    0 on the others, and whatever they miss that by counts against the margin.
    """
    size, origin = len(pair.columns), pair.X[anchor]
    margin, missed = 0.0, 0.0
    for s in range(len(support)):
        if values[s] != 0:
            row, side, level = pair.X[support[s]], side_of(pair, i, support[s]), slopes[size]
            for k in range(size):
                level += slopes[k] * (row[pair.columns[k]] - origin[pair.columns[k]])
            is_other = 1.0 if side < 0 else 0.0
            margin += values[s] * is_other
            missed += values[s] * abs(side * level - is_other)
    terms, rounding = 0.0, 0.0
    for k in range(size + 1):
        terms += abs(slopes[k]) * sums.terms[k]
        rounding += abs(slopes[k]) * (abs(sums.residual[k]) + sums.rounding[k])
    # A small margin may be a tie that was broken on the data's way here, so it is asked for more.
    allowed = _LEAST_MARGIN if margin < _WIDE_MARGIN else 64 * EPSILON
    return terms if margin > allowed * terms + 64 * rounding + 2 * missed else -1.0
