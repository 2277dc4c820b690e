"""Whether ``low <= M v <= high``: in floats where their error bound decides, else in rationals."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from psvopt._base.arrays import EPSILON, Floats, Ints, Mask, Matrix
from psvopt._base.rationals import ExactMatrix, nearest_floats, rationals
from psvopt._native.check_sums import allowances, tight_lines
from psvopt.proofs.certificates import Refusal
from psvopt.proofs.lp.vectors import Vector

# Of a line's size: 2 EPSILON for its value, and a half each for its side and for the difference.
ROUNDING = 3 * EPSILON


class Lines(NamedTuple):
    """What floats say of the lines that do not plainly hold."""

    numbers: Ints
    sides: Floats  # the nearer one
    residuals: Floats  # the side less the value
    excesses: Floats  # how far the value is beyond the side
    sizes: Floats  # of the terms and the side together
    allowances: Floats  # how much of an excess goes if the line's numbers move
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
        numbers, values, terms, moves, whole = tight_lines(
            self.matrix, self.v.floats, self.low, self.high, self.tolerance
        )
        low, high = self.low[numbers], self.high[numbers]
        below, above = low - values, values - high
        sides, excesses = np.where(below > above, low, high), np.maximum(below, above)
        sizes = terms + abs(sides)
        is_exact = (whole > 0) & (not self.v.hides_fractions)
        hold = excesses + np.where(is_exact, 0, ROUNDING * sizes) <= 0
        lower, raised = self._allowances(low, numbers), self._allowances(high, numbers)
        absorbed = np.maximum(below - lower, above - raised) + ROUNDING * sizes <= moves
        moves = moves + np.where(below > above, lower, raised)
        settled = hold | absorbed & np.isfinite(sizes)
        return Lines(numbers, sides, sides - values, excesses, sizes, moves, hold, settled)

    @property
    def residual(self) -> float:
        """The largest excess in floats, as a share of its line's size."""
        lines = self.lines
        return float(np.fmax.reduce(lines.excesses / lines.sizes, where=~lines.hold, initial=0))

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
        for excesses, sides, sign in ((below, low, -1), (above, high, 1)):
            at = np.flatnonzero(np.isfinite(sides))
            excesses[at] = sign * nearest_floats(values[at] - rationals(sides[at]))
        sides = np.where(below > above, low, high)
        return np.maximum(below, above), sides == self.lines.sides[chosen]

    def _allowances(self, sides: Floats, numbers: Ints) -> Floats:
        tolerance = self.tolerance
        return allowances(
            sides, tolerance[numbers] if isinstance(tolerance, np.ndarray) else tolerance
        )


def exact_part(matrix: Matrix, rows: Ints, columns: Ints) -> ExactMatrix:
    if isinstance(matrix, np.ndarray):
        return ExactMatrix(matrix[np.ix_(rows, columns)])
    return ExactMatrix(matrix).part(rows, columns)
