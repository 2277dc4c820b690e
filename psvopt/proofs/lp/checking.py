"""`check`: whether a certificate proves its claim about a problem."""

import numpy as np

from psvopt._base.arrays import first_non_finite
from psvopt._base.rounding import require_exact
from psvopt.modeling.model import Model, as_problem
from psvopt.modeling.problem import Problem
from psvopt.proofs.certificates import (
    Certificate,
    Infeasible,
    Refusal,
    Verdict,
    is_rational,
    rounded,
    vectors_of,
)
from psvopt.proofs.lp import floating


def check(
    problem: Problem | Model, certificate: Certificate | None, exact: bool = False
) -> Verdict:
    """Check a certificate, with no solver.

    The float check allows each residual 1e-9 of the size of its own terms, and the duality gap
    1e-6 of the objective. The exact check uses rationals and allows nothing.

    Parameters
    ----------
    problem : Problem or Model
        What the certificate is about.
    certificate : Optimal, Unbounded, Infeasible or None
        The claim, with the vectors that prove it.
    exact : bool, default False
        Check in rationals. A float stands for the shortest decimal that prints it.

    Returns
    -------
    Verdict
        Truthy if the proof holds, and otherwise falsy with a `reason`.

    Raises
    ------
    InputError
        If `problem` is no problem, or if `exact` is asked of one whose numbers were rounded.

    Examples
    --------
    >>> import psvopt
    >>> problem = psvopt.Problem(c=[1], A=[[2]], row_lower=[4])
    >>> bool(psvopt.check(problem, psvopt.Optimal(x=[2], duals=[0.5])))
    True
    >>> psvopt.check(problem, psvopt.Optimal(x=[3], duals=[0.5])).reason
    'row 0 (row[0]) has a dual, but is off its bound by 2'
    """
    problem = as_problem(problem)
    if exact:
        require_exact(problem.rounded)
    if not isinstance(certificate, Certificate):
        return Verdict(False, "there is no certificate", np.inf)
    try:
        _require_well_formed(problem, certificate)
        if bounds_cross(problem):
            if isinstance(certificate, Infeasible):
                return Verdict(True)
            raise Refusal("a lower bound of the problem is above its upper bound")
    except Refusal as refusal:
        return refusal.verdict
    if exact:
        return _check_exactly(problem, certificate)
    try:
        return Verdict(True, residual=floating.require_proof(problem, rounded(certificate)))
    except OverflowError:
        return _check_exactly(problem, certificate)
    except Refusal as refusal:
        if refusal.doubtful or is_rational(certificate):
            return _check_exactly(problem, certificate) or refusal.verdict
        return refusal.verdict


def bounds_cross(problem: Problem) -> bool:
    """Such a problem is infeasible on its face, and needs no multipliers."""
    return bool(
        (problem.lower > problem.upper).any() or (problem.row_lower > problem.row_upper).any()
    )


def _require_well_formed(problem: Problem, certificate: Certificate) -> None:
    for name, vector in vectors_of(certificate).items():
        size = problem.shape[name in ("x", "ray")]
        if vector.shape != (size,):
            raise Refusal(f"{name} has shape {vector.shape}, but this problem needs ({size},)")
        found = vector.dtype != object and first_non_finite(vector)
        if found:
            raise Refusal(f"{name} has {found[1]} at position {found[0][0]}")


def _check_exactly(problem: Problem, certificate: Certificate) -> Verdict:
    from psvopt.proofs.lp import exact  # FLINT is slow to import

    try:
        exact.require_proof(problem, certificate)
    except Refusal as refusal:
        return refusal.verdict
    return Verdict(True)
