"""The outcome of `audit`, in the user's terms."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from psvopt._base.arrays import Floats
from psvopt._base.display import MOST_LINES
from psvopt._base.text import printable
from psvopt.modeling.problem import Problem
from psvopt.proofs.certificates import Certificate, Status
from psvopt.solving.attempt import Attempt
from psvopt.solving.violations import Finding


@dataclass(frozen=True)
class Violation:
    """A constraint or a bound that a point breaks.

    Attributes
    ----------
    name : str
        Of the constraint, or of the variable.
    is_bound : bool
        Whether it is a variable's bound.
    value : float
        Of the row or the variable, at the point.
    limit : float
        The side that it lies beyond.
    amount : float
        By how much.
    allowed : float
        What the tolerance and the rounding of the values account for.
    """

    name: str
    is_bound: bool
    value: float
    limit: float
    amount: float
    allowed: float

    def __str__(self) -> str:
        kind = "variable" if self.is_bound else "constraint"
        side = "below" if self.value < self.limit else "above"
        return (
            f"{kind} {self.name} is {self.value:.12g}, {side} {self.limit:.12g} "
            f"by {self.amount:.3g} ({self.allowed:.2g} is allowed)"
        )


@dataclass(frozen=True, eq=False, repr=False)
class Audit:
    """What `audit` found. It is truthy for a proved optimum, and prints as its explanation.

    Attributes
    ----------
    problem : Problem
    x : ndarray
        The point, with a value for every column.
    certificate : Optimal, Unbounded, Infeasible or None
        The checked proof of the problem's status. An `Optimal` has the duals, and a point that
        holds to the last digit.
    tolerance : float
        As it was asked for.

    Examples
    --------
    >>> problem = psvopt.Problem(c=[1], A=[[2]], row_lower=4, constraints=["demand"])
    >>> report = psvopt.audit(problem, [1.5])
    >>> report.feasible, report.violations[0].name, report.violations[0].amount
    (False, 'demand', 1.0)
    """

    problem: Problem
    x: Floats
    certificate: Certificate | None
    tolerance: float
    _finding: Finding
    _left_out: int
    _attempts: tuple[Attempt, ...]

    @property
    def feasible(self) -> bool:
        """Whether every constraint and bound holds, within the tolerance and the rounding."""
        return self._finding.feasible

    @property
    def optimal(self) -> bool:
        """Whether the point is feasible, and its objective is that of a proved optimum."""
        # An objective that is too good shows that the point gains from its violations.
        return self.feasible and self.gap is not None and abs(self.gap) <= self._finding.allowed_gap

    @property
    def status(self) -> Status:
        """What was proved of the problem itself."""
        return Status.UNKNOWN if self.certificate is None else self.certificate.status

    @property
    def objective(self) -> float:
        """The objective at the point."""
        return self._finding.objective

    @property
    def optimum(self) -> float | None:
        """The proved optimal value, if there is one."""
        return self._finding.optimum

    @property
    def gap(self) -> float | None:
        """How much worse the objective is than the optimum, in the objective's own units.

        It is negative for a better one, infinite if the problem is unbounded, and None if the
        problem is infeasible or nothing was proved.
        """
        return self._finding.gap

    @cached_property
    def violations(self) -> tuple[Violation, ...]:
        """The limits that are broken by more than is allowed, the worst first."""
        sides = (self._finding.rows, self.problem.constraints, False)
        bounds = (self._finding.columns, self.problem.variables, True)
        found = [
            Violation(names[k], is_bound, *(float(part[k]) for part in excess))
            for excess, names, is_bound in (sides, bounds)
            for k in np.flatnonzero(excess.broken).tolist()
        ]
        return tuple(sorted(found, key=lambda violation: -violation.amount))

    def explain(self) -> str:
        """The verdict in words, with the worst violations, the gap and the tolerance.

        Returns
        -------
        str
            Several lines.
        """
        digits = self._finding.digits
        values = f"as rounded to {digits} digits" if digits else "as exact"
        lines = [*self._on_feasibility(), *self._on_optimality()]
        lines.append(f"The tolerance is {self.tolerance:g}, and the values were taken {values}.")
        if self._left_out:
            count = f"{self._left_out:,} variable{'s' * (self._left_out > 1)}"
            lines.append(f"Taken as 0, since no value was given: {count}.")
        return "\n".join(map(printable, lines))

    def __bool__(self) -> bool:
        return self.optimal

    def __str__(self) -> str:
        return self.explain()

    def __repr__(self) -> str:
        verdict = "feasible, not proved optimal" if self.feasible else "not feasible"
        gap = "" if self.gap is None else f", gap {self.gap:.3g}"
        return f"<Audit: {'optimal' if self.optimal else verdict}{gap}>"

    def _on_feasibility(self) -> list[str]:
        if self.feasible:
            largest = np.r_[0, self._finding.rows.amounts, self._finding.columns.amounts].max()
            return [f"The point is feasible. Its largest violation is {largest:.2g}."]
        lines = [f"  {violation}" for violation in self.violations[:MOST_LINES]]
        if len(self.violations) > MOST_LINES:
            lines.append(f"  and {len(self.violations) - MOST_LINES:,} more")
        return [f"The point is not feasible{':' if lines else '.'}", *lines]

    def _on_optimality(self) -> list[str]:
        objective = f"Its objective is {self.objective:.12g}"
        if self.status == Status.UNKNOWN:
            tried = [f"  {attempt}." for attempt in self._attempts]
            return [f"{objective}. No optimum was proved to hold it against:", *tried]
        if self.optimum is None:
            return [f"It is not optimal. {objective}, and the problem is proved {self.status}."]
        return [
            f"It is {'' if self.optimal else 'not '}optimal. {objective}, and the proved optimum "
            f"is {self.optimum:.12g}.",
            f"The gap is {self.gap:.6g} ({self._finding.allowed_gap:.2g} is allowed).",
        ]
