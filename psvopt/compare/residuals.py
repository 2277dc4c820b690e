"""How far a solver's raw answer is from a proof, by the measures at which solvers stop.

The check allows nothing where a row's terms are zero, so it refuses an interior point for a
violation of 1e-15. Here each residual is set against 1 plus its terms. A distance proves nothing.
"""

import numpy as np

from psvopt._base.arrays import Floats, Matrix
from psvopt.modeling.problem import Problem

NO_BOUND = 1e20  # solvers and MPS files take a bound of this size for none


def of_optimum(problem: Problem, x: Floats, duals: Floats) -> float:
    """The largest of the primal residual, the dual residual and the duality gap."""
    y, gradient = problem.sign * duals, problem.sign * problem.gradient(x)
    reduced = gradient - problem.A.T @ y
    terms = abs(gradient) + abs(problem.A.T) @ abs(y)
    from_rows, wrong_duals = _support(y, problem.row_lower, problem.row_upper)
    from_bounds, wrong_costs = _support(reduced, problem.lower, problem.upper)
    primal, dual = float(gradient @ x), from_rows + from_bounds
    return _largest(
        of_point(problem, x),
        wrong_duals / (1 + abs(y)),
        wrong_costs / (1 + terms),
        abs(primal - dual) / (1 + abs(primal) + abs(dual)),
    )


def of_point(problem: Problem, x: Floats) -> float:
    rows = _beyond(problem.A @ x, problem.row_lower, problem.row_upper)
    columns = _beyond(x, problem.lower, problem.upper)
    return _largest(rows / (1 + abs(problem.A) @ abs(x)), columns / (1 + abs(x)))


def of_ray(problem: Problem, ray: Floats) -> float:
    """The largest violation along the ray, for each unit that it gains."""
    rows = _beyond(problem.A @ ray, _recession(problem.row_lower), _recession(problem.row_upper))
    columns = _beyond(ray, _recession(problem.lower), _recession(problem.upper))
    curves: Matrix = 0.0 if problem.Q is None else abs(problem.Q @ ray)
    return _per_gain(_largest(rows, columns, curves), -problem.sign * float(problem.c @ ray))


def of_multipliers(problem: Problem, y: Floats) -> float:
    """The largest weight on a bound that is not there, for each unit of the contradiction."""
    demanded, wrong_rows = _support(y, problem.row_lower, problem.row_upper)
    spared, left_over = _support(-(problem.A.T @ y), problem.lower, problem.upper)
    return _per_gain(_largest(wrong_rows, left_over), demanded + spared)


def _support(weights: Floats, lower: Floats, upper: Floats) -> tuple[float, Floats]:
    """The weighted sum of the bounds that the signs name, and the weights that name none."""
    named = np.where(weights > 0, lower, upper)
    named = np.where(abs(named) < NO_BOUND, named, np.inf)
    return float(weights @ np.nan_to_num(named, posinf=0)), np.where(
        np.isinf(named), abs(weights), 0.0
    )


def _recession(bounds: Floats) -> Floats:
    return np.where(np.isfinite(bounds), 0.0, bounds)


def _beyond(values: Floats, lower: Floats, upper: Floats) -> Floats:
    return np.maximum(np.maximum(lower - values, values - upper), 0)


def _per_gain(violation: float, gain: float) -> float:
    return min(violation / gain, 1.0) if gain > 0 else 1.0


def _largest(*parts: Floats | float) -> float:
    """At most 1, which also stands for an overflow."""
    return float(np.fmin(np.max(np.hstack(parts), initial=0), 1))
