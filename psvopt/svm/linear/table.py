"""The rows of a soft-margin problem, however many, and what a pass over them tells."""

from functools import cached_property

import numpy as np

from psvopt._base.arrays import Floats, Ints, Mask, Matrix, dense
from psvopt._base.rows import Rows, fixed, in_parts, taken
from psvopt.data.sampling import first_rows
from psvopt.svm.linear import passes

_TYPICAL_ROWS = 600


class Table:
    """`costs` are one for all rows, or one for each. A model is ``(w, b)``, seen from `origin`."""

    def __init__(self, X: Matrix, signs: Ints, costs: Floats, origin: Floats, threads: int) -> None:
        self.X, self.threads, (self.count, self.width) = X, threads, X.shape
        self.signs, self.costs, self.origin = fixed(signs, np.int8), fixed(costs), fixed(origin)
        self._arrays = *Rows.of(X), self.signs, self.costs, self.origin

    def centred(self, rows: Ints) -> Floats:
        centred = dense(taken(self.X, rows, self.threads))
        centred -= self.origin
        return centred

    def costs_of(self, rows: Ints) -> Floats:
        return self.costs[rows] if len(self.costs) > 1 else np.full(len(rows), self.costs[0])

    def of(self, centred: Floats, signs: Ints, costs: Floats) -> "Table":
        return Table(centred, signs, costs, np.zeros(self.width), self.threads)

    def sample(self, size: int) -> "Table":
        """With costs that stand for all rows. A very heavy row stands for itself alone."""
        rows = first_rows(self.signs, size, np.random.default_rng(0))
        heavy = rows[:0]
        if len(self.costs) > 1:
            heavy = np.flatnonzero(self.costs > self.costs.sum() / size)
            rows = np.union1d(rows, heavy)
        costs, signs, is_light = self.costs_of(rows), self.signs[rows], ~np.isin(rows, heavy)
        for sign in (-1, 1):
            is_own, scaled = self.signs == sign, is_light & (signs == sign)
            total = self.costs @ (is_own if len(self.costs) > 1 else [np.count_nonzero(is_own)])
            missing = max(total - costs[signs == sign].sum(), 0)
            costs[scaled] *= 1 + missing / costs[scaled].sum()
        return self.of(self.centred(rows), signs, costs)

    @cached_property
    def typical(self) -> tuple[Floats, Ints]:
        """Some centred rows, and their signs."""
        rows = np.random.default_rng(0).integers(self.count, size=_TYPICAL_ROWS)
        return self.centred(rows), self.signs[rows]

    @cached_property
    def precisions(self) -> Floats:
        squares = (self.typical[0] ** 2).mean(axis=0)
        return fixed(np.where(squares > 0, 1 / (np.count_nonzero(squares) * squares), 0))

    def score(self, model: Floats, smoothing: float = 0.0) -> tuple[np.ndarray, float, Floats]:
        """Each row's distance from its margin, and the smoothed loss with its downhill slope."""
        distances, given = np.empty(self.count, np.float32), (self.precisions, fixed(model))

        def of_part(part: slice) -> Floats:
            total = np.zeros(self.width + 1)
            arrays = *self._arrays, part.start, part.stop, *given
            room = np.empty((2, passes.RUN)), np.empty(passes.RUN, np.int64)
            return np.append(total, passes.score(*arrays, smoothing, distances, total, *room))

        totals = sum(in_parts(of_part, self.count, self.X.size, self.threads), np.zeros(1))
        return distances, float(totals[-1]), totals[:-1]

    def curvature(self, rows: Ints) -> tuple[Floats, float]:
        """Of these rows' hinges, if smoothed over a width of 1; and that along a distance of 1."""
        block = np.zeros((len(rows), self.width + 1))
        total = passes.weigh(*self._arrays, fixed(rows, np.int64), self.precisions, block)
        return block.T @ block, total

    def add_up(self, sides: Ints, in_band: Mask) -> Floats:
        """Each group's sum of ``cost * (x - origin, 1)``, without the rows of the band."""

        def of_part(part: slice) -> Floats:
            totals = np.zeros((passes.GROUPS, self.width + 1))
            passes.add_up(*self._arrays, part.start, part.stop, sides, in_band, totals)
            return totals

        return sum(in_parts(of_part, self.count, self.X.size, self.threads), np.zeros(1))
