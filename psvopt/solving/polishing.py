"""Better versions of a solver's vectors, cheapest first. The problem is a scaled one."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy import sparse

from psvopt._base.arrays import Floats, unit_scaled
from psvopt.backends import Claim
from psvopt.modeling.problem import Problem
from psvopt.proofs.lp.floating import is_at, recession
from psvopt.solving.caller import Deadline
from psvopt.solving.projection import Box, project, saddle_solver

# What may be noise in a scaled problem, from a simplex's to an interior method's.
_NOISE_LEVELS = (1e-14, 1e-11, 0.0, 1e-9, 1e-7, 1e-18)
_ACTIVE_SET_ROUNDS = 12


def polished(problem: Problem, claim: Claim, deadline: Deadline) -> Iterator[Claim]:
    """Variants of a claim that has just the vectors which its status calls for."""
    x, duals, ray, multipliers = claim.x, claim.duals, claim.ray, claim.multipliers
    for noise in _NOISE_LEVELS:
        try:
            if multipliers is not None:
                yield replace(
                    claim, multipliers=_multipliers(problem, multipliers, noise, deadline)
                )
            elif x is not None and ray is not None:
                yield replace(
                    claim,
                    x=_point(problem, x, noise, deadline),
                    ray=_ray(problem, ray, noise, deadline),
                )
            elif x is not None and duals is not None:
                point, y = _optimum(problem, x, problem.sign * duals, noise, deadline)
                yield replace(claim, x=point, duals=problem.sign * y)
        except (RuntimeError, np.linalg.LinAlgError):  # a factorisation broke down
            continue


def _point(problem: Problem, x: Floats, noise: float, deadline: Deadline) -> Floats:
    return project(problem.A, _rows(problem), x, _bounds(problem), noise, deadline)


def _ray(problem: Problem, ray: Floats, noise: float, deadline: Deadline) -> Floats:
    matrix, rows = problem.A, Box(*map(recession, _rows(problem)))
    if problem.Q is not None:
        matrix = sparse.vstack([sparse.csr_array(matrix), sparse.csr_array(problem.Q)], "csr")
        rows = Box(*(np.append(side, np.zeros(len(ray))) for side in rows))
    return project(
        matrix, rows, unit_scaled(ray), Box(*map(recession, _bounds(problem))), noise, deadline
    )


def _multipliers(problem: Problem, y: Floats, noise: float, deadline: Deadline) -> Floats:
    columns = _signs(np.isfinite(problem.upper), np.isfinite(problem.lower))
    signs = _signs(
        np.isfinite(problem.row_lower) & (y > 0), np.isfinite(problem.row_upper) & (y < 0)
    )
    return project(problem.A.T, columns, unit_scaled(y), signs, noise, deadline)


def _optimum(
    problem: Problem, x: Floats, y: Floats, noise: float, deadline: Deadline
) -> tuple[Floats, Floats]:
    rows, bounds = _rows(problem), _bounds(problem)
    x = bounds.clip(x)
    y = np.where(_presses(rows, problem.A @ x, y), y, 0.0)
    y = np.where(abs(y) <= noise, 0.0, y)
    reduced = problem.sign * problem.gradient(x) - problem.A.T @ y
    x = np.where(_presses(bounds, x, reduced) & (abs(reduced) > noise), bounds.nearest(x), x)
    if problem.Q is not None:
        x, y = _solve_active_set(problem, bounds.snap(x, noise), y, noise, deadline)
    side = np.where(y > 0, rows.low, rows.high)
    held = Box(np.where(y != 0, side, rows.low), np.where(y != 0, side, rows.high))
    x = project(problem.A, held, x, bounds, noise, deadline)
    gradient = problem.sign * problem.gradient(x)
    if problem.Q is not None:  # a gradient that cancels to noise must not be chased
        slack = 1e-15 * (abs(problem.c) + abs(problem.Q) @ abs(x))
    else:
        slack = np.zeros(len(x))
    balance = Box(
        np.where(is_at(x, bounds.low), -np.inf, gradient - slack),
        np.where(is_at(x, bounds.high), np.inf, gradient + slack),
    )
    equal = rows.low == rows.high
    return x, project(
        problem.A.T, balance, y, _signs(equal | (y > 0), equal | (y < 0)), noise, deadline
    )


def _solve_active_set(
    problem: Problem, x: Floats, y: Floats, noise: float, deadline: Deadline
) -> tuple[Floats, Floats]:
    """Newton's step on a QP's KKT system, with the active set revised until it stands."""
    rows, bounds, A = _rows(problem), _bounds(problem), problem.A
    assert problem.Q is not None
    equal, Q = rows.low == rows.high, problem.sign * problem.Q
    active, side = equal | (y != 0), np.where(y > 0, rows.low, rows.high)
    free = (x > bounds.low) & (x < bounds.high)
    for _ in range(_ACTIVE_SET_ROUNDS):
        solve = saddle_solver(Q[free][:, free], A[active][:, free], damping=1e-9)
        for _ in range(12):
            reduced = problem.sign * problem.gradient(x) - A.T @ y
            move, dual_move = solve(-reduced[free], (side - A @ x)[active])
            x[free] += move
            y[active] -= dual_move
        activity, reduced = A @ x, problem.sign * problem.gradient(x) - A.T @ y
        allowed = max(noise, 1e-13)
        broken = ~active & (abs(activity - rows.clip(activity)) > allowed)
        loose = active & ~equal & (np.where(side == rows.low, y, -y) < -allowed)
        outside = abs(x - bounds.clip(x)) > allowed
        pulled = ~free & (
            (reduced < -allowed) & (x < bounds.high) | (reduced > allowed) & (x > bounds.low)
        )
        side[broken] = rows.clip(activity)[broken]
        active, free = (active | broken) & ~loose, (free | pulled) & ~outside
        x = bounds.clip(x)
        y = _signs(active & (side == rows.low), active & (side == rows.high)).snap(y, noise)
        if deadline.passed() or not (broken.any() or loose.any() or outside.any() or pulled.any()):
            break
    return x, y


def _presses(box: Box, v: Floats, force: Floats) -> np.ndarray:
    """Whether a multiplier is larger than the distance to the bound that its sign names."""
    distance = np.where(force > 0, v - box.low, box.high - v)
    return (distance <= abs(force)) & (distance <= 1e-4 * (1 + abs(v)))


def _signs(may_rise: np.ndarray, may_fall: np.ndarray) -> Box:
    return Box(np.where(may_fall, -np.inf, 0.0), np.where(may_rise, np.inf, 0.0))


def _rows(problem: Problem) -> Box:
    return Box(problem.row_lower, problem.row_upper)


def _bounds(problem: Problem) -> Box:
    return Box(problem.lower, problem.upper)
