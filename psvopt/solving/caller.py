"""Calls to one backend under one deadline. Whatever it does, a well-formed claim comes back."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from typing import TypeAlias

import numpy as np

from psvopt._base.arrays import Floats
from psvopt.backends import Backend, Claim
from psvopt.backends.interface import OUT_OF_TIME, cause_of
from psvopt.errors import InputError, UnprovedError
from psvopt.modeling.problem import Problem
from psvopt.proofs.certificates import Status
from psvopt.solving.far_bounds import meets_a_far_bound, without_far_bounds
from psvopt.solving.scaling import Scaling

Solve: TypeAlias = Callable[[Problem, float | None], Claim]
_log = logging.getLogger(__name__)


def require_time_limit(seconds: object, name: str = "time_limit") -> None:
    if seconds is not None and not (isinstance(seconds, Real) and float(seconds) >= 0):
        raise InputError(f"{name} must be a number of seconds from 0, not {seconds!r}")


@dataclass(frozen=True)
class Deadline:
    at: float = np.inf

    @classmethod
    def after(cls, seconds: float | None) -> "Deadline":
        return cls(np.inf if seconds is None else time.monotonic() + seconds)

    def remaining(self) -> float | None:
        return None if self.at == np.inf else self.seconds_left()

    def seconds_left(self) -> float:
        return max(self.at - time.monotonic(), 0.0)

    def within(self, seconds: float | None) -> "Deadline":
        return Deadline(min(self.at, Deadline.after(seconds).at))

    def passed(self) -> bool:
        return time.monotonic() >= self.at

    def require_time(self) -> None:
        if self.passed():
            raise UnprovedError("time ran out")


@dataclass
class Caller:
    backend: Backend
    deadline: Deadline
    patience: float | None = None  # seconds for each call, where other backends wait their turn
    is_exact: bool = False  # the user asked for rationals, so they may take all the time
    has_stalled: bool = False
    seconds: float = 0.0  # spent in the backend so far
    far_bounds_bind: bool = False

    def ask(
        self, problem: Problem, scaling: Scaling | None = None, solve: Solve | None = None
    ) -> Claim:
        """The claim about the scaled problem, in the units of `problem`.

        `solve` stands in for the backend's own method.
        """
        if self.deadline.passed() or self.has_stalled:
            return OUT_OF_TIME
        objection = self.backend.objection(problem)
        if objection:
            return Claim(Status.UNKNOWN, message=objection)
        scaling = scaling or Scaling.of(problem)
        scaled = scaling.apply(problem)
        near = without_far_bounds(scaled)
        claim = self.call(solve or self.backend.solve, near)
        if near is not scaled and meets_a_far_bound(scaled, claim):
            self.far_bounds_bind, scaling = True, Scaling.of(problem, far_bounds_count=True)
            claim = self.call(self.backend.solve, scaling.apply(problem))
        return scaling.undo(claim)

    def call(self, solve: Solve, problem: Problem) -> Claim:
        start, deadline = time.perf_counter(), self.deadline.within(self.patience)
        try:
            claim = well_formed(problem, solve(problem, deadline.remaining()))
        except Exception as error:
            shown = cause_of(error)
            claim = Claim(Status.UNKNOWN, message=f"{type(shown).__name__}: {shown}")
        seconds = time.perf_counter() - start
        self.seconds += seconds
        self.has_stalled = claim.status == Status.UNKNOWN and deadline.passed()
        _log.debug(
            "%s took %.3g s on %d rows and %d columns, scaled, and said: %s",
            *(self.backend.name, seconds, *problem.shape, claim.message or claim.status),
        )
        return claim


def well_formed(problem: Problem, claim: Claim) -> Claim:
    rows, columns = problem.shape
    iterations = getattr(claim, "iterations", None)  # any object with a claim's first fields serves
    bound = getattr(claim, "bound", None)
    return Claim(
        Status(claim.status),
        _vector(claim.x, columns),
        _vector(claim.duals, rows),
        _vector(claim.ray, columns),
        _vector(claim.multipliers, rows),
        str(claim.message),
        None if iterations is None else int(iterations),
        bool(getattr(claim, "out_of_time", False)),
        bound=None if bound is None else float(bound),
        interrupted=bool(getattr(claim, "interrupted", False)),
    )


def _vector(values: Floats | None, size: int) -> Floats | None:
    if values is None and size:
        return None
    vector = np.array([] if values is None else values, dtype=float)
    return vector if vector.shape == (size,) and np.isfinite(vector).all() else None
