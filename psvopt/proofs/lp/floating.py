"""The check in floats. A claim is a few systems of inequalities, and a gain above the noise."""

import numpy as np

from psvopt._base.arrays import EPSILON, Floats, Ints, Mask, Matrix, unit_scaled
from psvopt.modeling.problem import Problem
from psvopt.proofs.certificates import Certificate, Optimal, Refusal, Unbounded
from psvopt.proofs.lp import reasons
from psvopt.proofs.lp.gaps import Conditions, require_small_gap
from psvopt.proofs.lp.residuals import (
    MARGIN,
    SMALLEST_PRODUCT,
    TOLERANCE,
    Inequalities,
    Rows,
    finite_or_zero,
    require_within,
    rows_of,
)

_FAR = 1e9  # a bound from this size on is often written for infinity


def require_proof(problem: Problem, certificate: Certificate) -> float:
    """Refuse a certificate that does not prove its claim. Return its largest residual."""
    with np.errstate(all="ignore"):
        if isinstance(certificate, Optimal):
            return _require_optimal(problem, certificate.x, problem.sign * certificate.duals)
        if isinstance(certificate, Unbounded):
            x = certificate.x
            rows = _require_feasible(problem, x, is_at(x, problem.lower) | is_at(x, problem.upper))
            return max(rows.residual, _require_ray(problem, certificate.ray))
        return _require_infeasible(problem, certificate.multipliers)


def is_at(x: Floats, bound: Floats) -> Mask:
    return abs(x - bound) <= TOLERANCE * abs(x)


def recession(bounds: Floats) -> Floats:
    """The bounds that a direction must keep: zero where a point has a finite one."""
    return np.where(np.isfinite(bounds), 0.0, bounds)


def _require_feasible(problem: Problem, x: Floats, on_a_bound: Mask) -> Rows:
    outside, residual = np.maximum(problem.lower - x, x - problem.upper), 0.0
    if outside.max(initial=0) > 0:
        relative = np.where(outside > 0, outside / abs(x), 0.0)
        residual, j = float(relative.max()), int((relative > TOLERANCE).argmax())
        if residual > TOLERANCE:
            raise Refusal(f"{reasons.bound_broken(problem, j)} by {outside[j]:.3g}")
    fixed_by_data = on_a_bound if problem.Q is None else on_a_bound | (problem.Q.diagonal() != 0)
    system = Inequalities(
        problem.A, problem.row_lower, problem.row_upper, lambda i: reasons.row_broken(problem, i)
    )
    rows = require_within(system, x, fixed_by_data.astype(float))
    return rows._replace(residual=residual) if residual > rows.residual else rows


def _require_ray(problem: Problem, ray: Floats) -> float:
    ray = _normalised(ray, "the ray is zero")
    leaves = (ray < 0) & np.isfinite(problem.lower) | (ray > 0) & np.isfinite(problem.upper)
    if leaves.any():
        raise Refusal(reasons.ray_leaves_bound(problem, int(leaves.argmax())))
    gains = -problem.sign * problem.c * ray
    trust = _shares(gains)
    rows = Inequalities(
        problem.A,
        recession(problem.row_lower),
        recession(problem.row_upper),
        lambda i: reasons.ray_leaves_row(problem, i),
    )
    residual = require_within(rows, ray, trust).residual
    if problem.Q is not None:
        zero = np.zeros(len(ray))
        flat = Inequalities(problem.Q, zero, zero, lambda j: reasons.ray_curves(problem, j))
        residual = max(residual, require_within(flat, ray, trust).residual)
    _require_gain(gains.sum(), abs(gains).sum(), residual, reasons.RAY_GAINS_NOTHING)
    return residual


def _require_optimal(problem: Problem, x: Floats, y: Floats) -> float:
    """The KKT conditions of the minimisation, and then the duality gap that they leave."""
    on_lower, on_upper = is_at(x, problem.lower), is_at(x, problem.upper)
    rows = _require_feasible(problem, x, on_lower | on_upper)
    active, sides = _pressed_sides(problem, y)
    slack, residual = _require_on_sides(problem, x, rows, active, sides)

    gradient = problem.sign * problem.gradient(x)
    curvature = np.zeros(len(x)) if problem.Q is None else abs(problem.Q) @ abs(x)
    matrix, weights = rows_of(problem.A, y)
    balance = Inequalities(
        matrix.T,
        np.where(on_lower, -np.inf, gradient),
        np.where(on_upper, np.inf, gradient),
        lambda j: reasons.cost_unbalanced(problem, j),
        abs(problem.c) + curvature,
    )
    columns = require_within(balance, weights, np.zeros(len(weights)))
    require_small_gap(problem, Conditions(x, y[active], sides, slack, gradient, curvature, columns))
    return max(rows.residual, residual, columns.residual)


def _require_on_sides(
    problem: Problem, x: Floats, rows: Rows, active: Ints, sides: Floats
) -> tuple[Floats, float]:
    """How far each row with a dual is from its side, and the largest such residual."""
    if len(rows.numbers) == problem.shape[0]:
        activity, size = rows.activity[active], rows.size[active]
    else:
        matrix = problem.A[active]
        activity, size = matrix @ x, abs(matrix) @ abs(x) + abs(sides)
    slack = abs(activity - sides)
    relative = np.where(slack == 0, 0.0, slack / size)
    residual = float(relative.max(initial=0))
    if not residual <= TOLERANCE:
        worst = relative.argmax()
        fault = reasons.row_slack(problem, int(active[worst]))
        raise Refusal(f"{fault} by {slack[worst]:.3g}", min(residual, 1.0))
    return slack, residual


def _require_infeasible(problem: Problem, y: Floats) -> float:
    """The rows, added up with the weights `y`, demand more than the variables' bounds allow."""
    y = _normalised(y, "the multipliers are all zero")
    active, sides = _pressed_sides(problem, y)
    matrix, y, lower, upper = problem.A[active], y[active], problem.lower, problem.upper
    try:
        return _require_contradiction(problem, matrix, y, sides, lower, upper)
    except Refusal:
        # A far bound magnifies the rounding in a column that cancels. The proof may do without it.
        cancels = abs(matrix.T @ y) <= TOLERANCE * (abs(matrix.T) @ abs(y))
        lower = np.where(cancels & (lower <= -_FAR), -np.inf, lower)
        upper = np.where(cancels & (upper >= _FAR), np.inf, upper)
        return _require_contradiction(problem, matrix, y, sides, lower, upper)


def _require_contradiction(
    problem: Problem, matrix: Matrix, y: Floats, sides: Floats, lower: Floats, upper: Floats
) -> float:
    combined, terms = matrix.T @ y, abs(matrix.T) @ abs(y)
    cancelled = Inequalities(
        matrix.T,
        np.where(np.isfinite(lower), -np.inf, 0.0),
        np.where(np.isfinite(upper), np.inf, 0.0),
        lambda j: reasons.column_left_over(problem, j),
    )
    lower, upper = finite_or_zero(lower), finite_or_zero(upper)
    corner = np.where(combined > 0, upper, lower)
    gains = y * (sides - matrix @ corner)
    residual = require_within(cancelled, y, _shares(gains)).residual
    # Where rounding may have picked the corner, the farther bound is the one at stake.
    unsure = abs(combined) <= len(y) * EPSILON * terms
    reach = np.where(unsure, np.maximum(abs(lower), abs(upper)), abs(corner))
    size = abs(y) @ abs(sides) + terms @ reach
    _require_gain(gains.sum(), size, residual, reasons.NO_CONTRADICTION)
    return residual


def _pressed_sides(problem: Problem, y: Floats) -> tuple[Ints, Floats]:
    """The rows with a multiplier, and the bound that the sign of each names."""
    active = y.nonzero()[0]
    sides = np.where(y[active] > 0, problem.row_lower[active], problem.row_upper[active])
    finite = np.isfinite(sides)
    if not finite.all():
        raise Refusal(reasons.wrong_sign(problem, int(active[finite.argmin()])))
    return active, sides


def _require_gain(gain: float, size: float, residual: float, reason: str) -> None:
    if not gain > MARGIN * (residual + EPSILON) * size or gain < SMALLEST_PRODUCT:
        beyond_noise = f"{reason} by more than noise" if gain > 0 else reason
        raise Refusal(beyond_noise, residual, doubtful=not gain < -TOLERANCE * size)


def _shares(gains: Floats) -> Floats:
    largest = abs(gains).max(initial=0)
    return abs(gains) / largest if 0 < largest < np.inf else np.zeros(len(gains))


def _normalised(direction: Floats, reason: str) -> Floats:
    if not direction.any():
        raise Refusal(reason)
    return unit_scaled(direction)
