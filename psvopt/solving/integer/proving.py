"""From a backend's claim about an integer problem to a checked status."""

import logging
import math
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from psvopt._base.rationals import fraction, nearest_float
from psvopt.backends import Backend, Claim
from psvopt.backends.interface import region_of
from psvopt.modeling.problem import Problem, altered
from psvopt.proofs.certificates import Certificate, Status, TreeProof, certificate_of
from psvopt.proofs.integer.checking import check_integer
from psvopt.proofs.integer.trees import Tree
from psvopt.proofs.lp.checking import exact_vectors, lost_digits
from psvopt.solving.attempt import Attempt
from psvopt.solving.caller import Caller, Deadline
from psvopt.solving.integer.incumbent import Incumbent
from psvopt.solving.integer.search import Search
from psvopt.solving.proving import backends_for, prove
from psvopt.solving.recovery import Proof, Remedy

_PROOF_SHARE = 0.25  # of a time limit, which the backend leaves for the proof
_log = logging.getLogger(__name__)


def prove_integer(
    problem: Problem,
    backends: Iterable[Backend],
    time_limit: float | None,
    proof_time: float | None,
    tolerance: float | None,
) -> tuple[list[Attempt], Proof | None]:
    """Backends are asked in turn until one has a point that holds, or says that there is none."""
    seconds = math.inf if proof_time is None else proof_time
    attempts: list[Attempt] = []
    for backend in backends:
        if not attempts:  # loading a solver is not solving
            incumbent = Incumbent(problem, tolerance, deadline := Deadline.after(time_limit))
            asking = Deadline(deadline.at - min(1 + seconds, _PROOF_SHARE * (time_limit or 0)))
        claim = _ask(Caller(backend, asking), incumbent, attempts)
        is_answered = incumbent.point or claim.status == Status.INFEASIBLE
        if is_answered or claim.interrupted or asking.passed():
            break
    start, given = time.perf_counter(), incumbent.point
    proof = _proof(incumbent, deadline.within(0 if claim.interrupted else seconds))
    last = attempts.pop()
    if proof:
        has_held = incumbent.point is given and not last.refusal
        has_held &= last.claim in (proof.certificate.status, Status.UNKNOWN)
        proof = replace(proof, recovery=Remedy.NONE if has_held else Remedy.BRANCHING)
    elif not last.refusal:
        last = replace(last, refusal=lost_digits(problem, Status.INFEASIBLE, tolerance))
    spent = last.check_seconds + time.perf_counter() - start
    recovery = proof.recovery if proof else None
    return [*attempts, replace(last, recovery=recovery, check_seconds=spent, raw=claim)], proof


def _ask(caller: Caller, incumbent: Incumbent, attempts: list[Attempt]) -> Claim:
    problem, refusal, start = incumbent.problem, "", time.perf_counter()
    _log.info("giving %r to %s", problem, caller.backend.name)
    claim = caller.call(caller.backend.solve, problem)
    if claim.x is not None:
        with np.errstate(all="ignore"):
            incumbent.offer(claim.x)
            said, proved = problem.objective(claim.x), nearest_float(incumbent.objective)
            loss = problem.sign * (proved - said) if incumbent.point else np.inf
        if not loss <= 1e-6 * abs(said) + 1e-9:
            refusal = "its point does not hold with whole integers"
            # A switch that is a hair above zero may be wanted on.
            incumbent.offer(np.where(claim.x % 1 < 1e-3, np.ceil(claim.x), claim.x))
    times = caller.seconds, 0.0, time.perf_counter() - start - caller.seconds
    said_by = caller.backend.name, claim.status, claim.message, refusal, None
    attempts.append(Attempt(*said_by, *times, claim.iterations, claim.out_of_time, claim))
    return claim


def _proof(incumbent: Incumbent, deadline: Deadline) -> Proof | None:
    """The strongest that passes. Ctrl-C ends the search, and loses no point."""
    search, first, is_interrupted = None, incumbent.point, True
    with suppress(KeyboardInterrupt):
        if not incumbent.point and (proof := _from_relaxation(incumbent, deadline)):
            return proof
        if seconds := deadline.seconds_left():
            search = Search(incumbent, seconds)
            search.run()
            may_be_unbounded = incumbent.point and not search.finished
            if may_be_unbounded and (proof := _from_relaxation(incumbent, deadline)):
                return proof
        is_interrupted = False
    with suppress(KeyboardInterrupt):
        if search and search.finished and (proof := _from_tree(search, *search.finished)):
            return proof
        if incumbent.nearby and incumbent.point is not first and not is_interrupted:
            return _proof(incumbent, deadline)  # the new point needs other limits to move
    point = incumbent.point
    return _checked(incumbent, TreeProof(Status.FEASIBLE, point)) if point else None


def _from_tree(search: Search, tree: Tree, least: Any) -> Proof | None:
    incumbent, is_complete = search.incumbent, search.is_complete()
    if not incumbent.point:
        return _checked(incumbent, TreeProof(Status.INFEASIBLE, tree=tree)) if is_complete else None
    least = search.best() if least is None else min(least, search.best())
    bound = fraction(incumbent.problem.sign * least + search.offset)
    status = Status.OPTIMAL if is_complete else Status.FEASIBLE
    return _checked(incumbent, TreeProof(status, incumbent.point, bound, tree))


def _from_relaxation(incumbent: Incumbent, deadline: Deadline) -> Proof | None:
    """Where it is infeasible or unbounded. Then any integer point makes the problem unbounded."""
    problem, tolerance, left = incumbent.problem, incumbent.tolerance, incumbent.deadline.remaining
    proof = prove(problem.relaxed(), "auto", left(), tolerance is None, tolerance=tolerance)[1]
    if proof is None or proof.certificate.status == Status.OPTIMAL:
        return None
    if proof.certificate.status == Status.INFEASIBLE:
        return None if incumbent.point else proof
    region = altered(region_of(problem), rounded=None)  # the last check minds that
    backends = backends_for(region, "auto", None, False)
    found = prove_integer(region, backends, left(), deadline.remaining(), None)[1]
    if found is None or found.certificate.status == Status.INFEASIBLE:
        return found and _checked(incumbent, found.certificate)
    x = exact_vectors(region, found.certificate.point)[0]
    ray = exact_vectors(problem, proof.certificate)[1]
    return _checked(incumbent, certificate_of(Status.UNBOUNDED, [x, ray], exact=True))


def _checked(incumbent: Incumbent, certificate: TreeProof | Certificate) -> Proof | None:
    verdict = check_integer(incumbent.problem, certificate, incumbent.tolerance)
    _log.info("checking %s: %s", certificate.status, verdict.reason or "it holds")
    return Proof(certificate, verdict) if verdict else None
