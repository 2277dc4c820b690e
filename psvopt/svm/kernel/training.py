"""Training an SVM with a kernel, until the checker accepts its gap on all rows."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from psvopt._base.arrays import Ints, Matrix, dense
from psvopt.backends import Backend
from psvopt.data.kernels import Kernel
from psvopt.data.sampling import first_rows
from psvopt.errors import UnprovedError
from psvopt.proofs.margins.gaps import Gap, measure
from psvopt.proofs.margins.machine import Machine, Penalties
from psvopt.solving.caller import Deadline
from psvopt.svm.intercepts import best_intercept
from psvopt.svm.kernel.band import keeps_matrix
from psvopt.svm.kernel.dual import Dual, Memory
from psvopt.svm.kernel.search import REACH, Search
from psvopt.svm.kernel.subproblem import Subproblem
from psvopt.svm.quadratic import solve_by_backend

_ACCURACY = 1e-3  # of a margin: however small the gap, the model is as exact as that of `SVC`
_ALL_DIGITS = 1e-9
_FEW_ROWS, _FEW_VECTORS = 5000, 400  # with no more than these, all digits cost next to nothing
_FIRST_QP_ROWS = 150
_HARD_PENALTIES = (1e3, 1e6, 1e9, 1e11)  # for rows of length 1; beyond them rounding takes over
_NEAREST_OUTSIDE = 400  # rows that join the first band after an earlier model
_MOST_CHECKS = 8


def train(
    X: Matrix,
    signs: Ints,
    penalties: Penalties,
    kernel: Kernel,
    *,
    tol: float,
    start: Machine | None = None,
    backend: str | Backend = "auto",
    deadline: Deadline,
    threads: int = 1,
    progress: Callable[[float], object] = lambda share: None,
    polishes: bool = False,
    memory: Memory | None = None,
) -> Machine:
    """Solve (26) to a relative gap of `tol`, or (8) if there are no penalties.

    `progress` is called with the share of the gap's digits that have been gained. If it
    `polishes`, a small problem is solved to all digits, whatever `tol` is.
    """

    def pulse() -> None:
        if deadline.passed():
            raise UnprovedError("time ran out")
        progress(min(math.log(max(dual.relative_gap, tol)) / math.log(tol), 1.0))

    dual = Dual(kernel, X, signs, _at_zero(signs, penalties), tol, threads, pulse, memory)
    pulse()
    if backend == "auto":
        machine = _searched(dual, penalties, tol, start, polishes)
    else:
        machine = _by_backend(dual, penalties, tol, backend, deadline)
    kernel.require_valid_on(machine.vectors)  # the earlier test may have missed these rows
    return machine


def _at_zero(signs: Ints, penalties: Penalties) -> Subproblem:
    slopes = signs.astype(float)
    ends = slopes if penalties is None else slopes * penalties
    return Subproblem(np.zeros(len(signs)), np.minimum(ends, 0), np.maximum(ends, 0), slopes)


def _searched(
    dual: Dual, penalties: Penalties, tol: float, start: Machine | None, polishes: bool
) -> Machine:
    accuracy = _ALL_DIGITS if penalties is None else max(_ACCURACY, min(10 * tol, 0.1))
    rows = None
    if penalties is None:
        _widen_until_hard(dual)
    elif start is not None:
        rows = _resume(dual, start)
    aim, least = tol / 2, math.inf
    for attempt in range(_MOST_CHECKS):
        Search(dual, accuracy, aim, is_close=attempt > 0).run(rows)
        is_small = (
            len(dual.signs) <= _FEW_ROWS and np.count_nonzero(dual.state.values) <= _FEW_VECTORS
        )
        if polishes and is_small:
            Search(dual, min(accuracy, _ALL_DIGITS), aim, is_close=True).run()
        machine, gap = _checked(dual, penalties)
        if gap.verdict(tol):
            if dual.memory and gap.scores is not None:
                dual.memory.sums = gap.scores - machine.intercept
            return machine
        if not gap.relative < least and attempt > 1:
            break
        accuracy, aim, least, rows = accuracy / 10, aim / 4, gap.relative / 2, None
    raise dual.failure(gap.verdict(tol).reason, gap.rounding)


def _widen_until_hard(dual: Dual) -> None:
    """The soft margin is the hard one once no multiplier reaches its penalty."""
    for penalty in _HARD_PENALTIES:
        bounds = _at_zero(dual.signs, penalty / (float(np.mean(dual.lengths**2)) or 1.0))
        dual.state = dual.state._replace(low=bounds.low, high=bounds.high)
        Search(dual, _ACCURACY, np.inf).run()
        dual.refresh()
        # The multipliers will have to grow by at least their sum over the normal's square.
        values = dual.state.values
        square = abs(values @ (dual.signs - dual.state.slopes))
        if not abs(values).sum() * dual.allowance() < dual.tol * square:
            break
        if dual.state.status().is_hard:
            return
    raise UnprovedError(
        f"with {dual.kernel.title} there is no margin, or it is too narrow for floats"
    )


def _resume(dual: Dual, start: Machine) -> Ints | None:
    """Go on from an earlier model's multipliers, and return the rows near or inside its margin.

    They are scaled with the penalties, so that those at their bounds stay there.
    """
    state, known = dual.state, start.support < len(dual.signs)
    values = np.bincount(start.support[known], start.coefficients[known], len(dual.signs))
    support = np.flatnonzero(values * dual.signs > 0)  # a fold may have had a row twice
    values = values[support]
    totals = values[values > 0].sum(), -values[values < 0].sum()
    if not min(totals) > 0:
        return None
    if abs(totals[0] - totals[1]) > 1e-12 * totals[0]:  # the rows are not the same
        values = values * min(totals) / np.where(values > 0, *totals)
    scores, noise = dual.memory.sums if dual.memory else None, 0.0
    if scores is None:
        scores, noise = dual.scores(dual.X, support, values, _ACCURACY)
    margins, ends = dual.signs * (scores + start.intercept), (state.low + state.high)[support]
    scale = float((ends / values).min())
    if margins[support].min() > 1 - REACH:  # none was at its bound
        scale = min(scale, 1.0)
    state.values[support] = np.where(scale * values / ends > 1 - 1e-14, ends, scale * values)
    state.slopes[:], dual.noise = dual.signs - scale * scores, scale * noise
    if keeps_matrix(dual):
        return np.arange(len(margins))
    count = min(int(np.count_nonzero(margins < 1)) * 5 // 4 + _NEAREST_OUTSIDE, len(margins) - 1)
    return np.flatnonzero((margins <= np.partition(margins, count)[count]) | (state.values != 0))


def _checked(dual: Dual, penalties: Penalties) -> tuple[Machine, Gap]:
    """The model of the dual's values. The check's own scores then serve as exact slopes."""
    state, signs, stretch = dual.state, dual.signs, 1.0
    status = state.status()
    is_hard = penalties is None or status.is_hard
    if is_hard:
        near = np.flatnonzero(state.excesses(status.intercept) > -REACH)
        state.slopes[near] = dual.exact_slopes(near)
    sums = signs - state.slopes
    intercept = best_intercept(sums, signs, None if is_hard else penalties)
    if is_hard:  # a huge penalty would magnify the least shortfall of a margin
        least = (signs * (sums + intercept)).min()
        least -= 0 if penalties is None else dual.allowance()
        stretch = 1 / float(np.clip(least, 0.75, 1))
    support, origin = np.flatnonzero(state.values), np.zeros(dual.X.shape[1])
    vectors, coefficients = dual.X[support], stretch * state.values[support]
    machine = Machine(dual.kernel, support, origin, vectors, coefficients, stretch * intercept)
    gap = measure(replace(machine, kernel=dual.watched), dual.X, signs, penalties, dual.threads)
    if gap.scores is not None:
        state.slopes[:], dual.noise = signs - (gap.scores / stretch - intercept), 0.0
    return gap.stamped(machine), gap


def _by_backend(
    dual: Dual, penalties: Penalties, tol: float, backend: str | Backend, deadline: Deadline
) -> Machine:
    """The QP is dense, so it starts from our own guess at the support vectors."""
    rows = first_rows(dual.signs, _FIRST_QP_ROWS, np.random.default_rng(0))
    if len(rows) < len(dual.signs):
        with suppress(UnprovedError):
            rows = _searched(dual, penalties, tol, None, True).support
    found = solve_by_backend(
        dense(dual.X), dual.signs, penalties, dual.kernel, rows, backend, deadline
    )
    dual.state = state = _at_zero(
        dual.signs, np.finfo(float).max if penalties is None else penalties
    )
    state.values[found.support] = found.coefficients
    np.clip(state.values, state.low, state.high, out=state.values)
    dual.refresh()
    machine, gap = _checked(dual, penalties)
    if not gap.verdict(tol):
        raise dual.failure(gap.verdict(tol).reason, gap.rounding)
    return machine
