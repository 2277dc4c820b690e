"""How far an SVM's objective can lie above the optimum: its duality gap, on all rows.

The objective of any model is an upper bound, and that of any feasible multipliers a lower one. In
floats their sum is never quite right, so the bound is that of nearby multipliers whose sum is.
Every rounding is bounded for the worst case, and each test is one that NaN fails.
"""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from psvopt._base.arrays import EPSILON, Floats, Matrix, are_equal
from psvopt.data.kernels import Pulse, no_pulse
from psvopt.data.monomials import features
from psvopt.proofs.certificates import Verdict
from psvopt.proofs.margins.batches import Batch
from psvopt.proofs.margins.dual import MIN_OBJECTIVE, Dual, relative_gaps
from psvopt.proofs.margins.machine import Machine
from psvopt.proofs.margins.sums import Moments, Sums, sums_of

KERNEL_TOL = 1e-4
_BEYOND_FLOATS = "the objective is beyond the range of floats: scale the features, or C"


@dataclass(frozen=True)
class Gap:
    """The optimum lies between `lower` and `objective`. If nothing is proved, `reason` says why."""

    objective: float
    lower: float
    relative: float
    reason: str = ""
    rounding: float = 0.0  # the largest allowance that a margin got
    scores: Floats | None = None  # of a machine without a normal, where they are costly

    def verdict(self, tol: float) -> Verdict:
        if self.relative <= tol:
            return Verdict(True, residual=self.relative)
        reason = self.reason or f"the relative gap is {self.relative:.2g}, above {tol:.2g}"
        return Verdict(False, reason, self.relative)

    def stamped(self, machine: Machine) -> Machine:
        return replace(machine, objective=self.objective, gap=self.relative)


def measure(
    machine: Machine,
    X: Matrix,
    dual: Dual,
    threads: int = 1,
    tol: float = KERNEL_TOL,
    pulse: Pulse = no_pulse,
) -> Gap:
    """The gap on these rows. Where rounding alone keeps it above `tol`, more digits are used."""
    if X.shape[1] != (width := machine.vectors.shape[1]):
        return _none(f"the model has {width:,} features, the rows {X.shape[1]:,}")
    if machine.normal is None:
        return _by_scores(machine, X, dual, threads, tol, pulse)
    X, normal, intercept = features(machine.kernel, X), machine.normal, machine.intercept
    sums = sums_of(X, dual, normal, intercept, machine.multipliers, threads)
    return gap_of(sums, normal, intercept, dual.total)


@np.errstate(all="ignore")
def gap_of(sums: Sums, normal: Floats, intercept: float = 0.0, total: float = 0.0) -> Gap:
    """The gap of a linear SVM, from the sums of all rows. The intercept counts with a `total`."""
    if sums.fault:
        return _none(sums.fault)
    # A loss of zero may have underflowed, but then a margin falls short.
    if sums.loss == 0 and sums.shortfall <= 0 and not (normal.any() or (total and intercept)):
        return _of_zero(sums.moments, total) if total else Gap(0.0, 0.0, 0.0)
    objective = _half_square(normal) + (sums.loss or 0.0)
    if total:
        objective += total * intercept + 2 * EPSILON * (objective + abs(total * intercept))
    lower = _dual_value(sums.moments, total)
    shortfall = sums.shortfall if sums.loss is None else 0.0
    return replace(_between(objective, lower, shortfall), rounding=sums.rounding)


def _of_zero(moments: Moments, total: float) -> Gap:
    """For one class around zero, whose optimum is the model 0.

    No gap is small beside an objective of 0. But that model is exactly optimal if the multipliers'
    mean of the rows is zero. The gap is the share of itself by which each entry must move for that.
    """
    lower = _dual_value(moments, total)
    if moments.sizes[0].any() or moments.sizes[1, -2] or not math.isfinite(lower):
        return _none("the multipliers are not those of one class, with its total")
    if ((moments.sizes > 0) & (moments.sizes < MIN_OBJECTIVE)).any():
        return _none(_BEYOND_FLOATS)
    moves = abs(moments.high[1, :-2]) / np.maximum(moments.sizes[1, :-2], math.ulp(0))
    return Gap(0.0, lower, float(moves.max() * (1 + (moments.terms + 4) * EPSILON) + 4 * EPSILON))


def _dual_value(moments: Moments, total: float) -> float:
    """At most ``p.b - |sum(b x)|^2 / 2``, once the sign that has a surplus is scaled down."""
    difference, weights = moments.difference(total), moments.high[:, -1]
    surplus, error = difference[-1], 4 * (moments.terms + 2) * EPSILON**2
    side, doubt = int(surplus > 0), error * (weights.sum() + abs(total))
    can_give = weights[side] > (abs(surplus) + doubt) * (1 + 4 * EPSILON)
    if not (can_give and (abs(surplus) > doubt or weights.min() > 2 * doubt)):
        return -math.inf if total else 0.0
    taken = surplus * moments.high[side] / weights[side]
    # A column's own sums err, and so does the surplus, which is multiplied by a mean of the rows.
    sizes, means = moments.sizes.sum(axis=0), np.fmax(*moments.sizes / weights[:, None])
    doubts = 4 * EPSILON * (abs(difference) + abs(taken)) + error * sizes + doubt * means
    gain = moments.high[:, -2].sum() + moments.low[:, -2].sum()  # the signs' offsets cancel first
    doubt = 8 * EPSILON * (abs(gain) + abs(taken[-2])) + 2 * error * sizes[-2] + doubt * means[-2]
    gain -= np.sign(surplus) * taken[-2] + doubt
    return float(gain - _half_square((abs(difference - taken) + doubts)[:-2]))


def _half_square(vector: Floats) -> float:
    """At least half of the squared length."""
    return float(vector @ vector / 2 * (1 + (np.count_nonzero(vector) + 4) * EPSILON / 2))


@np.errstate(all="ignore")
def _by_scores(
    machine: Machine, X: Matrix, dual: Dual, threads: int, tol: float, pulse: Pulse
) -> Gap:
    """The gap as a sum over the rows, whose scores are worked out with the kernel."""
    support, values, level = machine.support, machine.coefficients, machine.intercept
    if fault := dual.fault(X.shape[0], support, values, None):
        return _none(fault)
    if not are_equal(vectors := X[support % X.shape[0]], machine.vectors):
        return _none("the support vectors are not those of these rows")
    if not math.isfinite(abs(values).sum() + level + dual.total):
        return _none("the model is not made of finite numbers")
    kernel, batch = machine.kernel, Batch.of(dual, np.arange(X.shape[0]))
    if not batch.has_room():
        return _none("no multipliers within their bounds have the right sum")
    lengths, levels, entries = kernel.lengths(X), np.array([level]), np.zeros(len(batch.rows))
    entries[support], size = values, abs(values) @ lengths[batch.rows[support]]

    def scored(rows: Any, dtype: Any) -> tuple[Floats, Floats]:
        own = X if isinstance(rows, slice) else X[rows]
        sums = kernel.sums(own, vectors, values.astype(dtype), False, threads, pulse).astype(float)
        return sums, kernel.error(X, len(values), dtype) * size * lengths[rows]

    def gap_within(needs: Floats, lacks: Floats, errors: Floats) -> Gap:
        if not (len(support) or dual.total) and (lacks + errors <= 0).all():
            return Gap(0.0, 0.0, 0.0)
        bounds = batch.bounds(entries, levels, (needs, lacks, errors), lengths.max())
        return _between(*np.ravel(bounds).tolist())

    sums, doubts = scored(slice(None), np.float64)
    needs, lacks, errors = batch.lacks(sums[batch.rows], doubts[batch.rows], levels)
    gap, is_free = gap_within(needs, lacks, errors), (entries != 0) & (abs(entries) < dual.costs())
    # The rows near the margin mind their rounding most, and then the other support vectors.
    is_near = (abs(lacks) <= errors) | is_free
    for is_wanted in (is_near, (entries != 0) & ~is_near):
        if not gap.verdict(tol) and gap_within(needs, lacks, 0 * errors).verdict(2 * tol):
            rows = np.unique(batch.rows[is_wanted])
            sums[rows], doubts[rows] = scored(rows, np.longdouble)
            needs, lacks, errors = batch.lacks(sums[batch.rows], doubts[batch.rows], levels)
            gap = gap_within(needs, lacks, errors)
    return replace(gap, rounding=float(errors.max()), scores=sums[batch.rows] + level)


def _between(objective: float, lower: float, shortfall: float) -> Gap:
    objective, gap = map(float, relative_gaps(objective, lower, max(shortfall, 0.0)))
    if gap < math.inf:
        return Gap(objective, lower, gap)
    if not shortfall < 1:
        return _none("the model does not separate the classes")
    return _none(_BEYOND_FLOATS)


def _none(reason: str) -> Gap:
    return Gap(math.inf, -math.inf, math.inf, reason)
