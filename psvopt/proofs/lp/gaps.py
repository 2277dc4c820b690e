"""The duality gap of a point and duals that meet the optimality conditions term by term.

Far along a flat direction every term is huge, so a residual that is small beside its own terms
can be as large as the objective. The gap is therefore set against the objective itself.
"""

from typing import NamedTuple

import numpy as np

from psvopt._base.arrays import EPSILON, Floats
from psvopt.modeling.problem import Problem
from psvopt.proofs.certificates import Refusal
from psvopt.proofs.lp.residuals import MARGIN, NO_BOUND, TOLERANCE, Rows

_CURVATURE_MARGIN = 1e3  # below MARGIN, since honest kernel QPs cancel many digits too
_ROUNDING = 1e-13  # of a sum, relative to its terms
_SOLVER_NOISE = 1e-11  # what a solve in floats leaves of a reduced cost, relative to its terms


class Conditions(NamedTuple):
    """The optimality conditions of a minimisation. `y`, `sides` and `slack` are by active row."""

    x: Floats
    y: Floats
    sides: Floats
    slack: Floats
    gradient: Floats
    curvature: Floats  # |Q| |x|
    columns: Rows  # A'y, with the terms of each reduced cost


def require_small_gap(problem: Problem, at: Conditions) -> None:
    x, lengths, terms = at.x, abs(at.x), at.columns.size
    reduced = at.gradient - at.columns.activity
    costs = abs(reduced)
    if problem.Q is not None:
        _require_no_hidden_cost(problem, at)
        costs = np.maximum(costs - (at.columns.residual + EPSILON) * at.curvature, 0)
        terms = terms - at.curvature
    # A reduced cost acts over the way to its bound. One of noise acts only on the point itself.
    way = abs(x - np.where(reduced > 0, problem.lower, problem.upper))
    is_real = (costs > _SOLVER_NOISE * terms) & (way < NO_BOUND)
    gap = float(abs(at.y) @ at.slack + costs @ np.where(is_real, way, np.minimum(way, lengths)))
    rounding = EPSILON * float(terms @ lengths)

    linear, offset = problem.sign * (problem.c @ x), problem.sign * problem.offset
    objective = float(linear + at.gradient @ x) / 2
    allowed = min(abs(objective), abs(objective + offset)) / MARGIN
    if gap + rounding <= allowed:
        return
    # The objective may be small because the problem's own constants cancel, or all but zero.
    at_bounds = (costs * lengths)[way <= TOLERANCE * lengths].sum()
    allowed += _ROUNDING * (abs(at.y) @ abs(at.sides) + at_bounds + abs(objective - linear))
    unit = min(at.columns.size.max(initial=0), 1)
    allowed += min(unit / MARGIN, _SOLVER_NOISE * (at.columns.size @ lengths))
    if not gap + rounding <= allowed:
        doubtful = not gap > allowed + 8 * rounding
        amount = f"may be {gap + rounding:.3g}" if doubtful else f"is {gap:.3g}"
        value = problem.sign * (objective + offset)
        reason = f"the duality gap {amount}, beside an objective of {value:.3g}"
        raise Refusal(reason, (gap + rounding) / (gap + rounding + abs(objective)), doubtful)


def _require_no_hidden_cost(problem: Problem, at: Conditions) -> None:
    """The part of the gap that the terms of ``Qx`` can hide, where they cancel."""
    pulled = at.columns.size > at.curvature
    pulled |= (problem.c != 0) | (at.columns.activity != 0)
    hidden = (at.columns.residual + EPSILON) * (at.curvature @ abs(at.x))
    linear = problem.sign * problem.c @ at.x
    size = abs(linear) + abs(at.gradient @ at.x - linear)
    if problem.c.any() and at.curvature[pulled].any() and not _CURVATURE_MARGIN * hidden <= size:
        reason = "the terms of Qx cancel, and may hide a cost"
        raise Refusal(reason, at.columns.residual, doubtful=True)
