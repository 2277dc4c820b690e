"""Rows with thousands of columns: coordinate descent, and where it stalls, interior points."""

from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from psvopt._base.arrays import Floats, Matrix
from psvopt.proofs.margins.dual import Dual
from psvopt.solving.caller import Deadline
from psvopt.svm.linear.descent import Iterate, descend, margins_of
from psvopt.svm.linear.interior import solve_interior
from psvopt.svm.linear.newton import MAX_DENSE, MAX_TO_FACTOR
from psvopt.svm.linear.problem import Solver

_LEAST_PATIENCE, _MOST_PATIENCE = 25, 250  # rounds of descent, in which the gap has to halve
_FLOPS_A_VALUE = 2000  # of factoring, for each value of the rows, that a round is worth
_SPARE_ROWS = 300
_LEAST_GAP = 1e-13  # below which the check's allowances for rounding decide
_LAYERS = 32  # of rows by their margins, which are merged apart since the start may be poor


def solve_wide(
    X: Matrix, dual: Dual, guess: object, tol: float, is_hard: bool, deadline: Deadline
) -> tuple[Floats, Floats]:
    """Descent may stall for about as long as the interior-point method would take.

    A hard margin that stalls most likely does not exist, and gets less time.
    """
    tol = max(tol, _LEAST_GAP)
    costs, best, halved, stalled = dual.costs(), None, np.inf, 0
    for found in descend(X, dual, tol):
        deadline.require_time()
        best = min(best or found, found, key=lambda it: it.gap)
        halved, stalled = (best.gap, 0) if best.gap < halved / 2 else (halved, stalled + 1)
        size = 2 * int(((found.alpha > 0) & (found.alpha < costs)).sum()) + _SPARE_ROWS
        patience = _LEAST_PATIENCE + min(size, *X.shape) ** 3 // (_FLOPS_A_VALUE * X.size + 1)
        if best.gap <= tol or stalled > min(patience, _MOST_PATIENCE / (10 if is_hard else 1)):
            break
    assert best
    if best.gap <= tol:
        return best.model, best.alpha
    solver = partial(solve_interior, deadline=deadline, error=tol / 10)
    return _by_band(X, dual, best, size, MAX_DENSE if is_hard else MAX_TO_FACTOR, solver)


def _by_band(
    X: Matrix, dual: Dual, start: Iterate, size: int, most: int, solver: Solver
) -> tuple[Floats, Floats]:
    """The band method on sparse rows, with a band of `size` rows that doubles up to `most`."""
    (model, alpha, _), (costs, targets), signs = start, dual.at(), dual.signs
    entries, lacks = np.arange(len(signs)), targets - margins_of(X, dual, model)
    groups = 2 * (lacks.argsort().argsort() * _LAYERS // len(signs)) + (signs > 0)
    while min(size := size if 2 * size < len(signs) else len(signs), *X.shape) <= most:
        groups = 2 * groups + (lacks > 0)
        band = np.argsort(abs(lacks))[:size]
        groups[band] = -1 - band
        _, firsts, groups = np.unique(groups, return_index=True, return_inverse=True)
        weights: Any = np.bincount(groups, costs)
        shares = costs / weights[groups]
        means = sparse.csr_array((shares, (groups, entries % X.shape[0])))
        merged = Dual(signs[firsts], weights, np.bincount(groups, shares * targets).astype(float))
        model, totals = solver(means @ X, merged, None)
        alpha, lacks = costs * (totals / weights)[groups], targets - margins_of(X, dual, model)
        is_wrong = (shares < 1) & np.where(lacks > 0, alpha < costs, alpha > 0)
        if not is_wrong.any():
            break
        size *= 2
    return model, alpha
