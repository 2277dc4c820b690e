"""Carrying a basis over to a changed problem."""

import numpy as np

from psvopt._base.arrays import Floats, Ints, dense
from psvopt.backends.simplex import state
from psvopt.backends.simplex.state import Basis, State
from psvopt.modeling.problem import Problem


def carried_over(old: State, problem: Problem, rows: Ints, columns: Ints) -> State:
    """The state for `problem`, which keeps these rows and columns. `old` is used up."""
    old_n, n = len(old.walk.gradient), problem.shape[1]
    before = np.append(columns, old_n + rows)  # the variables that stay, in both numberings
    after = np.append(np.arange(len(columns)), n + np.arange(len(rows)))
    if len(old.walk.value) == len(before) == sum(problem.shape):
        lower, upper = state.bounds_of(problem)
        new = old._replace(region=old.region._replace(lower=lower, upper=upper))
    else:
        new = state.start(state.region_of(problem))
        _move_basis(old, new, problem, before, after)
    # What rested on a bound goes with it, so that the same basis gives the nearby vertex.
    value, low, high = old.walk.value[before], old.region.lower[before], old.region.upper[before]
    moved = np.where(value <= low, new.region.lower[after], value)
    moved = np.where(value >= high, new.region.upper[after], moved)
    new.walk.value[after] = np.where(np.isfinite(moved), moved, value)
    return new


def _move_basis(old: State, new: State, problem: Problem, before: Ints, after: Ints) -> None:
    old_n, n, old_k = len(old.walk.gradient), problem.shape[1], old.basis.size[0]
    position = np.full(len(old.walk.value), -1)
    position[before] = after
    edges, tight, members = _without_removed(
        old.basis.edges[:old_k, :old_k],
        position[old_n + old.basis.tight[:old_k]],
        position[old.basis.members[:old_k]],
    )
    basis, k = new.basis, len(tight)
    basis.size[0], basis.edges[:k, :k] = k, edges
    basis.tight[:k], basis.members[:k] = tight - n, members
    basis.place[tight] = basis.place[members] = np.arange(k)
    # The edges are as long as they were, unless the block has shrunk.
    known = before[before < old_n] if k == old_k else before[:0]
    basis.weights[: len(known)] = old.basis.weights[known]
    _measure_edges(basis, problem, len(known))


def _without_removed(edges: Floats, tight: Ints, members: Ints) -> tuple[Floats, Ints, Ints]:
    """Shrink the inverse until no row or column is marked -1.

    The block stays square, so each takes with it the partner on which the pivot is largest.
    """
    while (tight < 0).any() or (members < 0).any():
        candidates = abs(edges) * ((tight < 0)[:, None] | (members < 0))
        p, c = np.unravel_index(candidates.argmax(), edges.shape)
        edges = edges - np.outer(edges[:, c], edges[p] / edges[p, c])
        edges = np.delete(np.delete(edges, p, 0), c, 1)
        tight, members = np.delete(tight, p), np.delete(members, c)
    return edges, tight, members


def _measure_edges(basis: Basis, problem: Problem, first: int) -> None:
    """Set the weights of the tight rows, and of the columns from `first` on."""
    k, n = basis.size[0], problem.shape[1]
    edges = basis.edges[:k, :k]
    basis.weights[n : n + k] = np.einsum("pc,pc->p", edges, edges)
    if first < n:
        moves = dense(problem.A[:, first:][basis.tight[:k]].T @ edges)
        basis.weights[first:n] = 1 + np.einsum("jc,jc->j", moves, moves)
