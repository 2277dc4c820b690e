"""Whether a certificate proves its claim about an LP or a QP."""

import sys
from contextlib import suppress
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
from flint import fmpq

from psvopt._base.arrays import Floats, first_non_finite
from psvopt._base.rationals import ExactMatrix, nearest_float, rational
from psvopt._base.rounding import require_exact
from psvopt.errors import InputError
from psvopt.proofs.certificates import (
    Certificate,
    Infeasible,
    Optimal,
    Refusal,
    Status,
    Verdict,
    is_rational,
    vectors_of,
)
from psvopt.proofs.lp.conditions import bounds_cross
from psvopt.proofs.lp.theorems import Theorem
from psvopt.proofs.lp.vectors import Vector

if TYPE_CHECKING:
    from psvopt.modeling.problem import Problem

# How near a certificate in floats must come by itself, before it is completed.
MAX_RESIDUAL = 1e-9  # of a line's terms
_MAX_ERROR = 1e-6  # of the objective, and of a side


def check(
    problem: "Problem", certificate: Any, exact: bool = False, *, tolerance: float | None = None
) -> Verdict:
    """As the public `check`, for the problem without its integers."""
    return _verdict(problem, certificate, allowed_moves(problem, exact, tolerance), strictly=False)


def check_strictly(problem: "Problem", certificate: Certificate, tolerance: float = 0) -> Verdict:
    """As `check`, but an optimum that cannot be completed is refused."""
    return _verdict(problem, certificate, tolerance, strictly=True)


@np.errstate(all="ignore")
def exact_vectors(problem: "Problem", certificate: Certificate) -> list[Vector]:
    """What a certificate that has passed is the rounding of."""
    vectors = getattr(certificate, "unrounded", None)
    if not (vectors or is_rational(certificate)):
        with suppress(Refusal):
            vectors = proved(problem, certificate, 0.0)[0].vectors
    return vectors or [Vector.of(it) for it in vectors_of(certificate).values()]


def exact_objective(problem: "Problem", point: Vector) -> fmpq:
    x, slopes = point.exact(), ExactMatrix(problem.c[None])
    total = slopes.times(x)[0] + rational(problem.offset)
    return total if problem.Q is None else total + (ExactMatrix(problem.Q).times(x) * x).sum() / 2


def allowed_moves(problem: "Problem", exact: bool, tolerance: Any) -> float | None:
    """The tolerance of a `Theorem`."""
    if tolerance is not None and not (isinstance(tolerance, Real) and 0 <= float(tolerance) < 1):
        raise InputError(f"tolerance must be a share from 0 and below 1, not {tolerance!r}")
    if not exact:
        return float(tolerance or 0)
    if tolerance:
        raise InputError("an exact proof moves no number, so it takes no tolerance")
    require_exact(problem.rounded)
    return None


def lost_digits(problem: "Problem", status: Status, tolerance: float | None) -> str:
    """Why a conflict or a ray of the floats says nothing of the given numbers, if that is so.

    The floats do not show which digits are gone, and after a cancellation not even how many.
    """
    if tolerance or not problem.rounded or status not in (Status.INFEASIBLE, Status.UNBOUNDED):
        return ""
    if bounds_cross(problem):  # rounding keeps their order
        return ""
    return (
        f"{problem.rounded}, which a float cannot hold, and a conflict or a ray of the nearest "
        "floats counts only with tolerance=1e-14"
    )


class _Incomplete(Refusal):
    """The floats are near enough, but their active set gives no proof."""


@np.errstate(all="ignore")
def _verdict(problem: "Problem", given: Any, allowed: float | None, strictly: bool) -> Verdict:
    if not isinstance(given, Certificate):
        return Verdict(False, "there is no certificate", np.inf)
    try:
        require_well_formed(problem, given)
        if isinstance(given, Infeasible) and bounds_cross(problem):
            return Verdict(True, proof="nearby" if problem.rounded else "exact")
        try:
            return proved(problem, given, allowed)[1]
        except _Incomplete:
            if strictly or not isinstance(given, Optimal):
                raise
            return _require_nearly_optimal(problem, given, max(allowed or 0, MAX_RESIDUAL))
    except Refusal as refusal:
        return refusal.verdict


def require_well_formed(problem: "Problem", certificate: Certificate) -> None:
    for name, vector in vectors_of(certificate).items():
        size = problem.shape[name in ("x", "ray")]
        if vector.shape != (size,):
            raise Refusal(f"{name} has shape {vector.shape}, but this problem needs ({size},)")
        is_plain = vector.dtype != object and not getattr(certificate, "unrounded", None)
        if is_plain and (found := first_non_finite(vector)):
            raise Refusal(f"{name} has {found[1]} at position {found[0][0]}")


def proved(
    problem: "Problem", given: Certificate, allowed: float | None
) -> tuple[Theorem, Verdict]:
    """As it is, or else completed."""
    if allowed is None:
        theorem = Theorem.of(problem, _plain(given), None)
        return theorem, theorem.require()
    try:
        theorem = Theorem.of(problem, given, allowed)
        return theorem, theorem.require()
    except Refusal as refusal:
        if is_rational(given):
            raise
        fault = refusal.verdict.reason, refusal.verdict.residual
    theorem = Theorem.of(problem, _on_bounds(problem, _plain(given)), allowed)
    if theorem.residual > MAX_RESIDUAL + allowed:
        return theorem, theorem.require()
    try:
        theorem, verdict = theorem.completed()
    except Refusal:
        raise _Incomplete(*fault) from None
    x, y = theorem.vectors[0].floats, theorem.vectors[-1].floats
    if isinstance(given, Optimal) and ((x != given.x).any() or (y != given.duals).any()):
        optimum = exact_objective(problem, theorem.vectors[0])
        gap = nearest_float(abs(exact_objective(problem, Vector.of(given.x)) - optimum))
        if gap > sys.float_info.min:  # subnormal floats have too few digits to be judged
            _require_small(problem, given.x, nearest_float(optimum), gap)
    return theorem, verdict


def _plain(certificate: Certificate) -> Certificate:
    """Without its memory of the numbers that it rounds."""
    return type(certificate)(*vectors_of(certificate).values())


def _on_bounds(problem: "Problem", certificate: Certificate) -> Certificate:
    if isinstance(certificate, Infeasible):
        return certificate
    x, other = vectors_of(certificate).values()
    for bounds in (problem.lower, problem.upper):
        x = np.where(abs(x - bounds) <= 1e-13 * abs(x), bounds, x)
    return type(certificate)(x, other)


def _require_nearly_optimal(problem: "Problem", given: Optimal, tolerance: float) -> Verdict:
    """Huge entries that cancel make any residual look small, so it is set against more."""
    theorem = Theorem.of(problem, _plain(given), tolerance)
    theorem.require()
    for system in theorem.systems:
        lines, sides = system.lines, abs(system.lines.sides)
        allowed = _MAX_ERROR * np.where(sides > 0, sides, min(sides.max(initial=0) or 1, 1))
        if not (within := lines.excesses <= allowed).all():
            fault = system.describe(int(lines.numbers[within.argmin()]))
            raise Refusal(f"{fault} by {lines.excesses[within.argmin()]:.3g}", theorem.residual)
    x, y = given.x, problem.sign * given.duals
    reduced = problem.sign * problem.gradient(x) - problem.A.T @ y
    ways = abs(x - np.where(reduced > 0, problem.lower, problem.upper))
    is_real = (abs(reduced) > 1e-11 * (abs(problem.c) + abs(problem.A.T) @ abs(y))) & (ways < 1e20)
    slacks = np.where(y > 0, problem.row_lower, problem.row_upper) - problem.A @ x
    gap = abs(reduced) @ np.where(is_real, ways, np.minimum(ways, abs(x)))
    _require_small(problem, x, problem.objective(x), gap + abs(y * slacks)[y != 0].sum())
    return Verdict(True, residual=theorem.residual, proof="nearby")


def _require_small(problem: "Problem", x: Floats, objective: float, gap: float) -> None:
    costs = abs(problem.c) + abs(problem.gradient(x))
    about_zero = min(1e-5 * (costs @ abs(x)), costs.max(initial=0), 1)
    if not gap <= _MAX_ERROR * (min(abs(objective), abs(objective - problem.offset)) + about_zero):
        raise Refusal(f"the duality gap is {gap:.3g}, beside an objective of {objective:.3g}")
