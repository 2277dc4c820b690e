"""The compiled simplex as a backend."""

import time
from collections.abc import Callable
from dataclasses import replace
from threading import Event

import numba
import numpy as np

from psvopt._base.arrays import Floats, Ints, slices
from psvopt._base.threads import in_threads
from psvopt._base.version import VERSION
from psvopt.backends.configurable import Configurable
from psvopt.backends.interface import OUT_OF_TIME, Claim, Claims, Outcome, Session
from psvopt.backends.options import refused_value
from psvopt.backends.simplex import state
from psvopt.backends.simplex.objectives import NOT_STARTED, solve_in_turn
from psvopt.backends.simplex.restarting import carried_over
from psvopt.modeling.problem import Problem
from psvopt.proofs.certificates import Status

LARGEST_BASIS = 3_000
_WORK_BETWEEN_PAUSES = 50_000_000  # entries touched: some hundredths of a second
_MOST_OBJECTIVES_A_SHARE = 4096
_WORK_WORTH_A_THREAD = 400_000
_REMEMBERED_BYTES = 2**26


class Simplex(Configurable):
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

    def option_names(self) -> list[str]:
        return ["iteration_limit"]

    def check_options(self) -> None:
        for name, value in self.options.items():
            if type(value) is not int or value < 0:
                raise refused_value(self.name, name, value, "it needs a whole number from 0")

    def solve(self, problem: Problem, time_limit: float | None = None) -> Claim:
        return self.open_session(problem).solve(time_limit)

    def open_session(self, problem: Problem) -> Session:
        return _Session(problem, self.options.get("iteration_limit", np.inf), self.log)

    def solve_many(
        self, problem: Problem, objectives: Floats, cutoff: float = -np.inf, threads: int = 1
    ) -> Claims:
        region, claims, stop = (
            state.region_of(problem),
            Claims.blank(problem, len(objectives)),
            Event(),
        )
        objectives = np.require(objectives, np.float64, ["C", "W"])

        def work_allowed() -> float:
            return 0 if stop.is_set() else _WORK_BETWEEN_PAUSES

        def solve_share(share: slice) -> None:
            _run(state.start(region), objectives, cutoff, claims, share, work_allowed)

        # The shares depend on the sizes alone, so the answers do not depend on the threads.
        count = len(objectives)
        parts = 2 * -(-count // (2 * _MOST_OBJECTIVES_A_SHARE))
        if count * len(region.rows.values) < _WORK_WORTH_A_THREAD:
            parts = 1
        in_threads(solve_share, slices(count, max(-(-count // parts), 1)), threads, stop.set)
        return claims


class _Session(Session):
    def __init__(self, problem: Problem, most_steps: float, log: bool) -> None:
        self.problem, self.most_steps, self.log = problem, most_steps, log
        self.state = state.start(state.region_of(problem))

    def change(self, problem: Problem, rows: Ints, columns: Ints) -> None:
        self.problem, self.state = problem, carried_over(self.state, problem, rows, columns)

    def solve(self, time_limit: float | None = None) -> Claim:
        deadline = time.monotonic() + (np.inf if time_limit is None else time_limit)
        problem, s, claims = self.problem, self.state, Claims.blank(self.problem, 1)
        cost, counts = problem.sign * problem.c, s.walk.counts
        least_work_a_step = max(len(s.walk.value) + len(s.region.rows.values), 1)
        counts[state.STEPS] = 0

        def work_allowed() -> float:
            if counts[state.STEPS]:
                self._report()
            if time.monotonic() > deadline:
                return 0
            steps_left = self.most_steps - counts[state.STEPS]
            return min(_WORK_BETWEEN_PAUSES, steps_left * least_work_a_step)

        _run(s, cost[None], -np.inf, claims, slice(1), work_allowed)
        self._report()
        steps, n = int(counts[state.STEPS]), len(cost)
        if claims.outcomes[0] <= Outcome.UNKNOWN:
            is_late = time.monotonic() > deadline
            stopped = Claim(Status.UNKNOWN, s.walk.value[:n].copy(), message="step limit")
            return replace(OUT_OF_TIME if is_late else stopped, iterations=steps)
        status, duals, ray, multipliers = Status[Outcome(claims.outcomes[0]).name], None, None, None
        if status == Status.OPTIMAL:
            duals = problem.sign * _balancing_duals(problem, s.basis, cost)
        elif status == Status.UNBOUNDED:
            ray = _ray(problem, s)
        else:
            side = s.walk.side.astype(float)
            gradient = side[:n] + problem.A.T @ side[n:]
            multipliers = _balancing_duals(problem, s.basis, gradient) - side[n:]
        message = f"{status} after {steps} steps"
        return Claim(status, claims.points[0], duals, ray, multipliers, message, steps)

    def _report(self) -> None:
        if self.log:
            walk, c = self.state.walk, self.problem.c
            steps, outside = walk.counts[[state.STEPS, state.INFEASIBLE_VARIABLES]]
            objective = c @ walk.value[: len(c)]
            print(f"simplex: step {steps}, objective {objective:.10g}, {outside} out of bounds")


def _run(
    s: state.State,
    objectives: Floats,
    cutoff: float,
    claims: Claims,
    share: slice,
    work_allowed: Callable[[], float],
) -> None:
    """Solve a share of the objectives, with pauses in which Python sees the clock and Ctrl-C.

    Before each stretch, `work_allowed` says how long it may be. Zero ends the run.
    """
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
    while work := work_allowed():
        s.walk.counts[state.WORK] = work
        if solve_in_turn(s, vertices, objectives[share], float(cutoff), count == 1, *answers):
            return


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
