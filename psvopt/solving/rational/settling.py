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
    simplex = Simplex(exact, x, duals)
    found = simplex.solve(deadline, until_feasible=exact.Q is not None)
    if exact.Q is None or not isinstance(found, Optimal):
        return found
    return ActiveSet(exact, deadline).solve(simplex.values[: exact.n], duals)
