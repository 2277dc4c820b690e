"""GLOP, the simplex of OR-Tools."""

import time
from dataclasses import replace
from typing import Any

import numpy as np
from ortools.math_opt import solution_pb2

from psvopt._base.arrays import Floats, Ints
from psvopt.backends.interface import Claim, Claims, Session, region_of
from psvopt.backends.mathopt import Loaded, MathOpt, fill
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
        session = Loaded(self, region_of(problem), _defaults(problem))
        for q, costs in enumerate(objectives):
            session.set_costs(costs)
            claims.record(q, session.run())
        return claims


class _Session(Loaded):
    def change(self, problem: Problem, rows: Ints, columns: Ints) -> None:
        keeps_shape = self.problem.shape == (len(rows), len(columns)) == problem.shape
        super().change(problem, rows, columns)
        if self.last_solutions and self.last_solutions[0].HasField("basis") and not keeps_shape:
            self._suggest(self.last_solutions[0].basis, rows, columns)
        self.last_solutions = []

    def _suggest(self, last: Any, rows: Ints, columns: Ints) -> None:
        """GLOP drops its basis when the shape changes. MathOpt passes on only one of full size."""
        by_row = np.full(len(self.rows), solution_pb2.BASIS_STATUS_BASIC)
        by_column = np.full(len(self.columns), solution_pb2.BASIS_STATUS_AT_LOWER_BOUND)
        by_row[: len(rows)] = np.array(last.constraint_status.values, int)[rows]
        by_column[: len(columns)] = np.array(last.variable_status.values, int)[columns]
        if (np.append(by_row, by_column) == solution_pb2.BASIS_STATUS_BASIC).sum() == len(by_row):
            fill(self.request.initial_basis.constraint_status, self.rows, by_row)
            fill(self.request.initial_basis.variable_status, self.columns, by_column)

    def solve(self, time_limit: float | None = None) -> Claim:
        start = time.monotonic()
        claim = super().solve(time_limit)
        self.request.ClearField("initial_basis")
        if claim.status != Status.INFEASIBLE or claim.multipliers is not None:
            return claim
        # Only its dual simplex gives Farkas multipliers, and only from a dual feasible start.
        region = Loaded(self.backend, region_of(self.problem), _defaults(self.problem))
        region.parameters.glop.use_dual_simplex = True
        second = region.solve(None if time_limit is None else time_limit + start - time.monotonic())
        iterations = (claim.iterations or 0) + (second.iterations or 0)
        seconds = (claim.seconds or 0.0) + (second.seconds or 0.0)
        return replace(
            claim, multipliers=second.multipliers, iterations=iterations, seconds=seconds
        )


def _defaults(problem: Problem) -> Options:
    return {
        # With presolve it calls unbounded models infeasible, and with either it gives no ray.
        "use_preprocessing": False,
        "use_scaling": False,
        "max_number_of_iterations": 10_000 + 100 * sum(problem.shape),
        "primal_feasibility_tolerance": 1e-9,
        "dual_feasibility_tolerance": 1e-9,
    }
