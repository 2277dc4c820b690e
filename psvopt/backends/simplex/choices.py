"""The two choices of a step: which slot enters, and which variable leaves."""

import numpy as np

from psvopt._base.compiled import inlined, step
from psvopt.backends.simplex.state import INFEASIBLE_VARIABLES, State

FEASIBILITY = 1e-10
_LEAST_SLOPE = 1e-11  # of the gradient's largest entry
_LEAST_PIVOT = 1e-10  # of the edge's largest entry


@inlined
def variable_of(s: State, slot: int) -> int:
    n = len(s.walk.gradient)
    return slot if slot < n else n + s.basis.tight[slot - n]


@inlined
def price(s: State, scale: float, bland: bool) -> int:
    """The slot with the steepest way down, or under Bland's rule the first. -1 if none has one."""
    basis, walk, n, k = s.basis, s.walk, len(s.walk.gradient), s.basis.size[0]
    best, best_score, least = -1, -np.inf, _LEAST_SLOPE * scale
    for slot in range(n if k == n else 0, n + k):
        slope, weight = basis.reduced[slot], basis.weights[slot]
        if abs(slope) <= least or (not bland and slope * slope <= best_score * weight):
            continue
        v = variable_of(s, slot)
        blocked = walk.value[v] <= walk.low[v] if slope > 0 else walk.value[v] >= walk.high[v]
        rounding = slope * slope <= 1e-6 * least * least * weight
        score = -float(v) if bland else slope * slope / weight
        if (
            not (blocked or rounding or (slot < n and basis.place[slot] >= 0))
            and score > best_score
        ):
            best, best_score = slot, score
    return best


@inlined
def ratio_test(s: State, entering: int, sign: float, size: float, bland: bool) -> tuple[int, float]:
    """The variable that blocks the edge, and the bound that it meets. -1 if none does.

    Harris's two passes: find how far the step may go if every bound gives a little, then take the
    largest pivot that blocks within that.
    """
    value, low, high, change, listed = (
        s.walk.value,
        s.walk.low,
        s.walk.high,
        s.edge.change,
        s.edge.listed,
    )
    own_bound = high[entering] if sign > 0 else low[entering]
    own_reach = abs(own_bound - value[entering])
    give, least = 0.0 if bland else FEASIBILITY / 2, _LEAST_PIVOT * size
    reach, count = min(own_reach, 1e200), 0
    for v in range(len(value)):
        end = value[v] + sign * reach * change[v]
        if (end < low[v]) | (end > high[v]):
            rate = sign * change[v]
            if abs(rate) > least and s.walk.side[v] * rate <= 0 and _is_basic(s, v):
                room = high[v] - value[v] if rate > 0 else value[v] - low[v]
                if room < np.inf:
                    reach = min(reach, (max(room + give, 0.0) + 1e-300) / abs(rate))
                    listed[count] = v
                    count += 1
    best, bound, best_score = entering if own_reach < np.inf else -1, own_bound, -np.inf
    for entry in range(count if reach < own_reach else 0):
        v = listed[entry]
        rate = sign * change[v]
        ahead = high[v] if rate > 0 else low[v]
        score = -float(v) if bland else abs(rate)
        if (ahead - value[v]) / rate <= reach * (1 + 1e-14) and score > best_score:
            best, bound, best_score = v, ahead, score
    if s.walk.counts[INFEASIBLE_VARIABLES]:
        turning = _turning_point(s, sign, reach, least)
        if turning >= 0:
            return turning, low[turning] if s.walk.side[turning] < 0 else high[turning]
    return best, bound


@inlined
def _is_basic(s: State, v: int) -> bool:
    return (s.basis.place[v] >= 0) == (v < len(s.walk.gradient))


@step
def _turning_point(s: State, sign: float, reach: float, least: float) -> int:
    """The variable, if any within reach, on whose return the infeasibility stops falling."""
    side, change, listed = s.walk.side, s.edge.change, s.edge.listed
    slope, count = 0.0, 0
    for v in range(len(side)):
        rate = side[v] * sign * change[v]
        if abs(rate) > least:
            slope += rate
            if rate < 0 and _return_time(s, v) <= reach:
                listed[count] = v
                count += 1
    # A weighted selection: try one return, and keep the half that holds the turn.
    turning, flat = -1, 1e-9 * slope
    while count:
        trial = listed[count // 2]
        time, after = _return_time(s, trial), slope
        for entry in range(count):
            v = listed[entry]
            if _return_time(s, v) <= time:
                after += abs(change[v])
            if _return_time(s, v) == time and abs(change[v]) > abs(change[trial]):
                trial = v
        turned = after >= flat
        if turned:
            turning = trial
        else:
            slope = after
        left = 0
        for entry in range(count):
            other = _return_time(s, listed[entry])
            if other < time if turned else other > time:
                listed[left] = listed[entry]
                left += 1
        count = left
    return turning


@inlined
def _return_time(s: State, v: int) -> float:
    bound = s.walk.low[v] if s.walk.side[v] < 0 else s.walk.high[v]
    return abs((bound - s.walk.value[v]) / s.edge.change[v])
