"""The check in floats. A claim is a few systems of inequalities, and a gain above the noise."""

import numpy as np
from scipy import sparse

from psvopt._base.arrays import EPSILON, Floats, Matrix, unit_scaled
from psvopt.modeling.problem import Problem
from psvopt.proofs.certificates import Certificate, Optimal, Refusal, Unbounded
from psvopt.proofs.lp import reasons
from psvopt.proofs.lp.residuals import (
    MARGIN,
    TOLERANCE,
    Inequalities,
    finite_or_zero,
    require_within,
)

_SMALLEST_PRODUCT = 1e-300
_CURVATURE_MARGIN = 1e3  # below MARGIN, since honest kernel QPs cancel many digits too


def require_proof(problem: Problem, certificate: Certificate) -> float:
    """Refuse a certificate that does not prove its claim. Return its largest residual."""
    with np.errstate(all="ignore"):
        if isinstance(certificate, Optimal):
            return _require_optimal(problem, certificate.x, problem.sign * certificate.duals)
        if isinstance(certificate, Unbounded):
            residual = require_feasible(problem, certificate.x)
            return max(residual, require_ray(problem, certificate.ray))
        return _require_contradiction(problem, certificate.multipliers)


def require_feasible(problem: Problem, x: Floats) -> float:
    _require_no_underflow(problem.A, x)
    outside = np.maximum(problem.lower - x, x - problem.upper)
    beyond = outside > TOLERANCE * abs(x)
    if beyond.any():
        j = int(beyond.argmax())
        raise Refusal(f"{reasons.bound_broken(problem, j)} by {outside[j]:.3g}")
    fixed_by_data = is_at(x, problem.lower) | is_at(x, problem.upper)
    if problem.Q is not None:
        fixed_by_data |= problem.Q.diagonal() != 0
    rows = Inequalities(
        problem.A, problem.row_lower, problem.row_upper, lambda i: reasons.row_broken(problem, i)
    )
    residual = require_within(rows, x, fixed_by_data.astype(float))
    return float(np.max(outside / abs(x), where=outside > 0, initial=residual))


def require_ray(problem: Problem, ray: Floats) -> float:
    ray = _normalised(ray, "the ray is zero")
    _require_no_underflow(problem.A, ray)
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
    residual = require_within(rows, ray, trust)
    if problem.Q is not None:
        _require_no_underflow(problem.Q, ray)
        zero = np.zeros(len(ray))
        flat = Inequalities(problem.Q, zero, zero, lambda j: reasons.ray_curves(problem, j))
        residual = max(residual, require_within(flat, ray, trust))
    _require_gain(gains.sum(), abs(gains).sum(), residual, reasons.RAY_GAINS_NOTHING)
    return residual


def is_at(x: Floats, bound: Floats) -> np.ndarray:
    return abs(x - bound) <= TOLERANCE * abs(x)


def recession(bounds: Floats) -> Floats:
    """The bounds that a direction must keep: zero where a point has a finite one."""
    return np.where(np.isfinite(bounds), 0.0, bounds)


def _require_optimal(problem: Problem, x: Floats, y: Floats) -> float:
    """The KKT conditions of the minimisation. Complementarity leaves no duality gap."""
    residual = require_feasible(problem, x)
    _require_no_underflow(problem.A, y)
    sides = _pressed_sides(problem, y)
    low, high = np.where(y != 0, sides, -np.inf), np.where(y != 0, sides, np.inf)
    active = Inequalities(problem.A, low, high, lambda i: reasons.row_slack(problem, i))
    residual = max(residual, require_within(active, x, np.ones(len(x))))

    gradient = problem.sign * problem.gradient(x)
    curvature = np.zeros(len(x)) if problem.Q is None else abs(problem.Q) @ abs(x)
    balance = Inequalities(
        problem.A.T,
        np.where(is_at(x, problem.lower), -np.inf, gradient),
        np.where(is_at(x, problem.upper), np.inf, gradient),
        lambda j: reasons.cost_unbalanced(problem, j),
        abs(problem.c) + curvature,
    )
    imbalance = require_within(balance, y, np.zeros(len(y)))
    if problem.Q is not None and problem.c.any():
        _require_not_far_out(problem, x, y, curvature, imbalance)
    return max(residual, imbalance)


def _require_not_far_out(
    problem: Problem, x: Floats, y: Floats, curvature: Floats, imbalance: float
) -> None:
    """Far along a flat direction of Q, the terms of ``Qx`` cancel and hide any cost.

    The duality gap that they may hide is then as large as the objective itself.
    """
    pulled = (problem.c != 0) | (abs(problem.A.T) @ abs(y) != 0)
    hidden = (imbalance + EPSILON) * (curvature @ abs(x))
    linear = problem.c @ x
    size = abs(linear) + abs(problem.gradient(x) @ x - linear)
    if curvature[pulled].any() and not _CURVATURE_MARGIN * hidden <= size:
        raise Refusal("the terms of Qx cancel, and may hide a cost", imbalance, doubtful=True)


def _require_contradiction(problem: Problem, y: Floats) -> float:
    """The rows, added up with the weights `y`, demand more than the variables' bounds allow."""
    y = _normalised(y, "the multipliers are all zero")
    _require_no_underflow(problem.A, y)
    sides = _pressed_sides(problem, y)
    combined, terms = problem.A.T @ y, abs(problem.A.T) @ abs(y)
    lower, upper = finite_or_zero(problem.lower), finite_or_zero(problem.upper)
    corner = np.where(combined > 0, upper, lower)
    gains = y * (sides - problem.A @ corner)
    cancelled = Inequalities(
        problem.A.T,
        np.where(np.isfinite(problem.lower), -np.inf, 0.0),
        np.where(np.isfinite(problem.upper), np.inf, 0.0),
        lambda j: reasons.column_left_over(problem, j),
    )
    residual = require_within(cancelled, y, _shares(gains))
    # Where rounding may have picked the corner, the farther bound is the one at stake.
    unsure = abs(combined) <= len(y) * EPSILON * terms
    reach = np.where(unsure, np.maximum(abs(lower), abs(upper)), abs(corner))
    size = abs(y) @ abs(sides) + terms @ reach
    _require_gain(gains.sum(), size, residual, reasons.NO_CONTRADICTION)
    return residual


def _pressed_sides(problem: Problem, y: Floats) -> Floats:
    sides = np.where(y > 0, problem.row_lower, np.where(y < 0, problem.row_upper, 0.0))
    if not np.isfinite(sides).all():
        raise Refusal(reasons.wrong_sign(problem, int(np.isfinite(sides).argmin())))
    return sides


def _require_gain(gain: float, size: float, residual: float, reason: str) -> None:
    if not gain > MARGIN * (residual + EPSILON) * size or gain < _SMALLEST_PRODUCT:
        beyond_noise = f"{reason} by more than noise" if gain > 0 else reason
        raise Refusal(beyond_noise, residual, doubtful=not gain < -TOLERANCE * size)


def _shares(gains: Floats) -> Floats:
    largest = abs(gains).max(initial=0)
    return abs(gains) / largest if 0 < largest < np.inf else np.zeros(len(gains))


def _normalised(direction: Floats, reason: str) -> Floats:
    if not direction.any():
        raise Refusal(reason)
    return unit_scaled(direction)


def _require_no_underflow(matrix: Matrix, v: Floats) -> None:
    """A product that rounds to zero would hide its violation."""
    entries = matrix.data if sparse.issparse(matrix) else matrix
    least = [np.min(abs(part), where=part != 0, initial=1.0) for part in (entries, v)]
    if least[0] * least[1] < _SMALLEST_PRODUCT:
        raise Refusal("the numbers are too small to check in floats", doubtful=True)
