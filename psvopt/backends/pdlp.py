"""PDLP, the first-order solver of OR-Tools."""

from psvopt.backends.interface import Claim
from psvopt.backends.mathopt import Loaded, MathOpt
from psvopt.modeling.problem import Problem

_DEFAULTS = {
    "termination_criteria.simple_optimality_criteria.eps_optimal_absolute": 1e-10,
    "termination_criteria.simple_optimality_criteria.eps_optimal_relative": 1e-10,
    "termination_criteria.iteration_limit": 200_000,  # where it does not converge, it never ends
}


class Pdlp(MathOpt):
    name, solver = "pdlp", "pdlp"

    def solve(self, problem: Problem, time_limit: float | None = None) -> Claim:
        defaults = {**_DEFAULTS, "verbosity_level": 2 if self.log else 0}
        return Loaded(self, problem, defaults).solve(time_limit)

    def quiet_log(self, lines: list[str]) -> None:
        """With nowhere to send them, it prints its warnings on standard output."""
