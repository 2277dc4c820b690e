"""A backend's session, kept in step with a problem that changes."""

import numpy as np

from psvopt._base.arrays import Ints
from psvopt.backends import Backend, Claim, Session
from psvopt.modeling.problem import Problem
from psvopt.solving.caller import Caller
from psvopt.solving.scaling import Scaling


class Restart:
    """The session learns of all changes at once, at the next solve.

    `rows` and `columns` hold its positions of those that the problem still has.
    """

    def __init__(self, backend: Backend) -> None:
        self.backend = backend
        self.session: Session | None = None
        self.scaling: Scaling | None = None
        self.far_bounds_bind = False
        self.rows: Ints = np.arange(0)
        self.columns: Ints = np.arange(0)

    def keep_rows(self, kept: Ints) -> None:
        self.rows = self.rows[kept[kept < len(self.rows)]]

    def keep_columns(self, kept: Ints) -> None:
        self.columns = self.columns[kept[kept < len(self.columns)]]

    def claim(self, problem: Problem, caller: Caller) -> Claim:
        if self.session is None or self.scaling is None:
            scaling = Scaling.of(problem, self.far_bounds_bind)
        else:
            scaling = self.scaling.carried_over(problem, self.rows, self.columns)

        def resume(scaled: Problem, time_limit: float | None) -> Claim:
            # An error, or Ctrl-C, may leave the session in any state, so it is put back last.
            session, self.session = self.session, None
            if session is None:
                session = self.backend.open_session(scaled)
            else:
                session.change(scaled, self.rows, self.columns)
            if session is None:
                return self.backend.solve(scaled, time_limit)
            claim = session.solve(time_limit)
            self.rows, self.columns = map(np.arange, problem.shape)
            self.session, self.scaling = session, scaling
            return claim

        claim = caller.ask(problem, scaling, resume)
        if caller.far_bounds_bind and not self.far_bounds_bind:  # the next session scales for them
            self.session, self.far_bounds_bind = None, True
        return claim

    def __reduce__(self) -> tuple[type, tuple[Backend]]:
        """A solver's memory cannot be copied, so a copy starts afresh."""
        return type(self), (self.backend,)
