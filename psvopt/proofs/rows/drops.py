"""The proof that a row is discardable: a few rows of which it is a combination.

Row i is discardable if ``sum_j weight_j side_j (x_j, 1) = (x_i, 1)`` with weights from 0 and some
weight on the other class, where side_j is 1 in i's class and -1 in the other. A proof names only
the rows. The weights are solved for here, on the user's own numbers, measured from a row that
carries much of the weight: from anywhere else, large terms that cancel would hide a residual.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from psvopt._base.arrays import EPSILON, Floats, Ints, Mask, slices
from psvopt._base.compiled import compiled, inlined
from psvopt._base.loops import add_multiple, copy, dot, fill
from psvopt._base.threads import in_threads
from psvopt.proofs.lp.residuals import TOLERANCE
from psvopt.proofs.rows.pair import Pair

_RESIDUAL = 1e-13  # of its terms; the rounding of the data comes on top
_LEAST_MARGIN = 1e-8  # as a relative change of the differences that would undo the proof
_WIDE_MARGIN = 1e-3
_ANCHOR_SHARE = 0.05
_DUST = 1e-11
_ROWS_A_THREAD = 4096


class _System(NamedTuple):
    """Scratch for one row: a line for each row of the support, and an entry for each equation."""

    places: NDArray[np.int64]  # of the lines in the support
    lines: Floats
    target: Floats
    origin: Floats
    factors: Floats  # the lines after elimination
    mixing: Floats  # factors = mixing @ lines
    pivots: NDArray[np.int64]
    weights: Floats
    residual: Floats
    terms: Floats
    rounding: Floats
    scratch: Floats


def prove_drops(pair: Pair, rows: Ints, supports: Ints, threads: int = 1) -> tuple[Mask, Floats]:
    """Which rows their supports (padded with -1) prove discardable, and with what weights."""
    rows, supports = np.array(rows, np.int64), np.array(supports, np.int64, order="C")
    proved, weights = np.zeros(len(rows), bool), np.zeros(supports.shape)
    width, size = supports.shape[1], len(pair.columns) + 1

    def work(part: slice) -> None:
        places, pivots = np.zeros((2, width), np.int64)
        lines, factors = np.zeros((2, width, size))
        target, origin, *per_equation = np.zeros((6, size))
        mixing, solution = np.zeros((width, width)), np.zeros(width)
        system = _System(
            places, lines, target, origin, factors, mixing, pivots, solution, *per_equation
        )
        _prove_each(pair, rows[part], supports[part], system, proved[part], weights[part])

    in_threads(work, slices(len(rows), min(_ROWS_A_THREAD, 1 + 10**8 // size**3)), threads)
    return proved, weights


@compiled
def _prove_each(
    pair: Pair, rows: Ints, supports: Ints, system: _System, proved: Mask, weights: Floats
) -> None:
    for q in range(len(rows)):
        count = 0
        for place in range(supports.shape[1]):
            if supports[q, place] >= 0 and supports[q, place] != rows[q]:
                system.places[count] = place
                count += 1
        anchor, moves = 0, 0
        while count:
            _set_up(pair, rows[q], supports[q], system, count, anchor)
            _eliminate(system, count)
            solved, heaviest = _solve(system, count), _heaviest(system, count)
            if system.weights[anchor] < _ANCHOR_SHARE * system.weights[heaviest]:
                anchor, moves = heaviest, moves + 1
                if moves <= 4:
                    continue
            elif solved:
                proved[q] = _has_margin(system, count)
                for s in range(count):
                    weights[q, system.places[s]] = system.weights[s]
                break
            count, anchor = _without_dust(system, count), 0


@inlined
def _set_up(pair: Pair, i: int, support: Ints, system: _System, count: int, anchor: int) -> None:
    size = len(pair.columns)
    for k in range(size):
        system.origin[k] = pair.X[support[system.places[anchor]], pair.columns[k]]
        system.target[k] = pair.X[i, pair.columns[k]] - system.origin[k]
    system.target[size] = 1.0
    for s in range(count):
        j = support[system.places[s]]
        side = float(pair.signs[i] * pair.signs[j])
        for k in range(size):
            system.lines[s, k] = side * (pair.X[j, pair.columns[k]] - system.origin[k])
        system.lines[s, size] = side


@inlined
def _heaviest(system: _System, count: int) -> int:
    heaviest = 0
    for s in range(count):
        if system.weights[s] > system.weights[heaviest]:
            heaviest = s
    return heaviest


@inlined
def _eliminate(system: _System, count: int) -> None:
    """Gaussian elimination: each line is cleared in the pivot equations of the earlier ones."""
    factors, mixing, units = system.factors, system.mixing, system.scratch
    for k in range(len(units)):
        largest = 1e-300
        for s in range(count):
            largest = max(largest, abs(system.lines[s, k]))
        units[k] = 1 / largest
    for s in range(count):
        copy(factors[s], system.lines[s])
        fill(mixing[s], 0.0)
        mixing[s, s] = 1.0
        for t in range(s):
            if system.pivots[t] >= 0:
                share = factors[s, system.pivots[t]] / factors[t, system.pivots[t]]
                add_multiple(factors[s], -share, factors[t])
                add_multiple(mixing[s, : t + 1], -share, mixing[t])
                factors[s, system.pivots[t]] = 0.0
        system.pivots[s], largest = -1, 0.0
        for k in range(len(units)):
            if abs(factors[s, k]) * units[k] > largest:
                system.pivots[s], largest = k, abs(factors[s, k]) * units[k]


@inlined
def _solve(system: _System, count: int) -> bool:
    """Find the weights, refining them if need be. True if they are a solution, and none is < 0."""
    weights, residual = system.weights[:count], system.residual
    fill(weights, 0.0)
    copy(residual, system.target)
    for _ in range(3):
        for s in range(count):
            if system.pivots[s] >= 0:
                amount = residual[system.pivots[s]] / system.factors[s, system.pivots[s]]
                add_multiple(residual, -amount, system.factors[s])
                add_multiple(weights[: s + 1], amount, system.mixing[s])
        if _measure(system, count):
            return True
    return False


@inlined
def _measure(system: _System, count: int) -> bool:
    """The check itself: it reads only the lines and the weights."""
    holds = True
    for s in range(count):
        holds &= system.weights[s] >= 0
    for k in range(len(system.residual)):
        residual, terms, moved = system.target[k], abs(system.target[k]), 1.0
        for s in range(count):
            term = system.weights[s] * system.lines[s, k]
            residual -= term
            terms += abs(term)
            moved += abs(system.weights[s]) if term != 0 else 0.0
        rounding = EPSILON * moved * abs(system.origin[k])
        system.residual[k], system.terms[k], system.rounding[k] = residual, terms, rounding
        holds &= abs(residual) <= min(_RESIDUAL * terms + 4 * rounding, TOLERANCE / 10 * terms)
        holds &= terms < np.inf
    return holds


@inlined
def _has_margin(system: _System, count: int) -> bool:
    """Whether the weight on the other class is far more than noise in the data could give it."""
    slopes, margin = system.scratch, 0.0  # the slopes of that weight in each equation's side
    fill(slopes, 0.0)
    for s in range(count - 1, -1, -1):
        margin += system.weights[s] if system.lines[s, -1] < 0 else 0.0
        if system.pivots[s] >= 0:
            opposite = 0.0
            for t in range(s + 1):
                opposite += system.mixing[s, t] if system.lines[t, -1] < 0 else 0.0
            pivot = system.factors[s, system.pivots[s]]
            slopes[system.pivots[s]] = (opposite - dot(slopes, system.factors[s])) / pivot
    terms, rounding = 0.0, 0.0
    for k in range(len(slopes)):
        terms += abs(slopes[k]) * system.terms[k]
        rounding += abs(slopes[k]) * (abs(system.residual[k]) + system.rounding[k])
    # A small margin may be a tie that was broken on the data's way here, so it is asked for more.
    allowed = _LEAST_MARGIN if margin < _WIDE_MARGIN else 64 * EPSILON
    return margin > allowed * terms + 64 * rounding


@inlined
def _without_dust(system: _System, count: int) -> int:
    """Leave out the rows whose weight may be a rounded zero. 0 if there is none to leave out."""
    left, total = 0, system.terms[-1]
    for s in range(count):
        if system.weights[s] > _DUST * total:
            system.places[left] = system.places[s]
            left += 1
    return left if left < count else 0
