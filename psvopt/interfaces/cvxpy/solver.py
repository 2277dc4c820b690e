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

from psvopt.backends import Backend, get_backend
from psvopt.errors import InputError
from psvopt.modeling.convexity import nearest_semidefinite
from psvopt.modeling.names import Block, Names
from psvopt.modeling.problem import Problem
from psvopt.proofs.certificates import Infeasible
from psvopt.solving.result import Result
from psvopt.solving.solve import solve

_OF_PSVOPT = ("time_limit", "exact", "tolerance", "proof_time")
_OF_CVXPY = ("use_quad_obj",)  # options that it has acted on already
_STATUSES = {"unknown": keys.SOLVER_ERROR, "feasible": keys.USER_LIMIT}  # the rest have our names


class CvxpySolver(QpSolver):
    BOUNDED_VARIABLES = True

    def __init__(self, backend: str | Backend) -> None:
        super().__init__()
        self.backend = backend
        self.MIP_CAPABLE = backend == "auto" or get_backend(backend).solves_integers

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
        status, proof = _STATUSES.get(result.status, str(result.status)), result.certificate
        stats = {
            keys.EXTRA_STATS: result,
            keys.SOLVE_TIME: seconds,
            keys.NUM_ITERS: result.iterations,
        }
        weights = proof.multipliers.astype(float) if isinstance(proof, Infeasible) else result.duals
        duals, start = dict[int, Any](), 0
        has_duals = weights is not None and not result.problem.has_integers
        for row in inverse[self.EQ_CONSTR] + inverse[self.NEQ_CONSTR] if has_duals else []:
            # CVXPY's are the slopes of the optimum, negated. One constraint may be listed twice.
            slopes, start = extract_dual_value(weights, start, row)
            duals[row.id] = duals.get(row.id, 0.0) - slopes
        if status not in keys.SOLUTION_PRESENT:
            return failure_solution(status, stats, duals)
        return Solution(status, result.objective, {self.VAR_ID: np.array(result.x)}, duals, stats)


def _problem(data: dict[str, Any]) -> Problem:
    """Minimise ``x'Px/2 + q.x`` with ``Ax = b`` and ``Fx <= g``."""
    program, P, b, g = data[keys.PARAM_PROB], data[keys.P], data[keys.B], data[keys.G]
    rows = program.constraints
    variables = sorted(program.variables, key=lambda it: program.var_id_to_col[it.id])
    columns = np.arange(len(data[keys.Q]))
    binary, general = (np.isin(columns, data[it]) for it in (keys.BOOL_IDX, keys.INT_IDX))
    if (binary | general).any() and P.count_nonzero():
        raise InputError("it has integer variables together with a quadratic objective")
    lower, upper = data.get(keys.LOWER_BOUNDS), data.get(keys.UPPER_BOUNDS)
    return Problem(
        c=data[keys.Q],
        A=sparse.vstack([data[keys.A], data[keys.F]], format="csr"),
        row_lower=np.append(b, np.full(len(g), -np.inf)),
        row_upper=np.append(b, g),
        lower=np.maximum(-np.inf if lower is None else lower, np.where(binary, 0, -np.inf)),
        upper=np.minimum(np.inf if upper is None else upper, np.where(binary, 1, np.inf)),
        integer=binary | general,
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
