"""A QP's active set, with its inverse and its enclosure, kept from one solve to the next."""

from contextlib import suppress

import numpy as np
from scipy import linalg

from psvopt._base.arrays import Floats, Ints, dense, nonzeros, scaled, submatrix
from psvopt._base.blas import one_blas_thread
from psvopt._native.active_set import OPTIMAL, PIVOTED, ActiveSet
from psvopt._native.check_enclosures import LIFT, Enclosure
from psvopt.backends.interface import Basis
from psvopt.modeling.problem import Problem
from psvopt.proofs.certificates import Optimal, Refusal, Verdict
from psvopt.proofs.lp.enclosures import Kkt
from psvopt.solving.caller import Deadline
from psvopt.solving.scaling import Scaling

_MAX_MEMBERS = 1500  # free columns and active rows together, since their inverse is dense
_MAX_WORK = 2**29  # entries of the inverse that the pivots of one solve may touch
_MAX_WEAR = 1e-6  # of an inverse that has been updated, before it is made afresh
_MAX_INVERSE = 1e10  # scaled: beyond it, members count as dependent


class WarmQp:
    """`problem` is the last that it was given, and `pivots` counts the steps on that one.

    Making one raises `Refusal` if the active set is too large or too ill conditioned.
    """

    kkt: Kkt
    method: ActiveSet
    enclosure: Enclosure | None
    is_worn: bool  # by updates, since it was last inverted

    def __init__(self, problem: Problem, basis: Basis, last: "WarmQp | None" = None) -> None:
        if len(_members(basis, len(problem.c))) > _MAX_MEMBERS:
            raise Refusal("the active set is too large")
        self.problem, self.pivots, self.kkt = problem, 0, Kkt(problem, last.kkt if last else None)
        self.scales, n = _scales(problem), len(problem.c)
        factor = last and np.array_equal(basis, last.basis()) and _factor(problem, last.problem)
        if last and factor:  # as in a sweep of the aversion to risk
            members, inverse = last._factors()
            units = np.where(members < n, factor**-0.5, factor**0.5)
            self._start(basis, members, scaled(inverse, units, units), is_worn=True)
        else:
            self._start(*self._inverted(basis))

    def basis(self) -> Basis:
        return np.array(self.method.sides)

    def optimum(self, problem: Problem, deadline: Deadline) -> tuple[Optimal, Verdict] | None:
        """For a problem that `kkt` fits. The verdict is falsy where a tie leaves a sign open."""
        self.problem, self.pivots = problem, 0
        found = self._pivoted(deadline)
        if self.is_worn and self.enclosure and not self.enclosure.contraction < _MAX_WEAR:
            with suppress(Refusal):
                self._start(*self._inverted(self.basis()))
                return self._pivoted(deadline)
        return found

    def _pivoted(self, deadline: Deadline) -> tuple[Optimal, Verdict] | None:
        problem, method, n = self.problem, self.method, len(self.problem.c)
        self.kkt.system.load(problem)
        method.start()
        while (outcome := method.step()) == PIVOTED:
            self.pivots, self.enclosure, self.is_worn = self.pivots + 1, None, True
            is_long = self.pivots > 3 * len(self.scales) or self.pivots * method.size**2 > _MAX_WORK
            if is_long or deadline.passed():
                break
        if outcome != OPTIMAL:
            return None
        self.enclosure = self.enclosure or Enclosure(self.kkt.system, *self._factors(), self.scales)
        z = np.asarray(method.z) / LIFT
        x = np.minimum(np.maximum(z[:n], problem.lower), problem.upper)
        certificate = Optimal(x, z[n:] + 0.0 if problem.maximize else 0.0 - z[n:])
        return certificate, self.kkt.verdict(problem, certificate, self.enclosure)

    def _factors(self) -> tuple[Ints, Floats]:
        size = self.method.size
        return np.asarray(self.method.members)[:size], np.asarray(self.method.inverse)[:size, :size]

    def _start(self, basis: Basis, members: Ints, inverse: Floats, is_worn: bool = False) -> None:
        m, n = self.problem.shape
        room, sides = max(min(n + min(m, n), _MAX_MEMBERS), len(members)), basis.astype(np.int8)
        self.method = ActiveSet(self.kkt.system, self.scales, sides, members, inverse, room)
        self.enclosure, self.is_worn = None, is_worn

    def _inverted(self, basis: Basis) -> tuple[Basis, Ints, Floats]:
        """Of members that depend on others, the columns are held and the rows let go."""
        n = len(self.problem.c)
        members = _members(basis, n)
        units = self.scales[members]
        block = scaled(dense(submatrix(self.kkt.matrix, members, members)), units, units)
        with one_blas_thread():
            kept, inverse = _regular_part(block)
        dependent, basis = np.delete(members, kept), basis.copy()
        basis[dependent] = np.where(dependent < n, -1, 0)
        basis[:n][(basis[:n] < 0) & np.isinf(self.problem.lower)] = 1
        return basis, members[kept], scaled(inverse, units[kept], units[kept])


def basis_near(problem: Problem, x: Floats, duals: Floats) -> Basis:
    """Held is each equation, and whatever has a multiplier larger than its distance to a limit."""
    levels = np.append(x, problem.A @ x)
    prices = problem.sign * np.append(problem.gradient(x) - problem.A.T @ duals, duals)
    prices *= _scales(problem) ** np.repeat([2, -2], problem.shape[::-1])
    low = np.append(problem.lower, problem.row_lower)
    high = np.append(problem.upper, problem.row_upper)
    return np.select([(low == high) | (prices > levels - low), -prices > high - levels], [-1, 1])


def _members(basis: Basis, columns: int) -> Ints:
    return np.flatnonzero((basis == 0) == (np.arange(len(basis)) < columns))


def _scales(problem: Problem) -> Floats:
    scaling = Scaling.of_curvature(problem)
    return np.append(scaling.columns, scaling.rows)


def _factor(problem: Problem, last: Problem) -> float:
    """By which the curvature has grown, if the matrices are otherwise as they were. Else 0."""
    if problem.A is not last.A:
        return 0
    (*here, new), (*there, old) = nonzeros(problem.Q), nonzeros(last.Q)
    ratios = new / old if np.array_equal(here, there) else np.zeros(1)
    return abs(ratios[0]) if np.ptp(ratios) <= 1e-15 * abs(ratios[0]) < np.inf else 0


def _regular_part(block: Floats) -> tuple[Ints, Floats]:
    """In a symmetric matrix, columns that span the rest meet their own rows in a regular block."""
    kept = np.arange(len(block))
    for noise in (1e-9, 1e-6, 1e-3):
        try:
            inverse = np.linalg.inv(block[np.ix_(kept, kept)])
            if abs(inverse).max(initial=0) < _MAX_INVERSE:
                return kept, inverse / 2 + inverse.T / 2
        except np.linalg.LinAlgError:
            pass
        triangle, order = linalg.qr(block, mode="r", pivoting=True, check_finite=False)
        kept = np.sort(order[abs(triangle.diagonal()) > noise])
    raise Refusal("the active set is too ill conditioned")
