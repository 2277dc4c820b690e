"""The walk from vertex to vertex, for one objective."""

import numpy as np

from psvopt._base.arrays import Floats
from psvopt._base.compiled import inlined, step
from psvopt._base.loops import add_multiple, copy, dot, fill
from psvopt.backends.interface import Outcome
from psvopt.backends.simplex.algebra import add_line, express, restore_values, trace_edge
from psvopt.backends.simplex.basis import pivot, refactor
from psvopt.backends.simplex.choices import FEASIBILITY, price, ratio_test, variable_of
from psvopt.backends.simplex.state import (
    ENTERING,
    INFEASIBLE_VARIABLES,
    PERTURBED,
    SETTLED,
    STALLED,
    STEPS,
    UNSETTLED,
    WORK,
    State,
)

PAUSED = -1
_UNKNOWN, _OPTIMAL, _UNBOUNDED, _INFEASIBLE, _CUTOFF = map(int, Outcome)

_DRIFT = 1e-10  # of a tight row along an edge, at which the inverse is made afresh
_PATIENCE = 6  # steps of no length, before the bounds are perturbed
_PERTURBATION = 1e-6
_ROUNDS_OF_PERTURBATION = 4  # Bland's rule takes over from there
_MOST_SETTLINGS = 40


@step
def walk(s: State, cost: Floats, cutoff: float, careful: bool) -> int:
    """Step until there is an outcome, or until the work allowed has run out.

    While any variable is out of bounds, the objective is the sum of the infeasibilities. A
    `careful` outcome is confirmed on values that were solved for afresh.
    """
    counts, n, total = s.walk.counts, len(cost), len(s.walk.value)
    scale = _reprice(s, cost)
    fresh_inverse = False
    while counts[WORK] > 0:
        counts[WORK] -= total + len(s.region.rows.values) + s.basis.size[0] ** 2
        if counts[STEPS] > 1000 + 100 * total or counts[SETTLED] > _MOST_SETTLINGS:
            return _UNKNOWN
        feasible = counts[INFEASIBLE_VARIABLES] == 0
        bland = counts[STALLED] >= _PATIENCE
        slot = counts[ENTERING] = price(s, scale, bland)
        if slot < 0:
            outcome = _OPTIMAL if feasible else _INFEASIBLE
        elif feasible and dot(cost, s.walk.value[:n]) <= cutoff:
            outcome = _CUTOFF
        else:
            size = trace_edge(s, slot)
            if _drift(s, slot) > _DRIFT * size and not fresh_inverse:
                refactor(s)
                _resolve(s)
                scale, fresh_inverse = _reprice(s, cost), True
                continue
            if _advance(s, slot, size, bland):
                fresh_inverse = False
                if not feasible and _classify(s):
                    scale = _reprice(s, cost)
                continue
            if not feasible:  # the slope was made of entries too small to pivot on
                s.basis.reduced[slot] = 0.0
                continue
            outcome = _UNBOUNDED
        trusted = outcome == _OPTIMAL and not careful and not counts[PERTURBED]
        if trusted or not counts[UNSETTLED]:
            return outcome
        settle(s)
        scale = _reprice(s, cost)
    return PAUSED


@step
def settle(s: State) -> None:
    """Go back to the true bounds, put what is not basic within them, and solve for the rest."""
    walk, n = s.walk, len(s.walk.gradient)
    copy(walk.low, s.region.lower)
    copy(walk.high, s.region.upper)
    for v in range(len(walk.value)):
        if (s.basis.place[v] >= 0) != (v < n):
            walk.value[v] = min(max(walk.value[v], walk.low[v]), walk.high[v])
    _resolve(s)
    walk.counts[SETTLED] += 1
    walk.counts[PERTURBED] = walk.counts[UNSETTLED] = walk.counts[STALLED] = 0


@inlined
def _advance(s: State, slot: int, size: float, bland: bool) -> bool:
    """Go along the traced edge to the next vertex. False if there is none."""
    walk, counts, change = s.walk, s.walk.counts, s.edge.change
    entering, sign = variable_of(s, slot), -np.sign(s.basis.reduced[slot])
    leaving, bound = ratio_test(s, entering, sign, size, bland)
    if leaving < 0:
        return False
    # A variable that is already slightly past its bound stays there, until the walk settles.
    length = sign * (bound - walk.value[leaving]) / change[leaving]
    if length > 0:
        add_multiple(walk.value, sign * length, change)
        walk.value[leaving] = bound
    if leaving != entering:
        pivot(s, slot, leaving)
    counts[STEPS] += 1
    counts[UNSETTLED] = 1
    counts[STALLED] = counts[STALLED] + 1 if length * size <= FEASIBILITY else 0
    if counts[STALLED] >= _PATIENCE and counts[SETTLED] <= _ROUNDS_OF_PERTURBATION:
        _perturb(s)
    return True


@inlined
def _drift(s: State, slot: int) -> float:
    """How far the tight rows stray along the traced edge. They are then held to their course."""
    n, change, worst = len(s.walk.gradient), s.edge.change, 0.0
    for p in range(s.basis.size[0]):
        row, course = n + s.basis.tight[p], 1.0 if n + p == slot else 0.0
        worst = max(worst, abs(change[row] - course))
        change[row] = course
    return worst


@step
def _perturb(s: State) -> None:
    """Move each bound on which a basic variable rests outwards, each by a different amount."""
    walk, n, counts = s.walk, len(s.walk.gradient), s.walk.counts
    size = _PERTURBATION / 5.0 ** max(counts[SETTLED] - 1, 0)
    for v in range(len(walk.value)):
        if (s.basis.place[v] >= 0) == (v < n) and not walk.side[v] and walk.low[v] < walk.high[v]:
            scatter = ((v + counts[STEPS]) ** 2 % 10007 * 0.6180339887498949) % 1.0
            amount = size * (1 + scatter) * (1 + abs(walk.value[v]))
            if walk.value[v] - walk.low[v] < amount / 2:
                walk.low[v] -= amount
            if walk.high[v] - walk.value[v] < amount / 2:
                walk.high[v] += amount
    counts[PERTURBED], counts[STALLED] = 1, 0


@step
def _resolve(s: State) -> None:
    restore_values(s)
    fill(s.walk.side, 0)
    fill(s.walk.gradient, 0.0)
    s.walk.counts[INFEASIBLE_VARIABLES] = 0
    _classify(s)


@step
def _classify(s: State) -> bool:
    """Bring `side` and the gradient of the infeasibility up to date. True if they changed."""
    walk, n, changed = s.walk, len(s.walk.gradient), False
    for v in range(len(walk.value)):
        value = walk.value[v]
        allowed = FEASIBILITY * (1 + abs(value))
        side = int(value > walk.high[v] + allowed) - int(value < walk.low[v] - allowed)
        if side != walk.side[v]:
            if (s.basis.place[v] >= 0) != (v < n):
                side = 0  # only `settle` moves what is not basic
            if v < n:
                walk.gradient[v] += side - walk.side[v]
            else:
                add_line(walk.gradient, float(side - walk.side[v]), s.region.rows, v - n)
            walk.counts[INFEASIBLE_VARIABLES] += abs(side) - abs(walk.side[v])
            walk.side[v], changed = side, True
    return changed


@step
def _reprice(s: State, cost: Floats) -> float:
    """Compute the slopes of the present objective. Return the size of its gradient."""
    reduced, infeasible = s.basis.reduced, s.walk.counts[INFEASIBLE_VARIABLES]
    scale = 1.0 if infeasible else 0.0
    for j in range(len(cost)):
        reduced[j] = s.walk.gradient[j] if infeasible else cost[j]
        scale = max(scale, abs(reduced[j]))
    express(s, reduced)
    return scale
