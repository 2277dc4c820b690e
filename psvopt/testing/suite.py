"""The checks. Each calls the backend itself, since `solve` would mend or hide its faults."""

import io
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import partial
from itertools import product
from numbers import Integral

import numpy as np

from psvopt.backends import Backend, Claims, Configurable, Outcome, get_backend, residuals
from psvopt.errors import BackendError
from psvopt.proofs.certificates import Status
from psvopt.testing import problems
from psvopt.testing.judging import TOLERANCE, judge, require, require_feasible, require_optimum
from psvopt.testing.problems import Change, Known

_NO_OPTION = "no_solver_has_this_option"


@dataclass(frozen=True, repr=False)
class Check:
    """Call it with a backend. It raises an `AssertionError` that says what is wrong."""

    name: str
    _run: Callable[[Backend, bool], None]

    def __call__(self, backend: str | Backend, *, rays: bool = True) -> None:
        self._run(get_backend(backend), rays)

    def __repr__(self) -> str:
        return self.name


def check_backend(backend: str | Backend, *, rays: bool = True) -> None:
    """Run every check of the conformance suite on a backend.

    Parameters
    ----------
    backend : str or Backend
        It is called directly, with no scaling and no recovery.
    rays : bool
        False declares that the solver may give no ray and no Farkas multipliers. Any that it does
        give are still judged.

    Raises
    ------
    AssertionError
        It lists every check that fails.

    Examples
    --------
    >>> psvopt.testing.check_backend("highs")
    """
    chosen, failures = get_backend(backend), []
    for check in CHECKS:
        try:
            check(chosen, rays=rays)
        except AssertionError as error:
            failures.append(f"{check.name}: {error}")
        except Exception as error:
            failures.append(f"{check.name}: it raised {type(error).__name__}: {error}")
    heading = f"{len(failures)} of {len(CHECKS)} checks failed:"
    require(not failures, "\n  ".join([heading, *failures]))


def _identity(backend: Backend, rays: bool) -> None:
    for what, text in (("name", getattr(backend, "name", None)), ("version", backend.version())):
        require(isinstance(text, str) and text, f"its {what} must be some text, not {text!r}")


def _solve(known: Known, backend: Backend, rays: bool) -> None:
    objection = backend.objection(known.problem)
    if known.problem.Q is not None and not backend.solves_qps:
        require(objection, "solves_qps is false, but it has no objection to a QP")
        return
    if known.problem.has_integers and not backend.solves_integers:
        return
    require(not objection, f"it refused a small problem: {objection}")
    judge(backend.solve(known.problem), known, rays)


def _ample_time(backend: Backend, rays: bool) -> None:
    _, known = next(problems.known_problems())
    judge(backend.solve(known.problem, 60.5), known, rays)


def _no_time(backend: Backend, rays: bool) -> None:
    """Running out of time is no error, and no ground for a claim."""
    problem = problems.slow_problem()
    claim = backend.solve(problem, 1e-6)
    if claim.status == Status.UNKNOWN:
        return
    require(claim.status == Status.OPTIMAL, f"out of time, it claimed {claim.status}")
    if claim.x is None or claim.duals is None:
        raise AssertionError("out of time, it claimed optimal without x and duals")
    require_feasible(problem, np.asarray(claim.x))
    errors = residuals.of_duals(problem, np.asarray(claim.x), np.asarray(claim.duals))
    require(max(errors) < TOLERANCE, "out of time, it called a lesser point optimal")


def _incumbent(backend: Backend, rays: bool) -> None:
    """The best point so far must outlive a time limit."""
    if not backend.solves_integers:
        return
    problem = problems.market_split()
    claim = backend.solve(problem, 0.5)
    require(claim.status == Status.UNKNOWN, f"out of time, it claimed {claim.status}")
    require(claim.x is not None, "out of time, it gave no point")
    x = np.asarray(claim.x)
    require_feasible(problem, x)
    is_bound = claim.bound is None or claim.bound <= problem.objective(x)
    require(is_bound, f"its own point beats its bound, {claim.bound}")


def _batch(maximize: bool, offset: float, cutoff: float, backend: Backend, rays: bool) -> None:
    region, objectives, answers = problems.open_polygon(maximize, offset)
    claims = backend.solve_many(region, objectives.copy(), cutoff, 2)
    require(len(claims.outcomes) == len(answers), "it must give one outcome for each objective")
    for q, (costs, known) in enumerate(zip(objectives, answers, strict=True)):
        outcome, point = Outcome(claims.outcomes[q]), claims.points[q]
        about = f"minimising {costs} ended as {outcome.name}"
        if outcome == Outcome.CUTOFF:
            require(costs @ point <= cutoff + TOLERANCE, f"{about}, above the cutoff {cutoff}")
            require_feasible(region, point)
            continue
        require(outcome.name == known.status.name, f"{about}, but it is {known.status}")
        if outcome == Outcome.OPTIMAL:
            require_optimum(point, _dense_duals(claims, q, region.shape[0]), known)


def _dense_duals(claims: Claims, q: int, rows: int) -> np.ndarray:
    used = claims.supports[q] >= 0
    require(not claims.duals[q][~used].any(), "an unused place of duals must hold 0")
    return np.bincount(claims.supports[q][used], claims.duals[q][used], rows)


def _infeasible_batch(backend: Backend, rays: bool) -> None:
    region = dict(problems.known_problems())["infeasible-min"].problem
    claims = backend.solve_many(region, np.array([[1.0, 2.0], [3.0, 1.0]]))
    said = [Outcome(outcome).name for outcome in claims.outcomes]
    require(said == ["INFEASIBLE"] * 2, f"the region is empty, but the outcomes are {said}")


def _empty_batch(backend: Backend, rays: bool) -> None:
    region, objectives, _ = problems.open_polygon(False, 0.0)
    claims = backend.solve_many(region, objectives[:0])
    require(claims.points.shape == (0, 2), "no objectives must give no points")


def _unknown_option(backend: Backend, rays: bool) -> None:
    if isinstance(backend, Configurable):
        names = backend.option_names()
        require(all(isinstance(name, str) for name in names), "option_names must give text")
    try:
        backend.with_options({_NO_OPTION: 1})
    except BackendError as error:
        require(_NO_OPTION in str(error), f"its refusal does not name the option: {error}")
    else:
        raise AssertionError("it accepted an option that it cannot have")


def _logged(backend: Backend, rays: bool) -> None:
    _, known = next(problems.known_problems())
    logged = backend.with_options({}, log=True)
    require(isinstance(logged, Backend), f"with_options must return a Backend, not {logged!r}")
    with redirect_stdout(io.StringIO()) as output:
        claim = logged.solve(known.problem)
    judge(claim, known, rays)
    if logged is not backend and output.getvalue():
        with redirect_stdout(io.StringIO()) as output:
            backend.solve(known.problem)
        require(not output.getvalue(), "with_options turned on the log of the backend itself")


def _counted(backend: Backend, rays: bool) -> None:
    claim = backend.solve(problems.slow_problem())
    count = claim.iterations
    is_count = count is None or (isinstance(count, Integral) and count > 0)
    require(is_count, f"iterations should be None or a count above 0, not {count!r}")
    require(not claim.out_of_time, "it had no time limit, but says that it ran out of time")


def _session(change: Change, backend: Backend, rays: bool) -> None:
    session = backend.open_session(change.before)
    if session is None:
        return  # each version is then given to `solve`, which the other checks judge
    session.solve()
    session.change(change.after.problem, change.rows, change.columns)
    for _ in range(2):
        judge(session.solve(60.5), change.after, rays)


def _checks() -> Iterator[Check]:
    yield Check("identity", _identity)
    for name, known in problems.known_problems():
        yield Check(name, partial(_solve, known))
    yield Check("time-limit-ample", _ample_time)
    yield Check("time-limit-spent", _no_time)
    yield Check("time-limit-integer", _incumbent)
    for maximize, offset in product((False, True), (0.0, -1000.5)):
        name = f"many-{'max' if maximize else 'min'}{'-constant' if offset else ''}"
        yield Check(name, partial(_batch, maximize, offset, -np.inf))
        yield Check(f"{name}-cutoff", partial(_batch, maximize, offset, 3.0))
    yield Check("many-infeasible", _infeasible_batch)
    yield Check("many-none", _empty_batch)
    yield Check("option-unknown", _unknown_option)
    yield Check("log", _logged)
    yield Check("iterations", _counted)
    for name, change in problems.changes():
        yield Check(f"session-{name}", partial(_session, change))


CHECKS = tuple(_checks())
