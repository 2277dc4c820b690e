"""GLOP, the simplex of OR-Tools."""

import time
from dataclasses import replace
from typing import Any

import numpy as np
from ortools.math_opt import model_update_pb2, solution_pb2
from scipy import sparse
from scipy.sparse import csgraph

from psvopt._base.arrays import Floats, Ints, submatrix
from psvopt.backends.interface import Basis, Claim, Claims, Session, region_of
from psvopt.backends.mathopt import Loaded, MathOpt, fill
from psvopt.modeling.problem import Problem
from psvopt.proofs.certificates import Status

_STATUSES = np.array(
    [
        solution_pb2.BASIS_STATUS_AT_LOWER_BOUND,
        solution_pb2.BASIS_STATUS_BASIC,
        solution_pb2.BASIS_STATUS_AT_UPPER_BOUND,
    ]
)
_DEFAULTS = {
    # With presolve it calls unbounded models infeasible, and with either it gives no ray.
    "use_preprocessing": False,
    "use_scaling": False,
    "primal_feasibility_tolerance": 1e-9,
    "dual_feasibility_tolerance": 1e-9,
}


class Glop(MathOpt):
    name, solver = "glop", "glop"

    def solve(self, problem: Problem, time_limit: float | None = None) -> Claim:
        return self.open_session(problem).solve(time_limit)

    def open_session(self, problem: Problem) -> Session:
        return _Session(self, problem)

    def solve_many(
        self, problem: Problem, objectives: Floats, cutoff: float = -np.inf, threads: int = 1
    ) -> Claims:
        claims = Claims.blank(problem, len(objectives))
        session = _Session(self, region_of(problem))
        for q, costs in enumerate(objectives):
            session.send(model_update_pb2.ModelUpdateProto(), costs)
            claims.record(q, session.run())
        return claims


class _Session(Loaded, Session):
    def __init__(self, backend: MathOpt, problem: Problem) -> None:
        most_steps = {"max_number_of_iterations": 10_000 + 100 * sum(problem.shape)}
        super().__init__(backend, problem, _DEFAULTS | most_steps)

    def change(self, problem: Problem, rows: Ints, columns: Ints) -> None:
        """GLOP drops its basis when the shape changes, so such a problem is loaded anew."""
        if not self.problem.shape == (len(rows), len(columns)) == problem.shape:
            last, old_columns = self.basis(), self.problem.shape[1]
            _Session.__init__(self, self.backend, problem)
            if last is not None:
                n, basis = problem.shape[1], np.repeat([-1, 0], problem.shape[::-1])
                basis[: len(columns)] = last[columns]
                basis[n : n + len(rows)] = last[old_columns + rows]
                self.start_from(basis)
            return
        self.problem, update = problem, model_update_pb2.ModelUpdateProto()
        fill(update.linear_constraint_updates.lower_bounds, problem.row_lower)
        fill(update.linear_constraint_updates.upper_bounds, problem.row_upper)
        fill(update.variable_updates.lower_bounds, problem.lower)
        fill(update.variable_updates.upper_bounds, problem.upper)
        self.send(update, problem.c)

    def send(self, update: Any, costs: Floats) -> None:
        fill(update.objective_updates.linear_coefficients, costs)
        if not self.native.update(update):
            raise RuntimeError("glop refused a change of the model")

    def basis(self) -> Basis | None:
        if not (self.last_solutions and self.last_solutions[0].HasField("basis")):
            return None
        last = self.last_solutions[0].basis
        codes = np.array([*last.variable_status.values, *last.constraint_status.values], int)
        return np.select([codes == _STATUSES[1], codes == _STATUSES[2]], [0, 1], -1)

    def start_from(self, basis: Basis) -> None:
        """MathOpt passes on only one of the right size, so what has no partner changes over."""
        by_column, by_row = np.split(basis.copy(), [self.problem.shape[1]])
        basic, tight = np.flatnonzero(by_column == 0), np.flatnonzero(by_row)
        if len(basic) != len(tight):
            block = sparse.csr_array(submatrix(self.problem.A, tight, basic))
            partners = csgraph.maximum_bipartite_matching(block, "column")
            by_row[tight[partners < 0]] = 0
            by_column[np.delete(basic, partners[partners >= 0])] = -1
        fill(self.request.initial_basis.constraint_status, _STATUSES[by_row + 1])
        fill(self.request.initial_basis.variable_status, _STATUSES[by_column + 1])

    def solve(self, time_limit: float | None = None) -> Claim:
        start = time.monotonic()
        claim = super().solve(time_limit)
        self.request.ClearField("initial_basis")
        if claim.status != Status.INFEASIBLE or claim.multipliers is not None:
            return claim
        # Only its dual simplex gives Farkas multipliers, and only from a dual feasible start.
        region = _Session(self.backend, region_of(self.problem))
        region.parameters.glop.use_dual_simplex = True
        left = None if time_limit is None else time_limit + start - time.monotonic()
        second = Loaded.solve(region, left)
        iterations = (claim.iterations or 0) + (second.iterations or 0)
        seconds = (claim.seconds or 0.0) + (second.seconds or 0.0)
        return replace(
            claim, multipliers=second.multipliers, iterations=iterations, seconds=seconds
        )
