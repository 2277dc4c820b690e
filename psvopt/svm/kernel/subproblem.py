"""The dual of (26) in some of its variables, with the others held fixed."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from psvopt._base.arrays import Floats, Ints, Mask


@dataclass
class Subproblem:
    """Move `values` by d, within their bounds and with sum(d) = 0, to raise ``slopes.d - d.K.d/2``.

    A value is a multiplier times its row's sign. Its slope is the sign less the row's score without
    the intercept. At the optimum, no value that may rise has a slope above the intercept, and none
    that may fall has one below it.
    """

    values: Floats
    low: Floats
    high: Floats
    slopes: Floats

    def on(self, rows: Ints) -> "Subproblem":
        return Subproblem(self.values[rows], self.low[rows], self.high[rows], self.slopes[rows])

    def moved_to(self, values: Floats, K: Floats) -> Self:
        return type(self)(values, self.low, self.high, self.slopes - K @ (values - self.values))

    def is_free(self) -> Mask:
        return (self.low < self.values) & (self.values < self.high)

    def is_hard(self) -> bool:
        """Whether every multiplier is far below its penalty, which then hardly matters."""
        return bool((2 * abs(self.values) < self.high - self.low).all())

    def rising(self) -> Floats:
        """The slopes, with minus infinity where the value cannot rise."""
        return np.where(self.values < self.high, self.slopes, -np.inf)

    def falling(self) -> Floats:
        """The slopes, with infinity where the value cannot fall."""
        return np.where(self.values > self.low, self.slopes, np.inf)

    def violation(self) -> float:
        """In margins, as the `tol` of `SVC` is. It is at most 0 at the optimum."""
        return float(self.rising().max() - self.falling().min())

    def intercept(self) -> float:
        """An estimate, which is exact at the optimum."""
        free = self.slopes[self.is_free()]
        if len(free):
            return float(free.mean())
        ends = np.array([self.rising().max(), self.falling().min()])
        return float(ends[np.isfinite(ends)].mean())

    def excesses(self) -> Floats:
        """How far each row is on the wrong side of its margin; negative if on the right one."""
        intercept = self.intercept()
        return np.maximum(self.rising() - intercept, intercept - self.falling())

    def gap(self) -> float:
        """These rows' share of the duality gap."""
        if self.is_hard():  # stretching the model then takes every row out of the margin
            return float(max(self.violation(), 0) * abs(self.values).sum())
        residuals = self.slopes - self.intercept()
        room = np.where(residuals > 0, self.high, self.low) - self.values
        return float((room * residuals).sum())

    def gain_to(self, later: "Subproblem") -> float:
        """The rise of the dual's value. The intercept adds nothing to it but rounding."""
        slopes = (self.slopes + later.slopes) / 2 - self.intercept()
        return float(((later.values - self.values) * slopes).sum())
