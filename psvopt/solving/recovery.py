"""The search for a proof, from whatever a backend has claimed."""

import logging
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import Any

import numpy as np

from psvopt._base.arrays import Floats
from psvopt._base.rationals import nearest_floats
from psvopt.backends import Claim
from psvopt.errors import InputError
from psvopt.modeling.problem import Problem
from psvopt.proofs.certificates import (
    Certificate,
    Infeasible,
    Optimal,
    Refusal,
    Status,
    Unbounded,
    Verdict,
    is_rational,
)
from psvopt.proofs.lp.checking import MAX_RESIDUAL, require_well_formed
from psvopt.proofs.lp.theorems import Theorem
from psvopt.solving.auxiliary import LeastViolation, Magnified, steepest_ray
from psvopt.solving.caller import Caller, Deadline
from psvopt.solving.far_bounds import extrapolated
from psvopt.solving.polishing import polished
from psvopt.solving.rational.problem import ExactProblem
from psvopt.solving.rational.settling import settle
from psvopt.solving.scaling import Scaling
from psvopt.solving.steadiness import cancels, require_steady

_log = logging.getLogger(__name__)

_RATIONAL_SECONDS, _RATIONAL_FACTOR = 20.0, 20  # unless asked for; the factor is of the backend's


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
    BRANCHING = "psvopt's own branch and cut"
    MOVED = "moving numbers as far as they may"


@dataclass(frozen=True)
class Proof:
    """A certificate that has passed the check. `recovery` says how it was got, if not as given."""

    certificate: Any  # a Certificate, or for an integer problem a TreeProof
    verdict: Verdict
    recovery: Remedy = Remedy.NONE


class Recovery:
    """Tries ever more costly ways to a proof. With no `tolerance`, that is one in `Fraction`s.

    Unless a shortcut has given a `claim`, it asks the backend for one.
    """

    def __init__(
        self, problem: Problem, caller: Caller, tolerance: float | None, claim: Claim | None = None
    ) -> None:
        self.problem, self.caller, self.tolerance = problem, caller, tolerance
        self.is_from_shortcut = claim is not None
        self.claim = claim or caller.ask(problem, self.scaling)
        if caller.far_bounds_bind:
            self.scaling = Scaling.of(problem, far_bounds_count=True)
        self.refusal = ""  # the first reason for which a certificate was refused
        self.near: Optimal | None = None  # the last that was within rounding of a proof
        self.near_misses: dict[Status, Certificate] = {}  # the same, of the other two kinds
        self._tried: set[bytes] = set()  # active sets

    @cached_property
    def scaling(self) -> Scaling:
        return Scaling.of(self.problem)

    def search(self) -> Proof | None:
        proof = self._from_claim(self.claim, Remedy.NONE)
        for way in () if proof else self._ways():
            with suppress(InputError):  # near the largest float, an auxiliary LP may overflow
                if self.caller.has_stalled or self.caller.deadline.passed() or (proof := way()):
                    break
        return proof

    def _ways(self) -> Iterator[Callable[[], Proof | None]]:
        is_optimal = self.claim.status == Status.OPTIMAL
        if self.is_from_shortcut and not self.near:
            yield self._afresh
        if self.problem.Q is None and self.caller.far_bounds_bind:
            yield self._from_nearer_bounds
        if not is_optimal:
            yield self.by_auxiliary_lps
        yield self._by_refinement
        if self.problem.Q is not None and not self.near:
            yield lambda: self._once_more(Scaling.of_curvature(self.problem), Remedy.SCALED_BY_Q)
        if not self.near:
            yield lambda: self._once_more(Scaling.none(self.problem), Remedy.UNSCALED)
        if is_optimal and not self.near:
            yield self.by_auxiliary_lps
        yield self._in_rationals

    def _from_claim(
        self, claim: Claim, recovery: Remedy, scaling: Scaling | None = None
    ) -> Proof | None:
        """The claim's own certificate, or a polished version of it."""
        if claim.status == Status.UNBOUNDED and claim.x is None:
            claim = replace(claim, x=self._nearest_zero())
            recovery = recovery or Remedy.POINT_SUPPLIED
        certificate = _certificate(claim)
        if proof := self.completed(certificate, recovery):
            return proof
        if certificate is None:
            return None
        scaling = scaling or self.scaling
        inner, failures = scaling.inverse().undo(certificate), len(self._tried)
        for version in polished(scaling.apply(self.problem), inner, self.caller.deadline):
            proof = self.completed(scaling.undo(version), recovery or Remedy.POLISHING)
            if proof or self.caller.deadline.passed() or len(self._tried) > failures + 1:
                break
        return proof

    def completed(self, certificate: Certificate | None, recovery: Remedy) -> Proof | None:
        try:
            if certificate is None:
                raise Refusal("there is no certificate")
            require_well_formed(self.problem, certificate)  # polishing or unscaling may overflow
            tolerance = self.tolerance if isinstance(certificate, Optimal) else None
            theorem = Theorem.of(self.problem, certificate, tolerance)
            if is_rational(certificate) or theorem.residual > MAX_RESIDUAL + (tolerance or 0):
                verdict = theorem.require()
            elif self._is_new(certificate, theorem):
                theorem, verdict = theorem.completed()
            else:
                return None
            if tolerance is not None and cancels(theorem):
                require_steady(self.problem, *(it.floats for it in theorem.vectors))
        except Refusal as refusal:
            self.refusal = self.refusal or refusal.verdict.reason
            _log.debug("checking %s: %s", recovery or "the claim", refusal.verdict.reason)
            return None
        _log.debug("checking %s: it holds", recovery or "the claim")
        return Proof(theorem.certificate(exact=self.tolerance is None), verdict, recovery)

    def _is_new(self, certificate: Certificate, theorem: Theorem) -> bool:
        """Completing an active set is dear, and would end as it did before."""
        if isinstance(certificate, Optimal):
            self.near = certificate
        else:
            self.near_misses[certificate.status] = certificate
        active_set, known = b"".join(it.free.tobytes() for it in theorem.systems), len(self._tried)
        self._tried.add(active_set)
        return len(self._tried) > known

    @cached_property
    def _violation(self) -> LeastViolation:
        return LeastViolation(self.problem, self.scaling)

    @cached_property
    def least_violation(self) -> "Recovery":
        return Recovery(self._violation.problem, self.caller, None)

    @cached_property
    def _steepest(self) -> "Recovery":
        return Recovery(steepest_ray(self.problem, self.scaling), self.caller, None)

    def by_auxiliary_lps(self) -> Proof | None:
        violation, least = self._violation, self.least_violation.claim
        if least.x is None:
            return None
        if least.duals is not None and least.x[-1] > 0:
            claim = Claim(Status.INFEASIBLE, multipliers=violation.multipliers(least.duals))
            if proof := self._from_claim(claim, Remedy.LEAST_VIOLATION):
                return proof
        return self.by_steepest_ray()

    def by_steepest_ray(self) -> Proof | None:
        least, ray = self.least_violation.claim, self._steepest.claim.x
        if least.x is None or ray is None or not self.problem.sign * self.problem.c @ ray < 0:
            return None
        for x in (least.x[:-1], self._nearest_zero()):
            if proof := self._from_claim(Claim(Status.UNBOUNDED, x, ray=ray), Remedy.STEEPEST_RAY):
                return proof
        return None

    def _by_refinement(self) -> Proof | None:
        claim = Claim(Status.OPTIMAL, self.claim.x, self.claim.duals)
        if claim.x is None or claim.duals is None:
            return None
        is_new = claim.status != self.claim.status  # an imprecise end may be near the optimum
        if is_new and (proof := self._from_claim(claim, Remedy.POLISHING)):
            return proof
        near = self.scaling.inverse().undo(claim)
        if self.problem.Q is not None or near.x is None or near.duals is None:
            return None
        magnified = Magnified(self.scaling.apply(self.problem), near.x, near.duals)
        # Its numbers are far apart, and rationals do better than a backend that struggles.
        soon = self.caller.deadline.within(1 + 9 * self.caller.seconds)
        hasty = replace(self.caller, deadline=soon)
        correction = hasty.ask(magnified.problem, Scaling.none(magnified.problem))
        self.caller.seconds = hasty.seconds
        if correction.x is None or correction.duals is None:
            return None
        claim = self.scaling.undo(magnified.corrected(correction.x, correction.duals))
        return self._from_claim(claim, Remedy.REFINEMENT)

    def _in_rationals(self) -> Proof | None:
        """Pivots from the nearest optimum, or else from that of an auxiliary LP."""
        if self.near or self.claim.status == Status.OPTIMAL:
            return self.completed(self._settled(), Remedy.RATIONALS)
        violation, least = self._violation, self.least_violation._optimum()
        if least is None:
            return None
        if least.x[-1] > 0:
            return self.completed(Infeasible(violation.multipliers(least.duals)), Remedy.RATIONALS)
        steepest = self._steepest._optimum()
        proof = steepest and self.completed(Unbounded(least.x[:-1], steepest.x), Remedy.RATIONALS)
        return proof or self.completed(self._settled(least.x[:-1]), Remedy.RATIONALS)

    def _optimum(self) -> Optimal | None:
        """Of an auxiliary LP, which has one whatever a backend says."""
        proof = self._from_claim(self.claim, Remedy.NONE) or self._by_refinement()
        found = proof.certificate if proof else self._settled()
        return found if isinstance(found, Optimal) else None

    def _settled(self, start: np.ndarray | None = None) -> Certificate | None:
        guess = self.near or self.claim
        x = guess.x if guess.x is not None or start is None else nearest_floats(start)
        return settle(ExactProblem(self.problem), x, guess.duals, self.rational_deadline())

    def rational_deadline(self) -> Deadline:
        seconds = max(_RATIONAL_SECONDS, _RATIONAL_FACTOR * self.caller.seconds)
        return self.caller.deadline.within(None if self.caller.is_exact else seconds)

    def _afresh(self) -> Proof | None:
        self.claim = self.caller.ask(self.problem, self.scaling)
        return self._from_claim(self.claim, Remedy.AFRESH)

    def _from_nearer_bounds(self) -> Proof | None:
        scaling, none = Scaling.of(self.problem), Scaling.none(self.problem)
        claim = extrapolated(scaling.apply(self.problem), lambda it: self.caller.ask(it, none))
        if claim is None:
            return None
        return self._from_claim(scaling.undo(claim), Remedy.NEARER_BOUNDS, scaling)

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
