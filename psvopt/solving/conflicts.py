"""An irreducible set of constraints and bounds that cannot all hold."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from psvopt._base.arrays import Floats, Ints, dense
from psvopt.backends import Backend
from psvopt.modeling.problem import Problem
from psvopt.proofs.certificates import Infeasible
from psvopt.proofs.lp.residuals import TOLERANCE
from psvopt.solving.proving import prove
from psvopt.solving.scaling import Scaling

_LARGEST_RANK_TEST = 3000


@dataclass(frozen=True)
class Limit:
    """One side of a constraint, or one bound of a variable."""

    name: str
    relation: str  # ">=" or "<="
    value: float
    index: int
    is_bound: bool

    def __str__(self) -> str:
        kind = "bound" if self.is_bound else "constraint"
        return f"{kind} {self.name} {self.relation} {self.value:.15g}"


@dataclass(frozen=True)
class Conflict:
    """Limits that cannot all hold. If it is `irreducible`, they can once any one is removed."""

    limits: tuple[Limit, ...]
    irreducible: bool


def find_conflict(problem: Problem, proof: Infeasible, backend: str | Backend) -> Conflict:
    """Start from the limits that the proof uses, and drop each that the rest can do without."""
    sides = _Sides(problem)
    crossed = np.flatnonzero(sides.values[: sides.count] > sides.values[sides.count :])
    if len(crossed):
        return sides.conflict(np.array([crossed[0], crossed[0] + sides.count]), True)
    members = sides.used_by(np.arange(problem.shape[0]), proof)
    needed: set[int] = set()
    irreducible, shrunk = True, True
    while untested := [side for side in members.tolist() if side not in needed]:
        if shrunk and sides.form_a_circuit(members):
            return sides.conflict(members, True)
        rows, relaxed = sides.only(members[members != untested[0]])
        found = prove(relaxed, backend)[1]
        shrunk = found is not None and isinstance(found.certificate, Infeasible)
        if found is not None and isinstance(found.certificate, Infeasible):
            members = np.intersect1d(members, sides.used_by(rows, found.certificate))
            members = members[members != untested[0]]
        else:
            needed.add(untested[0])
            irreducible &= found is not None
    return sides.conflict(members, irreducible)


class _Sides:
    """The lower sides of the rows and columns, numbered in that order, then their upper sides."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.count = problem, sum(problem.shape)
        self.values = np.concatenate(
            [problem.row_lower, problem.lower, problem.row_upper, problem.upper]
        )
        self.scaled = sparse.csr_array(Scaling.of(problem).apply(problem).A)

    def used_by(self, rows: Ints, proof: Infeasible) -> Ints:
        y: Floats = np.zeros(self.problem.shape[0])
        y[rows] = proof.multipliers
        combined, terms = self.problem.A.T @ y, abs(self.problem.A.T) @ abs(y)
        weights = np.append(y, np.where(abs(combined) > 1e-5 * TOLERANCE * terms, -combined, 0))
        return np.flatnonzero(np.append(weights > 0, weights < 0) & np.isfinite(self.values))

    def form_a_circuit(self, members: Ints) -> bool:
        """Whether the members cancel in one way only, so that no proof can leave one out."""
        m, lines = self.problem.shape[0], members % self.count
        block = self.scaled[lines[lines < m]]
        unbounded = np.setdiff1d(block.indices, lines[lines >= m] - m)
        if block.shape[0] > min(len(unbounded) + 1, _LARGEST_RANK_TEST):
            return False
        # A bound only takes up what the rows leave in its column, so the rows decide.
        matrix = dense(block[:, unbounded])
        left, sizes, _ = np.linalg.svd(matrix, full_matrices=len(matrix) > len(unbounded))
        if (sizes > 1e-9).sum() != len(matrix) - 1:
            return False
        y = left[:, -1]
        taken_up = abs(block.T @ y)[lines[lines >= m] - m]
        return bool((abs(y) > 1e-9).all() and (taken_up > 1e-9).all())

    def only(self, members: Ints) -> tuple[Ints, Problem]:
        """The rows among the members, and the problem of meeting just the members."""
        values, m = np.repeat([-np.inf, np.inf], self.count), self.problem.shape[0]
        values[members] = self.values[members]
        low, high = values[: self.count], values[self.count :]
        rows = np.flatnonzero(np.isfinite(low[:m]) | np.isfinite(high[:m]))
        nothing = np.zeros(self.problem.shape[1])
        return rows, Problem(
            nothing, self.problem.A[rows], low[rows], high[rows], low[m:], high[m:]
        )

    def conflict(self, members: Ints, irreducible: bool) -> Conflict:
        limits, m = [], self.problem.shape[0]
        for side in sorted(members.tolist(), key=lambda side: side % self.count):
            is_upper, line = divmod(side, self.count)
            names, index = (
                (self.problem.constraints, line) if line < m else (self.problem.variables, line - m)
            )
            relation = "<=" if is_upper else ">="
            limits.append(Limit(names[index], relation, float(self.values[side]), index, line >= m))
        return Conflict(tuple(limits), irreducible)
