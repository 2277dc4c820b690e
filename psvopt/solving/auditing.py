"""`audit`: judging a point that was found elsewhere."""

import os
from numbers import Real
from typing import Any

import numpy as np

from psvopt.backends import Backend
from psvopt.errors import InputError
from psvopt.formats.models import read_model
from psvopt.formats.pyomo import link_if_pyomo
from psvopt.formats.solutions.answers import Point, point_of
from psvopt.formats.solutions.objects import from_object
from psvopt.formats.solutions.reader import read_point
from psvopt.modeling.helpers import with_helpers
from psvopt.modeling.model import as_problem
from psvopt.modeling.problem import Problem
from psvopt.proofs.certificates import Certificate, Optimal
from psvopt.proofs.lp import points
from psvopt.proofs.lp.checking import check
from psvopt.solving.audits import Audit
from psvopt.solving.caller import require_time_limit
from psvopt.solving.proving import prove
from psvopt.solving.result import Result, in_floats

DEFAULT_TOLERANCE = 1e-6


def audit(
    problem: Any,
    x: Any,
    *,
    tolerance: float = DEFAULT_TOLERANCE,
    backend: str | Backend = "auto",
    time_limit: float | None = None,
) -> Audit:
    """Say whether a point from anywhere is feasible and optimal.

    The optimum that it is held against is proved: by the duals that come with the point if they
    pass the check, and otherwise by a solve.

    Parameters
    ----------
    problem : Problem, Model, Pyomo model or path
        A path is that of an MPS, QPS or LP file.
    x : array_like, dict, Series, Result or path
        The values, in order or by name. A name that is left out is zero. A path is that of a
        solution file from HiGHS, GLPK, CBC, SCIP, Gurobi or psvopt, or of a table of names and
        values.
    tolerance : float, default 1e-6
        What a limit or the optimum may be missed by, relative to its size or to 1. The rounding
        of values that have six digits or more is allowed for on top of it.
    backend : str or Backend, default "auto"
        What finds the duals.
    time_limit : float, optional
        For that search, in seconds.

    Returns
    -------
    Audit

    Raises
    ------
    InputError
        If a name is not in the model, a value is not a finite number, or a file holds no point.

    Examples
    --------
    >>> problem = psvopt.Problem(c=[1], A=[[3]], row_lower=1, variables=["flour"])
    >>> psvopt.audit(problem, [0.333333]).optimal
    True
    >>> report = psvopt.audit(problem, {"flour": 0.5})
    >>> report.feasible, report.optimal, round(report.gap, 4)
    (True, False, 0.1667)
    """
    if isinstance(problem, str | os.PathLike):
        problem = read_model(problem)
    link = link_if_pyomo(problem)
    problem = link.problem if link else as_problem(problem)
    return audit_point(problem, _point(x, problem), tolerance, backend, time_limit)


def audit_point(
    problem: Problem,
    point: Point,
    tolerance: float,
    backend: str | Backend,
    time_limit: float | None,
) -> Audit:
    if not (isinstance(tolerance, Real) and 0 <= tolerance < 1):
        raise InputError(f"tolerance must be a number from 0 and below 1, not {tolerance!r}")
    require_time_limit(time_limit)
    precision = points.Precision.of(point.x, point.digits)
    x = point.x if len(point.x) == problem.shape[1] else with_helpers(problem, point.x)
    certificate = _from_own_duals(problem, x, point.duals)
    attempts, proof = ([], None) if certificate else prove(problem, backend, time_limit)
    certificate = proof.certificate if proof else certificate
    with np.errstate(all="ignore"):  # what overflows is refused
        finding = points.judge(problem, x, in_floats(certificate), precision, float(tolerance))
    return Audit(problem, x, certificate, tolerance, finding, point.left_out, tuple(attempts))


def _point(x: Any, problem: Problem) -> Point:
    if isinstance(x, str | os.PathLike):
        return read_point(x, problem)
    if isinstance(x, Result):
        x = in_floats(x.certificate)
        if not hasattr(x, "x"):
            raise InputError("the result holds no point")
    return point_of(from_object(x, problem.variables), problem)


def _from_own_duals(problem: Problem, x: Any, duals: Any) -> Certificate | None:
    """A maximisation may have been solved as the minimisation of its negative."""
    candidates = [] if duals is None else [Optimal(x, duals), Optimal(x, -duals)]
    return next((it for it in candidates if check(problem, it)), None)
