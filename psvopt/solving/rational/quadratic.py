"""The exact optimum of a QP, from the KKT system of its active set.

A variable, or a row's activity, is *held* if it is kept on a bound.
"""

import numpy as np
from flint import fmpq
from scipy import sparse

from psvopt._base.arrays import Floats, Ints, Mask
from psvopt._base.exact_systems import ExactSystem, basis_of
from psvopt._base.rationals import (
    ExactMatrix,
    Rationals,
    fractions,
    nearest_floats,
    rationals,
    zeros,
)
from psvopt.proofs.certificates import Optimal, Unbounded
from psvopt.solving.caller import Deadline
from psvopt.solving.rational.problem import ExactProblem
from psvopt.solving.scaling import Scaling

_REVISIONS = 6


class ActiveSet:
    def __init__(self, exact: ExactProblem, deadline: Deadline) -> None:
        self.exact, self.deadline, self.n, problem = exact, deadline, exact.n, exact.problem
        A, Q = sparse.csr_array(problem.A), problem.sign * sparse.csr_array(problem.Q)
        self.kkt = ExactMatrix(sparse.block_array([[Q, -A.T], [A, None]], format="csr"))
        scaling = Scaling.of(problem)
        self.units = np.append(scaling.columns, scaling.rows / scaling.objective)

    def from_guess(self, point: Floats, duals: Floats) -> Optimal | None:
        """Solve for the set that floats suggest, and revise it a few times if a sign is wrong."""
        exact, n = self.exact, self.n
        x, y = rationals(point), rationals(exact.problem.sign * duals)
        on_lower = np.append(point <= exact.low[:n], (y > 0) & exact.has_lower[n:])
        on_upper = np.append(point >= exact.high[:n], (y < 0) & exact.has_upper[n:])
        held = on_lower | on_upper | (exact.low == exact.high)
        targets = np.where(on_upper, exact.upper, exact.lower)
        for _ in range(_REVISIONS):
            if self.deadline.passed():
                break
            x, y = np.where(held[:n], targets[:n], x), np.where(held[n:], y, fmpq(0))
            x, y = self._newton(x, y, held, targets)
            room = exact.room(exact.values(x))
            side, loose = room.side, room.yields_to(exact.slopes(exact.gradient(x), y))
            if not (side.any() or loose.any()):
                return self._optimum(x, y)
            targets = np.where(side < 0, exact.lower, np.where(side > 0, exact.upper, targets))
            held = (held & ~loose) | (side != 0)
        return None

    def from_feasible(self, x: Rationals, duals: Floats | None) -> Optimal | Unbounded | None:
        """The primal active-set method: slow, but sure. It starts by holding all that is tight."""
        exact, n, values = self.exact, self.n, self.exact.values(x)
        room = exact.room(values)
        held = (room.down == 0) | (room.up == 0)
        y = zeros(len(held) - n) if duals is None else rationals(exact.problem.sign * duals)
        for _ in range(100 * len(held) + 100):
            if self.deadline.passed():
                break
            best, y = self._newton(values[:n], np.where(held[n:], y, fmpq(0)), held, values)
            slopes, change = exact.slopes(exact.gradient(best), y), exact.values(best) - values
            if is_flat := slopes[~held].any() or change[held].astype(bool).any():
                change = exact.values(self._flat_descent(values[:n], held))
            rates = nearest_floats(change)
            ahead = np.flatnonzero((rates > 0) & exact.has_upper | (rates < 0) & exact.has_lower)
            lengths = exact.arrivals(values, change, ahead, rates > 0)
            if len(ahead) and (is_flat or lengths.min() < 1):
                values, held[ahead[lengths.argmin()]] = values + change * lengths.min(), True
                continue
            if is_flat:
                return Unbounded(fractions(values[:n]), fractions(change[:n]))
            values = values + change
            loose = exact.room(values).yields_to(slopes)
            if not loose.any():
                return self._optimum(best, y)
            held[loose.argmax()] = False
        return None

    def _newton(
        self, x: Rationals, y: Rationals, held: Mask, targets: Rationals
    ) -> tuple[Rationals, Rationals]:
        """The stationary point with the held rows at their targets, if there is one."""
        v, used = np.append(x, y), np.flatnonzero(np.append(~held[: self.n], held[self.n :]))
        is_spare = (used >= self.n) & ~v[used].astype(bool)
        rows, columns = self._basis(self.kkt, used, used, is_spare & False, is_spare)
        v[columns] = fmpq(0)
        owed = np.append(-self.exact.c, targets[self.n :]) - self.kkt.times(v)
        v[columns] = ExactSystem(self.kkt.part(rows, columns)).solve(owed[rows])
        return v[: self.n], v[self.n :]

    def _flat_descent(self, x: Rationals, held: Mask) -> Rationals:
        """Where there is no stationary point: a way down that has no curvature."""
        free = np.flatnonzero(~held[: self.n])
        lines = np.flatnonzero(np.append(~held[: self.n], held[self.n :]))
        rows, basic = self._basis(self.kkt, lines, free, lines < 0, free < 0)
        basis, gradient = self.kkt.part(rows, basic), self.exact.gradient(x)
        prices = ExactSystem(basis.T).solve(gradient[basic])
        direction = zeros(self.n)
        direction[free] = self.kkt.part(rows, free).T.times(prices) - gradient[free]
        moves = self.kkt.part(rows, free).times(direction[free])
        direction[basic] = -ExactSystem(basis).solve(moves)
        return direction

    def _basis(
        self, matrix: ExactMatrix, rows: Ints, columns: Ints, spare_rows: Mask, spare_columns: Mask
    ) -> tuple[Ints, Ints]:
        i, j = basis_of(matrix.part(rows, columns), self.units[columns], spare_rows, spare_columns)
        return rows[i], columns[j]

    def _optimum(self, x: Rationals, y: Rationals) -> Optimal:
        return Optimal(fractions(x), fractions(self.exact.problem.sign * y))
