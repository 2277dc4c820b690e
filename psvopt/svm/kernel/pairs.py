"""The steps of sequential minimal optimisation, each of which moves one pair of values.

Pairs are chosen as in Fan, Chen and Lin, "Working Set Selection Using Second Order Information for
Training Support Vector Machines". Single precision will do, because the slopes are measured from
the intercept, in units of the violation, and a call gains only a digit or two.
"""

from typing import Any, NamedTuple

import numpy as np

from psvopt._base.arrays import Floats
from psvopt._base.compiled import inlined, step

MOST_ROWS = 2**13  # a row's number takes the place of a score's last bits
BLOCKED = np.float32(np.inf)
_LEAST_CURVATURE = np.float32(1e-5)  # of the diagonal; below it lies the matrix's rounding
_BELOW = np.float32(1e-3)


class State(NamedTuple):
    K: Any  # row after row, with entries up to 1
    diagonal: Any
    slopes: Any
    no_rise: Any  # `BLOCKED` where the value is at that bound, and else 0
    no_fall: Any
    values: Floats
    low: Floats
    high: Floats
    unit: float  # the change of a value that one unit of step stands for


@step
def take_steps(state: State, rising: int, target: float, most: int) -> int:
    """Until the violation is at most `target`. `rising` is the value that most wants to rise."""
    for count in range(most):
        falling, violation = _partner(state, rising)
        if not violation > target:
            return count
        rising = _shift_slopes(state, rising, falling, _move(state, rising, falling))
    return most


@inlined
def _partner(state: State, i: int) -> tuple[int, float]:
    """The value whose fall, against the rise of value i, gains most; and the violation."""
    slopes, no_fall, diagonal = state.slopes, state.no_fall, state.diagonal
    row, top, own = state.K[i * len(slopes) :], slopes[i], diagonal[i]
    best, widest = np.int32(0), np.int32(0)
    for t in range(len(slopes)):
        apart = top - slopes[t] - no_fall[t]
        gain = apart * abs(apart) / _curvature(own + diagonal[t], row[t])
        best = max(best, _ranked(gain, t))
        widest = max(widest, np.float32(apart).view(np.int32))
    return int(best % MOST_ROWS), float(np.int32(widest).view(np.float32))


@inlined
def _move(state: State, i: int, j: int) -> Any:
    """Raise value i and lower value j as far as pays. One that meets its bound is put on it."""
    values, low, high = state.values, state.low, state.high
    curvature = _curvature(state.diagonal[i] + state.diagonal[j], state.K[i * len(values) + j])
    above, below = high[i] - values[i], values[j] - low[j]
    length = min(state.unit * (state.slopes[i] - state.slopes[j]) / curvature, min(above, below))
    values[i] = high[i] if length >= above else min(values[i] + length, high[i])
    values[j] = low[j] if length >= below else max(values[j] - length, low[j])
    mark_bounds(state, i)
    mark_bounds(state, j)
    return np.float32(length / state.unit)


@inlined
def mark_bounds(state: State, t: int) -> None:
    state.no_rise[t] = 0 if state.values[t] < state.high[t] else BLOCKED
    state.no_fall[t] = 0 if state.values[t] > state.low[t] else BLOCKED


@inlined
def _shift_slopes(state: State, i: int, j: int, length: Any) -> int:
    """Returns the value that may rise and has the greatest slope, which is at least that of j."""
    slopes, no_rise = state.slopes, state.no_rise
    raised, lowered = state.K[i * len(slopes) :], state.K[j * len(slopes) :]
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
