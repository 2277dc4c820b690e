"""GLOP, through the protocol buffers of OR-Tools' MathOpt: the one way to its rays."""

import time
from dataclasses import replace
from typing import Any

import numpy as np
import ortools
from ortools.math_opt import (
    callback_pb2,
    model_parameters_pb2,
    model_pb2,
    model_update_pb2,
    parameters_pb2,
    result_pb2,
)
from ortools.math_opt.core.python import solver
from ortools.util.python.solve_interrupter import SolveInterrupter
from scipy import sparse

from psvopt._base.arrays import Floats
from psvopt.backends.interface import Backend, Claim, Claims, with_costs
from psvopt.backends.interruption import interruptibly
from psvopt.modeling.problem import Problem
from psvopt.proofs.certificates import Status

_STATUSES = {
    result_pb2.TERMINATION_REASON_OPTIMAL: Status.OPTIMAL,
    result_pb2.TERMINATION_REASON_UNBOUNDED: Status.UNBOUNDED,
    result_pb2.TERMINATION_REASON_INFEASIBLE: Status.INFEASIBLE,
}
_LONGEST_LIMIT = 1e9  # seconds; a Duration overflows beyond some such figure


class Glop(Backend):
    name = "glop"

    def version(self) -> str:
        return str(ortools.__version__)

    def solve(self, problem: Problem, time_limit: float | None = None) -> Claim:
        session, parameters, stop = _Session(problem), _parameters(problem), SolveInterrupter()
        start = time.monotonic()
        _limit(parameters, time_limit)
        claim = interruptibly(lambda: session.solve(parameters, stop), stop.interrupt)
        if claim.status != Status.INFEASIBLE or claim.multipliers is not None:
            return claim
        # Only its dual simplex gives Farkas multipliers, and only from a dual feasible start.
        session = _Session(with_costs(problem, np.zeros(problem.shape[1])))
        parameters.lp_algorithm = parameters_pb2.LP_ALGORITHM_DUAL_SIMPLEX
        _limit(parameters, None if time_limit is None else time_limit - (time.monotonic() - start))
        second = interruptibly(lambda: session.solve(parameters, stop), stop.interrupt)
        return replace(claim, multipliers=second.multipliers)

    def solve_many(
        self, problem: Problem, objectives: Floats, cutoff: float = -np.inf, threads: int = 1
    ) -> Claims:
        claims = Claims.blank(problem, len(objectives))
        session = _Session(with_costs(problem, np.zeros(problem.shape[1])))
        parameters = _parameters(problem)
        for q, costs in enumerate(objectives):
            session.set_costs(costs)
            claims.record(q, session.solve(parameters))
        return claims


class _Session:
    """A loaded model, which keeps its basis from one solve to the next."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.native = solver.new(
            parameters_pb2.SOLVER_TYPE_GLOP,
            _model(problem),
            parameters_pb2.SolverInitializerProto(),
        )
        self.request = model_parameters_pb2.ModelSolveParametersProto()
        self.request.dual_values_filter.skip_zero_values = True

    def set_costs(self, costs: Floats) -> None:
        update = model_update_pb2.ModelUpdateProto()
        _fill(update.objective_updates.linear_coefficients, costs)
        if not self.native.update(update):
            raise RuntimeError("GLOP refused a new objective")

    def solve(self, parameters: Any, stop: SolveInterrupter | None = None) -> Claim:
        no_callbacks = None, callback_pb2.CallbackRegistrationProto(), None
        interrupter = None if stop is None else stop.pybind_interrupter
        result = self.native.solve(parameters, self.request, *no_callbacks, interrupter)
        (rows, columns), reason = self.problem.shape, result.termination.reason
        x = duals = ray = multipliers = None
        for solution in result.solutions[:1]:
            x = _vector(solution.primal_solution.variable_values, columns)
            duals = _vector(solution.dual_solution.dual_values, rows)
        for found in result.primal_rays[:1]:
            ray = _vector(found.variable_values, columns)
        for found in result.dual_rays[:1]:
            multipliers = self.problem.sign * _vector(found.dual_values, rows)
        word = result_pb2.TerminationReasonProto.Name(reason).removeprefix("TERMINATION_REASON_")
        status = _STATUSES.get(reason, Status.UNKNOWN)
        return Claim(status, x, duals, ray, multipliers, word.lower().replace("_", " "))


def _parameters(problem: Problem) -> Any:
    # With presolve it calls unbounded models infeasible, and with either it gives no ray.
    off = parameters_pb2.EMPHASIS_OFF
    parameters = parameters_pb2.SolveParametersProto(presolve=off, scaling=off)
    parameters.iteration_limit = 10_000 + 100 * sum(problem.shape)
    parameters.glop.primal_feasibility_tolerance = 1e-9
    parameters.glop.dual_feasibility_tolerance = 1e-9
    return parameters


def _limit(parameters: Any, seconds: float | None) -> None:
    if seconds is not None:
        parameters.time_limit.FromNanoseconds(int(1e9 * np.clip(seconds, 0, _LONGEST_LIMIT)))


def _model(problem: Problem) -> Any:
    model = model_pb2.ModelProto()
    for part, lower, upper in (
        (model.variables, problem.lower, problem.upper),
        (model.linear_constraints, problem.row_lower, problem.row_upper),
    ):
        part.ids.extend(range(len(lower)))
        part.lower_bounds.extend(lower.tolist())
        part.upper_bounds.extend(upper.tolist())
    model.variables.integers.extend([False] * problem.shape[1])
    model.objective.maximize = problem.maximize
    _fill(model.objective.linear_coefficients, problem.c)
    entries, matrix = sparse.coo_array(problem.A), model.linear_constraint_matrix
    entries.sum_duplicates()  # which sorts them by row and column, as MathOpt demands
    matrix.row_ids.extend(entries.row.tolist())
    matrix.column_ids.extend(entries.col.tolist())
    matrix.coefficients.extend(entries.data.tolist())
    return model


def _fill(vector: Any, values: Floats) -> None:
    vector.ids.extend(range(len(values)))
    vector.values.extend(values.tolist())


def _vector(vector: Any, size: int) -> Floats:
    values = np.zeros(size)
    values[list(vector.ids)] = list(vector.values)
    return values
