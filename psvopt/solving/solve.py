"""`solve`: the way in for any model."""

from collections.abc import Iterable
from typing import Any

from psvopt.backends import Backend
from psvopt.backends.options import Options
from psvopt.formats.pyomo import link_if_pyomo
from psvopt.modeling.model import as_problem
from psvopt.modeling.problem import Problem
from psvopt.proofs.lp.checking import allowed_moves
from psvopt.solving.attempt import Attempt
from psvopt.solving.caller import require_time_limit
from psvopt.solving.proving import Candidate, candidates_for, first_proof
from psvopt.solving.recovery import Proof
from psvopt.solving.result import Result, result_of


def solve(
    problem: Any,
    backend: str | Backend = "auto",
    time_limit: float | None = None,
    exact: bool = False,
    *,
    proof_time: float | None = 10.0,
    tolerance: float | None = None,
    options: Options | None = None,
    log: bool = False,
) -> Result:
    """Solve an LP, a convex QP or an integer problem, and check the proof of the answer.

    Parameters
    ----------
    problem : Problem, Model or Pyomo model
        A proved optimum or integer point is loaded into a Pyomo model: its variables, and its
        suffixes `dual` and `rc`.
    backend : str or Backend
        ``auto`` tries backends in turn. A named one is never swapped for another.
    time_limit : float, optional
        In seconds, for all of the work.
    exact : bool
        Move no number, not even a rounded one, and give the certificate in `Fraction`s.
    proof_time : float or None, default 10.0
        Seconds for proving that an integer point is optimal, after the backend has found it. If
        they run out, or at Ctrl-C, the status is ``feasible``. None sets no limit.
    tolerance : float, optional
        Let every number of the model move by this share of itself, such as 1e-9, where that gives
        an optimum or the only proof. By default only rounded numbers may move.
    options : dict, optional
        The solver's own settings. ``auto`` tries only the backends that take them. They may cost
        a proof, but never loosen the check.
    log : bool
        Print the solver's output. psvopt's own steps go to the logger ``psvopt``.

    Returns
    -------
    Result
        Its status is ``unknown`` unless a certificate has passed the check.

    Raises
    ------
    InputError
        If the model or an argument is not valid.
    BackendError
        If the backend is unknown, cannot take the problem, or refuses an option.

    Examples
    --------
    >>> problem = psvopt.Problem(c=[3, 2], A=[[1, 1]], row_lower=4, lower=0)
    >>> result = psvopt.solve(problem, "highs", options={"solver": "ipm"})
    >>> result.objective, result.x, result.duals
    (8.0, array([0., 4.]), array([2.]))
    """
    problem, link = problem_and_link(problem)
    require_time_limit(time_limit)
    require_time_limit(proof_time, "proof_time")
    allowed = allowed_moves(problem, exact, tolerance)
    candidates = candidates_for(problem, backend, options, log)
    attempts, proof = prove_any(problem, candidates, backend, time_limit, proof_time, allowed)
    result = result_of(problem, attempts, proof, backend, link, time_limit)
    if link and result.objective is not None:
        link.loader(result).load_solution()
    return result


def problem_and_link(model: Any) -> tuple[Problem, Any]:
    """The link is None unless it is a Pyomo model."""
    link = link_if_pyomo(model)
    return link.problem if link else as_problem(model), link


def prove_any(
    problem: Problem,
    candidates: Iterable[Candidate],
    asked: str | Backend,
    time_limit: float | None,
    proof_time: float | None,
    tolerance: float | None,
) -> tuple[list[Attempt], Proof | None]:
    """With integers or without."""
    if not problem.has_integers:
        return first_proof(problem, candidates, time_limit, tolerance, asked == "auto")
    from psvopt.solving.integer.proving import prove_integer  # slow to import

    backends = (it.backend for it in candidates)
    return prove_integer(problem, backends, time_limit, proof_time, tolerance)
