"""A good guess at the optimum, by Newton's method on hinges that are rounded off.

With many rows the objective is nearly quadratic, so a few passes improve on any sample.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import lapack

from psvopt._base.arrays import Floats
from psvopt.svm.linear.newton import cholesky
from psvopt.svm.linear.table import Table

_MAX_PASSES = 30
_MIN_SMOOTHING = 1e-4
_MAX_SMOOTHING = 0.5
# The search ends at a step that moves the near rows by less than this share of the smoothing.
_SETTLED, _ROUGHLY_SETTLED = 0.2, 0.35
_LARGE = 2**22  # values, from which a pass costs more than a band that has to be solved again
_DAMPING = 1e-3
_REACH = 3.0  # margins, the most by which one weight's step moves a row with a rare value


class Estimate(NamedTuple):
    model: Floats
    distances: np.ndarray  # of the rows from their margins, under nearly that model
    is_settled: bool


def improved(table: Table, guess: Floats | None, near: int, is_sample: bool = False) -> Estimate:
    """The smoothing is lowered until it covers about `near` rows."""
    centred, (signs, _, targets, *_) = table.typical
    units = np.sqrt(1 + centred**2 @ table.precisions)
    typical = np.column_stack([centred, np.ones(len(centred))]) * (signs / units)[:, None]
    rank = min(len(typical) * near // table.count, len(typical) - 1)

    def wanted(model: Floats) -> float:
        distance = np.partition(abs(typical @ model - targets / units), rank)[rank]
        return float(distance.clip(_MIN_SMOOTHING, _MAX_SMOOTHING))

    model = np.zeros(table.width + 1) if guess is None else guess
    smoothing = 1.5 if guess is None else wanted(model)
    settled = _ROUGHLY_SETTLED if is_sample or table.X.size > _LARGE else _SETTLED
    spread = typical.T @ typical / len(typical)
    # Often no row of a rare category is near its margin, and nothing else would limit its step.
    values = np.append(np.nan_to_num(table.rare_sizes[1] / table.rare_sizes[0]), 0)
    least, step, descent = np.inf, np.zeros(len(model)), 0.0
    for _ in range(_MAX_PASSES):
        trial = model + step
        found, loss, slope = table.score(trial, smoothing)
        objective = loss + float(trial[:-1] @ trial[:-1]) / 2
        if least < np.inf and not objective < least:
            # The least of a parabola with the slope and the two values that are known.
            share = float(np.fmax(np.divide(descent, objective - least + descent) / 2, 0.05))
            step, descent = share * step, share * descent
            continue
        model, distances, least = trial, found, objective
        if 2 * np.count_nonzero(distances < smoothing) < near:  # a band holds all rows that count
            return Estimate(model, distances, True)
        slope[:-1] -= model[:-1]
        curvature, weight = _curvature(table, distances, smoothing, near, spread)
        curvature += np.diag(abs(slope) * values / _REACH)
        step = lapack.dpotrs(cholesky(curvature), slope)[0]
        if np.isnan(descent := float(step @ slope)):
            break
        if descent < (settled * smoothing) ** 2 * weight:
            if smoothing <= 2 * (target := wanted(model + step)):
                return Estimate(model + step, distances, True)
            smoothing, least = max(smoothing / 4, target), np.inf
    return Estimate(model, distances, False)


def _curvature(
    table: Table, distances: np.ndarray, smoothing: float, near: int, spread: Floats
) -> tuple[Any, Any]:
    """With a little of `spread`, for the directions that none of the near rows has."""
    rows = np.flatnonzero(abs(distances) < smoothing)
    most = min(2 * near, 1000 + 150 * table.width)
    curvature, weight = (it / (2 * smoothing) for it in table.curvature(rows, most))
    curvature += _DAMPING * (weight or table.costs.max()) * spread
    return curvature + np.diag(np.append(np.ones(table.width), 0)), weight
