"""Dual coordinate descent, whose step costs one row. It suits text, and other rows of few ties.

See Hsieh et al., "A Dual Coordinate Descent Method for Large-scale Linear SVM". Here the intercept
is free: it is the multiplier of ``sum(b) = 0`` in an augmented Lagrangian of weight `rho`. A column
that is far larger than most would slow every step, so it is shrunk, and its weight found likewise.
Each step repeats a share of its entry's last one, and every few sweeps are extrapolated.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from psvopt._base.arrays import Floats, Matrix, scaled
from psvopt._base.rows import arrays_of
from psvopt._native import descent
from psvopt.proofs.margins.dual import Dual
from psvopt.svm.intercepts import best_intercept

_RHO = 0.03  # of a typical row's squared length
_LARGE = 25  # times the mean square of a typical column's values
_RARE = 3  # typical rows, whose squares a rare column's may add up to
_A_ROUND = 30  # by which the gap is to fall before all rows are looked at again
_SWEEPS_A_ROUND = 50
_VALUES_A_ROUND = 2**28  # about a second, after which Ctrl-C and the deadline are heard
_ROUNDING = 1e-14


class Iterate(NamedTuple):
    model: Floats
    alpha: Floats
    gap: float


def margins_of(X: Matrix, dual: Dual, model: Floats) -> Floats:
    return np.asarray(dual.signs * np.resize(X @ model[:-1] + model[-1], len(dual.signs)), float)


def descend(X: Matrix, dual: Dual, tol: float) -> Iterator[Iterate]:
    """The result of each round, which aims no lower than a relative gap of `tol`."""
    signs, (costs, targets) = dual.signs, dual.at()
    X, units, squares = _shrunk(X, float(np.median(costs)))
    large, model = np.flatnonzero(units < 1), np.zeros(len(units))
    squares = np.resize(squares, len(signs))
    entries = np.column_stack([signs, costs, targets, squares, np.zeros((len(signs), 4))])
    rho, alpha = max(_RHO * float(np.median(squares)), 1 / costs.sum()), entries[:, 4]
    carry = 1 - units[large] ** 2
    state = descent.Descent(arrays_of(X), X.shape[0], entries, model, rho, large, carry)
    active, goal = np.arange(len(signs)), np.inf
    while True:
        state.run(active, goal, min(_SWEEPS_A_ROUND, _VALUES_A_ROUND // (X.size + 1) + 2))
        if not ((alpha > 0) & (alpha < costs)).any():  # nothing holds the intercept
            model[-1] = best_intercept(X @ model[:-1], dual)
        margins = margins_of(X, dual, model)
        found, objective, gap = _stretched(units * model, margins, alpha, costs, targets)
        imbalance = abs(state.surplus) * (1 + abs(model[-1])) + state.drift
        gap = (gap + imbalance) / objective
        yield Iterate(found, alpha.copy(), gap)
        lacks = targets - margins
        errors = np.where(lacks > 0, lacks * (alpha < costs), -lacks * (alpha > 0))
        reach = errors.max() + _SWEEPS_A_ROUND * state.motion
        active = np.flatnonzero(abs(lacks) <= reach)
        goal = costs @ np.maximum(lacks, 0) - alpha @ lacks + imbalance
        goal *= max(1 / _A_ROUND, tol / gap / 2)


def _shrunk(X: Matrix, cost: float) -> tuple[Matrix, Floats, Floats]:
    """The rows with no large column, the columns' factors and a 1, and the rows' squared lengths.

    A column does not slow the steps if it is rare, or if the cost is low enough.
    """
    ones, counts = np.ones(X.shape[0]), X.shape[0]
    if sparse.issparse(X):
        counts = np.bincount(X.indices, minlength=X.shape[1])
        cells = sparse.csr_array((X.data**2, X.indices, X.indptr), X.shape)
    else:
        cells = X**2
    squares = ones @ cells / counts
    typical = np.median(squares[squares > 0]) if (squares > 0).any() else 0.0
    typical = np.maximum(typical, (_RARE * typical * X.size / len(ones) + 1 / cost) / counts)
    units = np.where(squares > _LARGE * typical, np.sqrt(typical / squares), 1)
    return scaled(X, ones, units) if units.min() < 1 else X, np.append(units, 1), cells @ units**2


def _stretched(
    model: Floats, margins: Floats, alpha: Floats, costs: Floats, targets: Floats
) -> tuple[Floats, float, float]:
    """A multiple of the model, its objective, and the gap but for the multipliers' imbalance.

    Where the costs are high, it pays to scale the model until no free margin falls short of 1.
    """
    options, square = [], model[:-1] @ model[:-1] / 2
    least = float(margins.min(initial=1.0, where=(margins > 0.5) & (alpha < costs)))
    for scale in (1.0, 1 / least + _ROUNDING):
        lacks = targets - scale * margins
        loss = costs @ np.maximum(lacks, 0)
        gap = loss - alpha @ lacks + (scale - 1) ** 2 * square
        options.append((scale * model, float(scale**2 * square + loss), float(gap)))
    return min(options, key=lambda it: it[1])
