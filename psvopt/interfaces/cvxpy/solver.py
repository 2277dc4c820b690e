"""CVXPY's standard form in, and its solution out."""

import time
from typing import Any

import numpy as np
from cvxpy import settings as keys
from cvxpy.error import SolverError
from cvxpy.reductions.solution import Solution, failure_solution
from cvxpy.reductions.solvers.qp_solvers.qp_solver import QpSolver
from cvxpy.reductions.solvers.utilities import extract_dual_value
from scipy import sparse

from psvopt.backends import Backend
from psvopt.errors import InputError
from psvopt.modeling.convexity import nearest_semidefinite
from psvopt.modeling.names import Block, Names
from psvopt.modeling.problem import Problem
from psvopt.proofs.certificates import Infeasible
from psvopt.solving.result import Result
from psvopt.solving.solve import solve

_OF_PSVOPT = ("time_limit", "exact", "tolerance")
_OF_CVXPY = ("use_quad_obj",)  # options that it has acted on already


class CvxpySolver(QpSolver):
    BOUNDED_VARIABLES = True

    def __init__(self, backend: str | Backend) -> None:
        super().__init__()
        self.backend = backend

    def name(self) -> str:
        return "PSVOPT"

    def import_solver(self) -> None:
        """There is nothing more to import."""

    def cite(self, data: Any) -> str:
        return ""

    def apply(self, problem: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        data, inverse = super().apply(problem)
        data[keys.OFFSET] = inverse[keys.OFFSET]
        return data, inverse

    def solve_via_data(
        self, data: Any, warm_start: bool, verbose: bool, solver_opts: Any, solver_cache: Any = None
    ) -> tuple[Result, float]:
        options = {name: it for name, it in (solver_opts or {}).items() if name not in _OF_CVXPY}
        own = {name: options.pop(name) for name in _OF_PSVOPT if name in options}
        start = time.perf_counter()
        try:
            problem = _problem(data)
        except InputError as error:
            raise SolverError(f"psvopt cannot take this problem: {error}") from error
        result = solve(problem, self.backend, **own, options=options, log=verbose)
        return result, time.perf_counter() - start

    def invert(self, answer: tuple[Result, float], inverse: Any) -> Any:
        result, seconds = answer
        # CVXPY has the same words for the other statuses.
        status = keys.SOLVER_ERROR if result.status == "unknown" else str(result.status)
        proof = result.certificate
        stats = {
            keys.EXTRA_STATS: result,
            keys.SOLVE_TIME: seconds,
            keys.NUM_ITERS: result.iterations,
        }
        weights = proof.multipliers.astype(float) if isinstance(proof, Infeasible) else result.duals
        duals, start = dict[int, Any](), 0
        for row in [] if weights is None else inverse[self.EQ_CONSTR] + inverse[self.NEQ_CONSTR]:
            # CVXPY's are the slopes of the optimum, negated. One constraint may be listed twice.
            slopes, start = extract_dual_value(weights, start, row)
            duals[row.id] = duals.get(row.id, 0.0) - slopes
        if status != keys.OPTIMAL:
            return failure_solution(status, stats, duals)
        return Solution(status, result.objective, {self.VAR_ID: np.array(result.x)}, duals, stats)


def _problem(data: dict[str, Any]) -> Problem:
    """Minimise ``x'Px/2 + q.x`` with ``Ax = b`` and ``Fx <= g``."""
    program, P, b, g = data[keys.PARAM_PROB], data[keys.P], data[keys.B], data[keys.G]
    rows = program.constraints
    variables = sorted(program.variables, key=lambda it: program.var_id_to_col[it.id])
    return Problem(
        c=data[keys.Q],
        A=sparse.vstack([data[keys.A], data[keys.F]], format="csr"),
        row_lower=np.append(b, np.full(len(g), -np.inf)),
        row_upper=np.append(b, g),
        lower=data.get(keys.LOWER_BOUNDS),
        upper=data.get(keys.UPPER_BOUNDS),
        Q=nearest_semidefinite((P + P.T) / 2, "the objective's P"),
        offset=float(data[keys.OFFSET]),
        variables=_names(variables, [it.name() for it in variables]),
        constraints=_names(rows, [f"constraint{it.id}" for it in rows]),
    )


def _names(parts: list[Any], names: list[str]) -> Names:
    """Each part in one row, since CVXPY lays a matrix out by columns."""
    blocks: dict[str, Block] = {}
    for part, name in zip(parts, names, strict=True):
        while name in blocks:
            name += f"#{len(blocks)}"
        blocks[name] = Block(name, int(part.size) if part.shape else None)
    return Names(blocks.values())
