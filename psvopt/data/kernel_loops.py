"""The RBF and polynomial kernels in one compiled pass, for dense rows of few features.

A tile of rows is turned so that each feature fills one set of lanes. Each vector's values with the
whole tile are then worked out, and used, without leaving the registers.
"""

from typing import Any, NamedTuple

import numpy as np

from psvopt._base.arrays import Floats
from psvopt._base.compiled import always_compiled, inlined, step
from psvopt._base.lanes import add, aligned_zeros, exp2, load, multiply, store, subtract
from psvopt._base.turns import out_of_turn

MOST_FEATURES = 96  # a wider tile would not stay in the first cache
GAUSSIAN = -1  # in place of a degree
NEAR = 32.0  # half a squared length, up to which a product loses under two digits of a distance
_TERMS_A_SUM = 64  # in the vectors' own precision; such sums are then added in double precision


class Vectors(NamedTuple):
    """With u = `unit` (x - `origin`), a row x has these values with a point v.

    ``2 ** (-|u - v|^2 / 2)`` if `degree` is `GAUSSIAN`, and then `offsets` are ``-|v|^2 / 2``.
    Otherwise ``(u.v + offset) ** degree``, with a degree from 1.
    """

    points: np.ndarray  # of float32 or float64, as `offsets` are
    offsets: np.ndarray
    origin: Floats
    unit: float
    degree: int


def sums(rows: Floats, vectors: Vectors, coefficients: np.ndarray) -> Floats:
    """``K(rows, vectors) @ coefficients``, for a matrix of the vectors' own type."""
    totals = np.zeros((len(rows), coefficients.shape[1]))
    partial = aligned_zeros(coefficients.shape[1], coefficients.dtype)
    rows, tile = _as_compiled(rows), _tile_for(vectors)
    with out_of_turn():
        _sum(rows, vectors, coefficients, tile, partial, totals)
    return totals


def tabulate(rows: Floats, vectors: Vectors, table: np.ndarray, first: int) -> None:
    """Write ``K(vectors, rows)`` into the columns of `table` from `first`."""
    rows, tile = _as_compiled(rows), _tile_for(vectors)
    with out_of_turn():
        _tabulate(rows, vectors, tile, table, first)


def _as_compiled(rows: Floats) -> Floats:
    """Any other kind of array would be compiled for anew."""
    return (
        rows if rows.flags.carray and rows.dtype == np.float64 else np.array(rows, float, order="C")
    )


def _tile_for(vectors: Vectors) -> np.ndarray:
    """A row for each feature, one for what the values start from, and one to spare."""
    return aligned_zeros(len(vectors.origin) + 2, vectors.points.dtype)


@always_compiled
def _sum(
    rows: Floats, vectors: Vectors, coefficients: Any, tile: Any, partial: Any, totals: Floats
) -> None:
    for start in range(0, len(rows), tile.shape[1]):
        count = min(tile.shape[1], len(rows) - start)
        is_near = _turn(rows, start, count, vectors, tile)
        for first in range(0, len(coefficients), _TERMS_A_SUM):
            for j in range(first, min(first + _TERMS_A_SUM, len(coefficients))):
                values = _values(tile, is_near, vectors, j)
                for c in range(len(partial)):
                    terms = multiply(values, coefficients[j, c])
                    store(partial, c, 0, add(load(partial, c, 0), terms))
            for c in range(len(partial)):
                for i in range(count):
                    totals[np.uint64(start + i), c] += partial[c, i]
                for i in range(partial.shape[1]):
                    partial[c, i] = 0


@always_compiled
def _tabulate(rows: Floats, vectors: Vectors, tile: Any, table: Any, first: int) -> None:
    spare = len(tile) - 1
    for start in range(0, len(rows), tile.shape[1]):
        count = min(tile.shape[1], len(rows) - start)
        is_near = _turn(rows, start, count, vectors, tile)
        for j in range(len(table)):
            values = _values(tile, is_near, vectors, j)
            if count == tile.shape[1]:
                store(table, j, first + start, values)
            else:
                store(tile, spare, 0, values)
                for i in range(count):
                    table[j, np.uint64(first + start + i)] = tile[spare, i]


@step
def _turn(rows: Floats, start: int, count: int, vectors: Vectors, tile: Any) -> bool:
    """Fill the tile, and say whether products will do for its rows."""
    width, is_near = rows.shape[1], True
    for i in range(count):
        half = 0.0
        for k in range(width):
            value = vectors.unit * (rows[start + i, k] - vectors.origin[k])
            tile[k, i] = value
            half += value * value / 2
        if vectors.degree == GAUSSIAN:
            tile[width, i] = -half
            is_near &= half <= NEAR
    return is_near


@inlined
def _values(tile: Any, is_near: bool, vectors: Vectors, j: int) -> Any:
    points, width = vectors.points, len(vectors.origin)
    if is_near:
        total = add(load(tile, width, 0), vectors.offsets[j])
        for k in range(width):
            total = add(total, multiply(load(tile, k, 0), points[j, k]))
    else:
        apart = subtract(load(tile, 0, 0), points[j, 0])
        total = multiply(apart, apart)
        for k in range(1, width):
            apart = subtract(load(tile, k, 0), points[j, k])
            total = add(total, multiply(apart, apart))
        total = multiply(total, -0.5)
    if vectors.degree == GAUSSIAN:
        return exp2(total)
    power = total
    for _ in range(1, vectors.degree):
        power = multiply(power, total)
    return power
