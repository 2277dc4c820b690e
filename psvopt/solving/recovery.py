"""The search for a proof in floats, from whatever a backend has claimed."""

from dataclasses import dataclass

import numpy as np

from psvopt._base.arrays import Floats
from psvopt.backends import Claim
from psvopt.modeling.problem import Problem
from psvopt.proofs.certificates import Certificate, Infeasible, Optimal, Status, Unbounded
from psvopt.proofs.lp.checking import check
from psvopt.solving.auxiliary import LeastViolation, Magnified, steepest_ray
from psvopt.solving.caller import Caller
from psvopt.solving.polishing import polished
from psvopt.solving.scaling import Scaling


@dataclass(frozen=True)
class Proof:
    """A certificate that has passed the check. `recovery` says how it was got, if not as given."""

    certificate: Certificate
    residual: float
    recovery: str = ""


class Recovery:
    """Tries ever more costly ways to a proof. `refusal` is why the claim as given was refused."""

    def __init__(self, problem: Problem, caller: Caller, aim: float) -> None:
        self.aim = aim  # the residual at which polishing stops
        self.problem, self.caller, self.scaling = problem, caller, Scaling.of(problem)
        self.claim = caller.ask(problem, self.scaling)
        self.refusal = ""

    def search(self) -> Proof | None:
        proof = self._from_claim(self.claim, "")
        ways = [self._by_auxiliary_lps, self._by_refinement, self._without_scaling]
        if self.claim.status == Status.OPTIMAL:
            ways.append(ways.pop(0))
        if self.problem.Q is not None:
            ways.insert(int(self.claim.status != Status.OPTIMAL), self._scaled_by_curvature)
        for way in ways:
            if proof is None and not self.caller.deadline.passed():
                proof = way()
        return proof

    def _from_claim(
        self, claim: Claim, recovery: str, scaling: Scaling | None = None
    ) -> Proof | None:
        """The claim's own certificate, or the best of its polished versions."""
        certificate = _certificate(claim)
        if certificate is None and claim.status == Status.UNBOUNDED and claim.ray is not None:
            claim = Claim(claim.status, self._nearest_zero(), ray=claim.ray)
            certificate, recovery = _certificate(claim), recovery or "a feasible point supplied"
        verdict = check(self.problem, certificate)
        self.refusal = self.refusal or verdict.reason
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
                best = Proof(certificate, verdict.residual, recovery or "polishing")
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
            if proof := self._from_claim(claim, "an LP for the least violation"):
                return proof
        steepest = self.caller.ask(steepest_ray(self.problem, self.scaling))
        if steepest.x is None or not self.problem.sign * self.problem.c @ steepest.x < 0:
            return None
        for x in (least.x[:-1], self._nearest_zero()):
            claim = Claim(Status.UNBOUNDED, x, ray=steepest.x)
            if proof := self._from_claim(claim, "an LP for the steepest ray"):
                return proof
        return None

    def _by_refinement(self) -> Proof | None:
        near = self.scaling.inverse().undo(self.claim)
        if near.x is None or near.duals is None:
            return None
        if self.claim.status != Status.OPTIMAL:  # an imprecise end may still be near the optimum
            claim = Claim(Status.OPTIMAL, self.claim.x, self.claim.duals)
            if proof := self._from_claim(claim, "polishing"):
                return proof
        if self.problem.Q is not None:
            return None
        magnified = Magnified(self.scaling.apply(self.problem), near.x, near.duals)
        correction = self.caller.ask(magnified.problem, Scaling.none(magnified.problem))
        if correction.x is None or correction.duals is None:
            return None
        claim = self.scaling.undo(magnified.corrected(correction.x, correction.duals))
        return self._from_claim(claim, "iterative refinement")

    def _without_scaling(self) -> Proof | None:
        return self._once_more(Scaling.none(self.problem), "a second solve, unscaled")

    def _scaled_by_curvature(self) -> Proof | None:
        return self._once_more(Scaling.of_curvature(self.problem), "a second solve, scaled by Q")

    def _once_more(self, scaling: Scaling, recovery: str) -> Proof | None:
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
