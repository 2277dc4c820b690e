"""The compiled simplex as a backend."""

import time
from collections.abc import Callable
from threading import Event

import numba
import numpy as np

from psvopt._base.arrays import Floats, slices
from psvopt._base.threads import in_threads
from psvopt._base.version import VERSION
from psvopt.backends.interface import Backend, Claim, Claims, Outcome
from psvopt.backends.simplex import state
from psvopt.backends.simplex.objectives import NOT_STARTED, solve_in_turn
from psvopt.modeling.problem import Problem
from psvopt.proofs.certificates import Status

LARGEST_BASIS = 3_000
_WORK_BETWEEN_PAUSES = 50_000_000  # entries touched: some hundredths of a second
_MOST_OBJECTIVES_A_SHARE = 4096
_WORK_WORTH_A_THREAD = 400_000
_REMEMBERED_BYTES = 2**26


class Simplex(Backend):
    name = "simplex"

    def version(self) -> str:
        return f"{VERSION} (Numba {numba.__version__})"

    def objection(self, problem: Problem) -> str | None:
        if min(problem.shape) > LARGEST_BASIS:
            return (
                f"its dense basis holds up to {LARGEST_BASIS:,} rows or columns, and the problem "
                f"has {problem.shape[0]:,} by {problem.shape[1]:,}"
            )
        return super().objection(problem)

    def solve(self, problem: Problem, time_limit: float | None = None) -> Claim:
        deadline = time.monotonic() + (np.inf if time_limit is None else time_limit)
        s, claims = state.start(state.region_of(problem)), Claims.blank(problem, 1)
        cost = problem.sign * problem.c
        if not _run(s, cost[None], -np.inf, claims, slice(1), lambda: time.monotonic() > deadline):
            return Claim(Status.UNKNOWN, message="time limit")
        status, x, n = Status[Outcome(claims.outcomes[0]).name], claims.points[0], len(cost)
        message = f"{status} after {s.walk.counts[state.STEPS]} steps"
        if status == Status.OPTIMAL:
            duals = problem.sign * _balancing_duals(problem, s.basis, cost)
            return Claim(status, x, duals, message=message)
        if status == Status.UNBOUNDED:
            return Claim(status, x, ray=_ray(problem, s), message=message)
        if status == Status.INFEASIBLE:
            side = s.walk.side.astype(float)
            duals = _balancing_duals(problem, s.basis, side[:n] + problem.A.T @ side[n:])
            return Claim(status, x, multipliers=duals - side[n:], message=message)
        return Claim(status, x, message="step limit")

    def solve_many(
        self, problem: Problem, objectives: Floats, cutoff: float = -np.inf, threads: int = 1
    ) -> Claims:
        region, claims, stop = (
            state.region_of(problem),
            Claims.blank(problem, len(objectives)),
            Event(),
        )
        objectives = np.require(objectives, np.float64, ["C", "W"])

        def solve_share(share: slice) -> None:
            _run(state.start(region), objectives, cutoff, claims, share, stop.is_set)

        # The shares depend on the sizes alone, so the answers do not depend on the threads.
        count = len(objectives)
        parts = 2 * -(-count // (2 * _MOST_OBJECTIVES_A_SHARE))
        if count * len(region.rows.values) < _WORK_WORTH_A_THREAD:
            parts = 1
        in_threads(solve_share, slices(count, max(-(-count // parts), 1)), threads, stop.set)
        return claims


def _run(
    s: state.State,
    objectives: Floats,
    cutoff: float,
    claims: Claims,
    share: slice,
    should_stop: Callable[[], bool],
) -> bool:
    """Solve a share of the objectives, with pauses in which Python sees the clock and Ctrl-C."""
    answers = (
        claims.outcomes[share],
        claims.points[share],
        claims.supports[share],
        claims.duals[share],
    )
    claims.outcomes[share] = NOT_STARTED
    count = len(answers[0])
    # Scoring a vertex costs as much as one row does in a step.
    worthwhile = min(count - 1, 64 + 2 * len(s.walk.value))
    affordable = _REMEMBERED_BYTES // (s.basis.edges.nbytes + 2 * s.basis.weights.nbytes)
    vertices = state.empty_vertices(s, min(worthwhile, affordable))
    while True:
        s.walk.counts[state.WORK] = _WORK_BETWEEN_PAUSES
        if solve_in_turn(s, vertices, objectives[share], float(cutoff), count == 1, *answers):
            return True
        if should_stop():
            return False


def _balancing_duals(problem: Problem, basis: state.Basis, gradient: Floats) -> Floats:
    """The duals of the tight rows that cancel `gradient` in the basic columns."""
    k, duals = basis.size[0], np.zeros(problem.shape[0])
    for _ in range(3):
        left_over = gradient - problem.A.T @ duals
        duals[basis.tight[:k]] += basis.edges[:k, :k] @ left_over[basis.members[:k]]
    return duals


def _ray(problem: Problem, s: state.State) -> Floats:
    """The last edge, refined so that the tight rows keep their course."""
    basis, k, n = s.basis, s.basis.size[0], problem.shape[1]
    ray, course = s.edge.change[:n].copy(), s.edge.change[n + basis.tight[:k]]
    for _ in range(2):
        stray = course - (problem.A @ ray)[basis.tight[:k]]
        ray[basis.members[:k]] += stray @ basis.edges[:k, :k]
    return -np.sign(basis.reduced[s.walk.counts[state.ENTERING]]) * ray
