"""The band method: only the rows near the margin are solved for, and the others are merged.

Merging rows of one class into their centroid lowers the objective, unless they all lie on one side
of the margin. So a merged optimum that leaves each group on one side is an optimum of all rows.
See Portnoy and Koenker, "The Gaussian Hare and the Laplacian Tortoise", and Park and Klabjan, "An
Aggregate and Iterative Disaggregate Algorithm with Proven Optimality in Machine Learning".
"""

from typing import NamedTuple

import numpy as np

from psvopt._base.arrays import Floats, Ints, Mask, Matrix, dense
from psvopt._base.rows import Rows, fixed, in_parts
from psvopt._base.subsets import Review, solve_on_subset
from psvopt.data.sampling import first_rows
from psvopt.svm.linear import passes
from psvopt.svm.linear.problem import Solver

_LEAST_SAMPLE = 1000
_SAMPLE_FACTOR = 0.15
_BAND_A_SAMPLE = 3
_NEAR_A_VIOLATOR = 4
_ROWS_FOR_QUANTILES = 20_000


class _Merged(NamedTuple):
    model: Floats
    band: Ints
    alpha: Floats  # of the band
    shares: Floats  # of each group's cost


def sample_size(rows: int, width: int) -> int:
    return max(round(_SAMPLE_FACTOR * (rows * (width + 1)) ** (2 / 3)), _LEAST_SAMPLE)


class Band:
    """`costs` are one for all rows or one for each, and the model is measured from `origin`."""

    def __init__(
        self, X: Matrix, signs: Ints, costs: Floats, origin: Floats, solver: Solver, threads: int
    ) -> None:
        self.X, self.rows, self.origin = X, Rows.of(X), fixed(origin)
        self.signs, self.costs = fixed(signs, np.int8), fixed(costs)
        self.solver, self.threads, self.size = solver, threads, sample_size(*X.shape)

    def solve(self, guess: Floats | None) -> tuple[Floats, Ints, Floats]:
        """``(w, b)``, the support vectors and their multipliers."""
        count = len(self.signs)
        sample = first_rows(self.signs, self.size, np.random.default_rng(0))
        if len(sample) == count:
            model, alpha = self._solve(sample, self._costs_of(sample), guess)
            return model, np.flatnonzero(alpha), alpha[alpha > 0]
        sample, costs = self._weighted(sample)
        variances = self._centred(sample).var(axis=0)
        self.precisions = fixed(
            np.divide(1, variances, np.zeros(len(variances)), where=variances > 0)
        )
        self.model, alpha = self._solve(sample, costs, guess)
        self.sides, self.distances = np.zeros(count, np.uint8), np.empty(count, np.float32)
        self.is_violator, self.is_support = np.empty((2, count), bool)
        self._score(self.model, np.zeros(passes.GROUPS))
        self.first_distances = abs(self.distances)
        is_near = _nearest(self.first_distances, _BAND_A_SAMPLE * self.size)
        is_near[sample[(alpha > 0) & (alpha < costs)]] = True
        return self._spread(solve_on_subset(np.flatnonzero(is_near), self._merged, self._review))

    def _weighted(self, sample: Ints) -> tuple[Ints, Floats]:
        """With costs that stand for all rows. A very heavy row stands for itself."""
        costs = np.broadcast_to(self.costs, self.signs.shape)
        heavy = np.flatnonzero(self.costs > self.costs.sum() / self.size)[
            : (len(self.costs) > 1) * self.size
        ]
        sample = np.union1d(sample, heavy)
        scaled, is_light = costs[sample], ~np.isin(sample, heavy)
        for sign in (-1, 1):
            own, is_own = self.signs[sample] == sign, self.signs == sign
            total = costs[0] * np.count_nonzero(is_own) if len(self.costs) == 1 else costs @ is_own
            if (own & is_light).any():
                rest = total - scaled[own & ~is_light].sum()
                scaled[own & is_light] *= max(rest / scaled[own & is_light].sum(), 1)
        return sample, scaled

    def _merged(self, band: Ints) -> _Merged:
        """Each group is first split by its rows' sides under the last model."""
        self.sides += self.sides + (self.distances < 0)
        in_band = np.zeros(len(self.signs), bool)
        in_band[band] = True

        def of_part(part: slice) -> Floats:
            totals = np.zeros((passes.GROUPS, self.rows.width + 1))
            labels = self.signs, self.sides, self.costs
            passes.add_up(*self.rows, *labels, self.origin, in_band, part.start, part.stop, totals)
            return totals

        totals = np.sum(in_parts(of_part, len(in_band), self.X.size, self.threads), axis=0)
        groups = np.flatnonzero(totals[:, -1])
        weights = totals[groups, -1]
        rows = np.vstack([self._centred(band), totals[groups, :-1] / weights[:, None]])
        signs = np.append(self.signs[band], 2 * (groups % 2) - 1)
        costs = np.append(self._costs_of(band), weights)
        self.model, alpha = self.solver(rows, signs, costs, self.model)
        shares = np.zeros(passes.GROUPS)
        shares[groups] = alpha[len(band) :] / weights
        return _Merged(self.model, band, alpha[: len(band)], shares)

    def _review(self, merged: _Merged, band: Ints) -> Review:
        self._score(merged.model, merged.shares)
        self.is_violator[band] = False
        count = int(np.count_nonzero(self.is_violator))
        if not count:
            return Review()
        if count > _BAND_A_SAMPLE * self.size:  # the band was too narrow to hold the model
            wider = _nearest(self.first_distances, 2 * len(band))
            wider[np.flatnonzero(self.is_violator)[:: count // self.size]] = True
            return Review(np.flatnonzero(wider))
        # The model is now far better than the sample's, so a narrower band around it will do.
        wanted = _nearest(abs(self.distances), _NEAR_A_VIOLATOR * count + self.size // 2)
        wanted |= self.is_violator
        is_free = (merged.alpha > 0) & (merged.alpha < self._costs_of(band))
        return Review(np.flatnonzero(wanted), idle=band[~wanted[band] & ~is_free])

    def _spread(self, merged: _Merged) -> tuple[Floats, Ints, Floats]:
        """A group's rows all get the same share of their costs."""
        self.is_support[merged.band] = merged.alpha > 0
        support = np.flatnonzero(self.is_support)
        alpha = merged.shares[2 * self.sides[support].astype(np.int16) + (self.signs[support] > 0)]
        alpha *= self._costs_of(support)
        used = merged.alpha > 0
        alpha[np.searchsorted(support, merged.band[used])] = merged.alpha[used]
        return merged.model, support, alpha

    def _score(self, model: Floats, shares: Floats) -> None:
        inputs = *self.rows, self.signs, self.sides, shares, self.origin, fixed(model)
        outputs = self.distances, self.is_violator, self.is_support

        def of_part(part: slice) -> None:
            passes.score(*inputs, self.precisions, part.start, part.stop, *outputs)

        in_parts(of_part, len(self.signs), self.X.size, self.threads)

    def _solve(self, rows: Ints, costs: Floats, guess: Floats | None) -> tuple[Floats, Floats]:
        return self.solver(self._centred(rows), self.signs[rows], costs, guess)

    def _centred(self, rows: Ints) -> Floats:
        return dense(self.X[rows]) - self.origin

    def _costs_of(self, rows: Ints) -> Floats:
        return self.costs[rows] if len(self.costs) > 1 else np.full(len(rows), self.costs[0])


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
