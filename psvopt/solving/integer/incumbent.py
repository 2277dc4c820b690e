"""The best integer point that has been proved feasible."""

from contextlib import suppress

import numpy as np
from flint import fmpq

from psvopt._base.arrays import Floats
from psvopt.modeling.problem import Problem, altered
from psvopt.proofs.certificates import Optimal, Refusal
from psvopt.proofs.integer.checking import require_point, widened, with_integers_fixed
from psvopt.proofs.lp.checking import exact_objective
from psvopt.proofs.lp.vectors import Vector
from psvopt.solving.caller import Deadline
from psvopt.solving.proving import prove

_GRACE_SECONDS = 1.0  # so that a backend which overruns the time limit does not cost its point


class Incumbent:
    """With no `tolerance`, points are proved in `Fraction`s."""

    def __init__(self, problem: Problem, tolerance: float | None, deadline: Deadline) -> None:
        self.problem, self.tolerance, self.deadline = problem, tolerance, deadline
        self.point: Optimal | None = None
        self.objective = fmpq(0)  # of the point
        self.nearby: Vector | None = None  # the point, if numbers had to move for it
        self._tried: set[tuple[bytes, bool]] = set()

    def offer(self, x: Floats, exactly: bool = False) -> bool:
        """Round the integers, fix them, and solve what is left. Whether that is a better point."""
        problem, x = self.problem, np.rint(x) + 0.0
        exactly |= self.tolerance is None
        integers = x[problem.integer]
        if (key := (integers.tobytes(), exactly)) in self._tried or not np.isfinite(integers).all():
            return False
        self._tried.add(key)
        if problem.integer.all() and not exactly:
            point = Optimal(x, np.zeros(problem.shape[0]))
        else:
            fixed = altered(with_integers_fixed(problem, x), rounded=None)
            moves = None if exactly else self.tolerance
            seconds = max(self.deadline.seconds_left(), _GRACE_SECONDS)
            proof = prove(fixed, "auto", seconds, exactly, tolerance=moves)[1]
            if not (proof and isinstance(proof.certificate, Optimal)):
                return False
            point = proof.certificate
        with suppress(Refusal):
            verdict, exact = require_point(problem, point, self.tolerance)
            objective = exact_objective(problem, exact)
            if self.point is None or problem.sign * (objective - self.objective) < 0:
                self.point, self.objective = point, objective
                self.nearby = exact if verdict.proof == "nearby" else None
        return self.point is point

    def region(self) -> Problem:
        """What a tree for this point must be about."""
        return self.problem if self.nearby is None else widened(self.problem, self.nearby)
