"""SCIP, as OR-Tools bundles it. The options are its own parameters, such as ``limits/gap``."""

import time
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
from ortools.math_opt import parameters_pb2
from scipy import sparse

from psvopt.backends.interface import MIP_GAP, Claim
from psvopt.backends.interruption import hears_ctrl_c
from psvopt.backends.isolation import isolated
from psvopt.backends.mathopt import Loaded, MathOpt
from psvopt.backends.options import OptionNames, Options, refused_value
from psvopt.backends.residuals import NO_BOUND
from psvopt.modeling.problem import Problem, altered
from psvopt.proofs.certificates import Status

_CTRL_C = "misc/catchctrlc"
# With dual reductions it cannot tell an unbounded LP from an infeasible one.
_FOR_LPS = {"misc/allowstrongdualreds": False, "misc/allowweakdualreds": False}
# That propagator counts up to the size of a coefficient, and heeds no time limit.
_FOR_INTEGERS = {"limits/gap": MIP_GAP, "constraints/linear/rangedrowpropagation": False}
_KINDS = {bool: ["bool"], int: ["int", "long", "real"], float: ["real"], str: ["char", "string"]}


class Scip(MathOpt):
    name, solver = "scip", "gscip"
    solves_integers = True

    def option_names(self) -> list[str]:
        """OR-Tools cannot list them, so a few serve as examples, and a trial judges any other."""
        return OptionNames(["limits/gap", "limits/nodes", "limits/time"], lambda name: "/" in name)

    def parameters(self, defaults: Options) -> Any:
        parameters = parameters_pb2.SolveParametersProto()
        for name, value in defaults.items():
            if name not in self.options:
                _set(parameters, _KINDS[type(value)][0], name, value)
        for name, value in self.options.items():
            if type(value) not in _KINDS or not (kind := _kind(name, value)):
                why = "SCIP has no such parameter, or not of this type or range"
                raise refused_value(self.name, name, value, why)
            _set(parameters, kind, name, value)
        return parameters

    def solve(self, problem: Problem, time_limit: float | None = None) -> Claim:
        end = time.monotonic() + (np.inf if time_limit is None else time_limit)
        problem = _within_range(problem)
        if problem.has_integers:
            return self._run(problem, _FOR_INTEGERS, end)
        claim = self._run(problem, _FOR_LPS, end)
        if claim.status != Status.OPTIMAL:
            return claim
        dual, signs = _dual(problem)  # MathOpt passes on none of SCIP's duals
        second = self._run(dual, _FOR_LPS, end)
        if second.status != Status.OPTIMAL:
            return replace(second, status=Status.UNKNOWN, x=claim.x)
        duals = problem.sign * (signs @ second.x)[: problem.shape[0]]
        return replace(claim, duals=duals, seconds=(claim.seconds or 0) + (second.seconds or 0))

    def _run(self, problem: Problem, defaults: Options, end: float) -> Claim:
        """SCIP itself listens for Ctrl-C, since it refuses the events of MathOpt's interrupter."""
        loaded = Loaded(self, problem, {**defaults, _CTRL_C: hears_ctrl_c()})
        loaded.limit(end - time.monotonic())
        try:
            claim = loaded.run()
        except Exception as error:
            if "invalid PrimalSolutionProto.objective_value" not in str(error):
                raise
            return Claim(Status.UNBOUNDED, message="a point at infinity")  # which MathOpt refuses
        if claim.interrupted and not problem.has_integers:
            raise KeyboardInterrupt
        return claim


def _set(parameters: Any, kind: str, name: str, value: Any) -> None:
    getattr(parameters.gscip, f"{kind}_params")[name] = value


@lru_cache(typed=True)
def _kind(name: str, value: Any) -> str | None:
    """Only a trial tells a parameter's type, and SCIP prints each failure on standard error."""
    return isolated(_first_kind, name, value, limit=None)


def _first_kind(name: str, value: Any) -> str | None:
    for kind in _KINDS[type(value)]:
        trial = Loaded(Scip(), Problem([1], lower=0), {})
        with suppress(Exception):
            _set(trial.parameters, kind, name, value)
            trial.run()
            return kind
    return None


def _within_range(problem: Problem) -> Problem:
    """MathOpt refuses a finite bound that SCIP would take for none."""
    sides = {it: getattr(problem, it) for it in ("lower", "upper", "row_lower", "row_upper")}
    far = {k: np.where(abs(it) < NO_BOUND, it, np.copysign(np.inf, it)) for k, it in sides.items()}
    return altered(problem, **far)


def _dual(problem: Problem) -> tuple[Problem, Any]:
    """It has a weight for each finite limit. The matrix sums those for each row and column."""
    m, n = problem.shape
    limits = np.r_[problem.row_lower, problem.lower, -problem.row_upper, -problem.upper]
    finite, each = np.isfinite(limits), sparse.eye_array(m + n)
    signs = sparse.hstack([each, -each], format="csc")[:, finite]
    normals = sparse.hstack([sparse.csr_array(problem.A).T, sparse.eye_array(n)]) @ signs
    costs = problem.sign * problem.c
    return Problem(limits[finite], normals, costs, costs, lower=0, maximize=True), signs
