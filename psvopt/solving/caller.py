"""Calls to one backend under one deadline. Whatever it does, a well-formed claim comes back."""

import time
from dataclasses import dataclass, field
from numbers import Real

import numpy as np

from psvopt._base.arrays import Floats
from psvopt.backends import Backend, Claim
from psvopt.errors import InputError
from psvopt.modeling.problem import Problem
from psvopt.proofs.certificates import Status
from psvopt.solving.scaling import Scaling


def require_time_limit(seconds: object) -> None:
    if seconds is not None and not (isinstance(seconds, Real) and float(seconds) >= 0):
        raise InputError(f"time_limit must be a number of seconds from 0, not {seconds!r}")


@dataclass(frozen=True)
class Deadline:
    at: float = np.inf

    @classmethod
    def after(cls, seconds: float | None) -> "Deadline":
        return cls(np.inf if seconds is None else time.monotonic() + seconds)

    def remaining(self) -> float | None:
        return None if self.at == np.inf else max(self.at - time.monotonic(), 0.0)

    def passed(self) -> bool:
        return time.monotonic() >= self.at


@dataclass
class Caller:
    backend: Backend
    deadline: Deadline
    seconds: list[float] = field(default_factory=list)  # spent in the backend, call by call

    def ask(self, problem: Problem, scaling: Scaling | None = None) -> Claim:
        """The backend's claim about the scaled problem, in the units of `problem`."""
        if self.deadline.passed():
            return Claim(Status.UNKNOWN, message="time limit")
        objection = self.backend.objection(problem)
        if objection:
            return Claim(Status.UNKNOWN, message=objection)
        scaling = scaling or Scaling.of(problem)
        scaled, start = scaling.apply(problem), time.perf_counter()
        try:
            claim = _well_formed(problem, self.backend.solve(scaled, self.deadline.remaining()))
        except Exception as error:
            cause = error.__context__ if isinstance(error, AttributeError) else None
            shown = cause or error  # OR-Tools can raise an AttributeError on top of the real error
            claim = Claim(Status.UNKNOWN, message=f"{type(shown).__name__}: {shown}")
        self.seconds.append(time.perf_counter() - start)
        return scaling.undo(claim)


def _well_formed(problem: Problem, claim: Claim) -> Claim:
    rows, columns = problem.shape
    return Claim(
        Status(claim.status),
        _vector(claim.x, columns),
        _vector(claim.duals, rows),
        _vector(claim.ray, columns),
        _vector(claim.multipliers, rows),
        str(claim.message),
    )


def _vector(values: Floats | None, size: int) -> Floats | None:
    vector = np.array([] if values is None else values, dtype=float)
    return vector if vector.shape == (size,) and np.isfinite(vector).all() else None
