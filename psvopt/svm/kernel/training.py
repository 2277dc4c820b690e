"""Training an SVM with a kernel, until the checker accepts its gap on all rows."""

import math
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from psvopt._base.arrays import Floats, Ints, dense
from psvopt.backends import Backend
from psvopt.data.sampling import first_rows
from psvopt.errors import UnprovedError
from psvopt.proofs.margins.dual import Dual
from psvopt.proofs.margins.gaps import Gap, measure
from psvopt.proofs.margins.machine import Machine
from psvopt.svm.intercepts import best_intercept
from psvopt.svm.kernel.dual import KernelDual, middle_and_unit
from psvopt.svm.kernel.shrinking import REACH, Search
from psvopt.svm.quadratic import solve_by_backend

_ACCURACY = 1e-3  # of a margin: however small the gap, the model is as exact as that of `SVC`
_ALL_DIGITS = 1e-9
_FEW_ROWS, _FEW_VECTORS = 5000, 400  # with no more than these, all digits cost next to nothing
_FIRST_QP_ROWS = 150
_HARD_PENALTIES = (1e3, 1e6, 1e9, 1e11)  # for rows of length 1; beyond them rounding takes over
_PROBE_ROWS = 400
_NEAREST_OUTSIDE = 400  # rows that join the first band after an earlier model
_MAX_CHECKS = 8


def train(
    dual: KernelDual, start: Machine | None, backend: str | Backend, polishes: bool
) -> Machine:
    """If it `polishes`, a small problem is solved to all digits, whatever the tolerance is."""
    dual.pulse()
    machine = _searched(dual, start, polishes) if backend == "auto" else _by_backend(dual, backend)
    if len(machine.support):
        dual.kernel.require_valid_on(machine.vectors)  # the first test may have missed them
    return machine


def accuracies(problem: Dual, tol: float) -> tuple[float, float]:
    """The violation to end with, and that of a problem which is solved to all digits."""
    unit = middle_and_unit(problem)[1]
    share = _ALL_DIGITS if problem.penalties is None else max(_ACCURACY, min(10 * tol, 0.1))
    return share * min(unit, 1), min(_ALL_DIGITS * unit, share)


def first_values(problem: Dual) -> Floats:
    """The first rows take up the total."""
    ends = np.where(problem.signs * problem.total > 0, problem.costs(), 0)
    shares = (abs(problem.total) - (np.cumsum(ends) - ends)).clip(0, ends)
    return np.asarray(np.sign(problem.total) * shares)


def _searched(dual: KernelDual, start: Machine | None, polishes: bool) -> Machine:
    tol, problem, rows = dual.tol, dual.problem, None
    accuracy, polished = accuracies(problem, tol)
    if problem.penalties is None:
        _widen_until_hard(dual)
    elif problem.total:
        _start_outside(dual)
    elif start is not None:
        rows = _resume(dual, start)
    aim, least = tol / 2, math.inf
    for attempt in range(_MAX_CHECKS):
        Search(dual, accuracy, aim, is_close=attempt > 0).run(rows)
        is_small = len(dual.p) <= _FEW_ROWS and np.count_nonzero(dual.state.values) <= _FEW_VECTORS
        if polishes and is_small:
            Search(dual, min(accuracy, polished), aim, is_close=True).run()
        machine, gap = _checked(dual)
        if gap.verdict(tol):
            if dual.memory and gap.scores is not None:
                dual.memory.sums = gap.scores - machine.intercept
            return machine
        if not gap.relative < least and attempt > 1:
            break
        accuracy, aim, least, rows = accuracy / 10, aim / 4, gap.relative / 2, None
    raise dual.failure(gap.verdict(tol).reason, gap.rounding)


def _start_outside(dual: KernelDual) -> None:
    """The rows that are least like a sample take up the total, since they are likely to keep it."""
    problem, state, entries = dual.problem, dual.state, np.arange(len(dual.p))
    sample = entries[:: len(entries) // _PROBE_ROWS + 1]
    order = np.argsort(dual.scores(entries, sample, np.ones(len(sample)), np.inf)[0])
    state.values[order] = first_values(problem.on(order)._replace(total=problem.total))
    support = np.flatnonzero(state.values)
    scores, dual.noise = dual.scores(entries, support, state.values[support], _ACCURACY)
    state.slopes[:] -= scores


def _widen_until_hard(dual: KernelDual) -> None:
    """The soft margin is the hard one once no multiplier reaches its penalty.

    No margin is wider than that of some of the rows, so a few that mingle are tried first.
    """
    if len(dual.p) > 2 * _PROBE_ROWS:
        rows = _where_classes_meet(dual)
        _widen_until_hard(replace(dual, X=dual.X[rows], problem=dual.problem.on(rows)))
    for penalty in _HARD_PENALTIES:
        cost = penalty / (float(np.mean(dual.lengths**2)) or 1.0)
        dual.state.low[:], dual.state.high[:] = Dual(dual.problem.signs, cost).bounds()
        Search(dual, _ACCURACY, np.inf).run()
        dual.refresh()
        # The multipliers will have to grow by at least their sum over the normal's square.
        values = dual.state.values
        square = abs(values @ (dual.p - dual.state.slopes))
        if not abs(values).sum() * dual.allowance() < dual.tol * square:
            break
        if dual.state.status().is_hard:
            return
    raise UnprovedError(
        f"with {dual.kernel.title} there is no margin, or it is too narrow for floats"
    )


def _where_classes_meet(dual: KernelDual) -> Ints:
    """The closest two rows of different classes in a sample, and their neighbours among all."""

    def distances(these: Ints, those: Ints) -> Floats:
        values = dual.kernel.between(dual.X[these], dual.X[those], False, dual.threads)
        return dual.lengths[these, None] ** 2 + dual.lengths[those] ** 2 - 2 * values

    signs = dual.problem.signs
    sample = first_rows(signs, _PROBE_ROWS, np.random.default_rng(0))
    plus, minus = sample[signs[sample] > 0], sample[signs[sample] < 0]
    i, j = divmod(int(distances(plus, minus).argmin()), len(minus))
    nearest = np.argpartition(distances(plus[[i]], np.arange(len(signs)))[0], _PROBE_ROWS)
    return np.union1d(nearest[:_PROBE_ROWS], [plus[i], minus[j]])


def _resume(dual: KernelDual, start: Machine) -> Ints | None:
    """Go on from an earlier model's multipliers, and return the rows near or inside its margin.

    They are scaled with the penalties, so that those at their bounds stay there.
    """
    state, known = dual.state, start.support < len(dual.p)
    values: Any = np.bincount(start.support[known], start.coefficients[known], len(dual.p))
    support = np.flatnonzero(values * dual.problem.signs > 0)  # a fold may have had a row twice
    values = values[support]
    totals = values[values > 0].sum(), -values[values < 0].sum()
    if not min(totals) > 0:
        return None
    if abs(totals[0] - totals[1]) > 1e-12 * totals[0]:  # the rows are not the same
        values = values * min(totals) / np.where(values > 0, *totals)
    scores, noise = dual.memory.sums if dual.memory else None, 0.0
    if scores is None:
        scores, noise = dual.scores(np.arange(len(dual.p)), support, values, _ACCURACY)
    margins = dual.problem.signs * (scores + start.intercept - dual.p)  # beyond their targets
    ends = (state.low + state.high)[support]
    scale = float((ends / values).min())
    if margins[support].min() > -REACH:  # none was at its bound
        scale = min(scale, 1.0)
    state.values[support] = np.where(scale * values / ends > 1 - 1e-14, ends, scale * values)
    state.slopes[:], dual.noise = dual.p - scale * scores, scale * noise
    count = min(int(np.count_nonzero(margins < 0)) * 5 // 4 + _NEAREST_OUTSIDE, len(margins) - 1)
    return np.flatnonzero((margins <= np.partition(margins, count)[count]) | (state.values != 0))


def _checked(dual: KernelDual) -> tuple[Machine, Gap]:
    """The model of the dual's values. The check's own scores then serve as exact slopes."""
    state, problem, stretch, status = dual.state, dual.problem, 1.0, dual.state.status()
    is_hard = problem.penalties is None or status.is_hard
    if is_hard:
        near = np.flatnonzero(state.excesses(status.intercept) > -REACH)
        state.slopes[near] = dual.exact_slopes(near)
    sums, support = dual.p - state.slopes, np.flatnonzero(state.values)
    intercept = best_intercept(sums, Dual(problem.signs, None) if is_hard else problem)
    if is_hard:  # a huge penalty would magnify the least shortfall of a margin
        least = (problem.signs * (sums + intercept)).min()
        if problem.penalties is not None:
            worst = (
                dual.kernel.error(dual.X, len(support), np.float64)
                * abs(state.values)
                @ dual.lengths
            )
            least -= max(dual.allowance(), min(2 * worst * dual.lengths.max(), dual.tol / 20))
        stretch = 1 / float(np.clip(least, 0.75, 1))
    values = stretch * state.values[support]
    machine = Machine(dual.kernel, support, dual.rows(support), values, stretch * intercept)
    gap = measure(machine, dual.X, problem, dual.threads, dual.tol, dual.pulse)
    if gap.scores is not None:
        state.slopes[:], dual.noise = dual.p - (gap.scores / stretch - intercept), 0.0
    return gap.stamped(machine), gap


def _by_backend(dual: KernelDual, backend: str | Backend) -> Machine:
    """The QP is dense, so it starts from our own guess at the support vectors."""
    rows: Ints = np.arange(len(dual.p))
    state, X = dual.state, dense(dual.rows(rows))
    if len(rows) > _FIRST_QP_ROWS:
        rows = first_rows(dual.problem.signs, _FIRST_QP_ROWS, np.random.default_rng(0))
        with suppress(UnprovedError):
            rows = support if len(support := _searched(dual, None, True).support) else rows
    values = solve_by_backend(X, dual.problem, dual.kernel, rows, backend, dual.deadline)
    state.low[:], state.high[:] = dual.problem.bounds()
    state.values[:] = values
    dual.refresh()
    machine, gap = _checked(dual)
    if not gap.verdict(dual.tol):
        raise dual.failure(gap.verdict(dual.tol).reason, gap.rounding)
    return machine
