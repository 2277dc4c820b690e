"""A certificate's vectors, completed where need be, and held to their definition."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from psvopt._base.arrays import Ints, Mask
from psvopt.proofs.certificates import Certificate, Refusal, Status, Verdict, vectors_of
from psvopt.proofs.lp.completion import refined, solved
from psvopt.proofs.lp.conditions import Conditions, bounds_cross, conditions, require_gain
from psvopt.proofs.lp.inequalities import Inequalities
from psvopt.proofs.lp.vectors import Vector

if TYPE_CHECKING:
    from psvopt.modeling.problem import Problem

TOO_LARGE = (
    "{:,} lines form a block that is too large for rationals, so their numbers count as rounded"
)


class Theorem:
    """What some vectors claim about a problem. With no `tolerance`, nothing may move.

    Making one raises `Refusal` if a bound or a sign is broken, as `require` does for all the rest.
    """

    def __init__(
        self,
        problem: "Problem",
        status: Status,
        vectors: list[Vector],
        tolerance: float | None,
        too_large: list[Ints] | None = None,
    ) -> None:
        self.problem, self.status, self.vectors, self.tolerance = (
            problem,
            status,
            vectors,
            tolerance,
        )
        if status != Status.INFEASIBLE and bounds_cross(problem, tolerance):
            raise Refusal("a lower bound of the problem is above its upper bound")
        self.conditions: Conditions = conditions(problem, status, vectors, tolerance)
        self.systems, self.too_large = self.conditions.systems, 0
        for k, lines in enumerate(too_large or ()):
            if len(lines) and tolerance is not None:
                shares = np.full(len(self.systems[k].low), tolerance)
                shares[lines], self.too_large = max(tolerance, 1e-14), self.too_large + len(lines)
                self.systems[k] = replace(self.systems[k], tolerance=shares)

    @classmethod
    def of(cls, problem: "Problem", certificate: Certificate, tolerance: float | None) -> "Theorem":
        vectors = getattr(certificate, "unrounded", None)
        vectors = vectors or [Vector.of(it) for it in vectors_of(certificate).values()]
        return cls(problem, certificate.status, vectors, tolerance)

    @property
    def residual(self) -> float:
        return max(it.residual for it in self.systems)

    def require(self) -> Verdict:
        moved = [it.require() for it in self.systems]
        if self.status != Status.OPTIMAL:
            require_gain(self.problem, self.status, self.vectors[-1])
        elif self.problem.Q is not None:
            from psvopt.proofs.lp.convexity import require_semidefinite

            moved.append(require_semidefinite(self.problem.sign * self.problem.Q, self.tolerance))
        if self.status == Status.OPTIMAL:
            moved += [self.conditions.moves_bounds, bounds_cross(self.problem)]
            moved.append(bool(self.problem.rounded))
        if not any(moved):
            return Verdict(True, proof="exact")
        remark = TOO_LARGE.format(self.too_large) if self.too_large else ""
        return Verdict(True, remark, self.residual, "nearby")

    def completed(self) -> tuple["Theorem", Verdict]:
        """With the same active set, met to rounding where numbers may move and else exactly."""
        near = self
        for _ in range(2):
            if any(rough := [(it.is_soft & ~it.lines.settled).any() for it in near.systems]):
                near = near._with(near.refined(rough))
        for choice in near._choices():
            found = [solved(*pair) for pair in choice]
            try:
                vectors, too_large = zip(*found, strict=True)
                is_same = all(v is it.v for v, it in zip(vectors, near.systems, strict=True))
                theorem = near if is_same else near._with(near._split([*vectors]), [*too_large])
                return theorem, theorem.require()
            except Refusal as refusal:
                last = refusal
        raise last

    def refined(self, chosen: Iterable[Any] = (True, True)) -> list[Vector]:
        """The vectors after a step in floats, for the chosen systems."""
        pairs = zip(self.systems, chosen, strict=False)
        return self._split([refined(it) if is_chosen else it.v for it, is_chosen in pairs])

    def _choices(self) -> Iterator[list[tuple[Inequalities, Mask]]]:
        """Which lines to solve exactly, the fewest first."""
        yield [(it, ~it.is_soft) for it in self.systems]
        if any(it.is_soft.any() for it in self.systems):
            yield [(it, np.ones_like(it.is_soft)) for it in self.systems]
        if self.status == Status.INFEASIBLE:  # a far bound magnifies what rounding leaves over
            (system,), y = self.systems, self.vectors[0].floats
            cancels = abs(system.matrix @ y) <= 1e-12 * (abs(system.matrix) @ abs(y))
            low, high = np.where(cancels, 0.0, [system.low, system.high])
            system = replace(system, low=low, high=high)
            yield [(system, ~system.is_soft)]

    def _split(self, vectors: list[Vector]) -> list[Vector]:
        """A QP's point and duals are solved for together."""
        n = self.problem.shape[1]
        return vectors if len(vectors) == len(self.vectors) else [vectors[0][:n], vectors[0][n:]]

    def _with(self, vectors: list[Vector], too_large: list[Ints] | None = None) -> "Theorem":
        return Theorem(self.problem, self.status, vectors, self.tolerance, too_large)
