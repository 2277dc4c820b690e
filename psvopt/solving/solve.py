"""`solve`: the way in for any model."""

from typing import Any

from psvopt.backends import Backend
from psvopt.modeling.model import as_problem
from psvopt.solving.proving import prove
from psvopt.solving.result import Result


def solve(
    problem: Any,
    backend: str | Backend = "auto",
    time_limit: float | None = None,
    exact: bool = False,
) -> Result:
    """Solve a `Problem`, a `Model` or a Pyomo model, and check the answer's proof.

    ``auto`` tries backends in turn; a named one is never swapped for another. `time_limit` is in
    seconds, for all of the work. With `exact`, the certificate is in rationals and holds exactly.
    A proved optimum is loaded into a Pyomo model: its variables, and its suffixes `dual` and `rc`.
    """
    if any(kind.__module__.startswith("pyomo.") for kind in type(problem).__mro__):
        return _solve_and_load(problem, backend, time_limit, exact)
    problem = as_problem(problem)
    attempts, proof = prove(problem, backend, time_limit, exact)
    if proof is None:
        return Result(problem, None, None, tuple(attempts), backend)
    return Result(problem, proof.certificate, proof.residual, tuple(attempts), backend)


def _solve_and_load(
    model: Any, backend: str | Backend, time_limit: float | None, exact: bool
) -> Result:
    from psvopt.solving.pyomo_result import solve_pyomo

    result = solve_pyomo(model, backend, time_limit, exact)
    if result.status == "optimal":
        result.loader().load_solution()
    return result
