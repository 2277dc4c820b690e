"""A primal simplex in rationals. It starts at the basis that a float answer suggests.

As in the compiled simplex, the basis is a square block of tight rows and basic columns, and
variable n + i is the activity of row i.
"""

import numpy as np
from flint import fmpq

from psvopt._base.arrays import Floats, Ints
from psvopt.modeling.problem import Problem
from psvopt.proofs.certificates import Certificate, Infeasible, Optimal, Unbounded
from psvopt.proofs.rationals import (
    ExactBounds,
    ExactProblem,
    Rationals,
    fractions,
    independent_columns,
    rationals,
    solve_square,
    zeros,
)
from psvopt.solving.caller import Deadline
from psvopt.solving.projection import Box
from psvopt.solving.scaling import Scaling

_NEAR = 1e-9
_PATIENCE = 2000  # steps of no length before Bland's rule, which cannot cycle


def solve_exactly(
    problem: Problem, x: Floats | None, duals: Floats | None, deadline: Deadline
) -> Certificate | None:
    """Solve an LP from a guess at its point and duals. None if time runs out."""
    walk = _Walk(problem, x, duals)
    while not deadline.passed():
        certificate = walk.step()
        if certificate is not None:
            return certificate
    return None


class _Walk:
    def __init__(self, problem: Problem, x: Floats | None, duals: Floats | None) -> None:
        self.problem, self.exact, self.n = problem, ExactProblem(problem), problem.shape[1]
        box = Box(
            np.append(problem.lower, problem.row_lower), np.append(problem.upper, problem.row_upper)
        )
        self.bounds, self.stalled = ExactBounds(*box), 0
        self.perturbation = np.zeros(len(box.low))
        scaling = Scaling.of(problem)
        self.units = np.append(scaling.columns, 1 / scaling.rows)
        x = np.clip(0.0 if x is None else x, problem.lower, problem.upper)
        y = np.zeros(problem.shape[0]) if duals is None else duals
        with np.errstate(all="ignore"):  # near the largest float, any finite guess will do
            guess = box.clip(np.nan_to_num(np.append(x, problem.A @ x)))
            size = np.append(abs(x), abs(problem.A) @ abs(x)) + 1e-3 * self.units
            resting = abs(guess - box.nearest(guess)) <= _NEAR * np.nan_to_num(size)
        self.tight, self.members = self._suggested_basis(y, resting)
        values = rationals(np.where(resting, box.nearest(guess), guess))
        values[self.members] = fmpq(0)
        self.values = self._completed(values)

    def step(self) -> Certificate | None:
        """One pivot, on the sum of the infeasibilities while there are any. Or the outcome."""
        n, A, side = self.n, self.exact.A, self.bounds.side(self.values)
        pull = rationals(side.astype(float))
        gradient = pull[:n] + A.transposed_times(pull[n:]) if side.any() else self.exact.c
        y = zeros(len(side) - n)
        y[self.tight] = solve_square(A.block(self.tight, self.members).T, gradient[self.members])
        slopes = np.append(gradient - A.transposed_times(y), y)
        open_ways = np.flatnonzero(~self.bounds.resists(self.values, slopes))
        if not len(open_ways):
            if side.any():
                return Infeasible(fractions(y - pull[n:]))
            return Optimal(fractions(self.values[:n]), fractions(self.problem.sign * y))
        steepness = abs(slopes[open_ways]) * rationals(self.units[open_ways])
        entering = open_ways[0 if self.stalled >= _PATIENCE else steepness.argmax()]
        change = zeros(len(side))
        change[entering] = fmpq(-1 if slopes[entering] > 0 else 1)
        change = self._completed(change)
        blocking = self._ratio_test(change, side)
        if blocking is None:
            return Unbounded(fractions(self.values[:n]), fractions(change[:n]))
        length, leaving = blocking[0], self._break_tie(*blocking, change)
        self.values = self.values + change * length
        self.stalled = self.stalled + 1 if length == 0 else 0
        self._toggle(entering)
        self._toggle(leaving)
        return None

    def _suggested_basis(self, y: Floats, resting: np.ndarray) -> tuple[Ints, Ints]:
        """The largest invertible block that keeps both the point and the duals of the guess."""
        problem, n = self.problem, self.n
        terms = abs(problem.c) + abs(problem.A.T) @ abs(y)
        unpriced = abs(problem.c - problem.A.T @ y) <= _NEAR * terms
        rows, columns = np.flatnonzero(resting[n:]), np.flatnonzero(~resting[:n] | unpriced)
        rows = rows[np.argsort(-abs(y * self.units[n:])[rows], kind="stable")]
        columns = columns[np.argsort(resting[columns], kind="stable")]
        columns = columns[independent_columns(self.exact.A.block(rows, columns))]
        return rows[independent_columns(self.exact.A.block(rows, columns).T)], columns

    def _completed(self, values: Rationals) -> Rationals:
        """Fill in the basic variables, which hold zero if they are columns, from the others."""
        A, x = self.exact.A, values[: self.n]
        owed = (values[self.n :] - A.times(x))[self.tight]
        x[self.members] = solve_square(A.block(self.tight, self.members), owed)
        return np.append(x, A.times(x))

    def _ratio_test(self, change: Rationals, side: Ints) -> tuple[fmpq, list[int]] | None:
        """The first bound ahead, unless every variable that is on its way back is in by then."""
        bounds, rising, falling = self.bounds, change > 0, change < 0
        ahead = np.flatnonzero(bounds.stops(change) & np.where(rising, side <= 0, side >= 0))
        back = np.flatnonzero(rising & (side < 0) | falling & (side > 0))

        def arrivals(variables: Ints, upper: np.ndarray) -> list[tuple[fmpq, int]]:
            ends = np.where(upper, bounds.upper, bounds.lower)
            return [((ends[v] - self.values[v]) / change[v], int(v)) for v in variables]

        last_back = [max(arrivals(back, falling))] if len(back) else []
        stops = sorted(arrivals(ahead, rising) + last_back)
        return (stops[0][0], [v for at, v in stops if at == stops[0][0]]) if stops else None

    def _break_tie(self, length: fmpq, tied: list[int], change: Rationals) -> int:
        """At a degenerate vertex, walk as if each basic variable were slightly off its bound."""
        if length != 0 or self.stalled >= _PATIENCE:
            return tied[0]
        if not self.stalled:
            down = np.ones(len(change))
            inwards = 1 * self.bounds.resists(self.values, down) - self.bounds.resists(
                self.values, -down
            )
            inwards[np.setdiff1d(np.arange(self.n), self.members)] = inwards[
                self.n + self.tight
            ] = 0
            self.perturbation = (
                inwards * self.units * np.random.default_rng(0).uniform(1, 2, len(change))
            )
        rates = fractions(change / abs(change).max()).astype(float)
        times = np.nan_to_num(abs(self.perturbation[tied] / rates[tied]))
        self.perturbation = self.perturbation + times.min() * rates
        return tied[times.argmin()]

    def _toggle(self, variable: int) -> None:
        if variable < self.n:
            self.members = np.setxor1d(self.members, [variable])
        else:
            self.tight = np.setxor1d(self.tight, [variable - self.n])
