"""What a backend is. It only translates: the caller scales, checks and recovers."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from psvopt._base.arrays import Floats
from psvopt.modeling.problem import Problem, altered
from psvopt.proofs.certificates import Status


@dataclass(frozen=True, eq=False)
class Claim:
    """What a solver says, unchecked, in the signs of docs/proofs.md. Any vector may be missing."""

    status: Status
    x: Floats | None = None
    duals: Floats | None = None
    ray: Floats | None = None
    multipliers: Floats | None = None
    message: str = ""  # the solver's own word for the outcome


class Outcome(IntEnum):
    """How one objective of a batch ended."""

    UNKNOWN = 0
    OPTIMAL = 1
    UNBOUNDED = 2
    INFEASIBLE = 3
    CUTOFF = 4


@dataclass(frozen=True, eq=False)
class Claims:
    """One row for each objective of a batch, unchecked.

    `points` holds the optimum, or a feasible point that reached the cutoff. At an optimum, the
    constraint ``supports[q, k]`` has the dual ``duals[q, k]``; unused places hold -1 and 0.
    """

    outcomes: NDArray[np.int8]
    points: Floats
    supports: NDArray[np.int32]
    duals: Floats

    @classmethod
    def blank(cls, problem: Problem, count: int) -> "Claims":
        width = min(problem.shape)
        return cls(
            np.zeros(count, np.int8),
            np.zeros((count, problem.shape[1])),
            np.full((count, width), -1, np.int32),
            np.zeros((count, width)),
        )

    def record(self, q: int, claim: Claim) -> None:
        self.outcomes[q] = Outcome[Status(claim.status).name]
        if claim.x is not None:
            self.points[q] = claim.x
        if claim.status == Status.OPTIMAL and claim.duals is not None:
            duals = np.asarray(claim.duals)
            rows = np.flatnonzero(duals)
            rows = rows[np.argsort(-abs(duals[rows]))[: self.supports.shape[1]]]
            self.supports[q, : len(rows)], self.duals[q, : len(rows)] = rows, duals[rows]


class Backend(ABC):
    """A solver. A subclass sets `name`, and gives `version` and `solve`."""

    name: str
    solves_qps: bool = False

    @abstractmethod
    def version(self) -> str:
        """The solver's version. Raises an error that says why, if the solver cannot be used."""

    @abstractmethod
    def solve(self, problem: Problem, time_limit: float | None = None) -> Claim:
        """Solve one problem, in its own sense, within `time_limit` seconds."""

    def objection(self, problem: Problem) -> str | None:
        """Why this backend cannot take the problem, if it cannot."""
        return "it solves no QP" if problem.Q is not None and not self.solves_qps else None

    def solve_many(
        self, problem: Problem, objectives: Floats, cutoff: float = -np.inf, threads: int = 1
    ) -> Claims:
        """Minimise each row of `objectives` over the feasible region of `problem`.

        An objective may stop at any feasible point where it is at most `cutoff`.
        """
        claims = Claims.blank(problem, len(objectives))
        for q, costs in enumerate(objectives):
            claims.record(q, self.solve(with_costs(problem, costs)))
        return claims


def with_costs(problem: Problem, costs: Floats) -> Problem:
    """The LP that minimises `costs` over the problem's feasible region."""
    return altered(problem, c=costs, Q=None, offset=0.0, maximize=False)
