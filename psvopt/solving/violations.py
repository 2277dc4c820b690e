"""How far a point that was found elsewhere, and perhaps rounded, is from feasible and optimal.

A solver meets each limit only within its tolerance, and then rounds what it prints. So each limit
is allowed the tolerance, and as much as the rounding of the values can account for.
"""

import math
from decimal import Context, Decimal, localcontext
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from psvopt._base.arrays import Floats, Mask
from psvopt.formats.solutions.answers import Point
from psvopt.modeling.problem import Problem
from psvopt.proofs.certificates import Optimal, Status, TreeProof
from psvopt.solving.result import Result

_EPS = 2.0**-52
_SOLVER_ULPS = 4  # what a solver's last solve leaves in a value that it computed
_MAX_GROWTH = 10  # of the rounding in the objective, over that at the proved optimum
_MAX_CANCELLATION = 1e6  # a float sum then keeps about ten digits
_WIDE = Context(prec=200, traps=[])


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
    digits: int  # to which some values were rounded, or 0
    feasible: bool
    objective: float
    optimum: float | None = None
    gap: float | None = None  # by which the objective is worse than the optimum
    allowed_gap: float = 0.0


@np.errstate(all="ignore")  # what overflows is refused
def measure(result: Result, point: Point, tolerance: float) -> Finding:
    """Hold the point against a solved problem."""
    problem, proof, x = result.problem, result.certificate, point.x
    proof = proof.point if isinstance(proof, TreeProof) else proof
    is_computed = (x != np.rint(x)) | (abs(x) > 1 / _EPS)
    errors = point.errors + _SOLVER_ULPS * _EPS * abs(x) * is_computed
    lengths = abs(problem.A) @ np.ones(len(x))
    unit = _unit(problem, lengths)
    rows = _row_excess(problem, x, errors, tolerance, unit * np.minimum(lengths, 1))
    columns = _excess(x, problem.lower, problem.upper, tolerance, unit, errors)
    feasible = not (rows.broken.any() or columns.broken.any() or result.status == Status.INFEASIBLE)
    value = _objective(problem, x)
    finding = Finding(rows, columns, point.digits, feasible, float(value) + problem.offset)
    if result.objective is None or not isinstance(proof, Optimal):
        return finding._replace(gap=np.inf if result.status == Status.UNBOUNDED else None)

    optimum = proof.x.astype(float)  # an exact proof has fractions
    best = _objective(problem, optimum)
    size = min(abs(result.objective), abs(float(best)))  # the constant excuses nothing
    steepest = abs(problem.c).max(initial=0 if problem.Q is None else abs(problem.Q).max())
    curvature = 0.0 if problem.Q is None else errors @ (abs(problem.Q) @ errors) / 2
    drift = abs(problem.gradient(x)) @ errors + curvature
    # Far along a flat direction rounding could excuse anything, so its share is capped.
    if (terms := _terms(problem, x)) > (cap := _MAX_GROWTH * _terms(problem, optimum)):
        drift *= cap / terms
    allowed = float(tolerance * max(size, min(steepest, 1) * unit) + drift)
    allowed = allowed if allowed < np.inf else 0.0  # an optimum that overflows excuses nothing
    gap = problem.sign * float(_WIDE.subtract(value, best)) + 0.0
    return finding._replace(optimum=result.objective, gap=gap, allowed_gap=allowed)


def _row_excess(problem: Problem, x: Floats, errors: Floats, tolerance: float, unit: Any) -> Excess:
    """In floats, and again in decimals where the float sum's own error could decide."""
    A, sides = sparse.csr_array(problem.A), (problem.row_lower, problem.row_upper)
    values, rounding = A @ x, abs(A) @ errors
    noise = (np.diff(A.indptr) + 2) * _EPS * (abs(A) @ abs(x))
    low, high = (_excess(values + it, *sides, tolerance, unit, rounding) for it in (-noise, noise))
    is_near = np.minimum(abs(values - sides[0]), abs(values - sides[1])) <= noise
    is_open = (low.broken != high.broken) | (low.broken & is_near)
    for row in np.flatnonzero(is_open & np.isfinite(noise)):
        span = slice(*A.indptr[row : row + 2])
        values[row] = float(_sum_of_products(A.data[span], x[A.indices[span]]))
    return _excess(values, *sides, tolerance, unit, rounding)


def _excess(
    values: Floats, lower: Floats, upper: Floats, tolerance: float, unit: Any, rounding: Floats
) -> Excess:
    is_low = lower - values > values - upper  # of two bounds that cross, the one broken by more
    limits = np.where(is_low, np.maximum(values, lower), np.minimum(values, upper))
    allowed = tolerance * np.maximum(abs(limits), unit) + rounding
    return Excess(values, limits, abs(values - limits), allowed)


def _objective(problem: Problem, x: Floats) -> Decimal:
    """Without its constant. A quadratic one is added up in floats unless its terms cancel."""
    if problem.Q is None:
        return _sum_of_products(problem.c, x)
    value = float(problem.c @ x + x @ (problem.Q @ x) / 2)
    if not _MAX_CANCELLATION * abs(value) < _terms(problem, x) < np.inf:
        return Decimal(value)
    Q = sparse.coo_array(problem.Q)
    twice = _sum_of_products(Q.data, x[Q.row], x[Q.col])
    return _WIDE.add(_sum_of_products(problem.c, x), _WIDE.divide(twice, 2))


def _terms(problem: Problem, x: Floats) -> float:
    """The size of the objective if none of its terms cancelled."""
    return float((abs(problem.c) + (0 if problem.Q is None else abs(problem.Q) @ abs(x))) @ abs(x))


def _sum_of_products(*factors: Floats) -> Decimal:
    """With each float taken as the decimal that prints it."""
    decimals = (map(Decimal, map(repr, factor.tolist())) for factor in factors)
    with localcontext(_WIDE):
        return Decimal(sum(map(math.prod, zip(*decimals, strict=True))))


def _unit(problem: Problem, lengths: Floats) -> float:
    """The size of a variable for an absolute tolerance: 1, unless all the constants are smaller."""
    sides = np.array([problem.row_lower, problem.row_upper]) / lengths
    sizes = abs(np.concatenate([*sides, problem.lower, problem.upper]))
    return float(min(sizes[np.isfinite(sizes)].max(initial=0), 1) or 1)
