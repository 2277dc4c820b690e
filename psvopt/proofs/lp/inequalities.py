"""Whether ``low <= M v <= high``: in floats where their error bound decides, else in rationals."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from psvopt._base.arrays import EPSILON, Floats, Ints, Mask, Matrix, submatrix
from psvopt._base.rationals import ExactMatrix, nearest_floats, rationals
from psvopt._native.check_sums import tight_lines
from psvopt.proofs.certificates import Refusal
from psvopt.proofs.lp.vectors import Vector

ROUNDING = 3 * EPSILON  # of a line's size: the error of its excess, as check_sums.pyx shows
# Of its side, or of the usual side: huge entries that cancel must not let rounding absorb anything.
_MAX_MOVE = 1e-4


class Lines(NamedTuple):
    """What floats say of the lines that do not plainly hold."""

    numbers: Ints
    sides: Floats  # the nearer one
    residuals: Floats  # the side less the value
    excesses: Floats  # how far the value is beyond the side
    sizes: Floats  # of the terms and the side together
    allowances: Floats  # at least so much of an excess goes if the line's numbers move
    hold: Mask
    settled: Mask  # they hold, or do once their numbers have moved


@dataclass(frozen=True)
class Inequalities:
    """`matrix` is dense or CSR. With a `tolerance`, even of 0, rounded numbers may move.

    A completion may change the entries of `v` that are `free`, and if need be the `spare` ones.
    """

    matrix: Matrix
    low: Floats
    high: Floats
    v: Vector
    tolerance: float | Floats | None
    describe: Callable[[int], str]
    free: Mask
    spare: Mask | bool = False

    @cached_property
    def lines(self) -> Lines:
        numbers, grades = tight_lines(
            self.matrix, self.v.floats, self.low, self.high, self.tolerance
        )
        hold, hold_in_whole_numbers, are_absorbed = grades[5:] > 0
        sides, _, excesses, sizes, moves = grades[:5]
        if self.tolerance is not None and (moves > _MAX_MOVE * abs(sides)).any() and sides.any():
            usual = np.median(abs(sides[sides != 0]))
            most = np.where(np.any(self.tolerance), np.inf, _MAX_MOVE * abs(sides).clip(usual))
            are_absorbed &= excesses + ROUNDING * sizes <= most
            np.minimum(moves, most, out=moves)
        if not self.v.hides_fractions:
            hold |= hold_in_whole_numbers
        return Lines._make((numbers, *grades[:5], hold, hold | are_absorbed))

    @cached_property
    def residual(self) -> float:
        """The largest excess in floats, as a share of its line's size."""
        lines = self.lines
        shares = lines.excesses / (lines.sizes + sys.float_info.min)  # a term may have underflowed
        return float(np.fmax.reduce(shares, where=~lines.hold, initial=0))

    @property
    def is_soft(self) -> Mask:
        """Which lines can absorb the rounding of a solve in floats."""
        return self.lines.allowances > 2 * ROUNDING * self.lines.sizes

    def outcomes(self, until_failure: bool = False) -> tuple[Mask, Mask, Floats]:
        """Which of the `lines` are broken, which hold once numbers move, and their excesses."""
        lines = self.lines
        excesses, moved = lines.excesses.copy(), lines.settled & ~lines.hold
        broken = ~lines.settled & (excesses - ROUNDING * lines.sizes > lines.allowances)
        doubtful = np.flatnonzero(~lines.settled & ~broken)
        if len(doubtful) and not (until_failure and broken.any()):
            excesses[doubtful], same_side = self._exact_excesses(doubtful)
            allowed = np.where(same_side, np.nan_to_num(lines.allowances[doubtful], posinf=0), 0)
            broken[doubtful], moved[doubtful] = excesses[doubtful] > allowed, excesses[doubtful] > 0
        return broken, moved, excesses

    def require(self) -> bool:
        """Refuse unless every line holds. Return whether numbers had to move."""
        if self.lines.settled.all():
            return not self.lines.hold.all()
        broken, moved, excesses = self.outcomes(until_failure=True)
        if broken.any():
            worst = np.where(broken, np.nan_to_num(excesses / self.lines.sizes), -np.inf).argmax()
            fault = self.describe(int(self.lines.numbers[worst]))
            raise Refusal(f"{fault} by {excesses[worst]:.3g}", self.residual)
        return bool(moved.any())

    def _exact_excesses(self, chosen: Ints) -> tuple[Floats, Mask]:
        """With whether each is beyond the side that floats took for the nearer."""
        numbers, used = self.lines.numbers[chosen], np.flatnonzero(self.v.floats)
        values = exact_part(self.matrix, numbers, used).times(self.v.exact(used))
        low, high = self.low[numbers], self.high[numbers]
        below, above = np.full((2, len(numbers)), -np.inf)
        at = np.flatnonzero(np.isfinite(low))
        below[at] = nearest_floats(rationals(low[at]) - values[at])
        above[low == high] = -below[low == high]
        at = np.flatnonzero(np.isfinite(high) & (low != high))
        above[at] = nearest_floats(values[at] - rationals(high[at]))
        sides = np.where(below > above, low, high)
        return np.maximum(below, above), sides == self.lines.sides[chosen]


def exact_part(matrix: Matrix, rows: Ints, columns: Ints) -> ExactMatrix:
    if isinstance(matrix, np.ndarray):
        return ExactMatrix(submatrix(matrix, rows, columns))
    return ExactMatrix(matrix).part(rows, columns)  # SciPy's indexing is slower
