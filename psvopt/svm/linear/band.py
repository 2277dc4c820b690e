"""The band method on rows in memory: one chunk, whose passes cost so little that many are made."""

import numpy as np

from psvopt._base.arrays import Floats, Ints
from psvopt.proofs.margins.dual import Dual
from psvopt.svm.linear.disaggregation import Band, Iterate, disaggregate
from psvopt.svm.linear.problem import Solver
from psvopt.svm.linear.smoothing import Estimate, improved
from psvopt.svm.linear.table import GROUPS, Table

_ROWS_A_SAMPLED = 24
_ROWS_A_NEAR = 12
_MIN_GROWTH = 1.25  # of the room in each round, so that the band ends up with all rows at worst


def solve_by_band(
    table: Table, guess: Floats | None, solver: Solver
) -> tuple[Floats, Ints, Floats]:
    """``(w, b)``, the support vectors and their multipliers. `solver` gets only small problems."""
    if table.count <= 3 * _few(table):
        return _directly(table, guess, solver)
    estimate = _estimate(table) if guess is None else improved(table, guess, _near(table))
    if guess is not None and not estimate.is_settled:
        estimate = _estimate(table)
    disaggregate(source := _InMemory(table, estimate, solver))
    return source.model, *source.spread()


def _few(table: Table) -> int:
    """So many rows are solved for directly at little more than the cost of a call."""
    return 300 + 4 * table.width


def _near(table: Table) -> int:
    return max(table.count // _ROWS_A_NEAR, 2 * _few(table))


def _directly(table: Table, guess: Floats | None, solver: Solver) -> tuple[Floats, Ints, Floats]:
    rows = np.arange(table.count)
    model, alpha = solver(table.centred(rows), table.dual.on(rows), guess)
    return model, np.flatnonzero(alpha), alpha[alpha > 0]


def _estimate(table: Table, is_sample: bool = False) -> Estimate:
    """From ever larger samples."""
    size = table.count // _ROWS_A_SAMPLED
    guess = _estimate(table.sample(size), True).model if size > 2 * _few(table) else None
    return improved(table, guess, _near(table), is_sample)


class _InMemory:
    """A `Source`. The rows outside the band are grouped by their classes and their last sides."""

    def __init__(self, table: Table, estimate: Estimate, solver: Solver) -> None:
        self.table, self.estimate, self.solver = table, estimate, solver
        self.model, self.bands = estimate.model, [Band(table, room=_near(table))]
        # A weight that only a few rows of a group have would grow until it moved their centroid.
        self.sides, self.n_cuts = table.kinds(), 0
        self.shares = np.zeros(GROUPS)  # of each group's cost, which is its multiplier
        self.violates, self.supports = np.empty((2, table.count), bool)

    def guesses(self) -> list[Iterate]:
        return [Iterate(self.estimate.model, self.estimate.distances)]

    def solve(self) -> list[Iterate]:
        (band,) = self.bands
        for side in band.sides[self.n_cuts :]:
            self.sides += self.sides + side
        self.rows, self.n_cuts = np.flatnonzero(band.holds), len(band.cuts)
        self._solve_merged(self.table.add_up(self.sides, band.holds))
        band.room = max(_MIN_GROWTH * band.room, 2 * len(self.rows))
        iterate, marks = band.scored(self.model), (self.violates, self.supports)
        self.table.passes.judge(self.sides, iterate.distances, self.shares, *marks)
        self.violates[self.rows] = False
        return [iterate] if self.violates.any() else []

    def _solve_merged(self, totals: Floats) -> None:
        table, rows, groups = self.table, self.rows, np.flatnonzero(totals[:, -2])
        weights, (costs, targets) = totals[groups, -2], table.dual.at(rows)
        means = totals[groups] / weights[:, None]
        signs = np.append(table.dual.signs[rows], 2 * (groups % 2) - 1)
        dual = Dual(signs, np.append(costs, weights), np.append(targets, means[:, -1]))
        merged = table.of(np.vstack([table.centred(rows), means[:, :-2]]), dual)
        solve = solve_by_band if 4 * merged.count < table.count else _directly
        self.model, support, multipliers = solve(merged, self.model, self.solver)
        alpha = np.zeros(merged.count)
        alpha[support], self.shares[:] = multipliers, 0
        self.alpha, self.shares[groups] = alpha[: len(rows)], alpha[len(rows) :] / weights

    def spread(self) -> tuple[Ints, Floats]:
        """All support vectors and their multipliers. A group's rows get equal shares."""
        rows, alpha = self.rows, self.alpha
        self.supports[rows] = alpha > 0
        support = np.flatnonzero(self.supports)
        multipliers = self.table.dual.costs(support)
        if (self.shares % 1).any():
            groups = 2 * self.sides[support].astype(int) + (self.table.dual.signs[support] > 0)
            multipliers *= self.shares[groups]
        multipliers[np.searchsorted(support, rows[alpha > 0])] = alpha[alpha > 0]
        return support, multipliers
