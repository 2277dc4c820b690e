"""Sequential minimal optimisation of a subproblem whose kernel matrix is at hand.

It goes in rounds. Each copies out the rows that could be in a violating pair, which soon are few
enough for their matrix to stay in the CPU's cache.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from psvopt._base.arrays import Floats, Ints
from psvopt._base.compiled import always_compiled, step
from psvopt._base.turns import out_of_turn
from psvopt.svm.kernel.pairs import State, mark_bounds, take_steps
from psvopt.svm.kernel.subproblem import Subproblem, extremes

_MOST_COPIED = 992  # rows
_PADDING = 32  # rows, so that the vectorised loops leave none over
_REDUCTION = 1 / 16  # of the violation, by a round
_STEPS_A_ROW = 50  # in a round, at most
_VISITS_A_CALL = 2**27  # of rows: about a twentieth of a second
_TINY = 1e-12


def improve(
    problem: Subproblem, K: Any, target: float, visits: int, pulse: Callable[[], None]
) -> tuple[Subproblem, bool]:
    """The problem after some steps, and whether they bring the violation down to `target`.

    A step visits each row of its round. The new slopes have the noise of single precision.
    """
    count, size = len(K), 1.0
    if K.dtype != np.float32:
        size = float(K.diagonal().max()) or 1.0
        K = np.divide(K, size, out=np.empty(K.shape, np.float32), casting="same_kind")
    later = problem._replace(values=problem.values.copy(), slopes=problem.slopes.copy())
    copied = np.empty(min(2 * count // 3, _MOST_COPIED) ** 2, np.float32)
    room = np.empty(count, np.int64), np.empty((4, count), np.float32), np.empty((3, count))
    while visits > 0:
        share = min(visits, _VISITS_A_CALL)
        with out_of_turn():
            is_done = _run(*later, K.ravel(), size, copied, *room, float(target), share)
        if is_done:
            return later, True
        visits -= share
        pulse()
    return later, False


@always_compiled
def _run(
    values: Floats,
    low: Floats,
    high: Floats,
    slopes: Floats,
    K: Any,
    size: float,
    copied: Any,
    rows: Ints,
    singles: Any,
    doubles: Floats,
    target: float,
    visits: int,
) -> bool:
    problem = Subproblem(values, low, high, slopes)
    while True:
        top, bottom = extremes(problem)
        violation = top - bottom
        if not violation > target or visits <= 0:
            return not violation > target
        n = _choose(problem, top, bottom, rows, len(copied))
        state = State(
            K if n == len(rows) else _copy(K, rows, n, copied),
            singles[0][:n],
            singles[1][:n],
            singles[2][:n],
            singles[3][:n],
            doubles[0][:n],
            doubles[1][:n],
            doubles[2][:n],
            violation / size,
        )
        rising = _fill(state, problem, rows, top, bottom)
        goal, most = max(0.9 * target / violation, _REDUCTION), min(_STEPS_A_ROW * n, visits // n)
        visits -= n * (take_steps(state, rising, goal, most + 1) + _PADDING)
        _take_over(problem, state, rows, K, size)


@step
def _choose(problem: Subproblem, top: float, bottom: float, rows: Ints, room: int) -> int:
    """Put the round's rows first and count them. They are all rows, unless a copy would pay."""
    values, low, high, slopes = problem
    count, last = 0, len(rows)
    for t in range(len(rows)):
        may_rise, may_fall = values[t] < high[t], values[t] > low[t]
        if (may_rise and slopes[t] >= bottom) or (may_fall and slopes[t] <= top):
            rows[count] = t
            count += 1
        else:
            last -= 1
            rows[last] = t
    count += -count % _PADDING
    if count * count <= room:
        return count
    for t in range(len(rows)):
        rows[t] = t
    return len(rows)


@step
def _copy(K: Any, rows: Ints, count: int, copied: Any) -> Any:
    for i in range(count):
        source, target = K[rows[i] * len(rows) :], copied[i * count :]
        for j in range(count):
            target[j] = source[np.uint64(rows[j])]
    return copied


@step
def _fill(state: State, problem: Subproblem, rows: Ints, top: float, bottom: float) -> int:
    """Returns the value that most wants to rise."""
    count, rising = len(state.values), 0
    for i in range(count):
        t = rows[i]
        state.values[i], state.low[i] = problem.values[t], problem.low[t]
        state.high[i], state.diagonal[i] = problem.high[t], state.K[i * count + i] + _TINY
        slope = (problem.slopes[t] - (top + bottom) / 2) / (top - bottom)
        state.slopes[i] = min(max(slope, -1e15), 1e15)
        mark_bounds(state, i)
        if problem.slopes[t] == top and not state.no_rise[i]:
            rising = i
    return rising


@step
def _take_over(problem: Subproblem, state: State, rows: Ints, K: Any, size: float) -> None:
    values, slopes = problem.values, problem.slopes
    for i in range(len(state.values)):
        move, row = size * (state.values[i] - values[rows[i]]), K[rows[i] * len(rows) :]
        if move:
            values[rows[i]] = state.values[i]
            for t in range(len(slopes)):
                slopes[t] -= move * row[t]
