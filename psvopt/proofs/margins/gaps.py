"""How far an SVM's objective can lie above the optimum: its duality gap, on all rows.

Multipliers from 0 to their penalties give a lower bound if the two classes' totals are equal. In
floats they never quite are, so the bound is that of the multipliers with the heavier class scaled
down to the other. docs/soft-margin.md derives it.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from psvopt._base.arrays import EPSILON, Floats, Ints, Matrix
from psvopt.data.polynomials import features
from psvopt.proofs.certificates import Verdict
from psvopt.proofs.margins.machine import Machine, Penalties
from psvopt.proofs.margins.sums import Moments, Sums, multipliers_fault, sums_of

_LEAST_OBJECTIVE = 1e-250  # below it, underflow could hide a part of the gap
_ULPS_OF_AN_ENTRY = 16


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
    machine: Machine, X: Matrix, signs: Ints, penalties: Penalties, threads: int = 1
) -> Gap:
    """The gap of (26) on these rows, or of (8) if there are no penalties."""
    if X.shape[1:] != machine.origin.shape:
        return _none(f"the model has {len(machine.origin):,} features, the rows {X.shape[1]:,}")
    if machine.normal is None:
        with np.errstate(all="ignore"):
            return _by_scores(machine, X, signs, penalties, threads)
    X, normal = features(machine.kernel, X), machine.normal
    multipliers = machine.support, machine.coefficients, machine.remainders
    sums = sums_of(X, signs, penalties, normal, machine.intercept, *multipliers, threads)
    return gap_of(sums, normal)


def gap_of(sums: Sums, normal: Floats) -> Gap:
    """The gap of a linear SVM, from the sums of all rows."""
    if sums.fault:
        return _none(sums.fault)
    with np.errstate(all="ignore"):
        objective = _half_square(normal) + (sums.loss or 0.0)
        lower = _dual_value(sums.moments)
    least = sums.least_margin if sums.loss is None else 1.0
    return replace(_between(objective, lower, least), rounding=sums.rounding)


def _dual_value(moments: Moments) -> float:
    """At most ``sum(alpha) - |sum(alpha y x)|^2 / 2``, with the heavier class scaled down."""
    difference, totals = moments.difference(), moments.high[:, -1]
    if not totals.min() > 0:
        return 0.0
    surplus = difference[-1]
    taken = surplus * moments.high[int(surplus > 0)] / totals[int(surplus > 0)]
    # A column's own sums err, and so does the surplus, which is multiplied by a mean of the rows.
    sizes = moments.sizes.sum(axis=0) + totals.sum() * (moments.sizes / totals[:, None]).max(axis=0)
    doubt = 4 * EPSILON * (abs(difference) + abs(taken))
    doubt += 4 * (moments.terms + 2) * EPSILON**2 * sizes
    normal = abs(difference - taken) + doubt
    return float(2 * totals.min() * (1 - 4 * EPSILON) - _half_square(normal[:-1]))


def _half_square(vector: Floats) -> float:
    """At least half of the squared length."""
    return float(vector @ vector / 2 * (1 + (np.count_nonzero(vector) + 4) * EPSILON / 2))


def _by_scores(machine: Machine, X: Matrix, signs: Ints, penalties: Penalties, threads: int) -> Gap:
    """The gap as a sum over the rows, in which only those near the margin mind their rounding."""
    support, coefficients = machine.support, machine.coefficients
    if fault := multipliers_fault(X.shape[0], signs, penalties, support, coefficients, None):
        return _none(fault)
    if not _are_equal(machine.centred(X[support]), machine.vectors):
        return _none("the support vectors are not those of these rows")
    if not math.isfinite(abs(coefficients).sum() + machine.intercept):
        return _none("the model is not made of finite numbers")
    scores = machine.scores(X, threads=threads)
    margins, alpha = signs * scores, np.zeros(len(scores))
    alpha[support] = abs(coefficients)
    # No kernel value exceeds the product of its two lengths, and a long sum's errors add up as a
    # random walk does (Higham and Mary, "A New Approach to Probabilistic Rounding Error Analysis").
    lengths = np.sqrt(abs(machine.kernel.diagonal(machine.centred(X))))
    sizes = lengths * (alpha @ lengths) + abs(machine.intercept) + 1
    allowances = (math.sqrt(len(support)) + _ULPS_OF_AN_ENTRY) * EPSILON * sizes
    low, high = margins - allowances, margins + allowances

    surplus = math.fsum(coefficients)
    heavy = alpha * (signs * surplus > 0)
    width = (surplus * lengths.max()) ** 2 / 2
    if surplus:
        width += abs(surplus) * (1 - heavy @ low / heavy.sum())
    square = alpha @ low - machine.intercept * surplus  # at most the normal's squared length
    if penalties is None:
        objective, least = square / 2, float(low.min())
        width += alpha @ (high - 1)
    else:
        objective, least = square / 2 + np.sum(penalties * np.maximum(1 - high, 0)), 1.0
        width += np.maximum((penalties - alpha) * (1 - low), alpha * (high - 1)).sum()
    gap = _between(float(objective), float(objective - width), least)
    return replace(gap, rounding=float(allowances.max()), scores=scores)


def _between(objective: float, lower: float, least_margin: float) -> Gap:
    """A hard margin that falls short of 1 is met by scaling, and the shortfall joins the gap."""
    if not least_margin > 0:
        return _none("the model does not separate the classes")
    least_margin = min(least_margin, 1.0)
    objective = objective / least_margin / least_margin
    if not (_LEAST_OBJECTIVE < objective < math.inf and math.isfinite(lower)):
        return _none("the objective is beyond the range of floats: scale the features, or C")
    relative = abs(objective - lower) / objective + (1 - least_margin) + 4 * EPSILON
    return Gap(objective, lower, relative)


def _none(reason: str) -> Gap:
    return Gap(math.inf, -math.inf, math.inf, reason)


def _are_equal(A: Matrix, B: Matrix) -> bool:
    return bool(A.shape == B.shape and not (A != B).sum())
