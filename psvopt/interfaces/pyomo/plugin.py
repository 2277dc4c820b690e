"""psvopt as a solver in both of Pyomo's factories.

This module is imported in the middle of Pyomo's own import, so the rest waits for a solve.
"""

import copy
import re
import time
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from pyomo.common.config import Bool, ConfigValue
from pyomo.contrib.solver.common.base import Availability, LegacySolverWrapper, SolverBase
from pyomo.contrib.solver.common.config import SolverConfig
from pyomo.contrib.solver.common.factory import SolverFactory
from pyomo.contrib.solver.common.results import Results, SolutionStatus, TerminationCondition
from pyomo.contrib.solver.common.solution_loader import NoSolutionSolutionLoader
from pyomo.contrib.solver.common.util import NoFeasibleSolutionError, NoOptimalSolutionError

from psvopt._base.version import VERSION

if TYPE_CHECKING:
    from psvopt.solving.result import Result

_OPTIONS = ("backend", "time_limit", "exact", "tolerance", "proof_time")
_CONDITIONS = {
    "optimal": TerminationCondition.convergenceCriteriaSatisfied,
    "feasible": TerminationCondition.maxTimeLimit,  # the proof's, if not the solver's
    "infeasible": TerminationCondition.provenInfeasible,
    "unbounded": TerminationCondition.unbounded,
    "unknown": TerminationCondition.unknown,
}


class Solver(SolverBase):
    """The interface of `pyomo.contrib.solver`."""

    CONFIG = SolverConfig()
    CONFIG.declare("backend", ConfigValue("auto", description="The backend that solves."))
    CONFIG.declare("exact", ConfigValue(False, Bool, description="Prove it in rationals."))
    CONFIG.declare("tolerance", ConfigValue(None, float, description="How far numbers may move."))
    CONFIG.declare("proof_time", ConfigValue(None, float, description="Seconds for the tree."))

    def available(self) -> Any:
        return Availability.FullLicense

    def version(self) -> tuple[int, ...]:
        return tuple(map(int, re.findall(r"\d+", VERSION)[:3]))

    def is_persistent(self) -> bool:
        return False

    def solve(self, model: Any, **options: Any) -> Any:
        # Slow to import, and this module is loaded with every use of Pyomo.
        from psvopt.formats.pyomo.reader import link_to_solve
        from psvopt.solving.solve import solve

        config = self._configured(options)
        started, tick = datetime.now(UTC), time.perf_counter()
        link = link_to_solve(model)
        given = config.solver_options.value()
        theirs = {name: it for name, it in given.items() if name not in _OPTIONS}
        own = {name: config[name] for name in _OPTIONS if config[name] is not None}
        result = solve(link.problem, **own, options=theirs)
        results = _results(result, link)
        results.solver_name, results.solver_version = self.name, self.version()
        results.solver_config = config
        results.timing_info.start_timestamp = started
        results.timing_info.wall_time = time.perf_counter() - tick
        results.timing_info.timer = config.timer
        for stream in config.tee:
            stream.write(f"{result.explain()}\n")
        has_point = results.incumbent_objective is not None
        if config.load_solutions and has_point:
            results.solution_loader.load_solution()
        if result.status != "optimal" and config.raise_exception_on_nonoptimal_result:
            raise NoOptimalSolutionError(results.solver_log)
        if config.load_solutions and not has_point:
            self._have_nothing_to_load(results)
        return results

    def _configured(self, options: dict[str, Any]) -> Any:
        config = self.config(value=options, preserve_implicit=True)
        for name, value in config.solver_options.value().items():
            if name in _OPTIONS and options.get(name) is None:
                config[name] = value
        return config

    def _have_nothing_to_load(self, results: Any) -> None:
        raise NoFeasibleSolutionError(results.solver_log)


class LegacySolver(LegacySolverWrapper, Solver):
    """The interface of `pyomo.environ`."""

    def solve(self, model: Any, **options: Any) -> Any:
        if (seconds := options.pop("timelimit", None)) is not None:
            options["time_limit"] = seconds
        options.pop("suffixes", None)  # the model's own suffixes say what to load
        own = {name: options.pop(name) for name in _OPTIONS if name in options}
        own = {name: value for name, value in own.items() if value is not None}
        # Pyomo's wrapper keeps the options of one call for the next, so it is given a copy.
        once = copy.copy(self)
        once.__dict__["config"] = self.config(preserve_implicit=True)
        once.config.solver_options.set_value(own)
        return LegacySolverWrapper.solve(once, model, **options)

    def _map_results(self, model: Any, results: Any) -> Any:
        legacy, solution = super()._map_results(model, results)
        legacy.solver.name, legacy.solver.termination_message = self.name, results.solver_log
        legacy.solver.proof = results.extra_info.proof
        if results.solution_status == SolutionStatus.feasible:
            from pyomo import opt

            legacy.solver.termination_condition = opt.TerminationCondition.feasible
            legacy.solver.status, solution.status = opt.SolverStatus.ok, opt.SolutionStatus.feasible
        return legacy, solution

    def _solution_handler(self, load: bool, model: Any, results: Any, *legacy: Any) -> Any:
        load = load and results.incumbent_objective is not None
        return super()._solution_handler(load, model, results, *legacy)

    def _have_nothing_to_load(self, results: Any) -> None:
        """As with Pyomo's classic solvers, the caller reads the termination condition."""


def _results(result: "Result", link: Any) -> Any:
    results = Results()
    results.solver_log = f"{result.status}: {'. '.join(map(str, result.attempts))}."
    results.extra_info.proof = result.proof
    results.termination_condition = _CONDITIONS[result.status]
    if result.status == "unknown" and result.attempts[-1].out_of_time:
        results.termination_condition = TerminationCondition.maxTimeLimit
    if result.status in ("optimal", "feasible"):
        results.solution_status = SolutionStatus[result.status]
        results.solution_loader = link.loader(result)
        results.incumbent_objective, results.objective_bound = result.objective, result.bound
    else:
        results.solution_loader = NoSolutionSolutionLoader(link.model, results.solver_log)
    return results


SolverFactory.register("psvopt", doc="LPs, MILPs and convex QPs with checked proofs")(
    Solver, LegacySolver
)
