"""`solve`: the way in for any model."""

from typing import Any

from psvopt.backends import Backend, get_backend
from psvopt.backends.options import Options
from psvopt.modeling.model import as_problem
from psvopt.solving.proving import prove
from psvopt.solving.result import Result


def solve(
    problem: Any,
    backend: str | Backend = "auto",
    time_limit: float | None = None,
    exact: bool = False,
    *,
    options: Options | None = None,
    log: bool = False,
) -> Result:
    """Solve an LP or a convex QP, and check the proof of the answer.

    Parameters
    ----------
    problem : Problem, Model or Pyomo model
        A proved optimum is loaded into a Pyomo model: its variables, and its suffixes `dual` and
        `rc`.
    backend : str or Backend
        ``auto`` tries backends in turn. A named one is never swapped for another.
    time_limit : float, optional
        In seconds, for all of the work.
    exact : bool
        Give a certificate in rationals, which holds with no tolerance.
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
    if any(kind.__module__.startswith("pyomo.") for kind in type(problem).__mro__):
        from psvopt.solving.pyomo_result import solve_pyomo

        if backend != "auto" and (options or log):
            backend = get_backend(backend).with_options(options or {}, log)
        result = solve_pyomo(problem, backend, time_limit, exact)
        if result.status == "optimal":
            result.loader().load_solution()
        return result
    problem = as_problem(problem)
    attempts, proof = prove(problem, backend, time_limit, exact, options, log)
    certificate, residual = (proof.certificate, proof.residual) if proof else (None, None)
    return Result(problem, certificate, residual, tuple(attempts), backend)
