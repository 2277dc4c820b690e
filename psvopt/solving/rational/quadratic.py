"""The primal active-set method for a QP, in rationals.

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


class ActiveSet:
    def __init__(self, exact: ExactProblem, deadline: Deadline) -> None:
        self.exact, self.deadline, self.n, problem = exact, deadline, exact.n, exact.problem
        A, Q = sparse.csr_array(problem.A), problem.sign * sparse.csr_array(problem.Q)
        self.kkt = ExactMatrix(sparse.block_array([[Q, -A.T], [A, None]], format="csr"))
        scaling = Scaling.of(problem)
        self.units = np.append(scaling.columns, scaling.rows / scaling.objective)

    def solve(self, x: Rationals, duals: Floats | None) -> Optimal | Unbounded | None:
        """From a feasible point, at which it holds all that is tight. None if time runs out."""
        exact, n, values = self.exact, self.n, self.exact.values(x)
        room = exact.room(values)
        held = (room.down == 0) | (room.up == 0)
        guess = np.zeros(len(held) - n) if duals is None else np.nan_to_num(duals)
        y = rationals(exact.problem.sign * guess)
        for _ in range(100 * len(held) + 100):
            if self.deadline.passed():
                break
            best, y = self._newton(values, np.where(held[n:], y, fmpq(0)), held)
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
                return Optimal(fractions(best), fractions(exact.problem.sign * y))
            held[loose.argmax()] = False
        return None

    def _newton(self, values: Rationals, y: Rationals, held: Mask) -> tuple[Rationals, Rationals]:
        """The stationary point with what is held at its value, if there is one."""
        v, used = np.append(values[: self.n], y), self._lines(held)
        is_spare = (used >= self.n) & ~v[used].astype(bool)
        rows, columns = self._basis(used, used, is_spare)
        v[columns] = fmpq(0)
        owed = np.append(-self.exact.c, values[self.n :]) - self.kkt.times(v)
        v[columns] = ExactSystem(self.kkt.part(rows, columns)).solve(owed[rows])
        return v[: self.n], v[self.n :]

    def _flat_descent(self, x: Rationals, held: Mask) -> Rationals:
        """Where there is no stationary point: a way down that has no curvature."""
        free, lines = np.flatnonzero(~held[: self.n]), self._lines(held)
        rows, basic = self._basis(lines, free, np.zeros(len(free), bool))
        basis, gradient = self.kkt.part(rows, basic), self.exact.gradient(x)
        prices = ExactSystem(basis.T).solve(gradient[basic])
        direction = zeros(self.n)
        direction[free] = self.kkt.part(rows, free).T.times(prices) - gradient[free]
        moves = self.kkt.part(rows, free).times(direction[free])
        direction[basic] = -ExactSystem(basis).solve(moves)
        return direction

    def _lines(self, held: Mask) -> Ints:
        """Of the KKT matrix: the free columns and the held rows."""
        return np.flatnonzero(np.append(~held[: self.n], held[self.n :]))

    def _basis(self, rows: Ints, columns: Ints, spare_columns: Mask) -> tuple[Ints, Ints]:
        block, none = self.kkt.part(rows, columns), np.zeros(len(rows), bool)
        i, j = basis_of(block, self.units[columns], none, spare_columns)
        return rows[i], columns[j]
