"""Better versions of a solver's vectors: the noise set to zero, and the active set made plain.

The problem is a scaled one.
"""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from psvopt._base.arrays import Floats, Mask, unit_scaled
from psvopt._base.least_squares import saddle_solver
from psvopt.modeling.problem import Problem
from psvopt.proofs.certificates import Certificate, Infeasible, Optimal, Refusal, certificate_of
from psvopt.proofs.lp.conditions import recession
from psvopt.proofs.lp.theorems import Theorem
from psvopt.solving.caller import Deadline

# What may be noise in a scaled problem, from a simplex's to an interior method's.
_NOISE_LEVELS = (1e-14, 1e-11, 1e-9, 1e-7, 0.0)
_ROUNDS = 3
_ACTIVE_SET_ROUNDS = 12


class Box(NamedTuple):
    low: Floats
    high: Floats

    def clip(self, v: Floats) -> Floats:
        return np.minimum(np.maximum(v, self.low), self.high)

    def nearest(self, v: Floats) -> Floats:
        """The nearer of each entry's two bounds."""
        return np.where(v - self.low <= self.high - v, self.low, self.high)

    def snap(self, v: Floats, noise: float) -> Floats:
        """Move onto a bound, or onto zero, each entry that is within `noise` of one."""
        v = self.clip(np.where(abs(v) <= noise, 0.0, v))
        bound = self.nearest(v)
        return np.where(abs(v - bound) <= noise, bound, v)


def polished(problem: Problem, given: Certificate, deadline: Deadline) -> Iterator[Certificate]:
    """For each level of noise, a version whose tight lines hold as nearly as floats allow."""
    seen = set()
    for noise in _NOISE_LEVELS:
        with suppress(Refusal, RuntimeError, np.linalg.LinAlgError):  # a factorisation broke down
            version = _snapped(problem, given, noise)
            if (key := b"".join(it.tobytes() for it in vars(version).values())) in seen:
                continue
            seen.add(key)
            if isinstance(version, Optimal) and problem.Q is not None:
                version = _solve_active_set(problem, version, noise, deadline)
            for _ in range(_ROUNDS):
                theorem = Theorem.of(problem, version, 0.0)
                if theorem.residual < 1e-11 or deadline.passed():
                    break
                version = _snapped(problem, certificate_of(given.status, theorem.refined()), noise)
            yield version


def _snapped(problem: Problem, given: Certificate, noise: float) -> Certificate:
    rows, bounds = Box(problem.row_lower, problem.row_upper), Box(problem.lower, problem.upper)
    if isinstance(given, Infeasible):
        signs = _signs(np.isfinite(rows.low), np.isfinite(rows.high))
        return Infeasible(signs.snap(unit_scaled(given.multipliers), noise))
    x = bounds.snap(given.x, noise)
    if not isinstance(given, Optimal):
        return type(given)(x, Box(*map(recession, bounds)).snap(unit_scaled(given.ray), noise))
    y = problem.sign * given.duals
    is_active = _presses(rows, problem.A @ x, y) | (rows.low == rows.high)
    y = np.where(is_active & (abs(y) > noise), y, 0.0)
    reduced = problem.sign * problem.gradient(x) - problem.A.T @ y
    x = np.where(_presses(bounds, x, reduced) & (abs(reduced) > noise), bounds.nearest(x), x)
    return Optimal(x, problem.sign * y)


def _solve_active_set(problem: Problem, near: Optimal, noise: float, deadline: Deadline) -> Optimal:
    """Newton's step on a QP's KKT system, with the active set revised until it stands."""
    rows, bounds = Box(problem.row_lower, problem.row_upper), Box(problem.lower, problem.upper)
    assert problem.Q is not None
    x, y, A = near.x.copy(), problem.sign * near.duals, problem.A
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
    return Optimal(bounds.snap(x, noise), problem.sign * y)


def _presses(box: Box, v: Floats, force: Floats) -> Mask:
    """Whether a multiplier is larger than the distance to the bound that its sign names."""
    distance = np.where(force > 0, v - box.low, box.high - v)
    return (distance <= abs(force)) & (distance <= 1e-4 * (1 + abs(v)))


def _signs(may_rise: Mask, may_fall: Mask) -> Box:
    return Box(np.where(may_fall, -np.inf, 0.0), np.where(may_rise, np.inf, 0.0))
