"""The dual of (26) in some of its variables, with the others held fixed."""

from typing import NamedTuple

import numpy as np

from psvopt._base.arrays import Floats, Ints, Mask
from psvopt._base.compiled import always_compiled, step


class Status(NamedTuple):
    violation: float  # in margins, as the `tol` of `SVC` is; at most 0 at the optimum
    intercept: float  # an estimate, which is exact at the optimum
    gap: float  # these rows' share of the duality gap
    is_hard: bool  # every multiplier is far below its penalty, which then hardly matters


class Subproblem(NamedTuple):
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

    def moved_to(self, values: Floats, K: Floats) -> "Subproblem":
        return self._replace(values=values, slopes=self.slopes - K @ (values - self.values))

    def is_free(self) -> Mask:
        return (self.low < self.values) & (self.values < self.high)

    def status(self) -> Status:
        return Status(*_status(*self))

    def excesses(self, intercept: float) -> Floats:
        """How far each row is on the wrong side of its margin; negative if on the right one."""
        excesses = np.empty(len(self.values))
        _find_excesses(*self, intercept, excesses)
        return excesses

    def gain_to(self, later: "Subproblem", intercept: float) -> float:
        """The rise of the dual's value. The intercept adds nothing to it but rounding."""
        slopes = (self.slopes + later.slopes) / 2 - intercept
        return float(((later.values - self.values) * slopes).sum())


@step
def extremes(problem: Subproblem) -> tuple[float, float]:
    """The greatest slope of a value that may rise, and the least of one that may fall."""
    values, low, high, slopes = problem
    top, bottom = -np.inf, np.inf
    for t in range(len(values)):
        top = max(top, slopes[t] if values[t] < high[t] else -np.inf)
        bottom = min(bottom, slopes[t] if values[t] > low[t] else np.inf)
    return top, bottom


@always_compiled
def _status(
    values: Floats, low: Floats, high: Floats, slopes: Floats
) -> tuple[float, float, float, bool]:
    top, bottom = extremes(Subproblem(values, low, high, slopes))
    free, total, size, large = 0, 0.0, 0.0, 0
    for t in range(len(values)):
        is_free = (low[t] < values[t]) & (values[t] < high[t])
        free += is_free
        total += slopes[t] if is_free else 0.0
        size += abs(values[t])
        large += 2 * abs(values[t]) >= high[t] - low[t]
    intercept = total / free if free else (top + bottom) / 2
    if abs(intercept) == np.inf:  # all may rise, or all may fall
        intercept = top if intercept > 0 else bottom
    if not large:  # stretching the model takes every row out of the margin
        return top - bottom, intercept, max(top - bottom, 0.0) * size, True
    gap = 0.0
    for t in range(len(values)):
        residual = slopes[t] - intercept
        gap += max((high[t] - values[t]) * residual, (low[t] - values[t]) * residual)
    return top - bottom, intercept, gap, False


@always_compiled
def _find_excesses(
    values: Floats, low: Floats, high: Floats, slopes: Floats, intercept: float, excesses: Floats
) -> None:
    for t in range(len(values)):
        rise = slopes[t] - intercept if values[t] < high[t] else -np.inf
        excesses[t] = max(rise, intercept - slopes[t] if values[t] > low[t] else -np.inf)
