"""An optimum for a problem that is infeasible or unbounded only through numbers that may move.

A region is widened by all that its numbers allow, and a point in it is found. Each limit then moves
just as far as that point needs. For a problem that is unbounded, the region is that of the duals.
"""

import numpy as np
from scipy import sparse

from psvopt._base.arrays import Floats
from psvopt._base.rationals import Rationals, nearest_floats, rationals, zeros
from psvopt._native.check_sums import allowances, tight_lines
from psvopt.modeling.problem import Problem
from psvopt.proofs.certificates import Certificate, Optimal, Unbounded
from psvopt.solving.caller import Deadline
from psvopt.solving.rational.problem import ExactProblem
from psvopt.solving.rational.settling import settle
from psvopt.solving.rational.simplex import Simplex

_SHARE = 0.98  # of an allowance, which changes a little with the point


def nearby_optimum(
    problem: Problem, x: Floats, duals: Floats, tolerance: float, deadline: Deadline
) -> Certificate | None:
    """From a guess. It is exact for the moved problem, and still to be checked against this one.

    A conflict says that the widened region is empty.
    """
    exact, n = ExactProblem(problem), problem.shape[1]
    moves = _least_moves(problem, x, duals, tolerance, deadline)
    if not isinstance(moves, np.ndarray):
        return moves
    is_fixed, signs = exact.low == exact.high, nearest_floats(moves)
    exact.lower = np.where(is_fixed | (signs < 0), exact.lower + moves, exact.lower)
    exact.upper = np.where(is_fixed | (signs > 0), exact.upper + moves, exact.upper)
    found = settle(exact, x, duals, deadline)
    if isinstance(found, Unbounded):
        guess = problem.sign * duals if problem.Q is None else np.append(problem.sign * duals, x)
        moves = _least_moves(dual_region(problem), guess, None, tolerance, deadline)
        if not isinstance(moves, np.ndarray):
            return None
        exact.c = exact.c + moves[-n:]
        found = settle(exact, x, duals, deadline)
    return found if isinstance(found, Optimal) else None


def dual_region(problem: Problem) -> Problem:
    """Of the duals of the minimisation, and a QP's point. A ray, negated, proves it empty."""
    matrix, costs = sparse.csr_array(problem.A).T, problem.sign * problem.c
    lower = np.where(np.isinf(problem.row_upper), 0, -np.inf)
    upper = np.where(np.isinf(problem.row_lower), 0, np.inf)
    if problem.Q is not None:
        matrix = sparse.hstack([matrix, -problem.sign * sparse.csr_array(problem.Q)])
        lower, upper = np.append(lower, 0 * costs - np.inf), np.append(upper, 0 * costs + np.inf)
    low = np.where(np.isinf(problem.lower), costs, -np.inf)
    high = np.where(np.isinf(problem.upper), costs, np.inf)
    return Problem(np.zeros(len(lower)), matrix, low, high, lower, upper)


def may_be_a_hair(region: Problem, y: Floats, sizes: Floats, tolerance: float) -> bool:
    """Whether moving numbers could undo these multipliers, at a point of at most these sizes."""
    combined = region.A.T @ y
    sides = np.where(y > 0, region.row_lower, region.row_upper)
    corner = np.where(combined > 0, region.upper, region.lower)
    limits = np.nan_to_num(np.append(corner, sides), posinf=0, neginf=0)
    weights, at = np.append(-combined, y), sizes.clip(max=np.fmax(-region.lower, region.upper))
    # Leaving such a bound costs more than the column's entries, moved in a twelfth digit, can gain.
    is_held = abs(combined) > 2 * (1e-11 + tolerance) * (abs(region.A).T @ abs(y))
    at = np.where(is_held & np.isfinite(corner), abs(corner), at)
    moves = abs(weights) @ (allowances(limits, tolerance) + _entry_moves(region, at, tolerance))
    rounding = 1e-13 * (abs(y) @ (abs(region.A) @ abs(limits[: len(at)]) + abs(limits[len(at) :])))
    return bool(moves > 0 and not weights @ limits > moves + rounding)


def _least_moves(
    region: Problem, x: Floats, duals: Floats | None, tolerance: float, deadline: Deadline
) -> Rationals | Certificate | None:
    """How far each lower limit must fall, or each upper limit rise."""
    exact, entries = ExactProblem(region), _entry_moves(region, x, tolerance)
    lower, upper = exact.lower, exact.upper
    limits = np.nan_to_num([exact.low, exact.high], posinf=0, neginf=0)
    allowed = entries + np.array([allowances(it, tolerance) for it in limits])
    down, up = rationals((_SHARE * allowed - 4 * np.spacing(abs(limits))).clip(0))
    simplex = Simplex(exact, x, duals)
    room, none = exact.room(simplex.values), zeros(len(up))
    exact.lower, exact.upper = lower - down, upper + up
    simplex.glide(np.where(room.down == 0, down, none), np.where(room.up == 0, up, none))
    if not isinstance(outcome := simplex.solve(deadline, until_feasible=True), Optimal):
        return outcome
    exact.lower, exact.upper, values = lower, upper, simplex.values
    side = exact.room(values).side
    return np.where(side < 0, values - lower, np.where(side > 0, values - upper, none))


def _entry_moves(region: Problem, x: Floats, tolerance: float) -> Floats:
    """For the variables and then the rows: how far the matrix's entries can move their values."""
    beyond = np.full(region.shape[0], np.inf)  # so that every entry counts
    moves = tight_lines(region.A, np.ascontiguousarray(x), beyond, beyond, tolerance)[1][4]
    return np.append(np.zeros(len(x)), np.nan_to_num(moves, posinf=0))
