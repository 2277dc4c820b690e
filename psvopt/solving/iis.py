"""An irreducible infeasible subsystem (IIS), by Chinneck and Dravnieks's deletion filter."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
from scipy import sparse

from psvopt._base.arrays import Floats, Ints, Matrix
from psvopt._base.least_squares import saddle_solver
from psvopt.backends import Backend
from psvopt.modeling.problem import Problem, altered
from psvopt.proofs.certificates import Infeasible, Status, TreeProof
from psvopt.proofs.integer.trees import Tree
from psvopt.proofs.lp.checking import check
from psvopt.solving.caller import Deadline
from psvopt.solving.proving import backends_for, prove
from psvopt.solving.scaling import Scaling

_NOISE = 1e-9  # of a singular value of the scaled rows, and of a unit vector's entry
_MIN_PATIENCE = 0.1  # seconds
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
    needs_integers : bool or None
        Whether only whole values make them conflict. If not, this is a conflict of the relaxation.
        None if there was no time to tell.
    """

    limits: tuple[Limit, ...]
    irreducible: bool
    needs_integers: bool | None = False


class DeletionFilter:
    """Starts from the limits that the proof uses, and drops each that the rest can do without.

    Its members conflict at every moment, so it may stop anywhere and go on later.
    """

    def __init__(
        self, problem: Problem, proof: Infeasible | TreeProof, backend: str | Backend
    ) -> None:
        self.sides = sides = Sides(problem)
        self.needs_integers: bool | None = False
        self.backend, self.is_sure, self.step = backend, True, 1
        self.longest = 0.0  # of the tests that ended, in seconds
        limits = sides.limits
        # Without the bounds of its integers a search may never end, so those go last.
        self.of_integers = np.tile(np.append(np.zeros(problem.shape[0], bool), problem.integer), 2)
        order = np.lexsort([limits % sides.count, self.of_integers[limits]])
        self.members: Ints = limits[order]
        self.untested = self.members
        crossed = np.flatnonzero(sides.values[: sides.count] > sides.values[sides.count :])
        if len(crossed):
            self.members, self.untested = crossed[0] + np.array([0, sides.count]), crossed[:0]
        else:
            if isinstance(proof, TreeProof):
                self.needs_integers, self.step = None, 0  # the first test is of the relaxation
            self._keep(self.members, np.arange(problem.shape[0]), proof)

    def run(self, deadline: Deadline, progress: Callable[[int, int], None]) -> None:
        """It tries twice as many at once after a success, and half as many after a failure."""
        total = len(self.untested)
        while len(self.untested) and not deadline.passed():
            tried, start = self.untested[: self.step], time.monotonic()
            rest = np.setdiff1d(self.members, tried) if self.step else self.sides.limits
            rows, subsystem = self.sides.only(rest)
            may_not_end = self.needs_integers and self.of_integers[tried].any()
            patience = _MIN_PATIENCE + 2 * self.longest if may_not_end else None
            proof = self._proof(subsystem, deadline.within(patience).remaining())
            if proof:
                self.longest = max(self.longest, time.monotonic() - start)
            elif deadline.passed() or not (self.needs_integers is False or may_not_end):
                break  # an integer search ends like this at Ctrl-C too
            if is_infeasible := bool(proof and proof.status == Status.INFEASIBLE):
                self._keep(rest, rows, proof)
            elif self.step == 1:
                self.untested, self.is_sure = self.untested[1:], self.is_sure and bool(proof)
            if self.needs_integers is None:
                self.needs_integers = not is_infeasible
            self.step = max(2 * self.step if is_infeasible else self.step // 2, 1)
            self.step = min(self.step, len(self.untested))
            progress(total - len(self.untested), total)

    def _proof(self, subsystem: Problem, seconds: float | None) -> Any:
        if self.needs_integers:
            from psvopt.solving.integer.proving import prove_integer  # slow to import

            whole = altered(subsystem, integer=self.sides.problem.integer)
            backends = backends_for(whole, self.backend, None, False)
            found = prove_integer(whole, backends, seconds, None, 0.0)[1]
        else:
            backend = "auto" if self.sides.problem.has_integers else self.backend
            found = prove(subsystem, backend, seconds)[1]
        return found and found.certificate

    @cached_property
    def _limits(self) -> tuple[Limit, ...]:
        in_order = sorted(self.members.tolist(), key=lambda side: side % self.sides.count)
        return tuple(map(self.sides.limit, in_order))

    @property
    def conflict(self) -> Conflict:
        return Conflict(self._limits, self.is_sure and not len(self.untested), self.needs_integers)

    def _keep(self, members: Ints, rows: Ints, proof: Infeasible | TreeProof) -> None:
        if isinstance(proof, Infeasible):
            members = self.sides.support(members, rows, proof)
        elif proof.tree:
            members = self.sides.weighed_by(members, rows, proof.tree)
        vars(self).pop("_limits", None)
        untested = members if self.needs_integers is None else self.untested
        self.members, self.untested = members, untested[np.isin(untested, members)]
        if isinstance(proof, Infeasible) and self.sides.form_a_circuit(members):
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
        self.limits: Ints = np.flatnonzero(np.isfinite(self.values) & ~self.of_helpers)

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

    def weighed_by(self, members: Ints, rows: Ints, tree: Tree) -> Ints:
        """The members on the rows that some leaf weighs, and on the variables in what it weighs."""
        (m, n), is_weighed = self.problem.shape, np.zeros(tree.multipliers.shape[1], bool)
        is_weighed[tree.multipliers.indices] = is_weighed[list(chain(*tree.fractions))] = True
        columns, of_rows, objective, forms = np.split(is_weighed, np.cumsum([n, len(rows), 1]))
        used = rows[of_rows]
        for matrix in sparse.csr_array(self.problem.A)[used], tree.forms[forms]:
            columns[matrix.indices] = True
        lines = np.append(used, m + np.flatnonzero(columns | objective))
        return members[np.isin(members % self.count, lines)]

    def form_a_circuit(self, members: Ints) -> bool:
        """Whether the members cancel in one way only, so that no proof can leave one out."""
        m, lines = self.problem.shape[0], members % self.count
        block = self.scaled[lines[lines < m]]
        unbounded = np.setdiff1d(block.indices, lines[lines >= m] - m)
        if len(lines) > len(set(lines)) or self.of_helpers[m + unbounded].any():
            return False
        if not 0 < block.shape[0] <= len(unbounded) + 1 or not np.isfinite(block.data).all():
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
    (m, n), rng = rows.shape, np.random.default_rng(0)
    solve = saddle_solver(sparse.csr_array((m, m)), rows.T, damping=_NOISE)
    weights = solve(rng.normal(size=(m, 2)), np.zeros((n, 2)))[0]
    return (weights / np.linalg.norm(weights, axis=0)).T
