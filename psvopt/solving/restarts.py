"""What one solve leaves for the next: a backend's session, or a QP's active set.

Nothing tells it what has changed. Rows and columns are matched by name with the last problem's.
"""

import logging
import time
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from psvopt._base.arrays import Ints, Matrix, are_equal, dense, submatrix
from psvopt.backends import Backend, Claim, Session
from psvopt.backends.interface import Basis
from psvopt.modeling.problem import Problem, altered
from psvopt.proofs.certificates import Refusal, Status
from psvopt.solving.attempt import Attempt
from psvopt.solving.caller import Caller, Deadline
from psvopt.solving.recovery import Proof, Recovery, Remedy
from psvopt.solving.scaling import Scaling

if TYPE_CHECKING:
    from psvopt.solving.active_sets import WarmQp

_log = logging.getLogger(__name__)


class _Loaded(NamedTuple):
    backend: Backend
    session: Session
    problem: Problem
    scaling: Scaling


class Restart:
    """An error, or Ctrl-C, may leave `loaded` and `warm` in any state, so each is put back last."""

    def __init__(self, backend: Backend) -> None:
        self.backend = backend
        self.loaded: _Loaded | None = None
        self.warm: WarmQp | None = None
        self.far_bounds_bind = False
        self.dense: tuple[Matrix, Matrix] = None, None

    @np.errstate(all="ignore")
    def from_active_set(
        self, problem: Problem, deadline: Deadline, tolerance: float | None
    ) -> tuple[list[Attempt], Proof] | None:
        """A QP's proved optimum, if pivots lead there from the last one."""
        start, warm, self.warm = time.perf_counter(), self.warm, None
        if warm is None or problem.Q is None:
            return None
        if not warm.kkt.fits(problem):
            basis = _carried(warm.basis(), warm.problem, *_matched(problem, warm.problem))
            if (warm := _warm_qp(problem, basis, warm)) is None:
                return None
        found, self.warm = warm.optimum(problem, deadline), warm
        if found is None:
            return None
        (certificate, verdict), solved = found, time.perf_counter()
        claim = Claim(Status.OPTIMAL, certificate.x, certificate.duals, iterations=warm.pivots)
        proof: Proof | None = Proof(certificate, verdict)
        if not verdict or tolerance is None:
            recovery = Recovery(problem, Caller(self.backend, deadline), tolerance, claim)
            proof = recovery.completed(certificate, Remedy.NONE)
        times = solved - start, 0.0, time.perf_counter() - solved
        said = "active-set", Status.OPTIMAL, "optimal", "", Remedy.NONE if proof else None
        record = Attempt(*said, *times, warm.pivots, raw=claim)
        _log.info("%s", record)
        return ([record], proof) if proof else None

    def claim(self, problem: Problem, caller: Caller) -> tuple[Claim, Proof | None]:
        """The backend's. That of a QP gives the active set, whose enclosure may prove it."""
        claim = self._resumed(problem, caller)
        if problem.Q is None or claim.x is None or claim.duals is None or claim.out_of_time:
            return claim, None
        from psvopt.solving.active_sets import basis_near

        last, self.warm = self.warm, None
        warm = _warm_qp(problem, basis_near(problem, claim.x, claim.duals), last)
        found, self.warm = warm and warm.optimum(problem, caller.deadline), warm
        if not (warm and found and found[1]) or caller.is_exact:
            return claim, None
        is_as_claimed = claim.status == Status.OPTIMAL and not warm.pivots
        return claim, Proof(*found, Remedy.NONE if is_as_claimed else Remedy.POLISHING)

    def densely(self, problem: Problem) -> Problem:
        """The same numbers in a dense matrix, which is made only once."""
        if self.dense[0] is not problem.A:
            self.dense = problem.A, dense(problem.A)
        return altered(problem, A=self.dense[1])

    def _resumed(self, problem: Problem, caller: Caller) -> Claim:
        last, edit, basis = self.loaded, None, None
        if last is not None:
            rows, columns = _matched(problem, last.problem)
            if last.backend is self.backend:
                edit = _edit(problem, last.problem, rows, columns)
            if not edit and (basis := last.session.basis()) is not None:
                basis = _carried(basis, last.problem, rows, columns)
        if last and edit:
            scaling = last.scaling.carried_over(problem, *edit)
        else:
            scaling = Scaling.of(problem, self.far_bounds_bind)

        def resume(scaled: Problem, time_limit: float | None) -> Claim:
            self.loaded = None
            session = last.session if last and edit else self.backend.open_session(scaled)
            if session is None:
                return self.backend.solve(scaled, time_limit)
            if edit:
                session.change(scaled, *edit)
            elif basis is not None:
                session.start_from(basis)
            claim = session.solve(time_limit)
            self.loaded = _Loaded(self.backend, session, problem, scaling)
            return claim

        claim = caller.ask(problem, scaling, resume)
        if caller.far_bounds_bind and not self.far_bounds_bind:  # the next session scales for them
            self.loaded, self.far_bounds_bind = None, True
        return claim

    def __reduce__(self) -> tuple[type, tuple[Backend]]:
        """A solver's memory cannot be copied, so a copy starts afresh."""
        return type(self), (self.backend,)


def _warm_qp(problem: Problem, basis: Basis, last: "WarmQp | None") -> "WarmQp | None":
    from psvopt.solving.active_sets import WarmQp

    with suppress(Refusal):
        return WarmQp(problem, basis, last)
    return None


def _matched(problem: Problem, last: Problem) -> tuple[Ints, Ints]:
    """Where each row and each column was, or -1."""
    rows = problem.constraints.positions_in(last.constraints)
    return rows, problem.variables.positions_in(last.variables)


def _carried(basis: Basis, last: Problem, rows: Ints, columns: Ints) -> Basis:
    """A new column starts on its lower bound, and a new row is slack."""
    by_column, by_row = np.split(basis, [last.shape[1]])
    return np.append(np.append(by_column, -1)[columns], np.append(by_row, 0)[rows])


def _edit(problem: Problem, last: Problem, rows: Ints, columns: Ints) -> tuple[Ints, Ints] | None:
    """For `Session.change`, if what stays comes first, in order and with the same entries."""
    if problem.maximize != last.maximize or problem.Q is not last.Q:
        return None
    kept = rows[rows >= 0], columns[columns >= 0]
    for every, own in zip((rows, columns), kept, strict=True):
        if np.count_nonzero(every[: len(own)] != np.sort(own)):
            return None
    m, n = map(len, kept)
    old = last.A if (m, n) == last.shape else submatrix(last.A, *kept)
    new = problem.A if (m, n) == problem.shape else problem.A[:m, :n]
    return kept if are_equal(old, new) else None
