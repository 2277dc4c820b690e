"""The rows of a problem, however many, and what a pass over them tells."""

from functools import cached_property
from typing import Any

import numpy as np

from psvopt._base.arrays import Floats, Ints, Mask, Matrix, dense
from psvopt._base.rows import arrays_of, flat, in_parts, taken
from psvopt._native import hinges
from psvopt.data.sampling import first_rows
from psvopt.proofs.margins.dual import Dual

GROUPS = 512  # a row's group is twice its last eight sides, plus one if its sign is positive
_TYPICAL_ROWS = 600
_RARE = 0.05
_MIN_SQUARE = 1e-300  # a column with less counts as constant, since the inverse may overflow


class Table:
    """The problem has penalties, and a total of zero. A model is ``(w, b)``, seen from `origin`.

    A regression's row counts as two, one for each of its entries in the problem.
    """

    def __init__(self, X: Matrix, dual: Dual, origin: Floats, threads: int) -> None:
        self.X, self.dual, self.origin, self.threads = X, dual, origin, threads
        self.count, self.width, self.costs = len(dual.signs), X.shape[1], flat(dual.penalties)

    def centred(self, rows: Ints) -> Floats:
        centred = dense(
            taken(
                self.X,
                rows % self.X.shape[0] if self.count > self.X.shape[0] else rows,
                self.threads,
            )
        )
        centred -= self.origin
        return centred

    def of(self, centred: Floats, dual: Dual) -> "Table":
        return Table(centred, dual, np.zeros(self.width), self.threads)

    def sample(self, size: int) -> "Table":
        """With costs that stand for all rows. A very heavy row stands for itself alone."""
        rows = first_rows(self.dual.signs, size, np.random.default_rng(0))
        heavy = rows[:0]
        if len(self.costs) > 1:
            heavy = np.flatnonzero(self.costs > self.costs.sum() / size)
            rows = np.union1d(rows, heavy)
        (costs, targets), signs = self.dual.at(rows), self.dual.signs[rows]
        for sign in (-1, 1):
            is_own, scaled = self.dual.signs == sign, ~np.isin(rows, heavy) & (signs == sign)
            total = self.costs @ (is_own if len(self.costs) > 1 else [np.count_nonzero(is_own)])
            missing = max(total - costs[signs == sign].sum(), 0)
            costs[scaled] *= 1 + missing / costs[scaled].sum()
        return self.of(self.centred(rows), Dual(signs, costs, targets))

    @cached_property
    def typical(self) -> tuple[Floats, Dual]:
        """Some centred rows, and their problem."""
        rows = np.random.default_rng(0).integers(self.count, size=_TYPICAL_ROWS)
        return self.centred(rows), self.dual.on(rows)

    @cached_property
    def is_rare(self) -> Mask:
        """The columns that leave their usual value so seldom that a sample misjudges them."""
        return np.asarray(np.count_nonzero(self.typical[0], axis=0) < _RARE * _TYPICAL_ROWS)

    @cached_property
    def rare_sizes(self) -> Floats:
        """Such a column's mean absolute value, and its mean square. The others' are zero."""
        if not self.is_rare.any():
            return np.zeros((2, self.width))
        totals = self._total(self._passes(self.origin).add_sizes, (2,))
        return totals[:, :-2] * self.is_rare / self.X.shape[0]

    @cached_property
    def precisions(self) -> Floats:
        squares = np.where(self.is_rare, self.rare_sizes[1], (self.typical[0] ** 2).mean(axis=0))
        squares[squares < _MIN_SQUARE] = np.inf
        return 1 / (max(np.count_nonzero(squares < np.inf), 1) * squares)

    @cached_property
    def passes(self) -> Any:
        return self._passes(self.precisions)

    def _passes(self, precisions: Floats) -> Any:
        own = self.X.shape[0], flat(self.dual.signs, np.int8), self.costs, flat(self.dual.targets)
        return hinges.Passes(arrays_of(self.X), *own, flat(self.origin), flat(precisions))

    def kinds(self) -> Ints:
        """A byte for each row, which as a rule differs between rows with different rare values."""
        if not self.is_rare.any():
            return np.zeros(self.count, np.uint8)
        codes = np.nan_to_num(np.cumsum(self.is_rare) * self.rare_sizes[0] / self.rare_sizes[1])
        sums = np.rint(self.X @ codes - self.origin @ codes)
        return np.resize(sums.astype(np.int64).astype(np.uint8), self.count)

    def score(self, model: Floats, smoothing: float = 0.0) -> tuple[np.ndarray, float, Floats]:
        """Each row's distance from its margin, and the smoothed loss with its downhill slope."""
        distances = np.empty(self.count, np.float32)
        totals = self._total(self.passes.score, (), model, smoothing, distances)
        return distances, float(totals[-1]), totals[:-1]

    def curvature(self, rows: Ints, most: int) -> tuple[Floats, float]:
        """Of these rows' hinges, if smoothed over a width of 1; and that along a distance of 1.

        About `most` of them stand for all. Those with rare values must all be among them.
        """
        stride = len(rows) // most + 1
        skip = 1 if self.is_rare.any() else stride
        block = np.zeros((len(rows[::skip]), self.width + 1))
        filled, total = self.passes.weigh(flat(rows[::skip], np.int64), stride / skip, block)
        return skip * (block[:filled].T @ block[:filled]), skip * total

    def add_up(self, sides: Ints, in_band: Mask) -> Floats:
        """Each group's sum of ``cost * (x - origin, 1, target)``, without the rows of the band."""
        return self._total(self.passes.add_up, (GROUPS,), sides, in_band)

    def _total(self, add: Any, shape: tuple[int, ...], *given: Any) -> Floats:
        def of_part(part: slice) -> Floats:
            add(part.start, part.stop, *given, totals := np.zeros((*shape, self.width + 2)))
            return totals

        return sum(in_parts(of_part, self.X.shape[0], self.X.size, self.threads), np.zeros(1))
