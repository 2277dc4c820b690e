"""A kernel's values between fixed vectors and one block of rows after another."""

from collections.abc import Callable
from dataclasses import dataclass
from math import log, sqrt
from typing import Any

import numpy as np
from scipy import sparse

from psvopt._base.arrays import Floats, Matrix, dense, middle, slices
from psvopt._base.lanes import LEAST_POWER
from psvopt.data import kernel_loops
from psvopt.data.kernel_loops import GAUSSIAN, NEAR, Vectors

_FEW_VALUES = 2**14  # NumPy is done with them before compiled code is loaded
_MOST_DEGREE = 64  # the compiled loop multiplies that many times
_FUSED_VALUES, _PRODUCT_VALUES = 2**20, 2**18  # in a block: about a millisecond, or a cache full
_ROWS_A_TILE = 128
_MOST_ROUGH = 1e4  # half a squared length, up to which single precision holds a row well enough


@dataclass(frozen=True)
class Blocks:
    """By a function of the rows, which gives each a value with each of `count` vectors."""

    values: Callable[[Matrix], np.ndarray]
    count: int
    dtype: Any = np.float64
    least_rows: int = 64

    def cut(self, rows: int) -> list[slice]:
        return slices(rows, max(_PRODUCT_VALUES // self.count, self.least_rows))

    def sums(self, rows: Matrix, coefficients: np.ndarray) -> Floats:
        return np.asarray(self.values(rows) @ coefficients)

    def tabulate(self, rows: Matrix, table: np.ndarray, part: slice) -> None:
        table[:, part] = self.values(rows).T


@dataclass(frozen=True)
class FusedBlocks:
    """The same by the compiled loops."""

    vectors: Vectors

    @property
    def dtype(self) -> Any:
        return self.vectors.points.dtype

    def cut(self, rows: int) -> list[slice]:
        tiles = -(-_FUSED_VALUES // (_ROWS_A_TILE * max(len(self.vectors.points), 64)))
        return slices(rows, _ROWS_A_TILE * tiles)

    def sums(self, rows: Matrix, coefficients: np.ndarray) -> Floats:
        return kernel_loops.sums(dense(rows), self.vectors, coefficients)

    def tabulate(self, rows: Matrix, table: np.ndarray, part: slice) -> None:
        kernel_loops.tabulate(dense(rows), self.vectors, table, part.start)


def polynomial(
    vectors: Matrix, gamma: float, coef0: float, degree: int, rows: int
) -> Blocks | FusedBlocks:
    count, width = vectors.shape
    if _fusing_pays(vectors, rows) and 1 <= degree <= _MOST_DEGREE:
        points, offsets = np.array(dense(vectors), float, order="C"), np.full(count, coef0)
        return FusedBlocks(Vectors(points, offsets, np.zeros(width), gamma, degree))
    products = products_with(gamma * vectors)
    return Blocks(lambda block: (products(block) + coef0) ** degree, count)


def gaussian(vectors: Matrix, gamma: float, rows: int, rough: bool) -> Blocks | FusedBlocks:
    """Dense rows are centred, since an offset would swamp their distances in a product."""
    unit, is_fused = sqrt(2 * gamma / log(2)), _fusing_pays(vectors, rows)
    if sparse.issparse(vectors) and not is_fused:
        return _sparse_gaussian(unit * sparse.csr_array(vectors), unit)
    vectors = dense(vectors)
    origin = np.asarray(middle(vectors[:: len(vectors) // 16 + 1]), float)
    points = vectors - origin
    points *= unit
    offsets = -0.5 * squared_lengths(points)
    dtype = np.float32 if rough and -offsets.min() < _MOST_ROUGH else np.float64
    points, offsets = np.ascontiguousarray(points, dtype), np.asarray(offsets, dtype)
    if is_fused:
        return FusedBlocks(Vectors(points, offsets, origin, unit, GAUSSIAN))

    def values(block: Matrix) -> np.ndarray:
        centred = (unit * (dense(block) - origin)).astype(dtype, copy=False)
        return _from_products(centred @ points.T, centred, points, offsets)

    return Blocks(values, len(points), dtype, min(points.shape[1], 256))


def products_with(vectors: Matrix) -> Callable[[Matrix], Floats]:
    turned = vectors.T.tocsr() if sparse.issparse(vectors) else vectors.T
    return lambda block: dense(block @ turned)


def squared_lengths(rows: Matrix) -> Floats:
    if sparse.issparse(rows):
        return np.asarray(rows.multiply(rows).sum(axis=1)).ravel()
    return np.asarray(np.einsum("ij,ij->i", rows, rows))


def _fusing_pays(vectors: Matrix, rows: int) -> bool:
    count, width = vectors.shape
    return bool(width <= kernel_loops.MOST_FEATURES and rows * count > _FEW_VALUES)


def _sparse_gaussian(points: Matrix, unit: float) -> Blocks:
    products, offsets = products_with(points), -squared_lengths(points) / 2

    def values(block: Matrix) -> Floats:
        scaled = unit * sparse.csr_array(block, dtype=float)
        return _from_products(products(scaled), scaled, points, offsets)

    return Blocks(values, points.shape[0])


def _from_products(powers: Any, rows: Matrix, points: Matrix, offsets: Any) -> Any:
    """Rows that are too long for products get their distances from differences, where it counts."""
    halves = squared_lengths(rows) / 2
    powers += offsets
    powers -= halves[:, None]
    if halves.max() > NEAR:  # a value errs by its size times the length, so small ones are right
        harmless = -np.log2(np.maximum(halves / NEAR, 1)) - 1e-12 * halves
        first, second = np.nonzero((halves > NEAR)[:, None] & ~(powers < harmless[:, None]))
        for part in slices(len(first), 4096):
            apart = rows[first[part]] - points[second[part]]
            powers[first[part], second[part]] = -squared_lengths(apart) / 2
    np.maximum(powers, LEAST_POWER, out=powers)
    powers *= log(2)  # NumPy's exp is vectorised on more processors than its exp2
    return np.exp(powers, out=powers)
