"""The exact optimum of a QP, from the KKT system of its active set.

Variable n + i is the activity of row i, and a variable is *held* if it is kept on a bound.
"""

import numpy as np
from flint import fmpq

from psvopt._base.arrays import Mask
from psvopt.modeling.problem import Problem
from psvopt.proofs.certificates import Optimal
from psvopt.proofs.lp.floating import is_at
from psvopt.proofs.rationals import (
    ExactBounds,
    ExactProblem,
    Rationals,
    fractions,
    rationals,
    solve_any,
    zeros,
)
from psvopt.solving.caller import Deadline

_REVISIONS = 6


class ActiveSet:
    def __init__(self, problem: Problem, deadline: Deadline) -> None:
        self.problem, self.exact, self.deadline = problem, ExactProblem(problem), deadline
        self.n = problem.shape[1]
        self.bounds = ExactBounds(
            np.append(problem.lower, problem.row_lower), np.append(problem.upper, problem.row_upper)
        )

    def from_guess(self, near: Optimal) -> Optimal | None:
        """Solve for the set that floats suggest, and revise it a few times if a sign is wrong."""
        problem, n, bounds = self.problem, self.n, self.bounds
        x, y = rationals(near.x), rationals(problem.sign * near.duals)
        on_lower = np.append(is_at(near.x, problem.lower), y > 0)
        on_upper = np.append(is_at(near.x, problem.upper), y < 0)
        held = (
            on_lower
            | on_upper
            | np.append(np.zeros(n, bool), problem.row_lower == problem.row_upper)
        )
        targets = np.where(on_upper, bounds.upper, bounds.lower)
        for _ in range(_REVISIONS):
            if self.deadline.passed():
                break
            x, y = self._newton(
                np.where(held[:n], targets[:n], x), np.where(held[n:], y, fmpq(0)), held, targets
            )
            values = self._values(x)
            side, loose = bounds.side(values), ~bounds.resists(values, self._forces(x, y))
            if not (side.any() or loose.any()):
                return Optimal(fractions(x), fractions(problem.sign * y))
            targets = np.where(side < 0, bounds.lower, np.where(side > 0, bounds.upper, targets))
            held = (held & ~loose) | (side != 0)
        return None

    def from_feasible(self, x: Rationals) -> Optimal | None:
        """The primal active-set method, for a QP with an optimum: slow, but it needs no guess."""
        bounds, nothing = self.bounds, zeros(self.problem.shape[0])
        held = np.zeros(sum(self.problem.shape), bool)
        for _ in range(100 * len(held) + 100):
            if self.deadline.passed():
                break
            values = self._values(x)
            best, y = self._newton(x, nothing, held, values)
            forces = self._forces(best, y)
            is_flat = (forces[~held] != 0).any() or (self._values(best) != values)[held].any()
            change = self._values(self._flat_descent(x, held) if is_flat else best - x)
            ends = np.where(change > 0, bounds.upper, bounds.lower)
            stops = [
                ((ends[v] - values[v]) / change[v], v) for v in np.flatnonzero(bounds.stops(change))
            ]
            length, blocking = min(stops, default=(fmpq(1), None))
            if blocking is not None and (is_flat or length < 1):
                x, held[blocking] = x + change[: self.n] * length, True
                continue
            if is_flat:
                break
            x, loose = best, ~bounds.resists(self._values(best), forces)
            if not loose.any():
                return Optimal(fractions(x), fractions(self.problem.sign * y))
            held[loose.argmax()] = False
        return None

    def _newton(
        self, x: Rationals, y: Rationals, held: Mask, targets: Rationals
    ) -> tuple[Rationals, Rationals]:
        """The stationary point with the held rows at their targets, if there is one."""
        free, rows = np.flatnonzero(~held[: self.n]), np.flatnonzero(held[self.n :])
        rows = rows[np.argsort(-abs(y[rows]), kind="stable")]
        A, corner = (
            self.exact.A.block(rows, free),
            zeros(len(rows) ** 2).reshape(len(rows), len(rows)),
        )
        owed = np.append(-self._forces(x, y)[free], (targets - self._values(x))[self.n + rows])
        correction = solve_any(np.block([[self._curvature(free), -A.T], [A, corner]]), owed)
        x, y = x.copy(), y.copy()
        x[free] += correction[: len(free)]
        y[rows] += correction[len(free) :]
        return x, y

    def _flat_descent(self, x: Rationals, held: Mask) -> Rationals:
        """Where there is no stationary point: a way down that has no curvature."""
        free, rows = np.flatnonzero(~held[: self.n]), np.flatnonzero(held[self.n :])
        lines = [
            self.exact.gradient(x)[free],
            self._curvature(free),
            self.exact.A.block(rows, free),
        ]
        direction = zeros(self.n)
        direction[free] = solve_any(
            np.vstack(lines), np.append(fmpq(-1), zeros(len(free) + len(rows)))
        )
        return direction

    def _curvature(self, free: np.ndarray) -> Rationals:
        assert self.exact.Q is not None
        return self.exact.Q.block(free, free)

    def _values(self, x: Rationals) -> Rationals:
        return np.append(x, self.exact.A.times(x))

    def _forces(self, x: Rationals, y: Rationals) -> Rationals:
        return np.append(self.exact.gradient(x) - self.exact.A.transposed_times(y), y)
