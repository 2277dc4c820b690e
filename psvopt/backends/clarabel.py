"""Clarabel, an interior-point solver for ``A x + s = b`` with `s` in a cone."""

import threading
from typing import Any

import clarabel
import numpy as np
from scipy import sparse

from psvopt.backends.configurable import Configurable, require_working
from psvopt.backends.interface import Claim
from psvopt.backends.interruption import interruptibly
from psvopt.backends.matrices import one_sided
from psvopt.backends.options import refused_value
from psvopt.modeling.problem import Problem
from psvopt.proofs.certificates import Status

_STATUSES = {
    "Solved": Status.OPTIMAL,
    "DualInfeasible": Status.UNBOUNDED,
    "PrimalInfeasible": Status.INFEASIBLE,
}


class Clarabel(Configurable):
    name = "clarabel"
    solves_qps = True

    def version(self) -> str:
        return str(clarabel.__version__)

    def option_names(self) -> list[str]:
        settings = clarabel.DefaultSettings()
        return [it for it in dir(settings) if it[0] != "_" and not callable(getattr(settings, it))]

    def check_options(self) -> None:
        self._settings(None)
        require_working(self)

    def solve(self, problem: Problem, time_limit: float | None = None) -> Claim:
        rows, columns = problem.shape
        pick, forms, limits, equalities = one_sided(problem)
        Q = sparse.csc_array((columns, columns)) if problem.Q is None else problem.sign * problem.Q
        native = clarabel.DefaultSolver(
            sparse.triu(sparse.csc_array(Q), format="csc"),
            problem.sign * problem.c,
            sparse.csc_array(forms).sorted_indices(),
            limits,
            [clarabel.ZeroConeT(equalities), clarabel.NonnegativeConeT(len(limits) - equalities)],
            self._settings(time_limit),
        )
        stop = threading.Event()
        native.set_termination_callback(lambda _: stop.is_set())
        solution = interruptibly(native.solve, stop.set)

        word = str(solution.status)
        status = _STATUSES.get(word.removeprefix("Almost"), Status.UNKNOWN)
        x, y = np.array(solution.x), -(pick.T @ np.array(solution.z))[:rows]
        vectors: dict[str, Any] = {
            Status.UNBOUNDED: {"ray": x},
            Status.INFEASIBLE: {"multipliers": y},
        }.get(status, {"x": x, "duals": problem.sign * y})
        return Claim(
            status,
            **vectors,
            message=word,
            iterations=solution.iterations,
            out_of_time=solution.status == clarabel.SolverStatus.MaxTime,
            seconds=solution.solve_time,
        )

    def _settings(self, time_limit: float | None) -> clarabel.DefaultSettings:
        settings = clarabel.DefaultSettings()
        settings.verbose = self.log
        settings.tol_gap_abs = settings.tol_gap_rel = settings.tol_feas = 1e-12
        for name, value in self.options.items():
            try:
                setattr(settings, name, value)
            except (TypeError, ValueError, OverflowError) as error:
                raise refused_value(self.name, name, value, error) from None
        if time_limit is not None:
            settings.time_limit = min(settings.time_limit, time_limit)
        return settings
