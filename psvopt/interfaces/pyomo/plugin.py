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

_OPTIONS = ("backend", "time_limit", "exact", "tolerance")
_CONDITIONS = {
    "optimal": TerminationCondition.convergenceCriteriaSatisfied,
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
        result = solve(link.problem, **{name: config[name] for name in _OPTIONS}, options=theirs)
        results = _results(result, link)
        results.solver_name, results.solver_version = self.name, self.version()
        results.solver_config = config
        results.timing_info.start_timestamp = started
        results.timing_info.wall_time = time.perf_counter() - tick
        results.timing_info.timer = config.timer
        for stream in config.tee:
            stream.write(f"{result.explain()}\n")
        if result.status != "optimal" and config.raise_exception_on_nonoptimal_result:
            raise NoOptimalSolutionError(results.solver_log)
        if config.load_solutions and result.status == "optimal":
            results.solution_loader.load_solution()
        elif config.load_solutions:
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
        return legacy, solution

    def _solution_handler(self, load: bool, model: Any, results: Any, *legacy: Any) -> Any:
        if results.solution_status != SolutionStatus.optimal:
            load = False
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
    if result.status == "optimal":
        results.solution_status = SolutionStatus.optimal
        results.solution_loader = link.loader(result)
        results.incumbent_objective = results.objective_bound = result.objective
    else:
        results.solution_loader = NoSolutionSolutionLoader(link.model, results.solver_log)
    return results


SolverFactory.register("psvopt", doc="LPs and convex QPs with checked proofs")(Solver, LegacySolver)
