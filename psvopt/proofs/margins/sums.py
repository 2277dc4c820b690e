"""All that the duality gap of a linear SVM needs to know of some rows, with rounding accounted for.

Sums of different rows add up, so the rows need never be in memory together.
"""

import math
from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np

from psvopt._base.arrays import EPSILON, Floats, Matrix
from psvopt._base.doubled import two_product, two_sum
from psvopt._base.rows import arrays_of, flat, in_parts, origin_of
from psvopt._native import check_margins
from psvopt.proofs.margins.dual import Dual, Multipliers

_RUN = 256  # losses that are added before their sum is: the error grows with the length of a sum
_CELLS_A_COLUMN = 1000
_NONE = np.zeros(0, int), np.zeros(0), None


@dataclass(frozen=True)
class Moments:
    """For each sign, the sum of ``alpha * (x, target, 1)``, as ``high + low``.

    A normal of 1e-9 can be the difference of two such sums of 1e20. Each of the `terms` is added
    with an error below ``2 * EPSILON**2`` times `sizes`, the sum of the terms' absolute values.
    """

    high: Floats
    low: Floats
    sizes: Floats
    terms: int

    def __add__(self, other: "Moments") -> "Moments":
        with np.errstate(all="ignore"):
            high, error = two_sum(self.high, other.high)
            high, low = two_sum(high, error + self.low + other.low)
            return Moments(high, low, self.sizes + other.sizes, self.terms + other.terms + 1)

    def difference(self, total: float) -> Floats:
        """The positive rows' less the negative's. The last is the surplus over `total`."""
        (minus, plus), digits = self.high, self.low[1] - self.low[0]
        difference, error = two_sum(plus, -minus)
        difference[-1] -= total
        return np.asarray(difference + (error + digits))


@dataclass(frozen=True)
class Sums:
    loss: float | None  # at least the cost of all slack; None for the hard margin
    shortfall: float  # at least the most that a margin lacks of its target
    rounding: float  # the largest allowance that a margin got
    moments: Moments
    fault: str  # why the multipliers prove nothing, if so

    def __add__(self, other: "Sums") -> "Sums":
        loss = None
        if self.loss is not None and other.loss is not None:
            loss = math.nextafter(self.loss + other.loss, math.inf)
        return Sums(
            loss,
            max(self.shortfall, other.shortfall),
            max(self.rounding, other.rounding),
            self.moments + other.moments,
            self.fault or other.fault,
        )


def sums_of(
    X: Matrix,
    dual: Dual,
    normal: Floats,
    intercept: float,
    multipliers: Multipliers = _NONE,
    threads: int = 1,
) -> Sums:
    """The multipliers are those of these rows alone."""
    (count, width), (support, values, remainders), normal = X.shape, multipliers, flat(normal)
    zeros = np.zeros((2, width + 2))
    moments = Moments(zeros, zeros, zeros, 0)
    fault = dual.fault(count, *multipliers)
    if normal.shape != (width,) or not np.isfinite(normal).all():
        fault = f"the model needs a finite weight for each of the rows' {width:,} features"
    if fault:
        return Sums(math.inf, math.inf, 0.0, moments, fault)
    rows, origin = arrays_of(X), flat(origin_of(X))
    targets = flat(dual.targets), flat(dual.remainders)
    costs = flat(1.0 if dual.penalties is None else dual.penalties)
    level = shifted_intercept(normal, intercept, origin)
    levels = level, shifted_intercept(normal, intercept, origin, less=level)
    given = rows, flat(dual.signs, np.int8), costs, *targets, origin, normal, *levels, count
    own = flat(support, np.int64), flat(values), flat(0.0 if remainders is None else remainders)

    def margins(part: slice) -> tuple[float, float, float]:
        return check_margins.score_rows(*given, part.start, part.stop, _RUN)

    def moments_in(part: slice) -> Moments:
        found = np.zeros((2, 3, width + 2))
        check_margins.add_moments(rows, *targets, *own, count, part.start, part.stop, found)
        terms = (part.stop - part.start) * (1 + np.ndim(dual.remainders))
        return Moments(found[:, 0], found[:, 1], found[:, 2], terms)

    parts = np.array([(0.0, -np.inf, 0.0), *in_parts(margins, count, X.size, threads)])
    roundings = _RUN + len(dual.signs) / _RUN + len(parts) + 4
    with np.errstate(over="ignore"):
        loss = float(parts[:, 0].sum() * (1 + roundings * EPSILON / 2))
    cells = 4 * len(support) * X.size // max(count, 1)
    cells *= cells > _CELLS_A_COLUMN * width  # each further part costs passes over the columns
    moments = reduce(add, in_parts(moments_in, len(support), cells, threads) or [moments])
    fault = "a margin is not a finite number" if math.isnan(loss) else ""
    shortfall, rounding = parts[:, 1:].max(axis=0).tolist()
    return Sums(None if dual.penalties is None else loss, shortfall, rounding, moments, fault)


def shifted_intercept(normal: Floats, intercept: float, origin: Floats, less: float = 0.0) -> float:
    """``intercept + normal @ origin - less``, rounded once."""
    with np.errstate(all="ignore"):
        terms = np.concatenate(
            [*two_product(normal[origin != 0], origin[origin != 0]), [intercept, -less]]
        )
        return math.fsum(terms) if np.isfinite(abs(terms).sum()) else math.nan
