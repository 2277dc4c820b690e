"""HiGHS, through highspy."""

import io
import operator
import sys
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from time import perf_counter
from typing import Any, TypeAlias

import highspy
import numpy as np
from scipy import sparse

from psvopt._base.arrays import Floats, Ints, Matrix
from psvopt._base.processes import Crashed
from psvopt.backends.configurable import Configurable
from psvopt.backends.interface import MIP_GAP, OUT_OF_TIME, Basis, Claim, Claims, Session, region_of
from psvopt.backends.interruption import interruptibly
from psvopt.backends.isolation import isolated
from psvopt.backends.matrices import by_rows
from psvopt.backends.options import OptionNames, Options, refused_value, require_scale_free
from psvopt.modeling.problem import Problem
from psvopt.proofs.certificates import Status

_Write: TypeAlias = Callable[[str], object]

_STATUSES = {
    highspy.HighsModelStatus.kOptimal: Status.OPTIMAL,
    highspy.HighsModelStatus.kUnbounded: Status.UNBOUNDED,
    highspy.HighsModelStatus.kInfeasible: Status.INFEASIBLE,
}
_BASIS_STATUSES = np.array([highspy.HighsBasisStatus(it) for it in range(3)], object)
_DEFAULTS = {
    "primal_feasibility_tolerance": 1e-9,
    "dual_feasibility_tolerance": 1e-9,
    "infinite_bound": np.inf,
    "infinite_cost": np.inf,
    "no_unnecessary_rebuild_refactor": False,  # a fresh inverse at the end spares polishing
    "qp_regularization_value": 0.0,
}
# A new objective leaves the last basis feasible, which suits the primal method.
_FOR_BATCHES = {"presolve": "off", "simplex_strategy": 4, "no_unnecessary_rebuild_refactor": True}
_MAX_PRESOLVED = 1e11  # a hundredth of the least entries on which it was seen to crash
_MAX_SAFE_RATIO = 1e7  # likewise, of an integer problem's numbers
_SMALL = "small_matrix_value"
_METHODS = ("simplex", "ipm", "crossover", "pdlp", "qp")
_QUICK_WORK = 10**10  # entries times the basis's area: such an LP needs no thread for Ctrl-C


class Highs(Configurable):
    name = "highs"
    solves_qps = solves_integers = True

    def version(self) -> str:
        return str(highspy.Highs().version())

    def option_names(self) -> list[str]:
        highs, fine = highspy.Highs(), highspy.HighsStatus.kOk
        highs.silent()
        documented = (name for name in dir(highs.getOptions()) if name[0] != "_")
        return OptionNames(documented, lambda name: highs.getOptionType(name)[0] == fine)

    def check_options(self) -> None:
        require_scale_free(self.name, "highs", self.options)
        highs, said = highspy.Highs(), io.StringIO()
        _send_log(highs, said.write)
        for name, value in self.options.items():
            is_plain = isinstance(value, str | int | float)
            if not is_plain or highs.setOptionValue(name, str(value)) == highspy.HighsStatus.kError:
                why = said.getvalue().strip().rpartition("\n")[2].removeprefix("ERROR:").strip()
                raise refused_value(self.name, name, value, why or "it is of another type")

    def solve(self, problem: Problem, time_limit: float | None = None) -> Claim:
        if session := self.open_session(problem):
            return session.solve(time_limit)
        arguments, points = (problem, dict(self.options), time_limit), deque([None], maxlen=1)
        if not problem.has_integers:
            return isolated(_solve_qp, *arguments, limit=time_limit, **self._logging)
        run: Any = partial(isolated, limit=time_limit) if _may_crash(problem) else operator.call
        try:
            return run(_search, *arguments, keep=points.append, **self._logging)
        except KeyboardInterrupt:
            return Claim(Status.UNKNOWN, points[0], message="interrupted", interrupted=True)
        except TimeoutError:
            return replace(OUT_OF_TIME, x=points[0])
        except Crashed as error:
            return Claim(Status.UNKNOWN, points[0], message=str(error))

    def open_session(self, problem: Problem) -> Session | None:
        is_lp = problem.Q is None and not problem.has_integers
        return _Session(problem, self.options, **self._logging) if is_lp else None

    def solve_many(
        self, problem: Problem, objectives: Floats, cutoff: float = -np.inf, threads: int = 1
    ) -> Claims:
        if problem.has_integers:
            return super().solve_many(problem, objectives)
        claims = Claims.blank(problem, len(objectives))
        columns = np.arange(problem.shape[1], dtype=np.int32)
        session = _Session(region_of(problem), {**_FOR_BATCHES, **self.options}, **self._logging)
        for q, costs in enumerate(objectives):
            session.highs.changeColsCost(len(columns), columns, costs)
            claim = session.run(rays=False)
            claims.record(q, claim)
            if claim.status == Status.UNKNOWN:
                session.highs.clearSolver()
        return claims

    @property
    def _logging(self) -> dict[str, Any]:
        """The log goes through Python, so that a notebook shows it."""
        return {"write": sys.stdout.write} if self.log else {}


class _Session(Session):
    def __init__(self, problem: Problem, options: Options, write: _Write | None = None) -> None:
        self.problem, self.options, self.highs = problem, options, highspy.Highs()
        self.highs.silent()
        defaults = integer_options(problem) if problem.has_integers else _DEFAULTS
        for name, value in defaults.items():
            _require(self.highs.setOptionValue(name, value), f"the option {name}")
        if write:
            _send_log(self.highs, write)
        for name, value in options.items():  # as text, which HiGHS reads by the option's own type
            _require(self.highs.setOptionValue(name, str(value)), f"the option {name}")
        self._keep_small_entries(problem)
        rows, columns = problem.shape
        count, *entries = _by_rows(problem.A)
        sense = highspy.ObjSense.kMaximize if problem.maximize else highspy.ObjSense.kMinimize
        offset = problem.offset if problem.has_integers else 0.0  # the gap is relative
        status = self.highs.passModel(
            *(columns, rows, count, int(highspy.MatrixFormat.kRowwise), int(sense), offset),
            *(problem.c, problem.lower, problem.upper, problem.row_lower, problem.row_upper),
            *(*entries, problem.integer.astype(np.int32)),
        )
        _require(status, "the model")
        if problem.Q is not None:
            Q = sparse.tril(sparse.csc_array(problem.Q), format="csc")
            form = int(highspy.HessianFormat.kTriangular)
            _require(self.highs.passHessian(columns, Q.nnz, form, Q.indptr, Q.indices, Q.data), "Q")

    def change(self, problem: Problem, rows: Ints, columns: Ints) -> None:
        highs, (m, n), (old_m, old_n) = self.highs, problem.shape, self.problem.shape
        costs_and_bounds = problem.c, problem.lower, problem.upper
        sides = problem.row_lower, problem.row_upper
        self._keep_small_entries(problem)
        for delete, kept, size in (
            (highs.deleteRows, rows, old_m),
            (highs.deleteCols, columns, old_n),
        ):
            if len(kept) < size:
                gone = np.delete(np.arange(size, dtype=np.int32), kept)
                _require(delete(len(gone), gone), "a removal")
        if len(columns) < n:
            entries = _by_rows(problem.A[: len(rows), len(columns) :].T)
            vectors = (vector[len(columns) :] for vector in costs_and_bounds)
            _require(highs.addCols(n - len(columns), *vectors, *entries), "new columns")
        if len(rows) < m:
            vectors = (vector[len(rows) :] for vector in sides)
            entries = _by_rows(problem.A[len(rows) :])
            _require(highs.addRows(m - len(rows), *vectors, *entries), "new rows")
        every = np.arange(max(m, n), dtype=np.int32)
        _require(highs.changeColsCost(n, every, problem.c), "the costs")
        _require(highs.changeColsBounds(n, every, problem.lower, problem.upper), "the bounds")
        _require(highs.changeRowsBounds(m, every, *sides), "the bounds of the rows")
        self.problem = problem

    def basis(self) -> Basis | None:
        basis = self.highs.getBasis()
        codes = np.fromiter(map(int, basis.col_status + basis.row_status), int)
        return np.where(codes > 2, -1, codes - 1) if basis.valid else None

    def start_from(self, basis: Basis) -> None:
        """HiGHS mends an alien basis itself."""
        hint, statuses = highspy.HighsBasis(), _BASIS_STATUSES[basis + 1].tolist()
        columns = self.problem.shape[1]
        hint.col_status, hint.row_status, hint.alien = statuses[:columns], statuses[columns:], True
        self.highs.setBasis(hint)

    def solve(self, time_limit: float | None = None) -> Claim:
        limit = float(self.options.get("time_limit", np.inf))
        limit = limit if time_limit is None else min(limit, time_limit)
        # Its clock runs on from one solve to the next.
        self.highs.setOptionValue("time_limit", self.highs.getRunTime() + limit)
        work = self.problem.A.size * min(self.problem.shape) ** 2
        if work <= _QUICK_WORK and not self.problem.has_integers:
            return self.run()
        return interruptibly(self.run, self._cancel)

    def run(self, rays: bool = True) -> Claim:
        highs, rays = self.highs, rays and not self.problem.has_integers
        if "threads" in self.options:  # it refuses to run on a scheduler of another size
            highs.resetGlobalScheduler(True)
        start = perf_counter()
        highs.run()
        seconds = perf_counter() - start
        native, solution, info = highs.getModelStatus(), highs.getSolution(), highs.getInfo()
        status = _STATUSES.get(native, Status.UNKNOWN)
        counts = [max(getattr(info, f"{method}_iteration_count"), 0) for method in _METHODS]
        return Claim(
            status,
            x=np.array(solution.col_value) if solution.value_valid else None,
            duals=np.array(solution.row_dual) if solution.dual_valid else None,
            ray=_found(*highs.getPrimalRay()) if rays and status == Status.UNBOUNDED else None,
            multipliers=_found(*highs.getDualRay())
            if rays and status == Status.INFEASIBLE
            else None,
            message=highs.modelStatusToString(native),
            iterations=sum(counts),
            out_of_time=native == highspy.HighsModelStatus.kTimeLimit,
            seconds=seconds,
        )

    def _keep_small_entries(self, problem: Problem) -> None:
        """It drops entries below this option, but with a low one it refuses its own dual rays.

        It then goes round for ever, as on klein3. So the option is no lower than it must be.
        """
        sizes = _sizes(problem)
        least = np.clip(sizes.min(where=sizes > 0, initial=1) / 2, 1e-12, 1e-9)
        self.highs.setOptionValue(_SMALL, float(self.options.get(_SMALL, least)))

    def _cancel(self) -> None:
        """A running solve reads its limit afresh. An interrupt callback would slow every pivot."""
        self.highs.setOptionValue("time_limit", 0.0)


def _search(
    problem: Problem,
    options: Options,
    time_limit: float | None,
    keep: Callable[[Floats], object],
    write: _Write | None = None,
) -> Claim:
    """Branch and cut. `keep` gets each better point, since the search may never return."""
    try:
        session = _Session(problem, options, write)
    except RuntimeError as refusal:  # as an error, it would cost the helper process
        return Claim(Status.UNKNOWN, message=str(refusal))
    improvements = session.highs.cbMipImprovingSolution
    improvements.subscribe(lambda event: keep(np.array(event.data_out.mip_solution)))
    claim, bound = session.solve(time_limit), session.highs.getInfo().mip_dual_bound
    has_bound = claim.status in (Status.OPTIMAL, Status.UNKNOWN) and np.isfinite(bound)
    return replace(claim, duals=None, bound=bound if has_bound else None)


def _may_crash(problem: Problem) -> bool:
    """Its branch and cut does on numbers that lie far apart, even with the presolve off."""
    sizes = _sizes(problem)
    limits = abs(np.hstack([problem.lower, problem.upper, problem.row_lower, problem.row_upper]))
    largest = max(sizes.max(initial=1), limits.max(where=limits < np.inf, initial=1))
    return bool(largest > _MAX_SAFE_RATIO * sizes.min(where=sizes > 0, initial=1))


def integer_options(problem: Problem) -> Options:
    """Its presolve of an integer problem with huge entries can end the process."""
    is_huge = _sizes(problem).max(initial=0) > _MAX_PRESOLVED
    return {"mip_rel_gap": MIP_GAP, "mip_abs_gap": 0.0, "presolve": "off" if is_huge else "choose"}


def _sizes(problem: Problem) -> Floats:
    return np.abs(problem.A.data if sparse.issparse(problem.A) else problem.A)


def _solve_qp(
    problem: Problem, options: Options, time_limit: float | None, write: _Write | None = None
) -> Claim:
    """Its active-set method can go round for ever, and on a badly scaled QP corrupt its memory."""
    options = {"qp_iteration_limit": 1000 + 20 * sum(problem.shape), **options}
    return _Session(problem, options, write).solve(time_limit)


def _by_rows(matrix: Matrix) -> tuple[int, Ints, Ints, Floats]:
    entries = by_rows(matrix)
    return len(entries.values), *entries


def _send_log(highs: highspy.Highs, write: _Write) -> None:
    highs.setOptionValue("log_to_console", False)
    highs.setOptionValue("output_flag", True)
    highs.cbLogging.subscribe(lambda event: write(event.message))


def _found(_: highspy.HighsStatus, exists: bool, values: Floats) -> Floats | None:
    return values if exists else None


def _require(status: highspy.HighsStatus, what: str) -> None:
    if status == highspy.HighsStatus.kError:
        raise RuntimeError(f"HiGHS refused {what}")
