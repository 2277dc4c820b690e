"""The search for a proof in floats, from whatever a backend has claimed."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import TypeAlias

import numpy as np

from psvopt._base.arrays import Floats
from psvopt.backends import Claim
from psvopt.modeling.problem import Problem
from psvopt.proofs.certificates import Certificate, Infeasible, Optimal, Status, Unbounded
from psvopt.proofs.lp.checking import check
from psvopt.solving.auxiliary import LeastViolation, Magnified, steepest_ray
from psvopt.solving.caller import Caller
from psvopt.solving.far_bounds import extrapolated
from psvopt.solving.polishing import polished
from psvopt.solving.scaling import Scaling

# Gets the first claim in some cheaper way than one call on the whole problem.
Shortcut: TypeAlias = Callable[[Problem, Caller], Claim]
_log = logging.getLogger(__name__)


class Remedy(StrEnum):
    """How a proof was got. Each reads well after "by"."""

    NONE = ""
    CROSSED_BOUNDS = "crossed bounds"
    POINT_SUPPLIED = "a feasible point supplied"
    POLISHING = "polishing"
    AFRESH = "a second solve, from the start"
    LEAST_VIOLATION = "an LP for the least violation"
    STEEPEST_RAY = "an LP for the steepest ray"
    REFINEMENT = "iterative refinement"
    UNSCALED = "a second solve, unscaled"
    SCALED_BY_Q = "a second solve, scaled by Q"
    NEARER_BOUNDS = "extrapolating from nearer bounds"
    RATIONALS = "rational arithmetic"


@dataclass(frozen=True)
class Proof:
    """A certificate that has passed the check. `recovery` says how it was got, if not as given."""

    certificate: Certificate
    residual: float
    recovery: Remedy = Remedy.NONE


class Recovery:
    """Tries ever more costly ways to a proof."""

    def __init__(
        self, problem: Problem, caller: Caller, aim: float, shortcut: Shortcut | None = None
    ) -> None:
        self.aim = aim  # the residual at which polishing stops
        self.problem, self.caller, self.shortcut = problem, caller, shortcut
        self.claim = shortcut(problem, caller) if shortcut else caller.ask(problem, self.scaling)
        if caller.far_bounds_bind:
            self.scaling = Scaling.of(problem, far_bounds_count=True)
        self.refusal = ""  # the first reason for which a certificate was refused

    @cached_property
    def scaling(self) -> Scaling:
        return Scaling.of(self.problem)

    def search(self) -> Proof | None:
        proof = self._from_claim(self.claim, Remedy.NONE)
        ways = [self._by_auxiliary_lps, self._by_refinement, self._without_scaling]
        if self.claim.status == Status.OPTIMAL:
            ways.append(ways.pop(0))
        if self.problem.Q is not None:
            ways.insert(int(self.claim.status != Status.OPTIMAL), self._scaled_by_curvature)
        elif self.caller.far_bounds_bind:
            ways.insert(0, self._from_nearer_bounds)
        if self.shortcut:
            ways.insert(0, self._afresh)
        for way in ways:
            if proof is None and not self.caller.deadline.passed():
                proof = way()
        return proof

    def _from_claim(
        self, claim: Claim, recovery: Remedy, scaling: Scaling | None = None
    ) -> Proof | None:
        """The claim's own certificate, or the best of its polished versions."""
        certificate = _certificate(claim)
        if certificate is None and claim.status == Status.UNBOUNDED and claim.ray is not None:
            claim = Claim(claim.status, self._nearest_zero(), ray=claim.ray)
            certificate, recovery = _certificate(claim), recovery or Remedy.POINT_SUPPLIED
        verdict = check(self.problem, certificate)
        self.refusal = self.refusal or verdict.reason
        _log.debug("checking %s: %s", recovery or "the claim", verdict.reason or "it holds")
        if certificate is None:
            return None
        best = Proof(certificate, verdict.residual, recovery) if verdict else None
        if best and best.residual <= self.aim:
            return best
        scaling = scaling or self.scaling
        bare = scaling.inverse().undo(Claim(claim.status, **vars(certificate)))
        for variant in polished(scaling.apply(self.problem), bare, self.caller.deadline):
            certificate = _certificate(scaling.undo(variant))
            verdict = check(self.problem, certificate)
            if certificate and verdict and (best is None or verdict.residual < best.residual):
                best = Proof(certificate, verdict.residual, recovery or Remedy.POLISHING)
            if (best and best.residual <= self.aim) or self.caller.deadline.passed():
                break
        return best

    def _by_auxiliary_lps(self) -> Proof | None:
        violation = LeastViolation(self.problem, self.scaling)
        least = self.caller.ask(violation.problem)
        if least.x is None:
            return None
        if least.duals is not None and least.x[-1] > 0:
            claim = Claim(Status.INFEASIBLE, multipliers=violation.multipliers(least.duals))
            if proof := self._from_claim(claim, Remedy.LEAST_VIOLATION):
                return proof
        steepest = self.caller.ask(steepest_ray(self.problem, self.scaling))
        if steepest.x is None or not self.problem.sign * self.problem.c @ steepest.x < 0:
            return None
        for x in (least.x[:-1], self._nearest_zero()):
            claim = Claim(Status.UNBOUNDED, x, ray=steepest.x)
            if proof := self._from_claim(claim, Remedy.STEEPEST_RAY):
                return proof
        return None

    def _by_refinement(self) -> Proof | None:
        near = self.scaling.inverse().undo(self.claim)
        if near.x is None or near.duals is None:
            return None
        if self.claim.status != Status.OPTIMAL:  # an imprecise end may still be near the optimum
            claim = Claim(Status.OPTIMAL, self.claim.x, self.claim.duals)
            if proof := self._from_claim(claim, Remedy.POLISHING):
                return proof
        if self.problem.Q is not None:
            return None
        magnified = Magnified(self.scaling.apply(self.problem), near.x, near.duals)
        correction = self.caller.ask(magnified.problem, Scaling.none(magnified.problem))
        if correction.x is None or correction.duals is None:
            return None
        claim = self.scaling.undo(magnified.corrected(correction.x, correction.duals))
        return self._from_claim(claim, Remedy.REFINEMENT)

    def _afresh(self) -> Proof | None:
        self.claim = self.caller.ask(self.problem, self.scaling)
        return self._from_claim(self.claim, Remedy.AFRESH)

    def _from_nearer_bounds(self) -> Proof | None:
        scaling, none = Scaling.of(self.problem), Scaling.none(self.problem)
        claim = extrapolated(scaling.apply(self.problem), lambda it: self.caller.ask(it, none))
        if claim is None:
            return None
        return self._from_claim(scaling.undo(claim), Remedy.NEARER_BOUNDS, scaling)

    def _without_scaling(self) -> Proof | None:
        return self._once_more(Scaling.none(self.problem), Remedy.UNSCALED)

    def _scaled_by_curvature(self) -> Proof | None:
        return self._once_more(Scaling.of_curvature(self.problem), Remedy.SCALED_BY_Q)

    def _once_more(self, scaling: Scaling, recovery: Remedy) -> Proof | None:
        return self._from_claim(self.caller.ask(self.problem, scaling), recovery, scaling)

    def _nearest_zero(self) -> Floats:
        return np.clip(0.0, self.problem.lower, self.problem.upper)


def _certificate(claim: Claim) -> Certificate | None:
    if claim.status == Status.OPTIMAL and claim.x is not None and claim.duals is not None:
        return Optimal(claim.x, claim.duals)
    if claim.status == Status.UNBOUNDED and claim.x is not None and claim.ray is not None:
        return Unbounded(claim.x, claim.ray)
    if claim.status == Status.INFEASIBLE and claim.multipliers is not None:
        return Infeasible(claim.multipliers)
    return None
