"""How far a point that was found elsewhere, and perhaps rounded, is from feasible and optimal.

A solver meets each bound only within its tolerance, and then rounds what it prints. So each limit
is allowed the tolerance, and as much as the rounding of the values can account for.
"""

from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from psvopt._base.arrays import Floats, Mask
from psvopt.modeling.problem import Problem
from psvopt.proofs.certificates import Certificate, Infeasible, Optimal, Unbounded
from psvopt.proofs.lp.residuals import finite_or_zero

_FEWEST_DIGITS = 6  # shorter values are taken as exact: printf gives six unless told otherwise
_FEWEST_DECIMALS = 4
_ARITHMETIC = 1e-13  # what a solver's own floats leave in a sum, relative to its terms
_MOST_GROWTH = 10  # of the rounding in the objective, over that at the proved optimum
_MOST_CANCELLATION = 1e6


class Precision(NamedTuple):
    """How the values were rounded: to significant digits, to decimals, or not at all."""

    digits: int | None = None
    decimals: int | None = None

    @classmethod
    def of(cls, x: Floats, known_digits: int | None = None) -> "Precision":
        """The most digits and decimals that any value has. Whole numbers show no rounding."""
        if known_digits:
            return cls(known_digits)
        numerals = [Decimal(repr(value)).normalize().as_tuple() for value in set(x.tolist())]
        if all(len(it.digits) < _FEWEST_DIGITS for it in numerals if int(it.exponent) < 0):
            return cls()
        digits = max(len(it.digits) for it in numerals)
        decimals = max(-int(it.exponent) for it in numerals)
        return cls(digits, decimals if decimals >= _FEWEST_DECIMALS else None)

    def errors(self, x: Floats) -> Floats:
        """The most by which each value may differ from the one that was rounded."""
        errors = _ARITHMETIC * abs(x)
        if self.digits is not None:
            first_place = np.floor(np.log10(abs(x), where=x != 0, out=np.full(len(x), -np.inf)))
            errors = np.maximum(errors, 10.0 ** (first_place + 1 - self.digits) / 2)
        if self.decimals is not None:
            errors = np.maximum(errors, (x != 0) * 10.0**-self.decimals / 2)
        return errors


class Excess(NamedTuple):
    """For each row, or for each column: how far its value lies beyond a limit, if it does."""

    values: Floats
    limits: Floats
    amounts: Floats
    allowed: Floats

    @property
    def broken(self) -> Mask:
        return ~((self.amounts <= self.allowed) & np.isfinite(self.allowed))


class Finding(NamedTuple):
    rows: Excess
    columns: Excess
    precision: Precision
    feasible: bool
    objective: float
    optimum: float | None = None
    gap: float | None = None  # by which the objective is worse than the optimum
    allowed_gap: float = 0.0

    @property
    def optimal(self) -> bool:
        """An objective that is too good shows that the point gains from its violations."""
        return self.feasible and self.gap is not None and abs(self.gap) <= self.allowed_gap

    @property
    def largest(self) -> float:
        return float(np.append(self.rows.amounts, self.columns.amounts).max(initial=0))


def judge(
    problem: Problem, x: Floats, proof: Certificate | None, precision: Precision, tolerance: float
) -> Finding:
    """`proof` is a certificate in floats that has passed the check, if there is one."""
    errors, magnitudes = precision.errors(x), abs(problem.A)
    lengths = magnitudes @ np.ones(len(x))
    unit = _unit(problem, lengths)
    sides, row_units = (problem.row_lower, problem.row_upper), unit * np.minimum(lengths, 1)
    rows = _excess(problem.A @ x, *sides, tolerance, row_units, magnitudes @ errors)
    columns = _excess(x, problem.lower, problem.upper, tolerance, unit, errors)
    feasible = not (rows.broken.any() or columns.broken.any() or isinstance(proof, Infeasible))
    finding = Finding(rows, columns, precision, feasible, accurate_objective(problem, x))
    if not isinstance(proof, Optimal):
        return finding._replace(gap=np.inf if isinstance(proof, Unbounded) else None)

    optimum = accurate_objective(problem, proof.x)
    size = min(abs(optimum), abs(optimum - problem.offset))
    steepest = abs(problem.c).max(initial=0 if problem.Q is None else abs(problem.Q).max())
    # Far along a flat direction rounding could excuse anything, so its share is capped.
    drift = min(_drift(problem, x, precision), _MOST_GROWTH * _drift(problem, proof.x, precision))
    allowed = float(tolerance * max(size, min(steepest, 1) * unit) + drift)
    allowed = allowed if allowed < np.inf else 0.0  # an optimum that overflows excuses nothing
    gap = problem.sign * _rise(problem, proof.x, x, allowed) + 0.0
    return finding._replace(optimum=optimum, gap=gap, allowed_gap=allowed)


def accurate_objective(problem: Problem, x: Floats) -> float:
    """Added up in rationals where its terms cancel."""
    value = problem.objective(x)
    return value if _is_accurate(problem, x, abs(x), abs(value)) else float(_exact(problem, x))


def _rise(problem: Problem, start: Floats, end: Floats, needed: float) -> float:
    """The change in the objective, which may be far smaller than the objective's own rounding."""
    middle = (start + end) / 2
    rise = float(problem.gradient(middle) @ (end - start))
    if _is_accurate(problem, middle, abs(end - start), max(abs(rise), needed)):
        return rise
    return float(_exact(problem, end) - _exact(problem, start))


def _is_accurate(problem: Problem, x: Floats, lengths: Floats, value: float) -> bool:
    """Whether the gradient at `x` times such lengths is small enough beside `value`."""
    terms = (abs(problem.c) + (0 if problem.Q is None else abs(problem.Q) @ abs(x))) @ lengths
    return not _MOST_CANCELLATION * value < terms < np.inf


def _exact(problem: Problem, x: Floats) -> Fraction:
    from psvopt.proofs.rationals import exact_objective  # FLINT is slow to import

    return exact_objective(problem, x)


def _excess(
    values: Floats, lower: Floats, upper: Floats, tolerance: float, unit: Any, rounding: Floats
) -> Excess:
    is_low = lower - values > values - upper  # of two bounds that cross, the one broken by more
    limits = np.where(is_low, np.maximum(values, lower), np.minimum(values, upper))
    allowed = tolerance * np.maximum(abs(limits), unit) + rounding
    return Excess(values, limits, abs(values - limits), allowed)


def _drift(problem: Problem, x: Floats, precision: Precision) -> float:
    """The most by which rounding `x` moves the objective."""
    errors = precision.errors(x)
    curvature = 0.0 if problem.Q is None else errors @ (abs(problem.Q) @ errors) / 2
    return float(abs(problem.gradient(x)) @ errors + curvature)


def _unit(problem: Problem, lengths: Floats) -> float:
    """The size of a variable for an absolute tolerance: 1, unless all the constants are smaller."""
    sides = np.maximum(*(abs(finite_or_zero(it)) for it in (problem.row_lower, problem.row_upper)))
    bounds = abs(finite_or_zero(np.append(problem.lower, problem.upper)))
    largest = np.append(sides[lengths > 0] / lengths[lengths > 0], bounds).max(initial=0)
    return float(min(largest, 1) or 1)
