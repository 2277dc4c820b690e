"""HiGHS, through highspy."""

import highspy
import numpy as np
from scipy import sparse

from psvopt._base.arrays import Floats
from psvopt.backends.interface import Backend, Claim, Claims, with_costs
from psvopt.backends.interruption import interruptibly
from psvopt.backends.isolation import isolated
from psvopt.modeling.problem import Problem
from psvopt.proofs.certificates import Status

_STATUSES = {
    highspy.HighsModelStatus.kOptimal: Status.OPTIMAL,
    highspy.HighsModelStatus.kUnbounded: Status.UNBOUNDED,
    highspy.HighsModelStatus.kInfeasible: Status.INFEASIBLE,
}
_OPTIONS = {
    "output_flag": False,
    "primal_feasibility_tolerance": 1e-9,
    "dual_feasibility_tolerance": 1e-9,
    "small_matrix_value": 1e-12,  # the least that it allows; smaller entries are dropped
    "infinite_bound": np.inf,
    "infinite_cost": np.inf,
    "qp_regularization_value": 0.0,
}
_PRIMAL_SIMPLEX = 4
_QUICK_ENTRIES = 2_000  # an LP this small ends sooner than a thread starts


class Highs(Backend):
    name = "highs"
    solves_qps = True

    def version(self) -> str:
        return str(highspy.Highs().version())

    def solve(self, problem: Problem, time_limit: float | None = None) -> Claim:
        if problem.Q is not None:
            return isolated(_solve_qp, problem, time_limit, limit=time_limit)
        highs = _load(problem, time_limit)
        if problem.A.size <= _QUICK_ENTRIES:
            return _run(highs, rays=True)
        return interruptibly(lambda: _run(highs, rays=True), lambda: _cancel(highs))

    def solve_many(
        self, problem: Problem, objectives: Floats, cutoff: float = -np.inf, threads: int = 1
    ) -> Claims:
        claims = Claims.blank(problem, len(objectives))
        columns = np.arange(problem.shape[1], dtype=np.int32)
        highs = _load(with_costs(problem, np.zeros(len(columns))))
        # A new objective leaves the last basis feasible, which suits the primal method.
        highs.setOptionValue("presolve", "off")
        highs.setOptionValue("simplex_strategy", _PRIMAL_SIMPLEX)
        for q, costs in enumerate(objectives):
            highs.changeColsCost(len(columns), columns, costs)
            claim = _run(highs, rays=False)
            claims.record(q, claim)
            if claim.status == Status.UNKNOWN:
                highs.clearSolver()
        return claims


def _solve_qp(problem: Problem, time_limit: float | None) -> Claim:
    """Its active-set method can go round for ever, and on a badly scaled QP corrupt its memory."""
    highs = _load(problem, time_limit)
    highs.setOptionValue("qp_iteration_limit", 1000 + 20 * sum(problem.shape))
    return _run(highs, rays=True)


def _load(problem: Problem, time_limit: float | None = None) -> highspy.Highs:
    highs = highspy.Highs()
    limit = np.inf if time_limit is None else float(time_limit)
    for option, value in (_OPTIONS | {"time_limit": limit}).items():
        _require(highs.setOptionValue(option, value), f"the option {option}")
    rows, columns = problem.shape
    A = sparse.csr_array(problem.A)
    sense = highspy.ObjSense.kMaximize if problem.maximize else highspy.ObjSense.kMinimize
    status = highs.passModel(
        *(columns, rows, A.nnz, int(highspy.MatrixFormat.kRowwise), int(sense), 0.0),
        *(problem.c, problem.lower, problem.upper, problem.row_lower, problem.row_upper),
        *(A.indptr, A.indices, A.data, np.zeros(columns, np.int32)),
    )
    _require(status, "the model")
    if problem.Q is not None:
        Q, triangular = (
            sparse.tril(sparse.csc_array(problem.Q), format="csc"),
            highspy.HessianFormat.kTriangular,
        )
        _require(
            highs.passHessian(columns, Q.nnz, int(triangular), Q.indptr, Q.indices, Q.data), "Q"
        )
    return highs


def _run(highs: highspy.Highs, rays: bool) -> Claim:
    highs.run()
    native, solution = highs.getModelStatus(), highs.getSolution()
    status = _STATUSES.get(native, Status.UNKNOWN)
    ray = multipliers = None
    if rays and status == Status.UNBOUNDED:
        _, found, values = highs.getPrimalRay()
        ray = values if found else None
    if rays and status == Status.INFEASIBLE:
        _, found, values = highs.getDualRay()
        multipliers = values if found else None
    return Claim(
        status,
        x=np.array(solution.col_value) if solution.value_valid else None,
        duals=np.array(solution.row_dual) if solution.dual_valid else None,
        ray=ray,
        multipliers=multipliers,
        message=highs.modelStatusToString(native),
    )


def _cancel(highs: highspy.Highs) -> None:
    """A running solve reads its limit afresh. An interrupt callback would slow every pivot."""
    highs.setOptionValue("time_limit", 0.0)


def _require(status: highspy.HighsStatus, what: str) -> None:
    if status == highspy.HighsStatus.kError:
        raise RuntimeError(f"HiGHS refused {what}")
