"""Shrinking: finding the rows near the margin, which are the only ones that need optimising."""

import math

import numpy as np

from psvopt._base.arrays import Ints
from psvopt._base.subsets import Review, solve_on_subset
from psvopt.data.sampling import sample_of_each
from psvopt.svm.kernel.dual import KernelDual
from psvopt.svm.kernel.working_sets import Band

_FIRST_ROWS = 3000
_LOOSE = 0.1  # the violation that will do while many rows are missing
_FEW = 0.1  # missing rows, for each support vector
REACH = 0.15  # rows this near to their margin may cross it in the next round
_FAR = 1.0  # once few rows are missing, those this far beyond their margin are left to the check
_NOISE = 2e-3  # allowed in the slopes outside the band


class Search:
    """`accuracy` is the violation to end with, and `tol` the relative gap."""

    def __init__(
        self, dual: KernelDual, accuracy: float, tol: float, is_close: bool = False
    ) -> None:
        self.dual, self.accuracy, self.tol = dual, accuracy, tol
        self._is_close = is_close  # so few rows are missing that all digits are worth having
        self._has_stalled, self._reach = False, REACH * dual.unit
        self._watched = np.ones(len(dual.p), bool)

    def run(self, rows: Ints | None = None) -> None:
        """From these rows, until the slopes show an optimum or progress ends."""
        if len(self.dual.p) <= _FIRST_ROWS * 3 // 2:
            self._is_close = True
            rows = np.arange(len(self.dual.p)) if rows is None else rows
        while True:
            first = self._first_rows() if rows is None else rows
            if solve_on_subset(first, self._solve, self._review) or self._has_stalled:
                return
            rows = None

    def _first_rows(self) -> Ints:
        if self.dual.state.values.any():
            state = self.dual.state
            return np.flatnonzero(state.excesses(state.status().intercept) > -self._reach)
        return sample_of_each(self.dual.problem.signs, _FIRST_ROWS, np.random.default_rng(0))

    def _solve(self, rows: Ints) -> bool:
        """Returns whether it went for all digits."""
        dual, band = self.dual, Band(self.dual, rows)
        before = band.state.values.copy()
        goals = (self.accuracy, self.tol) if self._is_close else (_LOOSE * dual.unit, np.inf)
        self._has_stalled = not band.optimise(*goals)
        moves, is_other = band.state.values - before, self._watched.copy()
        is_other[rows] = False
        changed, others = np.flatnonzero(moves), np.flatnonzero(is_other)
        scores, noise = dual.scores(others, rows[changed], moves[changed], _NOISE * dual.unit)
        dual.state.slopes[others] -= scores
        dual.state.slopes[rows] = band.state.slopes
        dual.noise = max(math.hypot(dual.noise, noise) * bool(len(others)), band.noise)
        return self._is_close

    def _review(self, was_close: bool, rows: Ints) -> Review:
        dual, status = self.dual, self.dual.state.status()
        excesses, is_support = dual.state.excesses(status.intercept), dual.state.values != 0
        dual.relative_gap = status.gap / ((status.gap + abs(dual.value())) or 1)
        idle = rows[excesses[rows] < -self._reach]
        excesses[rows] = excesses[~self._watched] = -np.inf
        missing = np.count_nonzero(excesses > self.accuracy / 2)
        self._is_close |= bool(missing <= _FEW * np.count_nonzero(is_support))
        if self._is_close:
            self._watched = (excesses > -_FAR * dual.unit) | is_support
            self._watched[rows] = True
        if not missing or self._has_stalled:
            return Review()
        return Review(np.flatnonzero(excesses > -self._reach), idle=idle)
