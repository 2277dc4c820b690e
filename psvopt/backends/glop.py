"""GLOP, the simplex of OR-Tools."""

import time
from dataclasses import replace

import numpy as np

from psvopt._base.arrays import Floats
from psvopt.backends.interface import Claim, Claims, Session, with_costs
from psvopt.backends.mathopt import Loaded, MathOpt
from psvopt.backends.options import Options
from psvopt.modeling.problem import Problem
from psvopt.proofs.certificates import Status


class Glop(MathOpt):
    name, solver = "glop", "glop"

    def solve(self, problem: Problem, time_limit: float | None = None) -> Claim:
        return self.open_session(problem).solve(time_limit)

    def open_session(self, problem: Problem) -> Session:
        return _Session(self, problem, _defaults(problem))

    def solve_many(
        self, problem: Problem, objectives: Floats, cutoff: float = -np.inf, threads: int = 1
    ) -> Claims:
        claims = Claims.blank(problem, len(objectives))
        session = Loaded(self, _region(problem), _defaults(problem))
        for q, costs in enumerate(objectives):
            session.set_costs(costs)
            claims.record(q, session.run())
        return claims


class _Session(Loaded):
    def solve(self, time_limit: float | None = None) -> Claim:
        start = time.monotonic()
        claim = super().solve(time_limit)
        if claim.status != Status.INFEASIBLE or claim.multipliers is not None:
            return claim
        # Only its dual simplex gives Farkas multipliers, and only from a dual feasible start.
        region = Loaded(self.backend, _region(self.problem), _defaults(self.problem))
        region.parameters.glop.use_dual_simplex = True
        second = region.solve(None if time_limit is None else time_limit + start - time.monotonic())
        iterations = (claim.iterations or 0) + (second.iterations or 0)
        return replace(claim, multipliers=second.multipliers, iterations=iterations)


def _region(problem: Problem) -> Problem:
    return with_costs(problem, np.zeros(problem.shape[1]))


def _defaults(problem: Problem) -> Options:
    return {
        # With presolve it calls unbounded models infeasible, and with either it gives no ray.
        "use_preprocessing": False,
        "use_scaling": False,
        "max_number_of_iterations": 10_000 + 100 * sum(problem.shape),
        "primal_feasibility_tolerance": 1e-9,
        "dual_feasibility_tolerance": 1e-9,
    }
