"""A primal simplex in rationals. It starts at the basis that a float answer suggests.

As in the compiled simplex, the basis is a square block of tight rows and basic columns.
"""

import numpy as np
from flint import fmpq

from psvopt._base.arrays import Floats, Ints, Mask
from psvopt._base.exact_systems import ExactSystem, basis_of
from psvopt._base.rationals import Rationals, fractions, nearest_floats, rationals, zeros
from psvopt.modeling.problem import Problem
from psvopt.proofs.certificates import Certificate, Infeasible, Optimal, Unbounded
from psvopt.solving.caller import Deadline
from psvopt.solving.polishing import Box
from psvopt.solving.rational.problem import ExactProblem, Room
from psvopt.solving.scaling import Scaling

_NEAR = 1e-9
_PATIENCE = 2000  # steps of no length before Bland's rule, which cannot cycle


def solve_exactly(
    problem: Problem, x: Floats | None, duals: Floats | None, deadline: Deadline
) -> Certificate | None:
    """Solve an LP from a guess at its point and duals. None if time runs out."""
    return Simplex(ExactProblem(problem), x, duals).solve(deadline)


class Simplex:
    def __init__(self, exact: ExactProblem, x: Floats | None, duals: Floats | None) -> None:
        problem, self.exact, self.n = exact.problem, exact, exact.n
        box, scaling = Box(exact.low, exact.high), Scaling.of(problem)
        self.units, self.stalled = np.append(scaling.columns, 1 / scaling.rows), 0
        self.perturbation = np.zeros(len(box.low))
        x = np.clip(0.0 if x is None else np.nan_to_num(x), problem.lower, problem.upper)
        y = np.zeros(problem.shape[0]) if duals is None else duals
        with np.errstate(all="ignore"):  # near the largest float, any finite guess will do
            guess = box.clip(np.nan_to_num(np.append(x, problem.A @ x)))
            size = np.append(abs(x), abs(problem.A) @ abs(x)) + 1e-3 * self.units
            distance = abs(guess - box.nearest(guess)) / np.nan_to_num(size)
            gradient, floor = problem.gradient(x), 1e-3 / scaling.objective / self.units
            terms = np.append(abs(gradient) + abs(problem.A.T) @ abs(y), 0 * y) + floor
            price = abs(np.append(gradient - problem.A.T @ y, y)) / terms
        is_row, is_fixed = np.arange(len(guess)) >= self.n, box.low == box.high
        is_priced = np.where(is_row, price > 0, price > _NEAR) & (duals is not None)
        resting = distance <= np.where(is_priced | is_row, _NEAR, 0)
        rows = np.flatnonzero(resting[is_row])
        columns = np.flatnonzero(~(resting & is_priced)[~is_row])
        spare = ~(is_priced | is_fixed)[is_row][rows], resting[columns]
        tight, members = basis_of(exact.A.part(rows, columns), self.units[columns], *spare)
        self.tight, self.members = rows[tight], columns[members]
        bounds = np.where(box.nearest(guess) == box.low, exact.lower, exact.upper)
        values = np.where(resting, bounds, rationals(guess))
        values[self.members] = fmpq(0)
        self.values = self._completed(values)

    def solve(self, deadline: Deadline, until_feasible: bool = False) -> Certificate | None:
        """None if time runs out. With `until_feasible`, the costs count for nothing."""
        costs = zeros(self.n) if until_feasible else self.exact.c
        while not deadline.passed():
            if (certificate := self._step(costs)) is not None:
                return certificate
        return None

    def glide(self, down: Rationals, up: Rationals) -> None:
        """Lessen the infeasibilities by moving all variables at once, at most by these amounts."""
        room = self.exact.room(self.values)
        if room.side.any():
            slopes, none = self._priced(self.exact.c, room.side)[1], zeros(len(up))
            change = self._completed(np.where(slopes > 0, -down, np.where(slopes < 0, up, none)))
            length = self._ratio_test(change, nearest_floats(change), room)[0]
            self.values = self.values + change * min(length, fmpq(1))

    def _priced(self, costs: Rationals, side: Ints) -> tuple[Rationals, Floats]:
        """Duals and slopes: of the sum of the infeasibilities, while there are any."""
        n, exact, pull = self.n, self.exact, rationals(side.astype(float))
        gradient = pull[:n] + exact.A.T.times(pull[n:]) if side.any() else costs
        y, basis = zeros(len(side) - n), exact.A.part(self.tight, self.members)
        y[self.tight] = ExactSystem(basis.T).solve(gradient[self.members])
        return y - pull[n:], exact.slopes(gradient, y)

    def _step(self, costs: Rationals) -> Certificate | None:
        """One pivot, or the outcome."""
        n, exact, room = self.n, self.exact, self.exact.room(self.values)
        side = room.side
        y, slopes = self._priced(costs, side)
        candidates = np.flatnonzero(room.yields_to(slopes))
        if not len(candidates):
            if side.any():
                return Infeasible(fractions(y))
            return Optimal(fractions(self.values[:n]), fractions(exact.problem.sign * y))
        steepness = np.log(abs(slopes[candidates])) + np.log(self.units[candidates])
        entering = candidates[0 if self.stalled >= _PATIENCE else steepness.argmax()]
        change = zeros(len(side))
        change[entering] = fmpq(-1 if slopes[entering] > 0 else 1)
        change = self._completed(change)
        rates = nearest_floats(change)
        length, tied = self._ratio_test(change, rates, room)
        if not len(tied):
            return Unbounded(fractions(self.values[:n]), fractions(change[:n]))
        leaving = tied[0] if length else self._break_tie(tied, rates, room)
        self.values[rates != 0] += change[rates != 0] * length
        self.stalled = 0 if length else self.stalled + 1
        self._toggle(entering)
        self._toggle(leaving)
        return None

    def _completed(self, values: Rationals) -> Rationals:
        """Fill in the basic variables, which hold zero if they are columns, from the others."""
        A, x = self.exact.A, values[: self.n]
        owed = (values[self.n :] - A.times(x))[self.tight]
        x[self.members] = ExactSystem(A.part(self.tight, self.members)).solve(owed)
        return self.exact.values(x)

    def _ratio_test(self, change: Rationals, rates: Floats, room: Room) -> tuple[fmpq, Ints]:
        """The first bound ahead, unless every variable that is on its way back is in by then."""
        exact, rising, falling, side = self.exact, rates > 0, rates < 0, room.side
        stops = rising & exact.has_upper & (side <= 0) | falling & exact.has_lower & (side >= 0)
        ahead = np.flatnonzero(stops)
        back = np.flatnonzero(rising & (side < 0) | falling & (side > 0))
        with np.errstate(all="ignore"):  # floats rule out most, unless they are out of range
            gaps, speeds = np.where(rising, room.up, room.down)[ahead], abs(rates[ahead])
            times = np.log(gaps) - np.log(speeds)
            is_sure = _in_range(speeds) & (_in_range(gaps) | (gaps == 0))
            ahead = ahead[~is_sure | (times <= times[is_sure].min(initial=np.inf) + _NEAR)]
        lengths = exact.arrivals(self.values, change, ahead, rising)
        if len(back):
            returns = exact.arrivals(self.values, change, back, falling)
            ahead = np.append(ahead, back[returns.argmax()])
            lengths = np.append(lengths, returns.max())
        length = min(lengths, default=fmpq(0))
        return length, np.sort(ahead[lengths == length])

    def _break_tie(self, tied: Ints, rates: Floats, room: Room) -> int:
        """At a degenerate vertex, walk as if each basic variable were slightly off its bound."""
        if self.stalled >= _PATIENCE:
            return int(tied[0])
        if not self.stalled:
            inwards = 1 * (room.down == 0) - (room.up == 0)
            inwards[np.setdiff1d(np.arange(self.n), self.members)] = 0
            inwards[self.n + self.tight] = 0
            jitter = np.random.default_rng(0).uniform(1, 2, len(rates))
            self.perturbation = inwards * self.units * jitter
        with np.errstate(all="ignore"):
            times = np.nan_to_num(abs(self.perturbation[tied] / rates[tied]))
            self.perturbation = np.nan_to_num(self.perturbation + times.min() * rates)
        return int(tied[times.argmin()])

    def _toggle(self, variable: int) -> None:
        if variable < self.n:
            self.members = np.setxor1d(self.members, [variable])
        else:
            self.tight = np.setxor1d(self.tight, [variable - self.n])


def _in_range(sizes: Floats) -> Mask:
    return (sizes > 1e-300) & (sizes < 1e300)
