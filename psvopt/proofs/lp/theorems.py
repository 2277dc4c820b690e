"""A certificate's vectors, completed where need be, and held to their definition."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from psvopt._base.arrays import Ints
from psvopt.proofs.certificates import (
    Certificate,
    Refusal,
    Status,
    Verdict,
    certificate_of,
    vectors_of,
)
from psvopt.proofs.lp.completion import refined, solved
from psvopt.proofs.lp.conditions import Conditions, bounds_cross, conditions, require_gain
from psvopt.proofs.lp.inequalities import Inequalities
from psvopt.proofs.lp.vectors import Vector

if TYPE_CHECKING:
    from psvopt.modeling.problem import Problem

_TOO_LARGE = "{:,} lines form a block that is too large for rationals, so they count as rounded"


class Theorem:
    """What some vectors claim about a problem. With no `tolerance`, nothing may move.

    The lines that are `too_large`, in each system, count as rounded.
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
        if status != Status.OPTIMAL and not tolerance:  # only an optimum moves numbers unasked
            tolerance = None
        self.problem, self.status = problem, status
        self.vectors, self.tolerance = vectors, tolerance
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
        return max(self.conditions.bound_moves, *(it.residual for it in self.systems))

    def certificate(self, exact: bool = False) -> Certificate:
        return certificate_of(self.status, self.vectors, exact)

    def require(self) -> Verdict:
        moved = [it.require() for it in self.systems]
        if self.status != Status.OPTIMAL:
            require_gain(self.problem, self.status, self.vectors[-1])
        elif self.problem.Q is not None:
            from psvopt.proofs.lp.convexity import require_semidefinite

            Q = self.problem.sign * self.problem.Q
            moved.append(require_semidefinite(Q, None if self.tolerance is None else 0.0))
        moved += [self.conditions.bound_moves > 0, bool(self.problem.rounded)]
        moved.append(self.status != Status.INFEASIBLE and bounds_cross(self.problem))
        if not any(moved):
            return Verdict(True, proof="exact")
        remark = _TOO_LARGE.format(self.too_large) if self.too_large else ""
        return Verdict(True, remark, self.residual, "nearby")

    def completed(self) -> tuple["Theorem", Verdict]:
        """With the same active set, met to rounding where numbers may move and else exactly."""
        near = self
        rough = [it.is_soft.any() and not it.lines.settled.all() for it in self.systems]
        for _ in range(2):
            if any(rough):
                near = near._with(near.refined(rough))
                rough = [(it.is_soft & ~it.lines.settled).any() for it in near.systems]
        for theorem in near._completions():
            try:
                return theorem, theorem.require()
            except Refusal as refusal:
                last = refusal
        raise last

    def refined(self, chosen: Iterable[Any] = (True, True)) -> list[Vector]:
        """The vectors after a step in floats, for the chosen systems."""
        pairs = zip(self.systems, chosen, strict=False)
        return self._split([refined(it) if is_chosen else it.v for it, is_chosen in pairs])

    def _completions(self) -> Iterator["Theorem"]:
        """With ever more lines solved exactly."""
        theorem = self._solved(self.systems)
        yield theorem
        if any(it.is_soft.any() for it in self.systems):
            yield self._solved([replace(it, tolerance=None) for it in self.systems])
        for _ in range(2 * (self.status != Status.OPTIMAL)):  # one solve may tighten other lines
            theorem = theorem._solved(theorem.systems)
            yield theorem
        if self.status == Status.INFEASIBLE:  # a far bound magnifies what rounding leaves over
            (system,), y = self.systems, self.vectors[0].floats
            cancels = abs(system.matrix @ y) <= 1e-12 * (abs(system.matrix) @ abs(y))
            low, high = np.where(cancels, 0.0, [system.low, system.high])
            yield self._solved([replace(system, low=low, high=high)])

    def _solved(self, systems: list[Inequalities]) -> "Theorem":
        may_round = self.tolerance is not None and self.status == Status.OPTIMAL
        vectors, too_large = zip(*(solved(it, may_round) for it in systems), strict=True)
        if all(v is it.v for v, it in zip(vectors, systems, strict=True)):
            return self
        if self.status == Status.UNBOUNDED:  # a spare variable can leave its bound one way only
            (x, _), (point, ray), problem = vectors, systems, self.problem
            outside = point.spare & ((x.beyond(problem.lower) < 0) | (x.beyond(problem.upper) > 0))
            if outside.any():
                return self._solved([replace(point, spare=point.spare & ~outside), ray])
        return self._with(self._split([*vectors]), [*too_large])

    def _split(self, vectors: list[Vector]) -> list[Vector]:
        """A QP's point and duals are solved for together."""
        n = self.problem.shape[1]
        return vectors if len(vectors) == len(self.vectors) else [vectors[0][:n], vectors[0][n:]]

    def _with(self, vectors: list[Vector], too_large: list[Ints] | None = None) -> "Theorem":
        other = Theorem(self.problem, self.status, vectors, self.tolerance, too_large)
        for k, (old, new) in enumerate(zip(self.systems, other.systems, strict=True)):
            if old.v is new.v and (old.low == new.low).all() and (old.high == new.high).all():
                other.systems[k] = old  # whose lines are graded already
        return other
