"""One objective after another, each started from the best vertex that is known."""

import numpy as np
from numpy.typing import NDArray

from psvopt._base.arrays import Floats
from psvopt._base.compiled import compiled, inlined
from psvopt._base.loops import add_multiple, copy, fill
from psvopt.backends.interface import Outcome
from psvopt.backends.simplex.algebra import multiply
from psvopt.backends.simplex.state import (
    INFEASIBLE_VARIABLES,
    PERTURBED,
    SETTLED,
    STALLED,
    STEPS,
    Indices,
    State,
    Vertices,
)
from psvopt.backends.simplex.walking import PAUSED, settle, walk

_OPTIMAL, _CUTOFF = int(Outcome.OPTIMAL), int(Outcome.CUTOFF)
NOT_STARTED = -2


@compiled
def solve_in_turn(
    s: State,
    vertices: Vertices,
    objectives: Floats,
    cutoff: float,
    careful: bool,
    outcomes: NDArray[np.int8],
    points: Floats,
    supports: Indices,
    duals: Floats,
) -> bool:
    """Fill in the answers that are still open. False if the work allowed ran out first."""
    counts, n = s.walk.counts, objectives.shape[1]
    for q in range(len(objectives)):
        if outcomes[q] == NOT_STARTED:
            if q == 0 or counts[PERTURBED] or counts[INFEASIBLE_VARIABLES]:
                settle(s)
            if vertices.stored[0] and not counts[INFEASIBLE_VARIABLES]:
                _recall(s, vertices, _best_vertex(vertices, objectives[q]))
            counts[STEPS] = counts[STALLED] = counts[SETTLED] = 0
        elif outcomes[q] != PAUSED:
            continue
        outcomes[q] = walk(s, objectives[q], cutoff, careful)
        if outcomes[q] == PAUSED:
            return False
        copy(points[q], s.walk.value)
        if outcomes[q] == _OPTIMAL:
            k = s.basis.size[0]
            copy(supports[q, :k], s.basis.tight)
            copy(duals[q, :k], s.basis.reduced[n:])
        at_vertex = outcomes[q] == _OPTIMAL or outcomes[q] == _CUTOFF
        if at_vertex and counts[STEPS] and len(vertices.scores):
            _remember(s, vertices)
    return True


@inlined
def _best_vertex(vertices: Vertices, cost: Floats) -> int:
    scores = vertices.scores[: min(vertices.stored[0], len(vertices.scores))]
    fill(scores, 0.0)
    for j in range(len(cost)):
        add_multiple(scores, cost[j], vertices.points[j])
    best, least = 0, scores[0]
    for i in range(len(scores)):
        if scores[i] < least:
            best, least = i, scores[i]
    return best


@inlined
def _remember(s: State, vertices: Vertices) -> None:
    basis, n, k = s.basis, len(s.walk.gradient), s.basis.size[0]
    i = vertices.stored[0] % len(vertices.scores)
    vertices.stored[0] += 1
    vertices.sizes[i] = k
    for j in range(n):
        vertices.points[j, i] = s.walk.value[j]
    for p in range(k):
        vertices.members[i, p], vertices.tight[i, p] = basis.members[p], basis.tight[p]
        vertices.tight_values[i, p] = s.walk.value[n + basis.tight[p]]
        copy(vertices.edges[i, p, :k], basis.edges[p])
    copy(vertices.weights[i], basis.weights)


@inlined
def _recall(s: State, vertices: Vertices, i: int) -> None:
    basis, value, n = s.basis, s.walk.value, len(s.walk.gradient)
    for p in range(basis.size[0]):
        basis.place[basis.members[p]] = basis.place[n + basis.tight[p]] = -1
    for j in range(n):
        value[j] = vertices.points[j, i]
    multiply(s.region.columns, value)
    k = basis.size[0] = vertices.sizes[i]
    for p in range(k):
        basis.members[p], basis.tight[p] = vertices.members[i, p], vertices.tight[i, p]
        basis.place[basis.members[p]] = basis.place[n + basis.tight[p]] = p
        value[n + basis.tight[p]] = vertices.tight_values[i, p]
        copy(basis.edges[p, :k], vertices.edges[i, p])
    copy(basis.weights, vertices.weights[i])
