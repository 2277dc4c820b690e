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
    model_update_pb2,
    parameters_pb2,
    result_pb2,
)
from ortools.math_opt.core.python import solver
from ortools.util.python.solve_interrupter import SolveInterrupter
from scipy import sparse

from psvopt._base.arrays import Floats, Ints, Matrix
from psvopt.backends.configurable import Configurable, require_working
from psvopt.backends.interface import Claim, Session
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


class Loaded(Session):
    """A model in a solver. Its rows and columns go by ids, which rise and are never used again."""

    def __init__(self, backend: MathOpt, problem: Problem, defaults: Options) -> None:
        self.backend, self.problem = backend, problem
        self.parameters = backend.parameters(defaults)
        self.rows: Ints = np.arange(problem.shape[0])
        self.columns: Ints = np.arange(problem.shape[1])
        self.next_id = max(problem.shape)
        model = model_pb2.ModelProto()
        self._declare(model.linear_constraints, model.variables, 0, 0)
        model.objective.maximize = problem.maximize
        model.objective.offset = problem.offset if problem.has_integers else 0  # for the gap
        fill(model.objective.linear_coefficients, self.columns, problem.c)
        _fill_matrix(model.linear_constraint_matrix, problem.A, self.rows, self.columns)
        kind = parameters_pb2.SolverTypeProto.Value(f"SOLVER_TYPE_{backend.solver.upper()}")
        self.native = solver.new(kind, model, parameters_pb2.SolverInitializerProto())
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

    def change(self, problem: Problem, rows: Ints, columns: Ints) -> None:
        update, (m, n) = model_update_pb2.ModelUpdateProto(), (len(rows), len(columns))
        update.deleted_linear_constraint_ids.extend(np.delete(self.rows, rows).tolist())
        update.deleted_variable_ids.extend(np.delete(self.columns, columns).tolist())
        self.problem = problem
        self.rows = self._with_new_ids(self.rows[rows], problem.shape[0])
        self.columns = self._with_new_ids(self.columns[columns], problem.shape[1])
        self._declare(update.new_linear_constraints, update.new_variables, m, n)
        for part, ids, lower, upper in (
            (update.linear_constraint_updates, self.rows[:m], problem.row_lower, problem.row_upper),
            (update.variable_updates, self.columns[:n], problem.lower, problem.upper),
        ):
            fill(part.lower_bounds, ids, lower[: len(ids)])
            fill(part.upper_bounds, ids, upper[: len(ids)])
        if (m, n) != problem.shape:
            entries = update.linear_constraint_matrix_updates
            _fill_matrix(entries, problem.A[:m, n:], self.rows[:m], self.columns[n:])
            _fill_matrix(entries, problem.A[m:], self.rows[m:], self.columns)
        self.set_costs(problem.c, update)

    def set_costs(self, costs: Floats, update: Any = None) -> None:
        """`update` holds other changes, which are sent along."""
        update = model_update_pb2.ModelUpdateProto() if update is None else update
        fill(update.objective_updates.linear_coefficients, self.columns, costs)
        if not self.native.update(update):
            raise RuntimeError(f"{self.backend.name} refused a change of the model")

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
        x = duals = ray = multipliers = None
        for solution in result.solutions[:1]:
            x = _vector(solution.primal_solution.variable_values, self.columns)
            if self.backend.solver != "gscip":
                duals = _vector(solution.dual_solution.dual_values, self.rows)
        for found in result.primal_rays[:1]:
            ray = _vector(found.variable_values, self.columns)
        for found in result.dual_rays[:1]:
            multipliers = self.problem.sign * _vector(found.dual_values, self.rows)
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

    def _declare(self, constraints: Any, variables: Any, first_row: int, first_column: int) -> None:
        problem = self.problem
        for part, ids, lower, upper, first in (
            (constraints, self.rows, problem.row_lower, problem.row_upper, first_row),
            (variables, self.columns, problem.lower, problem.upper, first_column),
        ):
            part.ids.extend(ids[first:].tolist())
            part.lower_bounds.extend(lower[first:].tolist())
            part.upper_bounds.extend(upper[first:].tolist())
        variables.integers.extend(problem.integer[first_column:].tolist())

    def _with_new_ids(self, kept: Ints, count: int) -> Ints:
        new = self.next_id + np.arange(count - len(kept))
        self.next_id += len(new)
        return np.append(kept, new)


def _field_names(message: Any, prefix: str = "") -> Iterator[str]:
    for field in message.fields:
        if field.message_type is None:
            yield prefix + field.name
        else:
            yield from _field_names(field.message_type, f"{prefix}{field.name}.")


def _print_lines(lines: list[str]) -> None:
    print(*lines, sep="\n")


def fill(vector: Any, ids: Ints, values: np.ndarray) -> None:
    vector.ids.extend(ids.tolist())
    vector.values.extend(values.tolist())


def _fill_matrix(matrix: Any, block: Matrix, rows: Ints, columns: Ints) -> None:
    entries = sparse.coo_array(block)
    entries.sum_duplicates()  # which sorts them by row and column, as MathOpt demands
    matrix.row_ids.extend(rows[entries.row].tolist())
    matrix.column_ids.extend(columns[entries.col].tolist())
    matrix.coefficients.extend(entries.data.tolist())


def _vector(vector: Any, ids: Ints) -> Floats:
    values = np.zeros(len(ids))
    values[ids.searchsorted(list(vector.ids))] = list(vector.values)
    return values
