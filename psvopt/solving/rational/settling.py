"""Which exact computation settles a problem, given what the floats suggest."""

import numpy as np

from psvopt.backends import Claim
from psvopt.modeling.problem import Problem
from psvopt.proofs.certificates import Certificate, Infeasible, Optimal, Status, Unbounded
from psvopt.proofs.rationals import rationals
from psvopt.solving.auxiliary import LeastViolation, steepest_ray
from psvopt.solving.caller import Caller
from psvopt.solving.rational.quadratic import ActiveSet
from psvopt.solving.rational.simplex import solve_exactly
from psvopt.solving.scaling import Scaling


def settle(problem: Problem, hint: Claim, caller: Caller) -> Certificate | None:
    """An exact certificate, still to be checked. Its status may differ from the hint's."""
    if problem.Q is not None and hint.x is not None and hint.duals is not None:
        optimum = ActiveSet(problem, caller.deadline).from_guess(Optimal(hint.x, hint.duals))
        if optimum:
            return optimum
    x = hint.x
    if hint.status != Status.OPTIMAL or problem.Q is not None:
        # The auxiliary LPs have optima, so a float basis for them is a few pivots from the end.
        scaling = Scaling.of(problem)
        violation = LeastViolation(problem, scaling)
        least = _optimum(violation.problem, caller)
        if least is None:
            return None
        if least.x[-1] > 0:
            return Infeasible(violation.multipliers(least.duals))
        steepest = _optimum(steepest_ray(problem, scaling), caller)
        if steepest is None:
            return None
        if _improves(problem, steepest.x):
            return Unbounded(least.x[:-1], steepest.x)
        if problem.Q is not None:
            return ActiveSet(problem, caller.deadline).from_feasible(rationals(least.x[:-1]))
        x = least.x[:-1].astype(float) if x is None else x
    return solve_exactly(problem, x, hint.duals, caller.deadline)


def _optimum(problem: Problem, caller: Caller) -> Optimal | None:
    claim = caller.ask(problem)
    certificate = solve_exactly(problem, claim.x, claim.duals, caller.deadline)
    return certificate if isinstance(certificate, Optimal) else None


def _improves(problem: Problem, ray: np.ndarray) -> bool:
    return bool((rationals(problem.sign * problem.c) * rationals(ray)).sum() < 0)
