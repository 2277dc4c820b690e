"""A checked answer, in the user's terms."""

from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from psvopt._base.arrays import Floats
from psvopt._base.display import MOST_LINES, Displayed, Sheet, heading_of, the_rest
from psvopt.backends import Backend
from psvopt.errors import UnprovedError
from psvopt.modeling.expressions import Expression, Quadratic, evaluate
from psvopt.modeling.names import Names
from psvopt.modeling.problem import Problem
from psvopt.proofs.certificates import (
    Certificate,
    Infeasible,
    Optimal,
    Status,
    Unbounded,
    is_rational,
    rounded,
)
from psvopt.proofs.files import models
from psvopt.solving.attempt import Attempt
from psvopt.solving.conflicts import Conflict, find_conflict

_MOST_LINES = 50
_MOST_CANCELLATION = 1e6  # beyond it, the objective is added up in rationals


@dataclass(frozen=True, eq=False, repr=False)
class Result(Displayed):
    """The outcome of `solve`. Any status but ``unknown`` comes with a certificate that has passed.

    ``result[x]`` is the value of a variable, of a name such as ``"x[2]"``, or of an expression.
    """

    problem: Problem
    certificate: Certificate | None
    residual: float | None
    attempts: tuple[Attempt, ...]
    _asked: str | Backend = field(default="auto")

    @property
    def status(self) -> Status:
        return Status.UNKNOWN if self.certificate is None else self.certificate.status

    @property
    def backend(self) -> str:
        """The backend that answered, or the last that was tried."""
        return self.attempts[-1].backend

    @cached_property
    def x(self) -> Floats | None:
        """The optimum, or the point from which the ray of an unbounded problem starts."""
        return getattr(self._in_floats, "x", None)

    @cached_property
    def objective(self) -> float | None:
        """The optimal value. None unless the status is ``optimal``."""
        if self.exact_objective is not None:
            return float(self.exact_objective)
        if not isinstance(self.certificate, Optimal):
            return None
        problem, x = self.problem, self.certificate.x
        value = problem.objective(x)
        terms = abs(problem.c) + (0 if problem.Q is None else abs(problem.Q) @ abs(x))
        if terms @ abs(x) <= _MOST_CANCELLATION * abs(value):
            return value
        from psvopt.proofs.rationals import exact_objective

        return float(exact_objective(problem, x))

    @cached_property
    def exact_objective(self) -> Fraction | None:
        """The optimal value as a fraction, where the proof is exact."""
        if not (isinstance(self.certificate, Optimal) and is_rational(self.certificate)):
            return None
        from psvopt.proofs.rationals import exact_objective

        return exact_objective(self.problem, self.certificate.x)

    @property
    def duals(self) -> Floats | None:
        """For each constraint, the slope of the optimal value in its bound."""
        return getattr(self._in_floats, "duals", None)

    @cached_property
    def reduced_costs(self) -> Floats | None:
        """For each variable, the slope of the optimal value in its bound."""
        if self.x is None or self.duals is None:
            return None
        return self.problem.gradient(self.x) - self.problem.A.T @ self.duals

    def __getitem__(self, key: Any) -> Any:
        x = self._present(self.x, "values")
        if isinstance(key, Expression | Quadratic):
            return evaluate(key, lambda name: _named(x, self.problem.variables, name))
        return _named(x, self.problem.variables, key)

    def dual(self, constraint: Any) -> Any:
        """The duals of a block of constraints, or of one such as ``"capacity[2]"``."""
        return _named(self._present(self.duals, "duals"), self.problem.constraints, constraint)

    def reduced_cost(self, variable: Any) -> Any:
        """The reduced costs of a variable, or of a name such as ``"x[2]"``."""
        costs = self._present(self.reduced_costs, "reduced costs")
        return _named(costs, self.problem.variables, variable)

    @cached_property
    def conflict(self) -> Conflict | None:
        """For an infeasible problem, limits that cannot all hold. It may take more solves."""
        if not isinstance(self.certificate, Infeasible):
            return None
        return find_conflict(self.problem, self.certificate, self._asked)

    @property
    def runaway(self) -> dict[str, float] | None:
        """For an unbounded problem, the variables that move along the ray, the fastest first."""
        if not isinstance(self._in_floats, Unbounded):
            return None
        ray = self._in_floats.ray / abs(self._in_floats.ray).max()
        order = np.argsort(-abs(ray), kind="stable")[: np.count_nonzero(ray)]
        return {self.problem.variables[j]: float(ray[j]) for j in order.tolist()}

    def explain(self) -> str:
        """The answer in words: what binds, what conflicts, what runs away, or what went wrong."""
        if self.conflict is not None:
            proviso = ", though they can without any one" if self.conflict.irreducible else ""
            heading = f"Infeasible. These limits cannot all hold{proviso}:"
            lines = list(map(str, self.conflict.limits))
        elif self.runaway is not None:
            heading = "Unbounded. The objective improves for ever as these variables run away:"
            lines = [f"{name} at the rate {rate:+.6g}" for name, rate in self.runaway.items()]
        elif self.duals is not None:
            names, binding = self.problem.constraints, np.flatnonzero(self.duals).tolist()
            heading = f"Optimal, with the objective {self.objective:.12g}."
            lines = [f"constraint {names[i]} binds, dual {self.duals[i]:.6g}" for i in binding]
            if len(lines) > _MOST_LINES:
                lines[_MOST_LINES:] = [f"and {len(lines) - _MOST_LINES:,} more"]
        else:
            heading, lines = "Unknown. No answer was proved.", []
        history = [f"{attempt}." for attempt in self.attempts]
        return "\n".join([heading, *(f"  {line}" for line in lines), *history])

    def __repr__(self) -> str:
        value = "" if self.objective is None else f", objective {self.objective:.12g}"
        proof = self.attempts[-1] if self.certificate is None else f"proved, by {self.backend}"
        return f"<Result: {self.status}{value}; {proof}>"

    def _proof_contents(self) -> dict[str, Any]:
        if self.certificate is None:
            raise UnprovedError("there is no proof to write: the status is unknown")
        return models.encode(self.problem, self.certificate)

    def _sheet(self) -> Sheet:
        """The values of an optimum, or the rates of a ray. A conflict would take more solves."""
        names, lines = self.problem.variables, []
        if self.runaway is not None:
            rates = list(self.runaway.items())
            lines = [(name, f"runs away at {rate:+.6g}") for name, rate in rates[:MOST_LINES]]
            lines += the_rest(len(rates), "variables")
        elif self.x is not None:
            lines = [(names[j], f"{x + 0.0:.10g}") for j, x in enumerate(self.x[:MOST_LINES])]
            lines += the_rest(len(names), "variables")
        return Sheet(heading_of(self), lines)

    @cached_property
    def _in_floats(self) -> Certificate | None:
        return None if self.certificate is None else rounded(self.certificate)

    def _present(self, vector: Floats | None, what: str) -> Floats:
        if vector is None:
            raise UnprovedError(f"there are no {what}: the status is {self.status}")
        return vector


def _named(vector: Floats, names: Names, key: Any) -> Any:
    """The entries for a name, a variable of ours, or a part of a Pyomo model."""
    if hasattr(key, "is_indexed") and key.is_indexed():
        return {index: _named(vector, names, part) for index, part in key.items()}
    name = key if isinstance(key, str) else getattr(key, "name", None)
    if not isinstance(name, str):
        raise KeyError(f"a name, or a whole variable, is needed, not {key!r}")
    where = names.locate(name)
    return vector[where] if isinstance(where, slice) else float(vector[where])
