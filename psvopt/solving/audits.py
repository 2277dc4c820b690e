"""The outcome of `audit`, in the user's terms."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from psvopt._base.arrays import Floats
from psvopt._base.display import MOST_LINES
from psvopt._base.text import counted, printable
from psvopt.modeling.problem import Problem
from psvopt.proofs.certificates import Certificate, Status, TreeProof
from psvopt.solving.attempt import Attempt
from psvopt.solving.violations import Finding


@dataclass(frozen=True)
class Violation:
    """A constraint, a bound or an integrality that a point breaks.

    Attributes
    ----------
    name : str
        Of the constraint, or of the variable.
    is_bound : bool
        Whether it is a variable's bound or integrality.
    value : float
        Of the row or the variable, at the point.
    limit : float
        The side that it lies beyond, or the nearest whole number.
    amount : float
        By how much.
    allowed : float
        What the tolerance and the rounding of the values account for.
    leak : str or None
        The integer variable through which the constraint leaks, as it does with a big M: it is
        broken because the nearly whole value is taken as whole.
    is_fractional : bool
        Whether it is an integer variable that is not whole.
    """

    name: str
    is_bound: bool
    value: float
    limit: float
    amount: float
    allowed: float
    leak: str | None = None
    is_fractional: bool = False

    def __str__(self) -> str:
        if self.is_fractional:
            return f"variable {self.name} is {self.value:.12g}, which is not a whole number"
        leak = f": it leaks through {self.leak}, which was only nearly whole" * bool(self.leak)
        kind = "variable" if self.is_bound else "constraint"
        side = "below" if self.value < self.limit else "above"
        return (
            f"{kind} {self.name} is {self.value:.12g}, {side} {self.limit:.12g} "
            f"by {self.amount:.3g} ({self.allowed:.2g} is allowed){leak}"
        )


@dataclass(frozen=True, eq=False, repr=False)
class Audit:
    """What `audit` found. It is truthy for a proved optimum, and prints as its explanation.

    Attributes
    ----------
    problem : Problem
    x : ndarray
        The point, with a value for every column, and with nearly whole integers made whole.
    certificate : Optimal, Unbounded, Infeasible, TreeProof or None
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
    certificate: Certificate | TreeProof | None
    tolerance: float
    _finding: Finding
    _left_out: int
    _attempts: tuple[Attempt, ...]
    _given: Floats | None = None  # `x` before it was made whole

    @property
    def feasible(self) -> bool:
        """Whether every limit holds within the allowance, and every integer is whole."""
        return self._finding.feasible and not self._fractional()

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
        return self._finding.optimum if self.status == Status.OPTIMAL else None

    @property
    def gap(self) -> float | None:
        """How much worse the objective is than the optimum, in the objective's own units.

        It is negative for a better one, infinite if the problem is unbounded, and None if the
        problem is infeasible or no optimum was proved.
        """
        return None if self.status == Status.FEASIBLE else self._finding.gap

    @cached_property
    def violations(self) -> tuple[Violation, ...]:
        """The limits that are broken by more than is allowed, the worst first."""
        rows, columns, found = self._finding.rows, self._finding.columns, self._fractional()
        for excess, names in ((rows, self.problem.constraints), (columns, self.problem.variables)):
            for k in np.flatnonzero(excess.broken).tolist():
                value, limit, amount, allowed = (float(part[k]) for part in excess)
                is_bound, leak = excess is columns, self._leak(k) if excess is rows else None
                found.append(Violation(names[k], is_bound, value, limit, amount, allowed, leak))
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
            count = counted(self._left_out, "variable")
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

    def _fractional(self) -> list[Violation]:
        names = self.problem.variables
        places = np.flatnonzero(self.problem.integer & (self.x % 1 != 0))
        return [
            Violation(names[j], True, x, round(x, 0), abs(x - round(x)), self.tolerance, None, True)
            for j, x in zip(places.tolist(), self.x[places].tolist(), strict=True)
        ]

    def _leak(self, i: int) -> str | None:
        """The integer whose rounding moved the row most, if the row held before."""
        if self._given is None or not self.problem.has_integers:
            return None
        rows, row = self._finding.rows, sparse.csr_array(self.problem.A[[i]])
        outwards = np.sign(rows.values[i] - rows.limits[i])
        moves = outwards * row.data * (self.x - self._given)[row.indices]
        if not rows.amounts[i] - moves.sum() <= rows.allowed[i]:
            return None
        return self.problem.variables[int(row.indices[moves.argmax()])]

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
        if self.status == Status.FEASIBLE:
            best, gap = self._finding.optimum, self._finding.gap or 0.0
            is_beaten = gap > self._finding.allowed_gap or not self.feasible
            return [
                f"It is not {'' if is_beaten else 'proved '}optimal. {objective}, and a proved "
                f"point has {best:.12g}. No optimum was proved: allow more proof time."
            ]
        if self.optimum is None:
            return [f"It is not optimal. {objective}, and the problem is proved {self.status}."]
        return [
            f"It is {'' if self.optimal else 'not '}optimal. {objective}, and the proved optimum "
            f"is {self.optimum:.12g}.",
            f"The gap is {self.gap:.6g} ({self._finding.allowed_gap:.2g} is allowed).",
        ]
