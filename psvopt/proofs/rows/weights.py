"""The weights that belong to a support. Nothing here is trusted: drops.py checks what comes out.

A stored proof names only the rows of each support. They are independent, so their weights are
unique, and one linear system gives them. No row is ever added to a support.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from psvopt._base.arrays import Floats, Ints
from psvopt._base.compiled import compiled, inlined
from psvopt._base.loops import add_multiple, dot, fill
from psvopt.proofs.rows.drops import ANCHOR_SHARE, Sums, Weights, equations_hold, side_of
from psvopt.proofs.rows.pair import Pair

_ROUNDED_ZERO = 1e-11  # of all the weight
_REFINEMENTS = 3
_MOST_ANCHORS = 5


class _System(NamedTuple):
    """Scratch for one support: a line for each of its rows, and an entry for each equation."""

    places: NDArray[np.int64]  # of the lines in the support
    pivots: NDArray[np.int64]
    factors: Floats  # the lines after elimination
    mixing: Floats  # factors = mixing @ lines
    units: Floats
    sums: Sums


def weights_of(pair: Pair, rows: Ints, supports: Ints) -> Weights:
    """All zero for a row that is no combination of its support."""
    (count, width), size = supports.shape, len(pair.columns) + 1
    weights = Weights(np.zeros((count, width)), np.zeros(count, np.int64), np.zeros((count, size)))
    places, pivots = np.zeros((2, width), np.int64)
    units, *sums = np.zeros((4, size))
    factors, mixing = np.zeros((width, size)), np.zeros((width, width))
    system = _System(places, pivots, factors, mixing, units, Sums(*sums))
    _evaluate_each(pair, rows, supports, system, weights)
    return weights


@compiled
def _evaluate_each(
    pair: Pair, rows: Ints, supports: Ints, system: _System, weights: Weights
) -> None:
    for q in range(len(rows)):
        i, support, values, count = rows[q], supports[q], weights.values[q], 0
        for place in range(len(support)):
            if support[place] >= 0 and support[place] != i:
                system.places[count] = place
                count += 1
        anchor, anchors_tried = system.places[0], 1
        while count:
            _eliminate(pair, i, support, support[anchor], system, count)
            solved = _solve(pair, i, support, support[anchor], system, count, values)
            heaviest = _heaviest(values)
            if values[anchor] < ANCHOR_SHARE * values[heaviest]:
                anchor, anchors_tried = heaviest, anchors_tried + 1
                if anchors_tried <= _MOST_ANCHORS:
                    continue
            elif solved:
                weights.anchors[q] = anchor
                _slopes(pair, i, support, system, count, weights.slopes[q])
                break
            count = _without_zeros(system, count, values)
            anchor = system.places[0]
            fill(values, 0.0)


@inlined
def _eliminate(pair: Pair, i: int, support: Ints, anchor: int, system: _System, count: int) -> None:
    """Gaussian elimination: each line is cleared in the pivot equations of the earlier ones."""
    factors, mixing, units, size = system.factors, system.mixing, system.units, len(pair.columns)
    fill(units, 1e-300)
    for s in range(count):
        j = support[system.places[s]]
        side = factors[s, size] = side_of(pair, i, j)
        for k in range(size):
            factors[s, k] = side * (pair.X[j, pair.columns[k]] - pair.X[anchor, pair.columns[k]])
            units[k] = max(units[k], abs(factors[s, k]))
    for k in range(size + 1):
        units[k] = 1 / units[k] if k < size else 1.0
    for s in range(count):
        fill(mixing[s], 0.0)
        mixing[s, s] = 1.0
        for t in range(s):
            if system.pivots[t] >= 0:
                share = factors[s, system.pivots[t]] / factors[t, system.pivots[t]]
                add_multiple(factors[s], -share, factors[t])
                add_multiple(mixing[s, : t + 1], -share, mixing[t])
                factors[s, system.pivots[t]] = 0.0
        system.pivots[s], largest = -1, 0.0
        for k in range(size + 1):
            if abs(factors[s, k]) * units[k] > largest:
                system.pivots[s], largest = k, abs(factors[s, k]) * units[k]


@inlined
def _solve(
    pair: Pair, i: int, support: Ints, anchor: int, system: _System, count: int, values: Floats
) -> bool:
    """Fill in the weights, refining them if need be. True if they solve, and none is below 0."""
    residual = system.sums.residual
    fill(values, 0.0)
    equations_hold(pair, i, support, values, anchor, system.sums)
    for _ in range(_REFINEMENTS):
        for s in range(count):
            if system.pivots[s] >= 0:
                amount = residual[system.pivots[s]] / system.factors[s, system.pivots[s]]
                add_multiple(residual, -amount, system.factors[s])
                for t in range(s + 1):
                    values[system.places[t]] += amount * system.mixing[s, t]
        if equations_hold(pair, i, support, values, anchor, system.sums):
            is_from_zero = True
            for place in range(len(values)):
                is_from_zero &= values[place] >= 0
            return is_from_zero
    return False


@inlined
def _heaviest(values: Floats) -> int:
    heaviest = 0
    for place in range(len(values)):
        if values[place] > values[heaviest]:
            heaviest = place
    return heaviest


@inlined
def _slopes(pair: Pair, i: int, support: Ints, system: _System, count: int, slopes: Floats) -> None:
    """The transposed system, by back substitution."""
    for s in range(count - 1, -1, -1):
        if system.pivots[s] >= 0:
            other = 0.0
            for t in range(s + 1):
                if side_of(pair, i, support[system.places[t]]) < 0:
                    other += system.mixing[s, t]
            pivot = system.factors[s, system.pivots[s]]
            slopes[system.pivots[s]] = (other - dot(slopes, system.factors[s])) / pivot


@inlined
def _without_zeros(system: _System, count: int, values: Floats) -> int:
    """Leave out the rows whose weight may be a rounded zero. 0 if there is none to leave out."""
    left, total = 0, system.sums.terms[-1]
    for s in range(count):
        if values[system.places[s]] > _ROUNDED_ZERO * total:
            system.places[left] = system.places[s]
            left += 1
    return left if left < count else 0
