"""The one problem that every SVM poses."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from psvopt._base.arrays import EPSILON, Floats, Ints

Penalties: TypeAlias = Floats | float | None  # C times each row's weight; None for the hard margin
Multipliers: TypeAlias = tuple[Ints, Floats, Floats | None]  # rows, their b, any further digits

MIN_OBJECTIVE = 1e-250  # underflow, at 1e-323 a term, is far below `EPSILON` times this


class Dual(NamedTuple):
    """Minimise ``b'Kb/2 - p.b`` with ``low <= b <= high`` and ``sum(b) = total``.

    One bound of each row is zero, so it is stated by a sign and a penalty: ``alpha = signs * b``
    lies from 0 to the penalty, and ``p = signs * targets``. With ``f = Kb + intercept``, the primal
    is ``b'Kb/2 + sum(penalties * max(targets - signs * f, 0)) + total * intercept``.

    The defaults state a classifier. A regression has 2n entries for its n rows, of which entry i
    is row ``i % n``: n with the sign 1 and the targets ``y - epsilon``, then n with the sign -1 and
    ``-y - epsilon``. One class has the sign 1, the target 0, and a `total` of nu times the
    penalties' sum, which rounding must leave below that sum.
    """

    signs: Ints
    penalties: Penalties
    targets: Floats | float = 1.0
    total: float = 0.0
    remainders: Floats | float = 0.0  # what the targets lost when they were rounded

    @property
    def p(self) -> Floats:
        return np.multiply(self.signs, self.targets, dtype=float)

    @property
    def is_classifier(self) -> bool:
        return not self.total and bool(np.all(self.targets == 1))

    def bounds(self) -> tuple[Floats, Floats]:
        """`low` and `high`."""
        ends = self.signs * self.costs()
        return np.minimum(ends, 0), np.maximum(ends, 0)

    def costs(self, rows: Any = slice(None)) -> Floats:
        """The penalty of each of these rows, which is infinite for a hard margin."""
        return self._each(np.inf if self.penalties is None else self.penalties, rows)

    def at(self, rows: Any = slice(None)) -> tuple[Floats, Floats]:
        """The penalties and the targets of these rows."""
        return self.costs(rows), self._each(self.targets, rows)

    def on(self, rows: Ints) -> "Dual":
        """The problem of some of the rows, for a total of zero."""
        costs, targets = self.at(rows)
        return Dual(self.signs[rows], None if self.penalties is None else costs, targets)

    def _each(self, values: Any, rows: Any) -> Floats:
        count = len(self.signs if isinstance(rows, slice) else rows)
        return np.asarray(values, float)[rows] if np.ndim(values) else np.full(count, float(values))

    def fault(self, count: int, support: Ints, values: Floats, remainders: Floats | None) -> str:
        """Nothing, if this is a problem of `count` rows and the values lie within their bounds."""
        if np.shape(self.signs) not in ((count,), (2 * count,)) or (abs(self.signs) != 1).any():
            return f"each of the {count:,} rows needs the sign -1 or 1"
        count = len(self.signs)
        if self.penalties is None and not self.is_classifier:
            return "only a classifier has a hard margin"
        limits = np.asarray(np.inf if self.penalties is None else self.penalties, float)
        if not {limits.shape, np.shape(self.targets)} <= {(), (count,)} or not (limits >= 0).all():
            return f"each of the {count:,} rows needs a target, and a penalty from 0"
        if any(it is not None and it.shape != support.shape for it in (values, remainders)):
            return "the multipliers are not one for each support vector"
        if len(support) and not (
            support[0] >= 0 and support[-1] < count and (support[1:] > support[:-1]).all()
        ):
            return f"the support vectors are not rows from 0 to {count - 1}, in rising order"
        limits, own = limits[support] if limits.ndim else limits, self.signs[support]
        alpha = own * values
        fits = (alpha >= 0) & (alpha <= limits) & (alpha < np.inf)
        if remainders is not None:
            fits &= abs(remainders) <= EPSILON / 2 * alpha
            fits &= (alpha < limits) | (own * remainders <= 0)
        if not fits.all():
            return f"the multiplier of row {support[fits.argmin()]} is not from 0 to its penalty"
        return ""


@np.errstate(all="ignore")
def relative_gaps(objectives: Any, lower: Any, shortfalls: Any) -> tuple[Any, Any]:
    """The objectives, and their gaps to the `lower` bounds: infinite where nothing is proved.

    A hard margin that falls short of 1 is met by scaling, and the shortfall joins the gap.
    """
    objectives = objectives / np.square(1 - shortfalls)
    gaps = abs(1 - lower / objectives) + shortfalls + 4 * EPSILON
    is_in_range = (abs(objectives) > MIN_OBJECTIVE) & np.isfinite(objectives) & np.isfinite(lower)
    return objectives, np.where(is_in_range & (shortfalls < 1), gaps, np.inf)
