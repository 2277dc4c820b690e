"""Which backends get a problem, and in what order."""

from collections.abc import Iterator

from psvopt.backends import Backend, get_backend
from psvopt.errors import BackendError
from psvopt.modeling.problem import Problem
from psvopt.solving.attempt import Attempt, attempt
from psvopt.solving.caller import Deadline, require_time_limit
from psvopt.solving.recovery import Proof

_FOR_LPS = ("highs", "glop", "simplex", "clarabel")
_FOR_QPS = ("clarabel", "highs")


def prove(
    problem: Problem, backend: str | Backend, time_limit: float | None = None, exact: bool = False
) -> tuple[list[Attempt], Proof | None]:
    """Try the named backend, or for ``auto`` each suitable one, until an answer is proved."""
    require_time_limit(time_limit)
    candidates = _suitable(problem) if backend == "auto" else iter([require_able(backend, problem)])
    attempts: list[Attempt] = []
    deadline = None
    for candidate in candidates:
        deadline = deadline or Deadline.after(time_limit)  # loading a solver is not solving
        record, proof = attempt(problem, candidate, deadline, exact)
        attempts.append(record)
        if proof or deadline.passed():
            return attempts, proof
    if not attempts:
        raise BackendError("no backend that can take this problem is available")
    return attempts, None


def require_able(backend: str | Backend, problem: Problem) -> Backend:
    chosen = get_backend(backend)
    objection = chosen.objection(problem)
    if objection:
        others = " or ".join(repr(other.name) for other in _suitable(problem))
        raise BackendError(
            f"the backend {chosen.name!r} cannot take this problem: {objection}; use {others}"
        )
    return chosen


def _suitable(problem: Problem) -> Iterator[Backend]:
    for name in _FOR_LPS if problem.Q is None else _FOR_QPS:
        try:
            backend = get_backend(name)
        except BackendError:
            continue
        if not backend.objection(problem):
            yield backend
