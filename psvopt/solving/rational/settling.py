"""The exact answer to a problem, from where the floats ended."""

from psvopt._base.arrays import Floats
from psvopt.proofs.certificates import Certificate, Optimal
from psvopt.solving.caller import Deadline
from psvopt.solving.rational.problem import ExactProblem
from psvopt.solving.rational.quadratic import ActiveSet
from psvopt.solving.rational.simplex import Simplex


def settle(
    exact: ExactProblem, x: Floats | None, duals: Floats | None, deadline: Deadline
) -> Certificate | None:
    """A certificate of any status, still to be checked. None if time runs out."""
    if exact.Q is None:
        return Simplex(exact, x, duals).solve(deadline)
    method = ActiveSet(exact, deadline)
    if x is not None and duals is not None and (optimum := method.from_guess(x, duals)):
        return optimum
    simplex = Simplex(exact, x, duals)
    start = simplex.solve(deadline, until_feasible=True)
    if not isinstance(start, Optimal):
        return start
    return method.from_feasible(simplex.values[: exact.n], duals)
