"""The compiled simplex as a backend."""

import time
from dataclasses import replace
from threading import Event

import numpy as np

from psvopt._base.arrays import Floats, Ints
from psvopt._base.threads import in_threads
from psvopt._base.version import VERSION
from psvopt._native.simplex import Batch, State
from psvopt.backends.configurable import Configurable
from psvopt.backends.interface import OUT_OF_TIME, Basis, Claim, Claims, Outcome, Session
from psvopt.backends.options import refused_value
from psvopt.backends.simplex.starting import basis_of, carried_over, region_of
from psvopt.modeling.problem import Problem
from psvopt.proofs.certificates import Status

LARGEST_BASIS = 3_000
_WORK_BETWEEN_PAUSES = 50_000_000  # entries touched, until Python sees the clock and Ctrl-C
_MIN_SHARES, _MAX_OBJECTIVES_A_SHARE = 4, 1100
_WORK_WORTH_A_THREAD = 3_000_000  # entries touched, at a step for each column


class Simplex(Configurable):
    name = "simplex"

    def version(self) -> str:
        return VERSION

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
        region, claims, stop = region_of(problem), Claims.blank(problem, len(objectives)), Event()
        objectives = np.ascontiguousarray(objectives, np.float64)

        def solve_share(share: Ints) -> None:
            own = Claims.blank(problem, len(share))
            batch = Batch(State(*region), objectives[share], cutoff, *vars(own).values())
            while not (stop.is_set() or batch.run(_WORK_BETWEEN_PAUSES)):
                pass
            for name, answers in vars(own).items():
                getattr(claims, name)[share] = answers

        # The shares do not depend on the threads, so neither do the answers.
        count, work = len(objectives), objectives.shape[1] * region[0].entries
        most = min(count // _MIN_SHARES + 1, _MAX_OBJECTIVES_A_SHARE)
        most = max(most, _WORK_WORTH_A_THREAD // (work + 1))
        in_threads(solve_share, _shares(objectives, np.arange(count), most), threads, stop.set)
        return claims


class _Session(Session):
    def __init__(self, problem: Problem, max_steps: float, log: bool) -> None:
        self.problem, self.max_steps, self.log = problem, max_steps, log
        self.state = State(*region_of(problem))

    def change(self, problem: Problem, rows: Ints, columns: Ints) -> None:
        self.problem, self.state = problem, carried_over(self.state, problem, rows, columns)

    def basis(self) -> Basis:
        s = self.state
        is_basic = (np.asarray(s.place)[: s.total] >= 0) == (np.arange(s.total) < s.n)
        return np.select([is_basic, np.asarray(s.value) >= s.upper], [0, 1], -1)

    def start_from(self, basis: Basis) -> None:
        s = self.state
        limits = np.where(basis > 0, s.upper, s.lower)
        np.copyto(np.asarray(s.value), limits, where=(basis != 0) & np.isfinite(limits))
        s.install(*(np.flatnonzero(it) for it in (basis[: s.n] == 0, basis[s.n :])))

    def solve(self, time_limit: float | None = None) -> Claim:
        deadline = time.monotonic() + (np.inf if time_limit is None else time_limit)
        problem, s, claims = self.problem, self.state, Claims.blank(self.problem, 1)
        cost, least_work_a_step = problem.sign * problem.c, max(s.total + s.rows.entries, 1)
        batch, s.steps, is_done = Batch(s, cost[None], -np.inf, *vars(claims).values()), 0, False
        while not is_done and s.steps < self.max_steps and time.monotonic() <= deadline:
            allowed = (self.max_steps - s.steps) * least_work_a_step
            is_done = batch.run(min(_WORK_BETWEEN_PAUSES, allowed))
            if self.log:
                objective = f"objective {problem.c @ np.asarray(s.value)[: s.n]:.10g}"
                print(f"simplex: step {s.steps}, {objective}, {s.infeasible} out of bounds")
        if claims.outcomes[0] <= Outcome.UNKNOWN:
            stopped = Claim(Status.UNKNOWN, np.array(s.value)[: s.n], message="step limit")
            is_late = time.monotonic() > deadline
            return replace(OUT_OF_TIME if is_late else stopped, iterations=s.steps)
        status, duals, ray, multipliers = Status[Outcome(claims.outcomes[0]).name], None, None, None
        if status == Status.OPTIMAL:
            duals = problem.sign * _balancing_duals(problem, s, cost)
        elif status == Status.UNBOUNDED:
            ray = _ray(problem, s)
        else:
            side = np.array(s.side, float)
            gradient = side[: s.n] + problem.A.T @ side[s.n :]
            multipliers = _balancing_duals(problem, s, gradient) - side[s.n :]
        message = f"{status} after {s.steps} steps"
        return Claim(status, claims.points[0], duals, ray, multipliers, message, s.steps)


def _shares(objectives: Floats, chosen: Ints, most: int) -> list[Ints]:
    """The leaves of a k-d tree: like objectives end on near vertices, from which others start."""
    if len(chosen) <= most:
        return [chosen]
    widest = objectives[chosen[:: len(chosen) // 200 + 1]].var(axis=0).argmax()
    halves = np.array_split(chosen[np.argsort(objectives[chosen, widest], kind="stable")], 2)
    return [share for half in halves for share in _shares(objectives, np.sort(half), most)]


def _balancing_duals(problem: Problem, s: State, gradient: Floats) -> Floats:
    """The duals of the tight rows that cancel `gradient` in the basic columns."""
    (inverse, tight, basic), duals = basis_of(s), np.zeros(problem.shape[0])
    rows, own = problem.A[tight].T, inverse @ gradient[basic]
    for _ in range(2):
        own += inverse @ (gradient - rows @ own)[basic]
    duals[tight] = own
    return duals


def _ray(problem: Problem, s: State) -> Floats:
    """The last edge, refined so that the tight rows keep their course."""
    (inverse, tight, basic), change = basis_of(s), np.array(s.change)
    ray, course = change[: s.n], change[s.n + tight]
    for _ in range(2):
        ray[basic] += (course - (problem.A @ ray)[tight]) @ inverse
    return -ray if s.reduced[s.entering] > 0 else ray
