"""The exact soft-margin optimum, by an active-set method in rationals, from the floats'."""

import numpy as np
from flint import fmpq

from psvopt._base.arrays import Ints, dense
from psvopt._base.rationals import Rationals, fractions, rational, rationals, solve_square
from psvopt._base.subsets import Review, solve_on_subset
from psvopt.errors import UnprovedError
from psvopt.proofs.margins.knots import Knot, Weighted, exact_products
from psvopt.proofs.margins.machine import Machine
from psvopt.proofs.rows.exact import signed_rows

_PIVOTS_A_FEATURE = 100


def exact_knot(machine: Machine, pair: Weighted, C: float) -> Knot:
    Z, penalties = signed_rows(dense(pair.X), pair.signs), pair.exact_penalties(C)
    support, given = machine.support, abs(machine.coefficients)
    is_free = given < np.broadcast_to(pair.penalties(C), pair.signs.shape)[support]
    alpha = 0 * penalties
    alpha[support] = np.where(
        is_free, np.minimum(rationals(given), penalties[support]), penalties[support]
    )
    method = _ActiveSet(Z, penalties, alpha, support[is_free], machine.intercept)
    solve_on_subset(support[is_free], method.solve, method.review)
    listed = np.flatnonzero((method.margins == 1) & (alpha != 0))
    return Knot(C, fractions(method.model), listed, fractions(alpha[listed]), np.zeros(len(listed)))


class _ActiveSet:
    """The multipliers stay feasible, and the rows of `basis` stay on their margins."""

    def __init__(
        self, Z: Rationals, penalties: Rationals, alpha: Rationals, free: Ints, intercept: float
    ) -> None:
        self.Z, self.penalties, self.alpha = Z, penalties, alpha
        surplus = (alpha * Z[:, -1]).sum()
        for i in (*free, *np.flatnonzero(alpha != 0)) if surplus else ():
            if surplus * Z[i, -1] > 0:
                cut = min(alpha[i], abs(surplus))
                alpha[i], surplus = alpha[i] - cut, surplus - cut * Z[i, -1]
        self.model = exact_products(Z.T, alpha)
        self.model[-1] = rational(intercept)
        self.basis: list[int] = []
        self.pivots_left = _PIVOTS_A_FEATURE * (Z.shape[1] + 10)

    def solve(self, rows: Ints) -> None:
        while len(rows):
            errors = self._errors(rows, exact_products(self.Z[rows], self.model))
            if not (errors != 0).any():
                return
            self._enter(int(rows[abs(errors).argmax()]))

    def review(self, answer: None, rows: Ints) -> Review:
        self.margins = exact_products(self.Z, self.model)
        errors = abs(self._errors(np.arange(len(self.Z)), self.margins).astype(float))
        wrong = np.flatnonzero(errors)
        return Review(wrong[np.argsort(-errors[wrong])], 2 * self.Z.shape[1])

    def _errors(self, rows: Ints, margins: Rationals) -> Rationals:
        """What a margin lacks of 1, where the multiplier could move to mend that."""
        alpha = self.alpha[rows]
        can_move = np.where(margins < 1, alpha < self.penalties[rows], alpha > 0)
        return np.where(can_move, 1 - margins, fmpq(0))

    def _enter(self, i: int) -> None:
        """Move row i's multiplier until its margin is 1 or it meets a bound."""
        while (lack := 1 - self.Z[i] @ self.model) != 0:
            self.pivots_left -= 1
            if self.pivots_left < 0:
                raise UnprovedError("the exact optimum was not found: the pivots did not end")
            if not self.basis:  # nothing holds the intercept
                self.model[-1] += lack * self.Z[i, -1]
                break
            rows, (steps, change) = [i, *self.basis], self._direction(i, 1 if lack > 0 else -1)
            limits = [
                (self.penalties[j] * int(step > 0) - self.alpha[j]) / step if step else None
                for j, step in zip(rows, steps, strict=True)
            ]
            rate = self.Z[i] @ change
            length = min(it for it in (*limits, lack / rate if rate else None) if it is not None)
            self.alpha[rows] += length * steps
            self.model = self.model + length * change
            if length * rate == lack:
                break
            if limits[0] == length:
                return
            self.basis.remove(rows[limits.index(length)])
        self.basis.append(i)

    def _direction(self, i: int, sign: int) -> tuple[Rationals, Rationals]:
        """The rates of row i's and the basis's multipliers, and those of the model."""
        rows = self.Z[[i, *self.basis]]
        products = np.array([exact_products(rows[:, :-1], row[:-1]) for row in rows[1:]])
        matrix = np.vstack([np.column_stack([products, rows[1:, -1]]), [*rows[:, -1], fmpq(0)]])
        solution = solve_square(matrix[:, 1:], -sign * matrix[:, 0])
        steps = np.array([fmpq(sign), *solution[:-1]], object)
        return steps, np.append(exact_products(rows[:, :-1].T, steps), solution[-1:])
