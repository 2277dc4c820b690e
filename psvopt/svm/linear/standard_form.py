"""Any problem as one like a classifier's: with penalties, a total of 0, and targets near 1."""

import math
from typing import Any, NamedTuple

import numpy as np

from psvopt._base.arrays import EPSILON, Floats, Matrix, dense
from psvopt._base.rows import moved, origin_of
from psvopt.data.containers import with_points
from psvopt.data.kernel_blocks import squared_lengths
from psvopt.proofs.margins.dual import Dual
from psvopt.proofs.margins.machine import Machine
from psvopt.svm.linear.table import Table

SURPLUS = 1 + 4 * EPSILON  # of a total, since the check can take some away but add nothing
_NARROWEST_MARGIN = 1e-14  # of a feature's spread; below it, floats cannot tell the classes apart
_TYPICAL = 1000  # rows


class StandardForm(NamedTuple):
    """The model and multipliers are `scale` times the table's, and the intercept `shift` more."""

    table: Table
    scale: float = 1.0
    shift: float = 0.0


def standard_form(X: Matrix, dual: Dual, threads: int, failed: Machine | None) -> StandardForm:
    """For one class, a machine that has `failed` the check tells the scale better."""
    origin, scale, shift = origin_of(X), 1.0, 0.0
    if dual.penalties is None:
        dual = Dual(dual.signs, _prohibitive_cost(X, origin))
    elif dual.total:
        X, dual, scale = _without_total(X, dual, origin, failed)
        origin = origin_of(X)
    elif not dual.is_classifier:
        some = dual.on(np.arange(0, len(dual.signs), len(dual.signs) // _TYPICAL + 1)).p
        shift = float(np.median(some))
        scale = _power_of_two(np.median(abs(some - shift)) or abs(dual.p - shift).max())
        targets: Any = dual.signs * (-shift / scale)
        targets += dual.targets / scale
        dual = Dual(dual.signs, np.asarray(dual.penalties) / scale, targets)
    return StandardForm(Table(X, dual, origin, threads), scale, shift)


def _prohibitive_cost(X: Matrix, origin: Floats) -> float:
    """A C that no multiplier of the hard margin reaches."""
    spreads = dense(abs(moved(X[:: X.shape[0] // _TYPICAL + 1], origin)).max(axis=0))
    return float((_NARROWEST_MARGIN * spreads[spreads > 0].min(initial=1.0)) ** -2)


def _without_total(
    X: Matrix, dual: Dual, origin: Floats, failed: Machine | None
) -> tuple[Matrix, Dual, float]:
    """A row of zeros takes up one class's total, with a target so high that it pays its penalty.

    No optimal normal is longer than that of multipliers in proportion to their penalties. Where
    that bound is far too high, it swamps the objective.
    """
    costs = dual.costs()
    if failed:
        scores = X @ failed.normal
        scale, highest = _power_of_two(scores.std()), abs(scores).max()
    else:
        some = moved(X[:: len(costs) // _TYPICAL + 1], origin)
        spread = math.sqrt(squared_lengths(some).mean())
        length = np.linalg.norm(costs @ X) / costs.sum() + spread / math.sqrt(len(costs))
        scale = _power_of_two(dual.total * length * spread)
        highest = dual.total * length * math.sqrt(squared_lengths(X).max())
    rows = with_points(X, np.zeros((1, X.shape[1])))
    targets = np.append(0 * costs, 2 * highest / scale + 1)
    costs = np.append(costs, SURPLUS * dual.total)
    return rows, Dual(np.append(dual.signs, -1), costs / scale, targets), scale


def _power_of_two(size: float) -> float:
    """One near `size`, by which scaling is exact."""
    return math.ldexp(0.5, math.frexp(size)[1])
