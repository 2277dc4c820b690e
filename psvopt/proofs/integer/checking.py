"""Whether a certificate proves its claim about an integer problem."""

from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np
from flint import fmpq

from psvopt._base.arrays import Floats
from psvopt._base.rationals import ExactMatrix, nearest_float, nearest_floats, rational, rationals
from psvopt._native.check_sums import allowances
from psvopt.modeling.problem import Problem, altered
from psvopt.proofs.certificates import Optimal, Refusal, Status, TreeProof, Unbounded, Verdict
from psvopt.proofs.integer.trees import Tree, require_bound
from psvopt.proofs.lp.checking import exact_objective, lost_digits, proved, require_well_formed
from psvopt.proofs.lp.vectors import Vector

MAX_GAP = fmpq(1, 10**6)  # of the objective, for the status optimal


@np.errstate(all="ignore")
def check_integer(problem: Problem, given: Any, allowed: float | None) -> Verdict:
    """An optimum or a ray of the relaxation holds too, if its point is whole."""
    try:
        if not isinstance(given, Optimal | Unbounded | TreeProof):
            raise Refusal("there is no certificate")
        if reason := lost_digits(problem, given.status, allowed):
            raise Refusal(reason)
        if not isinstance(given, TreeProof):
            return _require_whole(problem, problem.relaxed(), given, allowed)[0]
        if problem.Q is not None:
            raise Refusal("a tree proves nothing of a quadratic objective")
        if given.status == Status.INFEASIBLE and isinstance(given.tree, Tree):
            require_bound(problem, given.tree, None)
            return Verdict(True, proof="nearby" if problem.rounded else "exact")
        return _require_bounded_point(problem, given, allowed)
    except Refusal as refusal:
        return refusal.verdict


def with_integers_fixed(problem: Problem, x: Floats) -> Problem:
    lower, upper = np.where(problem.integer, x, [problem.lower, problem.upper])
    return altered(problem.relaxed(), lower=lower, upper=upper)


@np.errstate(all="ignore")
def require_point(
    problem: Problem, point: Optimal, allowed: float | None
) -> tuple[Verdict, Vector]:
    """With the exact point that was proved."""
    require_well_formed(problem, point)
    x = np.rint(Vector.of(point.x).floats)
    has_moved = False
    for bounds, inwards in ((problem.lower, 1), (problem.upper, -1)):
        for j in np.flatnonzero(problem.integer & (inwards * (x - bounds) < 0)).tolist():
            has_moved = True  # a bound of 2.9999999999999996 may be meant as 3
            if not abs(x[j] - bounds[j]) < allowances(bounds[[j]], allowed)[0]:
                raise Refusal(f"a bound of column {j} ({problem.variables[j]}) is violated")
    verdict, exact = _require_whole(problem, with_integers_fixed(problem, x), point, allowed)
    if (exact.floats != x)[problem.integer].any():
        raise Refusal("the integers of the point have moved")
    return replace(verdict, proof="nearby") if has_moved else verdict, exact


def widened(problem: Problem, point: Vector) -> Problem:
    """With each limit that a nearby point misses moved out to it.

    The tree is about this problem. As given, it may have no point at all, and any bound would hold.
    """
    x, limits = point.exact(), {}
    for prefix, values in (("", x), ("row_", ExactMatrix(problem.A).times(x))):
        for name, outwards in ((f"{prefix}lower", -1), (f"{prefix}upper", 1)):
            limits[name] = sides = getattr(problem, name).copy()
            at = np.flatnonzero(np.isfinite(sides))
            at = at[outwards * (values[at] - rationals(sides[at])) > 0]
            sides[at] = np.nextafter(nearest_floats(values[at]), outwards * np.inf)
    return altered(problem, **limits)


def _require_bounded_point(problem: Problem, given: TreeProof, allowed: float | None) -> Verdict:
    if given.status not in ("optimal", "feasible") or not isinstance(given.point, Optimal):
        raise Refusal(f"a point or a tree is missing for the status {given.status}")
    verdict, point = require_point(problem, given.point, allowed)
    if given.status == Status.FEASIBLE and given.bound is None:
        return verdict
    if not isinstance(given.bound, Fraction) or not isinstance(given.tree, Tree):
        raise Refusal("a bound needs to be a Fraction, and to have a tree")
    bound, objective = rational(given.bound), exact_objective(problem, point)
    gap, share = problem.sign * (objective - bound), 0 if allowed is None else MAX_GAP
    if given.status == Status.OPTIMAL and gap > share * abs(objective):
        raise Refusal(f"the bound misses the objective by {nearest_float(gap):.3g}")
    region = problem if verdict.proof == "exact" else widened(problem, point)
    require_bound(region, given.tree, problem.sign * (bound - rational(problem.offset)))
    return verdict


def _require_whole(
    problem: Problem, lp: Problem, given: Optimal | Unbounded, allowed: float | None
) -> tuple[Verdict, Vector]:
    require_well_formed(lp, given)
    theorem, verdict = proved(lp, given, allowed)
    x, integers = theorem.vectors[0], np.flatnonzero(problem.integer)
    for j, value in zip(integers.tolist(), x.exact(integers), strict=True):
        if value.q != 1:
            raise Refusal(f"column {j} ({problem.variables[j]}) is not whole")
    return verdict, x
