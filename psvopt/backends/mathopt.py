"""What GLOP, PDLP and SCIP share: the protocol buffers of OR-Tools' MathOpt."""

from collections.abc import Iterator
from functools import reduce
from typing import Any

import numpy as np
import ortools
from google.protobuf import json_format
from ortools.math_opt import (
    callback_pb2,
    model_parameters_pb2,
    model_pb2,
    parameters_pb2,
    result_pb2,
)
from ortools.math_opt.core.python import solver
from ortools.util.python.solve_interrupter import SolveInterrupter
from scipy import sparse

from psvopt._base.arrays import Floats
from psvopt.backends.configurable import Configurable, require_working
from psvopt.backends.interface import Claim
from psvopt.backends.interruption import interruptibly
from psvopt.backends.options import Options, refused_value, require_scale_free
from psvopt.modeling.problem import Problem
from psvopt.proofs.certificates import Status

_STATUSES = {
    result_pb2.TERMINATION_REASON_OPTIMAL: Status.OPTIMAL,
    result_pb2.TERMINATION_REASON_UNBOUNDED: Status.UNBOUNDED,
    result_pb2.TERMINATION_REASON_INFEASIBLE: Status.INFEASIBLE,
}
_MAX_SECONDS = 1e9  # a Duration overflows beyond some such figure


class MathOpt(Configurable):
    """The options are the fields of the solver's own message, with dots between nested ones."""

    solver: str  # as MathOpt calls it
    quiet_log: Any = None  # what takes the solver's output when no log is asked for

    def version(self) -> str:
        return str(ortools.__version__)

    def option_names(self) -> list[str]:
        own = getattr(parameters_pb2.SolveParametersProto(), self.solver)
        return list(_field_names(own.DESCRIPTOR))

    def check_options(self) -> None:
        require_scale_free(self.name, self.solver, self.options)
        self.parameters({})
        require_working(self)

    def parameters(self, defaults: Options) -> Any:
        parameters = parameters_pb2.SolveParametersProto()
        for name, value in {**defaults, **self.options}.items():
            if value is None:
                raise refused_value(self.name, name, value, "it needs a value")
            *groups, field = name.split(".")
            spelt = "Infinity" if isinstance(value, float) and value == np.inf else value
            message = reduce(getattr, [self.solver, *groups], parameters)
            try:
                json_format.ParseDict({field: spelt}, message)
            except json_format.ParseError as error:
                raise refused_value(self.name, name, value, error) from None
        return parameters


class Loaded:
    """A model in a solver. The ids of its rows and columns are their positions."""

    def __init__(self, backend: MathOpt, problem: Problem, defaults: Options) -> None:
        self.backend, self.problem = backend, problem
        self.parameters = backend.parameters(defaults)
        kind = parameters_pb2.SolverTypeProto.Value(f"SOLVER_TYPE_{backend.solver.upper()}")
        self.native = solver.new(kind, _model(problem), parameters_pb2.SolverInitializerProto())
        self.request = model_parameters_pb2.ModelSolveParametersProto()
        self.request.dual_values_filter.skip_zero_values = True
        self.last_solutions: Any = []

    def solve(self, time_limit: float | None = None) -> Claim:
        self.limit(time_limit)
        stop = SolveInterrupter()
        return interruptibly(lambda: self.run(stop), stop.interrupt)

    def limit(self, seconds: float | None) -> None:
        self.parameters.ClearField("time_limit")
        if seconds is not None and seconds < _MAX_SECONDS:
            self.parameters.time_limit.FromNanoseconds(int(1e9 * max(seconds, 0)))

    def run(self, stop: SolveInterrupter | None = None) -> Claim:
        result = self.native.solve(
            self.parameters,
            self.request,
            _print_lines if self.backend.log else self.backend.quiet_log,
            callback_pb2.CallbackRegistrationProto(),
            None,
            None if stop is None else stop.pybind_interrupter,
        )
        self.last_solutions = result.solutions
        rows, columns = self.problem.shape
        x = duals = ray = multipliers = None
        for solution in result.solutions[:1]:
            x = _vector(solution.primal_solution.variable_values, columns)
            if self.backend.solver != "gscip":
                duals = _vector(solution.dual_solution.dual_values, rows)
        for found in result.primal_rays[:1]:
            ray = _vector(found.variable_values, columns)
        for found in result.dual_rays[:1]:
            multipliers = self.problem.sign * _vector(found.dual_values, rows)
        end, stats = result.termination, result.solve_stats
        # A solver that has a ray but no feasible point says "infeasible or unbounded".
        status = _STATUSES.get(end.reason, Status.UNKNOWN if ray is None else Status.UNBOUNDED)
        word = result_pb2.TerminationReasonProto.Name(end.reason)
        word = word.removeprefix("TERMINATION_REASON_")
        if end.limit in (result_pb2.LIMIT_ITERATION, result_pb2.LIMIT_TIME, result_pb2.LIMIT_NODE):
            word = f"{result_pb2.LimitProto.Name(end.limit).removeprefix('LIMIT_')}_limit"
        bound = end.objective_bounds.dual_bound
        return Claim(
            *(status, x, duals, ray, multipliers),
            message=word.lower().replace("_", " "),
            iterations=stats.simplex_iterations + stats.first_order_iterations,
            out_of_time=end.limit == result_pb2.LIMIT_TIME,
            seconds=stats.solve_time.ToNanoseconds() / 1e9,
            bound=bound if self.problem.has_integers and np.isfinite(bound) else None,
            interrupted=end.limit == result_pb2.LIMIT_INTERRUPTED,
        )


def _model(problem: Problem) -> Any:
    model, entries = model_pb2.ModelProto(), sparse.coo_array(problem.A)
    for part, lower, upper in (
        (model.linear_constraints, problem.row_lower, problem.row_upper),
        (model.variables, problem.lower, problem.upper),
    ):
        part.ids.extend(range(len(lower)))
        part.lower_bounds.extend(lower.tolist())
        part.upper_bounds.extend(upper.tolist())
    model.variables.integers.extend(problem.integer.tolist())
    model.objective.maximize = problem.maximize
    model.objective.offset = problem.offset if problem.has_integers else 0  # for the gap
    fill(model.objective.linear_coefficients, problem.c)
    entries.sum_duplicates()  # which sorts them by row and column, as MathOpt demands
    model.linear_constraint_matrix.row_ids.extend(entries.row.tolist())
    model.linear_constraint_matrix.column_ids.extend(entries.col.tolist())
    model.linear_constraint_matrix.coefficients.extend(entries.data.tolist())
    return model


def _field_names(message: Any, prefix: str = "") -> Iterator[str]:
    for field in message.fields:
        if field.message_type is None:
            yield prefix + field.name
        else:
            yield from _field_names(field.message_type, f"{prefix}{field.name}.")


def _print_lines(lines: list[str]) -> None:
    print(*lines, sep="\n")


def fill(vector: Any, values: np.ndarray) -> None:
    vector.ids.extend(range(len(values)))
    vector.values.extend(values.tolist())


def _vector(vector: Any, size: int) -> Floats:
    values = np.zeros(size)
    values[list(vector.ids)] = list(vector.values)
    return values
