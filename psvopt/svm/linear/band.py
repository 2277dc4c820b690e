"""The band method: only the rows near the margin are solved for, and the others are merged.

Merging rows of one class into their centroid lowers the objective, unless they all lie on one side
of the margin. So a merged optimum that leaves each group on one side is an optimum of all rows.
See Portnoy and Koenker, "The Gaussian Hare and the Laplacian Tortoise", and Park and Klabjan, "An
Aggregate and Iterative Disaggregate Algorithm with Proven Optimality in Machine Learning".
"""

import numpy as np

from psvopt._base.arrays import Floats, Ints, Mask
from psvopt._base.subsets import Review, solve_on_subset
from psvopt.proofs.margins.dual import Dual
from psvopt.svm.linear.problem import Solver
from psvopt.svm.linear.smoothing import Estimate, improved
from psvopt.svm.linear.table import GROUPS, Table

_ROWS_A_SAMPLED = 24
_ROWS_A_NEAR = 12
_ROWS_FOR_QUANTILES = 20_000


def solve_by_band(
    table: Table, guess: Floats | None, solver: Solver
) -> tuple[Floats, Ints, Floats]:
    """``(w, b)``, the support vectors and their multipliers. `solver` gets only small problems."""
    if table.count <= 3 * _few(table):
        return _directly(table, guess, solver)
    estimate = _estimate(table) if guess is None else improved(table, guess, _near(table))
    if guess is not None and not estimate.is_settled:
        estimate = _estimate(table)
    band = _Band(table, estimate, solver)
    first = np.flatnonzero(_nearest(band.first_distances, _near(table)))
    model, rows, alpha = solve_on_subset(first, band.solve, band.review)
    return model, *band.spread(rows, alpha)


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


class _Band:
    """The rows outside the band are grouped by their classes and the sides they have been on."""

    def __init__(self, table: Table, estimate: Estimate, solver: Solver) -> None:
        self.table, self.solver = table, solver
        self.model, self.distances = estimate.model, estimate.distances
        self.first_distances = abs(estimate.distances)
        # A weight that only a few rows of a group have would grow until it moved their centroid.
        self.sides = table.kinds()
        self.shares = np.zeros(GROUPS)  # of each group's cost, which is its multiplier
        self.violates, self.supports = np.empty((2, table.count), bool)

    def solve(self, band: Ints) -> tuple[Floats, Ints, Floats]:
        """The merged problem's model, and the band with its multipliers."""
        table, in_band = self.table, np.zeros(self.table.count, bool)
        in_band[band] = True
        self.sides += self.sides + (self.distances < 0)
        totals = table.add_up(self.sides, in_band)
        groups = np.flatnonzero(totals[:, -2])
        weights, (costs, targets) = totals[groups, -2], table.dual.at(band)
        means = totals[groups] / weights[:, None]
        signs = np.append(table.dual.signs[band], 2 * (groups % 2) - 1)
        dual = Dual(signs, np.append(costs, weights), np.append(targets, means[:, -1]))
        merged = table.of(np.vstack([table.centred(band), means[:, :-2]]), dual)
        solve = solve_by_band if 4 * merged.count < table.count else _directly
        self.model, support, multipliers = solve(merged, self.model, self.solver)
        alpha = np.zeros(merged.count)
        alpha[support], self.shares[:] = multipliers, 0
        self.shares[groups] = alpha[len(band) :] / weights
        return self.model, band, alpha[: len(band)]

    def review(self, answer: tuple[Floats, Ints, Floats], band: Ints) -> Review:
        self.distances = self.table.score(self.model)[0]
        marks = self.violates, self.supports
        self.table.passes.judge(self.sides, self.distances, self.shares, *marks)
        self.violates[band] = False
        violators = np.flatnonzero(self.violates)
        if len(violators) <= len(band):
            nearest = _nearest(abs(self.distances), len(band) // 2) if len(violators) else False
            return Review(np.flatnonzero(self.violates | nearest))
        # The band was too narrow to hold the model, which says little now.
        wider = _nearest(self.first_distances, 2 * len(band))
        wider[violators[:: 4 * len(violators) // len(band)]] = True
        return Review(np.flatnonzero(wider))

    def spread(self, band: Ints, alpha: Floats) -> tuple[Ints, Floats]:
        """All support vectors and their multipliers. A group's rows get equal shares."""
        self.supports[band] = alpha > 0
        support = np.flatnonzero(self.supports)
        multipliers = self.table.dual.costs(support)
        if (self.shares % 1).any():
            groups = 2 * self.sides[support].astype(int) + (self.table.dual.signs[support] > 0)
            multipliers *= self.shares[groups]
        multipliers[np.searchsorted(support, band[alpha > 0])] = alpha[alpha > 0]
        return support, multipliers


def _nearest(distances: np.ndarray, count: int) -> Mask:
    """About `count` rows. Of very many that tie, a spread is taken."""
    if count >= len(distances):
        return np.ones(len(distances), bool)
    some = distances[:: len(distances) // _ROWS_FOR_QUANTILES + 1]
    rank = count * len(some) // len(distances)
    limit = np.partition(some, rank)[rank]
    is_near: Mask = distances < limit
    ties = np.flatnonzero(distances == limit)
    is_near[ties[:: len(ties) // count + 1]] = True
    return is_near
