"""GLOP, the simplex of OR-Tools."""

import time
from dataclasses import replace

import numpy as np
from ortools.math_opt import solution_pb2
from scipy import sparse
from scipy.sparse import csgraph

from psvopt._base.arrays import Floats, Ints, submatrix
from psvopt.backends.interface import Basis, Claim, Claims, Session, region_of
from psvopt.backends.mathopt import Loaded, MathOpt, fill
from psvopt.backends.options import Options
from psvopt.modeling.problem import Problem
from psvopt.proofs.certificates import Status

_STATUSES = np.array(
    [
        solution_pb2.BASIS_STATUS_AT_LOWER_BOUND,
        solution_pb2.BASIS_STATUS_BASIC,
        solution_pb2.BASIS_STATUS_AT_UPPER_BOUND,
    ]
)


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
        """GLOP drops its basis when the shape changes."""
        keeps_shape = self.problem.shape == (len(rows), len(columns)) == problem.shape
        (m, n), old_n = problem.shape, self.problem.shape[1]
        last = None if keeps_shape else self.basis()
        super().change(problem, rows, columns)
        self.last_solutions = []
        if last is not None:
            basis = np.repeat([-1, 0], [n, m])
            basis[: len(columns)], basis[n : n + len(rows)] = last[columns], last[old_n + rows]
            self.start_from(basis)

    def basis(self) -> Basis | None:
        if not (self.last_solutions and self.last_solutions[0].HasField("basis")):
            return None
        last = self.last_solutions[0].basis
        codes = np.array([*last.variable_status.values, *last.constraint_status.values], int)
        return np.select([codes == _STATUSES[1], codes == _STATUSES[2]], [0, 1], -1)

    def start_from(self, basis: Basis) -> None:
        """MathOpt passes on only one of the right size, so what has no partner changes over."""
        by_column, by_row = np.split(basis.copy(), [len(self.columns)])
        basic, tight = np.flatnonzero(by_column == 0), np.flatnonzero(by_row)
        if len(basic) != len(tight):
            block = sparse.csr_array(submatrix(self.problem.A, tight, basic))
            partners = csgraph.maximum_bipartite_matching(block, "column")
            by_row[tight[partners < 0]] = 0
            by_column[np.delete(basic, partners[partners >= 0])] = -1
        fill(self.request.initial_basis.constraint_status, self.rows, _STATUSES[by_row + 1])
        fill(self.request.initial_basis.variable_status, self.columns, _STATUSES[by_column + 1])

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
