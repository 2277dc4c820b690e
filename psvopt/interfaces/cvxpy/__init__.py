"""psvopt as a solver of CVXPY's."""

from importlib.util import find_spec
from typing import Any

from psvopt.backends import Backend, get_backend


def cvxpy_solver(backend: str | Backend = "auto") -> Any:
    """A solver for the LPs, MILPs and convex QPs of CVXPY, whose answers are checked.

    ``problem.solve(solver=...)`` fills in the values and the duals, and for an infeasible problem
    puts the Farkas multipliers in the duals. The `Result` is then in
    ``problem.solver_stats.extra_stats``. That call also takes `time_limit`, `proof_time`, `exact`,
    `tolerance` and the backend's own options, and raises CVXPY's `SolverError` if nothing is
    proved. An integer point that is not proved optimal is loaded under the status ``user_limit``.

    Parameters
    ----------
    backend : str or Backend, default "auto"
        As for `solve`.

    Returns
    -------
    cvxpy.reductions.solvers.solver.Solver

    Raises
    ------
    BackendError
        If the backend is unknown.
    ModuleNotFoundError
        If CVXPY is not installed.

    Examples
    --------
    >>> import cvxpy as cp
    >>> x = cp.Variable(2, nonneg=True)
    >>> problem = cp.Problem(cp.Minimize(3 * x[0] + 2 * x[1]), [cp.sum(x) >= 4])
    >>> print(problem.solve(solver=psvopt.cvxpy_solver()), x.value)
    8.0 [0. 4.]
    >>> print(problem.solver_stats.extra_stats.status)
    optimal
    """
    if backend != "auto":
        get_backend(backend)
    if find_spec("cvxpy") is None:
        raise ModuleNotFoundError("cvxpy_solver needs CVXPY: pip install cvxpy", name="cvxpy")
    from psvopt.interfaces.cvxpy.solver import CvxpySolver

    return CvxpySolver(backend)
