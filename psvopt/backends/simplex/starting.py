"""The simplex's first state: an empty basis, or one carried over to a changed problem."""

import numpy as np
from scipy import sparse

from psvopt._base.arrays import Floats, Ints, Matrix, dense
from psvopt._native.simplex import Lines, State
from psvopt.backends.matrices import by_rows
from psvopt.modeling.problem import Problem


def region_of(problem: Problem) -> tuple[Lines, Lines, Floats, Floats]:
    """The arguments of `State`."""
    A = problem.A
    stored = A.nnz if sparse.issparse(A) else np.count_nonzero(A != 0)
    lines = _full_lines if 3 * stored > A.shape[0] * A.shape[1] else _sparse_lines
    return lines(A), lines(A.T), *_bounds_of(problem)


def carried_over(old: State, problem: Problem, rows: Ints, columns: Ints) -> State:
    """The state for `problem`, which keeps these rows and columns. `old` is used up."""
    before = np.append(columns, old.n + rows)  # the variables that stay, in both numberings
    lower, upper = _bounds_of(problem)
    keeps_shape = old.total == len(before) == len(lower)
    if keeps_shape and (lower == old.lower).all() and (upper == old.upper).all():
        return old
    after = np.append(np.arange(len(columns)), problem.shape[1] + np.arange(len(rows)))
    value, low, high = (np.asarray(it)[before] for it in (old.value, old.lower, old.upper))
    if keeps_shape:
        new = old
        new.lower, new.upper = lower, upper
    else:
        new = State(*region_of(problem))
        _move_basis(old, new, problem, before, after)
    # What rested on a bound goes with it, so that the same basis gives the nearby vertex.
    moved = np.where(value <= low, lower[after], value)
    moved = np.where(value >= high, upper[after], moved)
    np.asarray(new.value)[after] = np.where(np.isfinite(moved), moved, value)
    return new


def basis_of(s: State) -> tuple[Floats, Ints, Ints]:
    """Views of the inverse, the tight rows and the basic columns."""
    return (
        np.asarray(s.inverse)[: s.k, : s.k],
        np.asarray(s.tight)[: s.k],
        np.asarray(s.basic)[: s.k],
    )


def _bounds_of(problem: Problem) -> tuple[Floats, Floats]:
    lower = np.concatenate([problem.lower, problem.row_lower])
    return lower, np.concatenate([problem.upper, problem.row_upper])


def _full_lines(matrix: Matrix) -> Lines:
    starts = np.arange(matrix.shape[0] + 1, dtype=np.int64) * matrix.shape[1]
    return Lines(starts, np.zeros(0, np.int32), np.ravel(dense(matrix)))


def _sparse_lines(matrix: Matrix) -> Lines:
    starts, indices, values = by_rows(matrix)
    return Lines(starts.astype(np.int64), indices.astype(np.int32), values.copy())


def _move_basis(old: State, new: State, problem: Problem, before: Ints, after: Ints) -> None:
    n, position, (edges, tight, basic) = new.n, np.full(old.total, -1), basis_of(old)
    position[before] = after
    edges, tight, basic = _without_removed(edges, position[old.n + tight], position[basic])
    new.k, place, weights = len(tight), np.asarray(new.place), np.asarray(new.weights)
    for view, values in zip(basis_of(new), (edges, tight - n, basic), strict=True):
        view[:] = values
    place[tight] = place[basic] = np.arange(new.k)
    # The columns' edges are as long as they were, unless the block has shrunk.
    known = before[before < old.n] if new.k == old.k else before[:0]
    weights[: len(known)] = np.asarray(old.weights)[known]
    weights[n : n + new.k] = np.einsum("pc,pc->p", edges, edges)
    if len(known) < n:
        moves = dense(problem.A[:, len(known) :][tight - n].T @ edges)
        weights[len(known) : n] = 1 + np.einsum("jc,jc->j", moves, moves)


def _without_removed(edges: Floats, tight: Ints, basic: Ints) -> tuple[Floats, Ints, Ints]:
    """Shrink the inverse until no row or column is marked -1.

    The block stays square, so each takes with it the partner on which the pivot is largest.
    """
    while (tight < 0).any() or (basic < 0).any():
        candidates = abs(edges) * ((tight < 0)[:, None] | (basic < 0))
        p, c = np.unravel_index(candidates.argmax(), edges.shape)
        edges = edges - np.outer(edges[:, c], edges[p] / edges[p, c])
        edges = np.delete(np.delete(edges, p, 0), c, 1)
        tight, basic = np.delete(tight, p), np.delete(basic, c)
    return edges, tight, basic
