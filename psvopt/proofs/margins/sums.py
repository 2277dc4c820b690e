"""All that the duality gap of a linear SVM needs to know of some rows, with rounding accounted for.

Sums of different rows add up, so the rows need never be in memory together.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from psvopt._base.arrays import EPSILON, Floats, Ints, Matrix
from psvopt._base.compiled import compiled, compiled_in_order, inlined_in_order
from psvopt._base.doubled import compiled_two_product, compiled_two_sum, two_product, two_sum
from psvopt._base.rows import Rows, column, entry, extent, fixed, in_parts, origin_of
from psvopt.proofs.margins.machine import Penalties

_RUN = 256  # losses that are added before their sum is: the error grows with the length of a sum


@dataclass(frozen=True)
class Moments:
    """For each class, the sum of ``alpha * (x, 1)``, as ``high + low`` in twice the precision.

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

    def difference(self) -> Floats:
        """The positive class's less the negative's: the multipliers' normal, then their sum."""
        return np.asarray((self.high[1] - self.high[0]) + (self.low[1] - self.low[0]))


@dataclass(frozen=True)
class Sums:
    loss: float | None  # at least the cost of all slack; None for the hard margin
    least_margin: float  # at most the least margin
    rounding: float  # the largest allowance that a margin got
    moments: Moments
    fault: str  # why the multipliers prove nothing, if so

    def __add__(self, other: "Sums") -> "Sums":
        loss = None
        if self.loss is not None and other.loss is not None:
            loss = math.nextafter(self.loss + other.loss, math.inf)
        return Sums(
            loss,
            min(self.least_margin, other.least_margin),
            max(self.rounding, other.rounding),
            self.moments + other.moments,
            self.fault or other.fault,
        )


def sums_of(
    X: Matrix,
    signs: Ints,
    penalties: Penalties,
    normal: Floats,
    intercept: float,
    support: Ints,
    coefficients: Floats,
    remainders: Floats | None = None,
    threads: int = 1,
) -> Sums:
    """The arguments from `normal` on are those of a `Machine`, but only for these rows."""
    fault = multipliers_fault(X.shape[0], signs, penalties, support, coefficients, remainders)
    if not fault and np.shape(normal) != X.shape[1:]:
        fault = f"the model has {np.size(normal):,} features, but the rows have {X.shape[1]:,}"
    if fault:
        return Sums(math.inf, -math.inf, 0.0, moments_of(X, support[:0], coefficients[:0]), fault)
    loss, least, rounding = _margins(X, signs, penalties, normal, intercept, threads)
    moments = moments_of(X, support, coefficients, remainders, threads)
    fault = "a margin is not a finite number" if math.isnan(loss) else ""
    return Sums(None if penalties is None else loss, least, rounding, moments, fault)


def multipliers_fault(
    count: int,
    signs: Ints,
    penalties: Penalties,
    support: Ints,
    coefficients: Floats,
    remainders: Floats | None,
) -> str:
    """Nothing, if each multiplier belongs to a row of its own and lies from 0 to its penalty."""
    if np.shape(signs) != (count,) or not (abs(signs) == 1).all():
        return f"each of the {count:,} rows needs the sign -1 or 1"
    limits = np.asarray(np.inf if penalties is None else penalties, float)
    if limits.shape not in ((), (count,)) or not (limits >= 0).all():
        return f"each of the {count:,} rows needs a penalty from 0"
    if any(it is not None and it.shape != support.shape for it in (coefficients, remainders)):
        return "the multipliers are not one for each support vector"
    if len(support) and not (
        support[0] >= 0 and support[-1] < count and (support[1:] > support[:-1]).all()
    ):
        return f"the support vectors are not rows from 0 to {count - 1}, in rising order"
    limits, own = limits[support] if limits.ndim else limits, signs[support]
    multipliers = own * coefficients
    fits = (multipliers >= 0) & (multipliers <= limits) & (multipliers < np.inf)
    if remainders is not None:
        fits &= abs(remainders) <= EPSILON / 2 * multipliers
        fits &= (multipliers < limits) | (own * remainders <= 0)
    if not fits.all():
        return f"the multiplier of row {support[fits.argmin()]} is not between 0 and its penalty"
    return ""


def moments_of(
    X: Matrix,
    support: Ints,
    coefficients: Floats,
    remainders: Floats | None = None,
    threads: int = 1,
) -> Moments:
    rows, count = Rows.of(X), len(support)
    support, coefficients = fixed(support, np.int64), fixed(coefficients)
    digits = fixed(np.zeros(1) if remainders is None else remainders)

    def of_part(part: slice) -> Moments:
        high, low, sizes = np.zeros((3, 2, rows.width + 1))
        _add_rows(*rows, support, coefficients, digits, part.start, part.stop, high, low, sizes)
        return Moments(high, low, sizes, part.stop - part.start)

    parts = in_parts(of_part, count, 4 * count * X.size // max(X.shape[0], 1), threads)
    return sum(parts[1:], parts[0]) if parts else of_part(slice(0, 0))


def shifted_intercept(normal: Floats, intercept: float, origin: Floats) -> float:
    """``intercept + normal @ origin``, rounded once."""
    with np.errstate(all="ignore"):
        terms = np.concatenate(
            [*two_product(normal[origin != 0], origin[origin != 0]), [intercept]]
        )
        return math.fsum(terms) if np.isfinite(abs(terms).sum()) else math.nan


def _margins(
    X: Matrix, signs: Ints, penalties: Penalties, normal: Floats, intercept: float, threads: int
) -> tuple[float, float, float]:
    """The loss, the least margin, and the largest allowance for rounding."""
    rows, origin = Rows.of(X), origin_of(X)
    if sparse.issparse(X) and not np.isfinite(normal).all():
        return math.nan, -math.inf, 0.0
    signs, costs = fixed(signs, np.int8), fixed(1.0 if penalties is None else penalties)
    origin, normal, level = (
        fixed(origin),
        fixed(normal),
        shifted_intercept(normal, intercept, origin),
    )

    def of_part(part: slice) -> tuple[float, float, float]:
        return _score_rows(*rows, signs, costs, origin, normal, level, part.start, part.stop)

    parts = np.array([(0.0, np.inf, 0.0), *in_parts(of_part, len(signs), X.size, threads)])
    with np.errstate(over="ignore"):
        loss = parts[:, 0].sum() * (1 + (_RUN + len(signs) / _RUN + len(parts) + 4) * EPSILON / 2)
    return float(loss), float(parts[:, 1].min()), float(parts[:, 2].max())


@compiled
def _score_rows(
    values: Floats,
    columns: Any,
    starts: Any,
    width: int,
    signs: Ints,
    penalties: Floats,
    origin: Floats,
    normal: Floats,
    intercept: float,
    first: int,
    end: int,
) -> tuple[float, float, float]:
    """Each margin is taken at the least that its rounding allows, in whatever order it is added."""
    loss, least, rounding = 0.0, np.inf, 0.0
    for run in range(first, end, _RUN):
        of_run = 0.0
        for i in range(run, min(run + _RUN, end)):
            start, stop = extent(starts, width, i)
            row, score, size = values[start:stop], intercept, abs(intercept) + 1
            for k in range(len(row)):
                j = column(columns, start, k)
                term = _less(row[k], origin[j]) * normal[j]
                score += term
                size += abs(term)
            allowance = (len(row) + 6) * (EPSILON / 2) * size
            margin = signs[i] * score - allowance
            if not size < np.inf:
                return np.nan, -np.inf, rounding
            of_run += entry(penalties, i) * max(_less(1.0, margin), 0.0)
            least, rounding = min(least, margin), max(rounding, allowance)
        loss += of_run
    return loss, least, rounding


@inlined_in_order
def _less(a: float, b: float) -> float:
    """A difference that the compiler may not merge into the sum around it."""
    return a - b


@compiled_in_order
def _add_rows(
    values: Floats,
    columns: Any,
    starts: Any,
    width: int,
    support: Ints,
    coefficients: Floats,
    remainders: Floats,
    first: int,
    end: int,
    highs: Floats,
    lows: Floats,
    sizes: Floats,
) -> None:
    for place in range(first, end):
        side, alpha = int(coefficients[place] > 0), abs(coefficients[place])
        remainder = (2 * side - 1) * entry(remainders, place)
        high, low, size = highs[side], lows[side], sizes[side]
        start, stop = extent(starts, width, support[place])
        row = values[start:stop]
        for k in range(len(row)):
            product, error = compiled_two_product(alpha, row[k])
            _add(high, low, size, column(columns, start, k), product, error + remainder * row[k])
        _add(high, low, size, width, alpha, remainder)


@inlined_in_order
def _add(high: Floats, low: Floats, size: Floats, j: int, value: float, digits: float) -> None:
    total, error = compiled_two_sum(high[j], value)
    high[j], low[j] = compiled_two_sum(total, error + digits + low[j])
    size[j] += abs(value)
