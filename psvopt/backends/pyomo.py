"""``pyomo:<solver>``: any solver that Pyomo knows. Pyomo passes on no rays."""

import math
import re
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
import pyomo.environ as pyo
from pyomo.common.errors import InfeasibleConstraintException
from pyomo.common.log import LoggingIntercept
from pyomo.common.tempfiles import TempfileManager
from pyomo.opt import SolverStatus, TerminationCondition
from pyomo.solvers.plugins.solvers.persistent_solver import PersistentSolver

from psvopt._base.arrays import Floats
from psvopt.backends.configurable import Configurable, require_working
from psvopt.backends.highs import Highs, integer_options
from psvopt.backends.interface import MIP_GAP, OUT_OF_TIME, Claim, Claims, region_of
from psvopt.backends.interruption import hears_ctrl_c
from psvopt.backends.options import ANY_OPTION, OptionNames, require_scale_free
from psvopt.formats.pyomo.writer import link_to_pyomo
from psvopt.modeling.problem import Problem, altered
from psvopt.proofs.certificates import Status

_STATUSES = {
    "optimal": Status.OPTIMAL,
    "globallyOptimal": Status.OPTIMAL,
    "locallyOptimal": Status.OPTIMAL,  # the problem is convex
    "unbounded": Status.UNBOUNDED,
    "infeasible": Status.INFEASIBLE,
}
# Pyomo reads GLPK's "no feasible point" as unbounded, so its log is asked instead.
_GLPK_PHRASES = {
    "HAS NO PRIMAL FEASIBLE SOLUTION": "infeasible",
    "HAS NO FEASIBLE SOLUTION": "infeasible",
    "HAS NO INTEGER FEASIBLE SOLUTION": "infeasible",
    "HAS UNBOUNDED": "unbounded",
    "TIME LIMIT EXCEEDED": "maxTimeLimit",
}
_OPTIONS: dict[str, dict[str, Any]] = {
    "highs": {
        "primal_feasibility_tolerance": 1e-9,
        "dual_feasibility_tolerance": 1e-9,
        "qp_regularization_value": 0.0,
    },
    "glpk": {"nopresol": None},  # its presolver cannot tell unbounded from infeasible
    "cbc": {"primalTolerance": 1e-9, "dualTolerance": 1e-9},
}
_FOR_INTEGERS: dict[str, dict[str, Any]] = {
    "cbc": {"ratioGap": MIP_GAP},
    "gurobi": {"MIPGap": MIP_GAP},
    "cplex": {"mip_tolerances_mipgap": MIP_GAP},
}
# Pyomo's direct interfaces to these pass on no time limit.
_TIME_LIMITS = {"gurobi": "TimeLimit", "cplex": "timelimit"}
# The flag that makes a program list its options, and the pattern of one in that list.
_HELP = {"glpk": ("--help", r"--(\w+)"), "cbc": ("-???", r" ([\w()]+)")}
_MAX_SECONDS = 2e6  # some solvers count milliseconds in 32 bits
_PYOMO = threading.RLock()  # it captures output by swapping the whole process's streams


class Pyomo(Configurable):
    def __init__(self, solver: str) -> None:
        self.name, self.solver = f"pyomo:{solver}", solver
        with _quietly():
            native = pyo.SolverFactory(solver)
            if not (native.available(exception_flag=False) and native.license_is_valid()):
                raise RuntimeError(f"Pyomo finds no usable solver named {solver!r}")
            self._version = ".".join(map(str, native.version() or ["unknown"]))
        capable = getattr(native, "has_capability", None)  # the newer interfaces do not say
        self.solves_qps = capable is None or bool(capable("quadratic_objective"))
        self.solves_qps &= solver not in ("appsi_highs", "appsi_cbc")
        self.solves_integers = bool(capable("integer")) if capable else "ipopt" not in solver

    def version(self) -> str:
        return self._version

    def option_names(self) -> Collection[str]:
        """Pyomo lists no solver's options, so where the solver does not either, any name passes."""
        if self.solver in ("highs", "appsi_highs"):
            return Highs().option_names()
        if self.solver not in _HELP:
            return ANY_OPTION
        flag, pattern = _HELP[self.solver]
        command = [pyo.SolverFactory(self.solver).executable(), flag]
        text = subprocess.check_output(command, stdin=subprocess.DEVNULL, text=True)
        names = {re.sub("[()]", "", name) for name in re.findall(pattern, text)}
        starts = {name.lower()[:k] for name in names for k in range(len(name) + 1)}
        return OptionNames(names, lambda name: name.lower() in starts)  # CBC takes abbreviations

    def check_options(self) -> None:
        require_scale_free(self.name, self.solver.removeprefix("appsi_"), self.options)
        require_working(self, integer=[bool(self.objection(Problem([1])))])

    def objection(self, problem: Problem) -> str | None:
        if self.solver in ("scip_direct", "scip_persistent") and not problem.has_integers:
            return "Pyomo passes on none of SCIP's duals, which the proof of an LP or QP needs"
        return super().objection(problem)

    def solve(self, problem: Problem, time_limit: float | None = None) -> Claim:
        start = time.monotonic()
        session = _Session(self, problem)
        if time_limit is not None:
            time_limit -= time.monotonic() - start
            if time_limit <= 0:
                return OUT_OF_TIME
        return session.solve(time_limit)

    def solve_many(
        self, problem: Problem, objectives: Floats, cutoff: float = -np.inf, threads: int = 1
    ) -> Claims:
        claims = Claims.blank(problem, len(objectives))
        session = _Session(self, region_of(problem))
        session.let_costs_vary()
        for q, costs in enumerate(objectives):
            session.model.costs.store_values(dict(enumerate(costs.tolist())))
            claims.record(q, session.solve(None))
        return claims


class _Session:
    """A Pyomo model and its solver. It minimises, as solvers differ on a maximum's duals."""

    def __init__(self, backend: Pyomo, problem: Problem) -> None:
        solver, sign = backend.solver, problem.sign
        self.name, self.problem, self.log = solver, problem, backend.log
        Q = None if problem.Q is None else sign * problem.Q
        plain = Problem(np.zeros(problem.shape[1]), problem.A)  # for names that are safe in Pyomo
        names = {"name": "", "variables": plain.variables, "constraints": plain.constraints}
        minimum = altered(problem, c=sign * problem.c, Q=Q, offset=0.0, maximize=False, **names)
        if problem.has_integers:  # the gap is relative, and GLPK refuses fractional bounds
            lower = np.where(problem.integer, np.ceil(problem.lower), problem.lower)
            upper = np.where(problem.integer, np.floor(problem.upper), problem.upper)
            minimum = altered(minimum, lower=lower, upper=upper, offset=sign * problem.offset)
        self.link = link_to_pyomo(minimum)
        self.model = self.link.model
        self.native = pyo.SolverFactory(solver)
        self.family = solver.removeprefix("appsi_").partition("_")[0]
        if problem.has_integers:
            is_highs = self.family == "highs"
            own = integer_options(problem) if is_highs else _FOR_INTEGERS.get(self.family, {})
            self.options = dict(own)
            is_idle = (problem.row_lower <= 0) & (problem.row_upper >= 0)
            for i in np.flatnonzero(is_idle & (abs(problem.A).sum(axis=1) == 0)):
                self.link.constraints[i].deactivate()  # Pyomo cannot hand SCIP a row with no terms
        else:
            self.model.dual = pyo.Suffix(direction=pyo.Suffix.IMPORT)
            self.options = dict(_OPTIONS.get(solver, {}))
        if solver == "highs":  # its active-set method can go round for ever
            self.options["qp_iteration_limit"] = 1000 + 20 * sum(problem.shape)
        self.options.update(backend.options)

    def let_costs_vary(self) -> None:
        model, variables = self.model, self.link.variables
        model.costs = pyo.Param(range(len(variables)), initialize=0.0, mutable=True)
        model.objective.expr = pyo.quicksum(model.costs[j] * x for j, x in enumerate(variables))
        # A solver that keeps the model would search all of it for changes before each solve.
        updates = getattr(getattr(self.native, "config", None), "auto_updates", {})
        for kind in updates:
            updates[kind] = kind == "update_parameters"

    def solve(self, time_limit: float | None) -> Claim:
        claim = Claim(Status.UNKNOWN)
        try:
            with _quietly(), _insisting_on_ctrl_c(self._stop):
                results = self._run(time_limit)
                claim = replace(self._claim(results), seconds=_seconds(results, self.name))
            return claim
        except KeyboardInterrupt:
            if not self.problem.has_integers:
                raise
            return Claim(Status.UNKNOWN, claim.x, message="interrupted", interrupted=True)
        except subprocess.TimeoutExpired:
            return OUT_OF_TIME
        except InfeasibleConstraintException:
            return Claim(Status.INFEASIBLE, message="a constraint with no variables fails")

    def _stop(self) -> None:
        """HiGHS can end its search with the best point. Any other is stopped as Python stops."""
        cancel = getattr(getattr(self.native, "_solver_model", None), "cancelSolve", None)
        if cancel is None or not self.problem.has_integers:
            raise KeyboardInterrupt
        cancel()

    def _run(self, time_limit: float | None) -> Any:
        if time_limit is not None:
            time_limit = min(time_limit, _MAX_SECONDS)
            time_limit = math.ceil(time_limit) if self.name == "glpk" else time_limit
            if self.family in _TIME_LIMITS:
                self.options.setdefault(_TIME_LIMITS[self.family], time_limit)
        if isinstance(self.native, PersistentSolver):
            self.native.set_instance(self.model)
        return self.native.solve(
            self.model,
            load_solutions=False,
            timelimit=time_limit,
            options=self.options,
            tee=self.log,
        )

    def _claim(self, results: Any) -> Claim:
        word = str(results.solver.termination_condition)
        if self.name == "glpk":
            log = getattr(self.native, "_log", "")
            word = next((said for phrase, said in _GLPK_PHRASES.items() if phrase in log), word)
        status = _STATUSES.get(word, Status.UNKNOWN)
        claim = Claim(status, message=word, out_of_time=word == TerminationCondition.maxTimeLimit)
        has_incumbent = self.problem.has_integers and status == Status.UNKNOWN
        if not (len(results.solution) and (status == Status.OPTIMAL or has_incumbent)):
            return claim
        for variable in self.link.variables:
            variable.value = None
        results.solver.status = SolverStatus.ok  # Pyomo loads nothing after an interruption
        self.model.solutions.load_from(results)
        x = np.array([variable.value for variable in self.link.variables], dtype=float)
        given, sign = self.link.problem, self.problem.sign
        x = np.where(np.isnan(x), np.clip(0.0, given.lower, given.upper), x)  # empty columns
        if given.has_integers:
            bound = results.problem.lower_bound
            is_known = isinstance(bound, float | int) and math.isfinite(bound)
            return replace(claim, x=x, bound=sign * bound if is_known else None)
        duals = np.array([self.model.dual.get(row, 0.0) for row in self.link.constraints], float)
        return replace(claim, x=x, duals=sign * duals)


def _seconds(results: Any, solver: str) -> float | None:
    """The solver's own time, which each of Pyomo's interfaces keeps in another place."""
    times = [getattr(results, "timing_info", {}).get(f"{solver}_time")]
    times += [getattr(results.solver, it, None) for it in ("wall_time", "time", "wallclock_time")]
    return next((it for it in times if isinstance(it, float)), None)


@contextmanager
def _quietly() -> Iterator[None]:
    """Keep Pyomo's log off standard output, and remove its files even after Ctrl-C."""
    with _PYOMO, LoggingIntercept(module="pyomo"), TempfileManager:
        yield


@contextmanager
def _insisting_on_ctrl_c(stop: Callable[[], None]) -> Iterator[None]:
    """HiGHS stops at a `KeyboardInterrupt` in its callback but swallows it, so raise it anew."""
    if not hears_ctrl_c():
        yield
        return
    pressed = threading.Event()

    def interrupt(*_: Any) -> None:
        pressed.set()
        stop()

    signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        if pressed.is_set():
            raise KeyboardInterrupt from None
