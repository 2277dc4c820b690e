"""The dual in some of its variables, with the others held fixed."""

from typing import Any, NamedTuple

import numpy as np

from psvopt._base.arrays import Floats, Ints, Mask
from psvopt._native import smo
from psvopt.data.kernels import Pulse


class Status(NamedTuple):
    violation: float  # in margins, as the `tol` of `SVC` is; at most 0 at the optimum
    intercept: float  # an estimate, which is exact at the optimum
    gap: float  # these rows' share of the duality gap
    is_hard: bool  # a classifier whose every multiplier is far below its penalty


class Subproblem:
    """Move `values` by d, within their bounds and with sum(d) = 0, to raise ``slopes.d - d.K.d/2``.

    The values are the dual's b, and the slopes ``p - Kb``. At the optimum, no value that may rise
    has a slope above the intercept, and none that may fall has one below it.
    """

    def __init__(self, arrays: Floats, is_classifier: bool) -> None:
        self.is_classifier = is_classifier
        self.arrays, (self.values, self.low, self.high, self.slopes) = arrays, arrays

    def on(self, rows: Ints) -> "Subproblem":
        return Subproblem(self.arrays.take(rows, axis=1), self.is_classifier)

    def is_free(self) -> Mask:
        return np.asarray((self.low < self.values) & (self.values < self.high))

    def status(self) -> Status:
        return Status(*smo.status(self.arrays, self.is_classifier))

    def excesses(self, intercept: float) -> Floats:
        """How far each row is on the wrong side of its margin; negative if on the right one."""
        return smo.excesses(self.arrays, intercept)

    def gain_to(self, later: "Subproblem", intercept: float) -> float:
        """The rise of the dual's value. The intercept adds nothing to it but rounding."""
        slopes = (self.slopes + later.slopes) / 2 - intercept
        return float(((later.values - self.values) * slopes).sum())

    def after_smo(
        self, K: Any, target: float, visits: float, pulse: Pulse
    ) -> tuple["Subproblem", bool]:
        """And whether the violation is down to `target`. The slopes get noisy."""
        later, count = Subproblem(self.arrays.copy(), self.is_classifier), len(K)
        goal = {"violation": target, "polished": target, "gap": np.inf, "may_stretch": True}
        rows, ends, budget = np.arange(count), np.array([0, count]), np.array([visits], float)
        found = smo.run(later.arrays, self.slopes, ends, K, False, rows, goal, budget, pulse)
        return later, bool(found[0, 0] <= target)
