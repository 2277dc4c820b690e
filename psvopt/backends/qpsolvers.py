"""``qpsolvers:<name>``: any solver that the package qpsolvers knows. It passes on no rays.

Solves run in a helper process, since several of these solvers heed no time limit and no Ctrl-C.
"""

import io
import re
import warnings
from collections.abc import Collection
from contextlib import nullcontext, suppress
from functools import cache
from importlib import import_module, metadata
from importlib.util import find_spec
from typing import Any

import numpy as np
from scipy import sparse

from psvopt.backends.configurable import Configurable, require_working
from psvopt.backends.interface import OUT_OF_TIME, Claim
from psvopt.backends.isolation import isolated
from psvopt.backends.matrices import one_sided
from psvopt.backends.options import ANY_OPTION, require_scale_free
from psvopt.modeling.problem import Problem
from psvopt.proofs.certificates import Status

_TIGHT = {"eps_abs": 1e-9, "eps_rel": 1e-9}
_WARY = {"eps_prim_inf": 1e-9, "eps_dual_inf": 1e-9}  # or they give up on feasible problems
_DEFAULTS: dict[str, dict[str, Any]] = {
    "osqp": _TIGHT | _WARY | {"max_iter": 200_000, "polishing": True, "raise_error": False},
    "scs": _TIGHT | {"max_iters": 200_000},
    "piqp": _TIGHT | {"compute_timings": True},
    "proxqp": _TIGHT | {"check_duality_gap": True},
    "qpalm": _TIGHT | _WARY,
    "daqp": {"primal_tol": 1e-9},
}
_TIME_LIMITS = dict.fromkeys(("osqp", "qpalm", "daqp", "clarabel", "highs"), "time_limit")
_TIME_LIMITS |= {"scs": "time_limit_secs", "gurobi": "TimeLimit"}
# qpsolvers would give any other solver a row for each bound, even for an infinite one.
_TAKE_BOUNDS = ("osqp", "scs", "piqp", "proxqp", "qpalm", "daqp", "highs", "gurobi")
_PACKAGES = {"proxqp": "proxsuite", "highs": "highspy", "gurobi": "gurobipy"}
_MAX_DENSE = 100_000_000  # entries
_GRACE_SECONDS = 0.2  # for a solver that has no limit of its own


class QpSolvers(Configurable):
    solves_qps = True

    def __init__(self, solver: str) -> None:
        self.name, self.solver = f"qpsolvers:{solver}", solver
        if not find_spec("qpsolvers"):
            raise RuntimeError("it needs the extra: pip install 'psvopt[qpsolvers]'")
        installed = isolated(_installed, limit=None)
        if solver not in installed:
            raise RuntimeError(f"qpsolvers finds no {solver!r}, only {', '.join(installed)}")
        self.is_sparse = installed[solver]

    def version(self) -> str:
        through = f"qpsolvers {metadata.version('qpsolvers')}"
        with suppress(metadata.PackageNotFoundError):
            return f"{metadata.version(_PACKAGES.get(self.solver, self.solver))} ({through})"
        return through

    def option_names(self) -> Collection[str]:
        """Those of the solvers that would pass over an unknown one. The others refuse it."""
        if self.solver == "cvxopt":
            return ["abstol", "reltol", "feastol", "maxiters", "refinement", "kktreg"]
        owners = {"piqp": lambda it: it.SparseSolver().settings, "qpalm": lambda it: it.Settings()}
        owners["highs"] = lambda it: it.HighsOptions()
        if self.solver not in owners:
            return ANY_OPTION
        settings = owners[self.solver](import_module(_PACKAGES.get(self.solver, self.solver)))
        return [name for name in dir(settings) if name[0] != "_"]

    def check_options(self) -> None:
        require_scale_free(self.name, self.solver, self.options)
        require_working(self, Q=np.eye(1))

    def objection(self, problem: Problem) -> str | None:
        if not self.is_sparse and sum(problem.shape) * problem.shape[1] > _MAX_DENSE:
            return f"it takes dense matrices, and these would have over {_MAX_DENSE:,} entries"
        if problem.Q is None and self.solver in ("ecos", "quadprog"):
            return "it needs a positive definite Q"
        return super().objection(problem)

    def solve(self, problem: Problem, time_limit: float | None = None) -> Claim:
        settings, name = _DEFAULTS.get(self.solver, {}) | dict(self.options), self.solver
        if time_limit is not None and (limit := _TIME_LIMITS.get(name)):
            settings[limit] = max(min(time_limit, settings.get(limit, np.inf)), 1e-9)  # 0 is none
        isolated(_installed, limit=None)  # loading the solvers is not solving
        grace = {} if name in _TIME_LIMITS else {"grace": _GRACE_SECONDS}
        try:
            arguments = problem, name, settings, self.log
            outcome, output = isolated(_quietly, *arguments, limit=time_limit, **grace)
        except TimeoutError:
            return OUT_OF_TIME
        print(output, end="")
        if isinstance(outcome, str):
            raise RuntimeError(outcome)
        return outcome


@cache
def _installed() -> dict[str, bool]:
    """Each solver, and whether it takes sparse matrices."""
    import qpsolvers

    return {name: name in qpsolvers.sparse_solvers for name in qpsolvers.available_solvers}


def _quietly(problem: Problem, solver: str, settings: Any, log: bool) -> tuple[Claim | str, str]:
    """The claim or the error, and the output. To raise the error would cost the helper."""
    output, capturing = io.StringIO(), nullcontext()
    if log:
        capturing = import_module("pyomo.common.tee").capture_output(output, capture_fd=True)
    with capturing, warnings.catch_warnings(action="ignore"):
        try:
            outcome: Claim | str = _solve(problem, solver, {"verbose": log, **settings})
        except Exception as error:
            outcome = (str(error) or repr(error)).partition("\n")[0]
    return outcome, output.getvalue()


def _solve(problem: Problem, solver: str, settings: dict[str, Any]) -> Claim:
    import qpsolvers

    def native(matrix: Any) -> Any:
        packed = sparse.csc_matrix(matrix).sorted_indices()
        return packed if _installed()[solver] else packed.toarray()

    takes_bounds, n = solver in _TAKE_BOUNDS, problem.shape[1]
    pick, rows, limits, equalities = one_sided(problem, with_bounds=not takes_bounds)
    arguments = [native((n, n) if problem.Q is None else problem.sign * problem.Q)]
    arguments.append(problem.sign * problem.c)
    for part in slice(equalities, None), slice(equalities):
        arguments += [native(rows[part]), limits[part]] if len(limits[part]) else [None, None]
    arguments += [problem.lower.copy(), problem.upper.copy()] if takes_bounds else []
    solution = qpsolvers.solve_problem(qpsolvers.Problem(*arguments), solver, **settings)

    info = solution.extras.get("info", solution.extras)

    def told(*names: str) -> Any:
        found = (
            info.get(it) if isinstance(info, dict) else getattr(info, it, None) for it in names
        )
        return next((it for it in found if it is not None), None)

    word = str(told("status", "infostring") or ("solved" if solution.found else "no solution"))
    status = Status.OPTIMAL if solution.found else _status(word)
    vectors: dict[str, Any] = {}
    if status in (Status.OPTIMAL, Status.UNKNOWN) and solution.x is not None:
        weights = np.concatenate([() if it is None else it for it in (solution.y, solution.z)])
        vectors["x"] = np.array(solution.x)
        if len(weights) == len(limits):
            vectors["duals"] = -problem.sign * (pick.T @ weights)[: problem.shape[0]]
    # qpsolvers leaves out the setup of some solvers, although they factorise there.
    own = told("run_time", "solve_time") if solver in ("osqp", "piqp", "qpalm", "clarabel") else 0
    return Claim(
        status,
        **vectors,
        message=word,
        iterations=told("iter", "iterations") if solver != "quadprog" else None,
        out_of_time="time" in word.lower(),
        seconds=max(own, solution.solve_time or 0) or None,
    )


def _status(word: str) -> Status:
    if re.search(r"dual.?infeasible|unbounded", word, re.IGNORECASE):
        return Status.UNBOUNDED
    return Status.INFEASIBLE if "infeasible" in word.lower() else Status.UNKNOWN
