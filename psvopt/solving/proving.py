"""Which backends get a problem, and in what order."""

import logging
import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from psvopt.backends import Backend, get_backend
from psvopt.backends.options import Options, require_options
from psvopt.backends.registry import FOR_BATCHES
from psvopt.errors import BackendError
from psvopt.modeling.problem import Problem, require_continuous
from psvopt.proofs.lp.checking import allowed_moves
from psvopt.solving.attempt import Attempt, Shortcut, attempt
from psvopt.solving.caller import Caller, Deadline
from psvopt.solving.recovery import Proof
from psvopt.solving.row_generation import claim_from_subsets, is_tall

_FOR_LPS = ("highs", "glop", "simplex", "clarabel")
_FOR_QPS = ("clarabel", "highs")
_FOR_INTEGERS = ("highs", "scip")
# A first turn is some ten times what the hardest public models take for their size.
_FIRST_SECONDS, _SECONDS_A_STEP = 3.0, 5e-7
_MAX_SHARE = 0.75  # of the time that is left
_log = logging.getLogger(__name__)


class Candidate(NamedTuple):
    backend: Backend
    shortcut: Shortcut | None = None


def prove(
    problem: Problem,
    backend: str | Backend,
    time_limit: float | None = None,
    exact: bool = False,
    tolerance: float | None = None,
) -> tuple[list[Attempt], Proof | None]:
    """Try the named backend, or for ``auto`` each suitable one, until an answer is proved."""
    candidates, allowed = candidates_for(problem, backend), allowed_moves(problem, exact, tolerance)
    return first_proof(problem, candidates, time_limit, allowed, backend == "auto")


def candidates_for(
    problem: Problem, backend: str | Backend, options: Options | None = None, log: bool = False
) -> Iterator[Candidate]:
    """For ``auto``, the own simplex gets a tall LP first, and solves it on subsets of the rows."""
    preferred = [FOR_BATCHES] if backend == "auto" and is_tall(problem) else []
    for it in backends_for(problem, backend, options, log, preferred):
        yield Candidate(it, claim_from_subsets if preferred and it.name in preferred else None)


def first_proof(
    problem: Problem,
    candidates: Iterable[Candidate],
    time_limit: float | None,
    tolerance: float | None,
    take_turns: bool,
) -> tuple[list[Attempt], Proof | None]:
    """Where backends `take_turns`, one that stalls gets more time only after the others."""
    require_continuous(problem, "the proof of an LP")
    attempts: list[Attempt] = []
    deadline = proof = None
    stalled: list[Candidate] = []
    patience = _FIRST_SECONDS + _SECONDS_A_STEP * _work(problem)
    for candidate in chain(candidates, stalled):
        deadline = deadline or Deadline.after(time_limit)  # loading a solver is not solving
        turn = patience * 4 ** stalled.count(candidate)
        turn = min(turn, _MAX_SHARE * (deadline.remaining() or math.inf))
        caller = Caller(
            candidate.backend, deadline, turn if take_turns else None, tolerance is None
        )
        _log.info("giving %r to %s", problem, candidate.backend.name)
        record, proof = attempt(problem, caller, tolerance, candidate.shortcut)
        _log.info("%s", record)
        attempts.append(record)
        if proof or deadline.passed():
            break
        if caller.has_stalled:
            stalled.append(candidate)
    return attempts, proof


def _work(problem: Problem) -> float:
    """The entries times the size of a basis."""
    if problem.Q is None:
        return float(problem.A.size * min(problem.shape))
    return float((problem.A.size + problem.Q.size) * problem.shape[1])


def backends_for(
    problem: Problem,
    backend: str | Backend,
    options: Options | None,
    log: bool,
    preferred: Sequence[str] = (),
) -> Iterator[Backend]:
    """At least one. For ``auto``, those that take both the problem and the options."""
    if options is not None:
        require_options(options)
    if problem.has_integers and problem.Q is not None:
        raise BackendError("no backend takes integer variables together with a quadratic objective")
    is_auto = backend == "auto"
    able = _suitable(problem, preferred) if is_auto else [require_able(backend, problem)]
    refusals, found = [], False
    for candidate in able:
        try:
            chosen = candidate.with_options(options or {}, log) if options or log else candidate
        except BackendError as refusal:
            if not is_auto:
                raise
            refusals.append(f"\n  {refusal}")
        else:
            found = True
            yield chosen
    if refusals and not found:
        raise BackendError(f"no backend that 'auto' tries takes these options:{''.join(refusals)}")
    if not found:
        raise BackendError("no backend that can take this problem is available")


def require_able(backend: str | Backend, problem: Problem) -> Backend:
    chosen = get_backend(backend)
    objection = chosen.objection(problem)
    if objection:
        others = " or ".join(repr(other.name) for other in _suitable(problem))
        raise BackendError(
            f"the backend {chosen.name!r} cannot take this problem: {objection}; use {others}"
        )
    return chosen


def _suitable(problem: Problem, preferred: Sequence[str] = ()) -> Iterator[Backend]:
    continuous = _FOR_LPS if problem.Q is None else _FOR_QPS
    for name in dict.fromkeys(_FOR_INTEGERS if problem.has_integers else [*preferred, *continuous]):
        try:
            backend = get_backend(name)
        except BackendError:
            continue
        if not backend.objection(problem):
            yield backend
