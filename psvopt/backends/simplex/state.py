"""The arrays that the compiled code works on. It allocates none of its own.

With n columns, *variable* j < n is column j, and variable n + i is the activity of row i.
A *slot* is something that may move on its own: slot j < n is a nonbasic column, and slot n + p is
the p-th tight row. The basic columns follow, so that the other tight rows stay put.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from psvopt._base.arrays import Floats, Matrix, dense
from psvopt.backends.matrices import by_rows
from psvopt.modeling.problem import Problem

Indices = NDArray[np.int32]

# What each place of `Walk.counts` counts.
INFEASIBLE_VARIABLES, STEPS, STALLED, PERTURBED, SETTLED, UNSETTLED, ENTERING, WORK = range(8)


class Lines(NamedTuple):
    """The rows or the columns of a matrix, end to end. A full line needs no indices."""

    starts: NDArray[np.int64]
    indices: Indices
    values: Floats


class Region(NamedTuple):
    rows: Lines
    columns: Lines
    lower: Floats  # by variable
    upper: Floats


class Basis(NamedTuple):
    """k basic columns and k tight rows, whose square block of the matrix is invertible."""

    size: NDArray[np.int64]  # k, in an array so that it can change
    members: Indices  # the basic columns
    tight: Indices
    place: Indices  # by variable: its position in one of those two lists, or -1
    edges: Floats  # the block's inverse: row p moves the members so that tight row p rises by 1
    weights: Floats  # by slot: the squared length of its edge
    reduced: Floats  # by slot: the objective's slope along its edge


class Edge(NamedTuple):
    """The step under way, for a unit rise of the entering slot."""

    move: Floats  # of the members
    change: Floats  # by variable
    rates: Floats  # by slot: how fast the leaving variable moves along that slot's edge
    overlaps: Floats  # by slot: its edge times this one
    gathered: Floats  # scratch
    listed: Indices  # scratch


class Walk(NamedTuple):
    value: Floats  # by variable
    low: Floats  # the bounds, as perturbed
    high: Floats
    side: NDArray[np.int8]  # -1 below its bounds, 1 above them, 0 within
    gradient: Floats  # of the sum of infeasibilities
    counts: NDArray[np.int64]


class State(NamedTuple):
    region: Region
    basis: Basis
    edge: Edge
    walk: Walk


class Vertices(NamedTuple):
    """Bases that earlier objectives ended on, in a ring."""

    stored: NDArray[np.int64]
    points: Floats  # a column each, so that scoring all of them is vectorised
    scores: Floats
    sizes: Indices
    members: Indices
    tight: Indices
    tight_values: Floats
    edges: Floats
    weights: Floats


def region_of(problem: Problem) -> Region:
    return Region(_lines(problem.A), _lines(problem.A.T), *bounds_of(problem))


def bounds_of(problem: Problem) -> tuple[Floats, Floats]:
    lower = np.concatenate([problem.lower, problem.row_lower])
    return lower, np.concatenate([problem.upper, problem.row_upper])


def start(region: Region) -> State:
    """An empty basis, with each column as near zero as its bounds allow."""
    n, total = len(region.columns.starts) - 1, len(region.lower)
    room = min(n, total - n) + 1  # a pivot may grow the basis before it shrinks it
    members, tight = np.zeros((2, room), np.int32)
    reduced, rates, overlaps = np.zeros((3, n + room))
    place = np.full(total, -1, np.int32)
    size, counts = np.zeros(1, np.int64), np.zeros(WORK + 1, np.int64)
    value, change, low, high = np.zeros((4, total))
    return State(
        region,
        Basis(size, members, tight, place, np.zeros((room, room)), np.ones(n + room), reduced),
        Edge(np.zeros(room), change, rates, overlaps, np.zeros(room), np.zeros(total, np.int32)),
        Walk(value, low, high, np.zeros(total, np.int8), np.zeros(n), counts),
    )


def empty_vertices(simplex: State, count: int) -> Vertices:
    n, room = len(simplex.walk.gradient), len(simplex.basis.members)
    members, tight = np.empty((2, count, room), np.int32)
    return Vertices(
        stored=np.zeros(1, np.int64),
        points=np.empty((n, count)),
        scores=np.empty(count),
        sizes=np.empty(count, np.int32),
        members=members,
        tight=tight,
        tight_values=np.empty((count, room)),
        edges=np.empty((count, room, room)),
        weights=np.empty((count, n + room)),
    )


def _lines(matrix: Matrix) -> Lines:
    count, length = matrix.shape
    stored = matrix.nnz if sparse.issparse(matrix) else np.count_nonzero(matrix != 0)
    if 3 * stored > count * length:
        values = np.array(dense(matrix), order="C")
        return Lines(
            np.arange(count + 1, dtype=np.int64) * length, np.zeros(0, np.int32), values.ravel()
        )
    starts, indices, values = by_rows(matrix)
    return Lines(starts.astype(np.int64), indices.astype(np.int32), values.copy())
