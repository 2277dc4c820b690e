"""Sequential minimal optimisation of a subproblem whose kernel matrix is at hand.

Pairs are chosen as in Fan, Chen and Lin, "Working Set Selection Using Second Order Information for
Training Support Vector Machines". Single precision will do, because the slopes are measured from
the intercept, in units of the violation, and a call gains only a digit or two.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from psvopt._base.arrays import Floats
from psvopt._base.compiled import always_compiled, inlined, step
from psvopt.svm.kernel.subproblem import Subproblem

MOST_ROWS = 2**13  # a row's number takes the place of a score's last bits
_BLOCKED = np.float32(np.inf)
_LEAST_CURVATURE = np.float32(1e-5)  # of the diagonal; below it lies the matrix's rounding
_TINY = np.float32(1e-12)
_BELOW = np.float32(1e-3)
_VISITS_A_CALL = 2**27  # of rows: about a twentieth of a second


class _State(NamedTuple):
    K: Any
    diagonal: Any
    slopes: Any
    no_rise: Any  # infinite where the value is at that bound, and else 0
    no_fall: Any
    values: Floats
    low: Floats
    high: Floats
    unit: float  # the change of a value that one unit of step stands for


def improve(
    problem: Subproblem, K: Any, target: float, most_steps: int, pulse: Callable[[], None]
) -> tuple[Floats, bool]:
    """New values, and whether they bring the violation down to `target`."""
    top, bottom = problem.rising().max(), problem.falling().min()
    violation, size = top - bottom, float(K.diagonal().max()) or 1.0
    if K.dtype != np.float32:
        K = np.divide(K, size, out=np.empty(K.shape, np.float32), casting="same_kind")
    else:
        size = 1.0
    slopes = np.clip((problem.slopes - (top + bottom) / 2) / violation, -1e15, 1e15)
    state = _State(
        K,
        K.diagonal() + _TINY,
        slopes.astype(np.float32),
        np.where(problem.values < problem.high, np.float32(0), _BLOCKED),
        np.where(problem.values > problem.low, np.float32(0), _BLOCKED),
        problem.values.copy(),
        problem.low,
        problem.high,
        float(violation / size),
    )
    steps_a_call = min(_VISITS_A_CALL // len(K), most_steps)
    for _ in range(most_steps // steps_a_call):
        if _take_steps(state, float(target / violation), steps_a_call):
            return state.values, True
        pulse()
    return state.values, False


@always_compiled
def _take_steps(state: _State, target: float, count: int) -> bool:
    rising = 0
    for t in range(len(state.slopes)):
        if state.slopes[t] - state.no_rise[t] > state.slopes[rising] - state.no_rise[rising]:
            rising = t
    for _ in range(count):
        falling, violation = _partner(state, rising)
        if not violation > target:
            return True
        rising = _shift_slopes(state, rising, falling, _move(state, rising, falling))
    return False


@step
def _partner(state: _State, i: int) -> tuple[int, float]:
    """The value whose fall, against the rise of value i, gains most; and the violation."""
    slopes, no_fall, diagonal, row = state.slopes, state.no_fall, state.diagonal, state.K[i]
    top, own, best, widest = slopes[i], diagonal[i], np.int32(0), np.int32(0)
    for t in range(len(slopes)):
        apart = top - slopes[t] - no_fall[t]
        gain = apart * abs(apart) / _curvature(own + diagonal[t], row[t])
        best = max(best, _ranked(gain, t))
        widest = max(widest, np.float32(apart).view(np.int32))
    return int(best % MOST_ROWS), float(np.int32(widest).view(np.float32))


@step
def _move(state: _State, i: int, j: int) -> Any:
    """Raise value i and lower value j as far as pays. One that meets its bound is put on it."""
    values, low, high = state.values, state.low, state.high
    curvature = _curvature(state.diagonal[i] + state.diagonal[j], state.K[i, j])
    above, below = high[i] - values[i], values[j] - low[j]
    length = min(state.unit * (state.slopes[i] - state.slopes[j]) / curvature, min(above, below))
    values[i] = high[i] if length >= above else min(values[i] + length, high[i])
    values[j] = low[j] if length >= below else max(values[j] - length, low[j])
    for t in (i, j):
        state.no_rise[t] = 0 if values[t] < high[t] else _BLOCKED
        state.no_fall[t] = 0 if values[t] > low[t] else _BLOCKED
    return np.float32(length / state.unit)


@step
def _shift_slopes(state: _State, i: int, j: int, length: Any) -> int:
    """Returns the value that may rise and has the greatest slope, which is at least that of j."""
    slopes, no_rise, raised, lowered = state.slopes, state.no_rise, state.K[i], state.K[j]
    base = slopes[j] - length * (raised[j] - lowered[j]) - _BELOW
    best = np.int32(i)
    for t in range(len(slopes)):
        slopes[t] -= length * (raised[t] - lowered[t])
        best = max(best, _ranked(slopes[t] - base - no_rise[t], t))
    return int(best % MOST_ROWS)


@inlined
def _curvature(diagonals: Any, between: Any) -> Any:
    curvature, least = diagonals - (between + between), _LEAST_CURVATURE * diagonals
    return curvature if curvature > least else least


@inlined
def _ranked(score: Any, row: int) -> Any:
    """Positive floats sort as their bits do, so one vectorised maximum finds the best row too."""
    return np.int32((np.float32(score).view(np.int32) & -MOST_ROWS) | row)
