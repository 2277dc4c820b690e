"""A QP's active set, with its inverse and its enclosure, kept from one solve to the next."""

import numpy as np
from scipy import linalg

from psvopt._base.arrays import Floats, Ints, dense, scaled, submatrix
from psvopt._base.blas import one_blas_thread
from psvopt._native.active_set import OPTIMAL, PIVOTED, ActiveSet
from psvopt._native.check_enclosures import LIFT, Enclosure
from psvopt.backends.interface import Basis
from psvopt.modeling.problem import Problem
from psvopt.proofs.certificates import Optimal, Refusal, Verdict
from psvopt.proofs.lp.enclosures import Kkt
from psvopt.solving.caller import Deadline
from psvopt.solving.scaling import Scaling

MAX_MEMBERS = 1500  # free columns and active rows together, since their inverse is dense
_MAX_WORK = 2**31  # entries of the inverse that the pivots of one solve may touch
_MAX_INVERSE = 1e10  # scaled: beyond it, members count as dependent


class WarmQp:
    """`problem` is the last that it was given, and `pivots` counts the steps on that one."""

    def __init__(self, problem: Problem, basis: Basis, last: "WarmQp | None" = None) -> None:
        self.problem, self.pivots, self.kkt = problem, 0, Kkt(problem, last.kkt if last else None)
        scaling = Scaling.of_curvature(problem)
        self.scales = np.append(scaling.columns, scaling.rows)
        self._invert(basis)

    def basis(self) -> Basis:
        return np.array(self.method.sides)

    def optimum(self, problem: Problem, deadline: Deadline) -> tuple[Optimal, Verdict] | None:
        """For a problem that `kkt` fits. The verdict is falsy where a tie leaves a sign open."""
        self.problem, self.pivots = problem, 0
        found = self._pivoted(deadline)
        if found and self.enclosure and not self.enclosure.contracts and self.has_pivoted:
            self._invert(self.basis())  # the updates have worn the inverse out
            found = self._pivoted(deadline)
        return found

    def _pivoted(self, deadline: Deadline) -> tuple[Optimal, Verdict] | None:
        problem, method, n = self.problem, self.method, len(self.problem.c)
        self.kkt.system.load(problem)
        method.start()
        while (outcome := method.step()) == PIVOTED:
            self.pivots, self.enclosure, self.has_pivoted = self.pivots + 1, None, True
            is_long = self.pivots > 3 * len(self.scales) or self.pivots * method.size**2 > _MAX_WORK
            if is_long or deadline.passed():
                break
        if outcome != OPTIMAL:
            return None
        if self.enclosure is None:
            members = np.asarray(method.members)[: method.size]
            inverse = np.asarray(method.inverse)[: method.size, : method.size]
            self.enclosure = Enclosure(self.kkt.system, members, inverse, self.scales)
        z = np.asarray(method.z) / LIFT
        x = np.minimum(np.maximum(z[:n], problem.lower), problem.upper)
        certificate = Optimal(x, z[n:] + 0.0 if problem.maximize else 0.0 - z[n:])
        return certificate, self.kkt.verdict(problem, certificate, self.enclosure)

    def _invert(self, basis: Basis) -> None:
        """Of members that depend on others, the columns are held and the rows let go."""
        m, n = self.problem.shape
        members = np.flatnonzero((basis == 0) == (np.arange(n + m) < n))
        if len(members) > MAX_MEMBERS:
            raise Refusal("the active set is too large")
        units = self.scales[members]
        with one_blas_thread():
            block = scaled(dense(submatrix(self.kkt.matrix, members, members)), units, units)
            kept, inverse = _regular_part(block)
        dependent, basis = np.delete(members, kept), basis.astype(np.int8)
        basis[dependent] = np.where(dependent < n, -1, 0)
        basis[:n][(basis[:n] < 0) & np.isinf(self.problem.lower)] = 1
        start = basis, members[kept], scaled(inverse, units[kept], units[kept])
        room = min(n + min(m, n), MAX_MEMBERS)
        self.method = ActiveSet(self.kkt.system, self.scales, *start, room)
        self.enclosure: Enclosure | None = None
        self.has_pivoted = False


def basis_near(problem: Problem, x: Floats, duals: Floats) -> Basis:
    """Held is each equation, and whatever has a multiplier larger than its distance to a limit."""
    scaling = Scaling.of_curvature(problem)
    levels = np.append(x, problem.A @ x)
    prices = problem.sign * np.append(problem.gradient(x) - problem.A.T @ duals, duals)
    prices *= np.append(scaling.columns, 1 / scaling.rows) ** 2
    low = np.append(problem.lower, problem.row_lower)
    high = np.append(problem.upper, problem.row_upper)
    return np.select([(low == high) | (prices > levels - low), -prices > high - levels], [-1, 1])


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
