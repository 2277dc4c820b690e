"""An irreducible infeasible subsystem (IIS), by Chinneck and Dravnieks's deletion filter."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from psvopt._base.arrays import Floats, Ints, Matrix
from psvopt.backends import Backend
from psvopt.modeling.problem import Problem
from psvopt.proofs.certificates import Infeasible
from psvopt.proofs.lp.checking import check
from psvopt.solving.caller import Deadline
from psvopt.solving.proving import prove
from psvopt.solving.scaling import Scaling

_NOISE = 1e-9  # of a singular value of the scaled rows, and of a unit vector's entry
_CANCELLED = 1e-14  # of its terms, what rounding leaves of a sum that is zero


@dataclass(frozen=True)
class Limit:
    """One side of a constraint, or one bound of a variable.

    Attributes
    ----------
    name : str
        That of the constraint or the variable, with its labels.
    relation : {">=", "<="}
        Which side. Of an equality, the side that is at stake.
    value : float
        The limit.
    index : int
        The number of the row or the column.
    is_bound : bool
        Whether it belongs to a variable.
    is_equality : bool
        Whether the other side has the same value.
    """

    name: str
    relation: str
    value: float
    index: int
    is_bound: bool
    is_equality: bool = False

    def __str__(self) -> str:
        kind = "bound" if self.is_bound else "constraint"
        relation = "==" if self.is_equality else self.relation
        return f"{kind} {self.name} {relation} {self.value + 0.0:.15g}"


@dataclass(frozen=True)
class Conflict:
    """Limits that cannot all hold, from `Result.conflict`.

    Attributes
    ----------
    limits : tuple of Limit
        The constraints in their order, then the bounds.
    irreducible : bool
        Whether they can hold once any one is removed. False if it was not shrunk to the end.
    """

    limits: tuple[Limit, ...]
    irreducible: bool


class DeletionFilter:
    """Starts from the limits that the proof uses, and drops each that the rest can do without.

    Its members conflict at every moment, so it may stop anywhere and go on later.
    """

    def __init__(self, problem: Problem, proof: Infeasible, backend: str | Backend) -> None:
        self.sides = sides = Sides(problem)
        self.backend, self.is_sure = backend, True
        crossed = np.flatnonzero(sides.values[: sides.count] > sides.values[sides.count :])
        if len(crossed):
            self.members, self.untested = crossed[0] + np.array([0, sides.count]), crossed[:0]
        else:
            self.untested = np.flatnonzero(np.isfinite(sides.values) & ~sides.of_helpers)
            self._keep(sides.support(self.untested, np.arange(problem.shape[0]), proof))

    def run(self, deadline: Deadline, progress: Callable[[int, int], None]) -> None:
        total = len(self.untested)
        while len(self.untested) and not deadline.passed():
            rest = self.members[self.members != self.untested[0]]
            rows, relaxed = self.sides.only(rest)
            found = prove(relaxed, self.backend, deadline.remaining())[1]
            if found and isinstance(found.certificate, Infeasible):
                self._keep(self.sides.support(rest, rows, found.certificate))
            elif found or not deadline.passed():
                self.is_sure &= found is not None
                self.untested = self.untested[1:]
            progress(total - len(self.untested), total)

    @cached_property
    def _limits(self) -> tuple[Limit, ...]:
        in_order = sorted(self.members.tolist(), key=lambda side: side % self.sides.count)
        return tuple(map(self.sides.limit, in_order))

    @property
    def conflict(self) -> Conflict:
        return Conflict(self._limits, self.is_sure and not len(self.untested))

    def _keep(self, members: Ints) -> None:
        vars(self).pop("_limits", None)
        self.members, self.untested = members, np.intersect1d(self.untested, members)
        if self.sides.form_a_circuit(members):
            self.untested, self.is_sure = members[:0], True


class Sides:
    """The lower sides of the rows and columns, numbered in that order, then their upper sides.

    Those of helpers only define them. They always hold, and are never among the members.
    """

    def __init__(self, problem: Problem) -> None:
        self.problem, self.count = problem, sum(problem.shape)
        self.values = np.concatenate(
            [problem.row_lower, problem.lower, problem.row_upper, problem.upper]
        )
        rows, columns = (np.ones(size, bool) for size in problem.shape)
        rows[problem.constraints.shown] = columns[problem.variables.shown] = False
        self.of_helpers = np.concatenate([rows, columns] * 2)

    @cached_property
    def scaled(self) -> Matrix:
        return sparse.csr_array(Scaling.of(self.problem).apply(self.problem).A)

    def support(self, members: Ints, rows: Ints, proof: Infeasible) -> Ints:
        """Those of the members that the proof uses, once it is checked against them alone."""
        y = np.zeros(self.problem.shape[0], proof.multipliers.dtype)
        y[rows] = proof.multipliers
        by_row = y.astype(float)
        by_column, terms = -(self.problem.A.T @ by_row), abs(self.problem.A.T) @ abs(by_row)
        weights, noise = np.append(by_row, by_column), np.append(0 * by_row, _CANCELLED * terms)
        # What looks cancelled in floats may not be, and then that column's bounds count too.
        for least in (noise, -noise):
            used = members[np.append(weights > least, weights < -least)[members]]
            kept, subsystem = self.only(used)
            if check(subsystem, Infeasible(y[kept])):
                return used
        return members

    def form_a_circuit(self, members: Ints) -> bool:
        """Whether the members cancel in one way only, so that no proof can leave one out."""
        m, lines = self.problem.shape[0], members % self.count
        block = self.scaled[lines[lines < m]]
        unbounded = np.setdiff1d(block.indices, lines[lines >= m] - m)
        if len(lines) > len(set(lines)) or self.of_helpers[m + unbounded].any():
            return False
        if not 0 < block.shape[0] <= len(unbounded) + 1:
            return False
        # A bound only takes up what the rows leave in its column, so the rows decide.
        y, other = _cancelling(block[:, unbounded])
        noise = max(_NOISE, 100 * abs(y - other * np.sign(y @ other)).max())
        taken_up = abs(block.T @ y)[lines[lines >= m] - m]
        return bool((abs(y) > noise).all() and (taken_up > noise).all())

    def keeping(self, members: Ints) -> tuple[Floats, Floats]:
        """The lower and the upper sides, with all others lifted."""
        values = np.where(self.of_helpers, self.values, np.repeat([-np.inf, np.inf], self.count))
        values[members] = self.values[members]
        return values[: self.count], values[self.count :]

    def only(self, members: Ints) -> tuple[Ints, Problem]:
        """The rows among the members, and the problem of meeting just the members."""
        (low, high), m = self.keeping(members), self.problem.shape[0]
        rows = np.flatnonzero(np.isfinite(low[:m]) | np.isfinite(high[:m]))
        nothing = np.zeros(self.problem.shape[1])
        return rows, Problem(
            nothing, self.problem.A[rows], low[rows], high[rows], low[m:], high[m:]
        )

    def limit(self, side: int) -> Limit:
        (is_upper, line), problem = divmod(side, self.count), self.problem
        is_bound = line >= problem.shape[0]
        index = line - is_bound * problem.shape[0]
        name = (problem.variables if is_bound else problem.constraints)[index]
        is_equality = bool(self.values[line] == self.values[line + self.count])
        value = float(self.values[side])
        return Limit(name, "<=" if is_upper else ">=", value, index, is_bound, is_equality)


def _cancelling(rows: Matrix) -> Floats:
    """Two random unit vectors of weights with which the rows cancel.

    The shifted system is never singular, and its inverse magnifies just the null space.
    """
    from scipy.sparse.linalg import splu  # slow to import

    (m, n), rng = rows.shape, np.random.default_rng(0)
    shifts = sparse.diags_array(np.repeat([_NOISE, -_NOISE], [m, n]))
    system = sparse.csc_array(sparse.block_array([[None, rows], [rows.T, None]]) + shifts)
    weights = splu(system).solve(np.vstack([rng.normal(size=(m, 2)), np.zeros((n, 2))]))[:m]
    return (weights / np.linalg.norm(weights, axis=0)).T
