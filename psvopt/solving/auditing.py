"""`audit`: judging a point that was found elsewhere."""

import os
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from psvopt.backends import Backend
from psvopt.errors import InputError
from psvopt.formats.models import read_model
from psvopt.formats.solutions.answers import Point, point_of
from psvopt.formats.solutions.objects import from_object
from psvopt.formats.solutions.reader import read_point
from psvopt.modeling.helpers import with_helpers
from psvopt.modeling.problem import Problem
from psvopt.proofs.certificates import Optimal, Status, TreeProof
from psvopt.proofs.lp.checking import check_strictly
from psvopt.solving.audits import Audit
from psvopt.solving.caller import Deadline, require_time_limit
from psvopt.solving.result import Result
from psvopt.solving.solve import problem_and_link, solve
from psvopt.solving.violations import measure

DEFAULT_TOLERANCE = 1e-6


def audit(
    problem: Any,
    x: Any,
    *,
    tolerance: float = DEFAULT_TOLERANCE,
    backend: str | Backend = "auto",
    time_limit: float | None = None,
    proof_time: float | None = 10.0,
) -> Audit:
    """Say whether a point from anywhere is feasible and optimal.

    The optimum that it is held against is proved by a solve. If that proves nothing in time, the
    duals that come with the point serve, provided that they pass the check.

    An integer variable must be within `tolerance` of a whole number, and the point is judged with
    that whole number in its place. So a big M that leaks through the tolerance is found.

    Parameters
    ----------
    problem : Problem, Model, Pyomo model or path
        A path is that of an MPS, QPS or LP file.
    x : array_like, dict, Series, Result or path
        The values, in order or by name. A variable that is left out is zero, or at its value if
        it is fixed. A path is that of a solution file from CBC, CPLEX, GLPK, Gurobi, HiGHS, MOSEK,
        SCIP or psvopt, or of a table of names and values.
    tolerance : float, default 1e-6
        What a limit or the optimum may be missed by, relative to its size or to 1. The rounding
        in a file is allowed for on top of it. Values from Python are exact.
    backend : str or Backend, default "auto"
        What finds the optimum.
    time_limit, proof_time : float, optional
        For that search, as in `solve`.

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
    >>> psvopt.audit(problem, [1 / 3]).optimal
    True
    >>> report = psvopt.audit(problem, {"flour": 0.5})
    >>> report.feasible, report.optimal, round(report.gap, 4)
    (True, False, 0.1667)
    """
    if isinstance(problem, str | os.PathLike):
        problem = read_model(problem)
    problem = problem_and_link(problem)[0]
    return audit_point(problem, _point(x, problem), tolerance, backend, time_limit, proof_time)


def audit_point(
    problem: Problem,
    point: Point,
    tolerance: float,
    backend: str | Backend,
    time_limit: float | None,
    proof_time: float | None,
) -> Audit:
    if not (isinstance(tolerance, Real) and 0 <= tolerance < 1):
        raise InputError(f"tolerance must be a number from 0 and below 1, not {tolerance!r}")
    require_time_limit(time_limit)
    deadline, given = Deadline.after(time_limit), point.x
    result = solve(problem, backend, time_limit, proof_time=proof_time)
    if problem.has_integers:
        point = _with_whole_numbers(problem, point, float(tolerance))
    elif result.certificate is None and point.duals is not None:
        # A maximisation may have been solved as the minimisation of its negative.
        own = (Optimal(point.x, sign * point.duals) for sign in (1, -1))
        proof = next((it for it in own if check_strictly(problem, it)), None)
        result = replace(result, certificate=proof)
    finding = measure(result, point, float(tolerance))
    tree, slack = result.certificate, abs((result.objective or 0) - (result.bound or 0))
    if isinstance(tree, TreeProof) and tree.status == "optimal" and slack > finding.allowed_gap:
        # The tree's own gap is more than this audit allows, so it needs one with none.
        result = replace(result, certificate=replace(tree, status=Status.FEASIBLE))
        if not problem.rounded:
            exact = solve(problem, backend, deadline.remaining(), True, proof_time=proof_time)
            result = exact if exact.status == Status.OPTIMAL else result
        finding = measure(result, point, float(tolerance))
    details = finding, point.left_out, result.attempts, given
    return Audit(problem, point.x, result.certificate, tolerance, *details)


def _with_whole_numbers(problem: Problem, point: Point, tolerance: float) -> Point:
    """Printing moves no whole number, unless it is so long that its last digits are cut."""
    nearest = np.rint(point.x) + 0.0
    is_whole = problem.integer & (abs(point.x - nearest) <= tolerance)
    x, own = np.where(is_whole, nearest, point.x), problem.variables.shown
    shift = with_helpers(problem, x[own]) - with_helpers(problem, point.x[own])
    x = np.where(is_whole, x, x + shift)  # the helpers of `absolute` and `maximum` follow
    return point._replace(x=x, errors=np.where(is_whole & (point.errors <= 0.5), 0, point.errors))


def _point(x: Any, problem: Problem) -> Point:
    if isinstance(x, str | os.PathLike):
        return read_point(x, problem)
    if isinstance(x, Result):
        x = x.certificate.point if isinstance(x.certificate, TreeProof) else x.certificate
        if not hasattr(x, "x"):
            raise InputError("the result holds no point")
    return point_of(from_object(x, problem.variables), problem)
