"""The residuals of a solver's own answer, by the measures at which solvers stop.

Each is set against 1 plus its terms, and lies between 0 and 1. A residual proves nothing.
"""

import numpy as np

from psvopt._base.arrays import Floats
from psvopt.modeling.problem import Problem

NO_BOUND = 1e20  # solvers and MPS files take a bound of this size for none


def of_point(problem: Problem, x: Floats) -> float:
    """The primal residual."""
    values, (lower, upper) = _with_rows(problem, x), _limits(problem)
    terms = np.append(abs(problem.A) @ abs(x), abs(x))
    return _largest(np.maximum(lower - values, values - upper) / (1 + terms))


def of_duals(problem: Problem, x: Floats, duals: Floats) -> tuple[float, float]:
    """The dual residual and the duality gap."""
    y, gradient = problem.sign * duals, problem.sign * problem.gradient(x)
    terms = np.append(abs(y), abs(gradient) + abs(problem.A.T) @ abs(y))
    primal, (dual, violations) = float(gradient @ x), _dual_objective(problem, gradient, y)
    gap = abs(primal - dual) / (1 + abs(primal) + abs(dual))
    return _largest(violations / (1 + terms)), _largest(gap)


def of_ray(problem: Problem, ray: Floats) -> float:
    """The largest violation along the ray, for each unit that it gains."""
    change, (lower, upper) = _with_rows(problem, ray), _limits(problem)
    blocked = change[np.isfinite(np.where(change > 0, upper, lower))]
    violations = blocked if problem.Q is None else np.append(blocked, problem.Q @ ray)
    gain = -problem.sign * float(problem.c @ ray)
    return _largest(abs(violations) / gain) if gain > 0 else 1.0


def of_multipliers(problem: Problem, y: Floats) -> float:
    """The largest weight on a bound that is not there, for each unit of the contradiction."""
    gain, violations = _dual_objective(problem, np.zeros(problem.shape[1]), y)
    return _largest(violations / gain) if gain > 0 else 1.0


def _dual_objective(problem: Problem, costs: Floats, y: Floats) -> tuple[float, Floats]:
    """The weighted sum of the limits that the signs name, and the weights that name none."""
    weights = np.append(y, costs - problem.A.T @ y)
    named = np.where(weights > 0, *_limits(problem))
    exists = abs(named) < NO_BOUND
    return float(weights[exists] @ named[exists]), np.where(exists, 0.0, abs(weights))


def _with_rows(problem: Problem, x: Floats) -> Floats:
    return np.append(problem.A @ x, x)


def _limits(problem: Problem) -> tuple[Floats, Floats]:
    return np.append(problem.row_lower, problem.lower), np.append(problem.row_upper, problem.upper)


def _largest(values: Floats | float) -> float:
    """At most 1, which also stands for an overflow."""
    return float(np.fmin(np.max(values, initial=0), 1))
