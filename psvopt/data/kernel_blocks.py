"""A kernel's values between fixed vectors and one block of rows after another."""

from collections.abc import Callable
from dataclasses import dataclass
from math import frexp, ldexp, log, sqrt
from typing import Any

import numpy as np
from scipy import sparse

from psvopt._base.arrays import Floats, Matrix, dense, middle, slices
from psvopt._base.turns import out_of_turn
from psvopt._native import check_kernels

MAX_FEATURES = int(check_kernels.MAX_FEATURES)
NEAR = 16.0  # gamma times a squared length, up to which distances are taken from products
_MIN_POWER = -60.0  # of e; below it a value is as good as 0, and slow to compute with
_MAX_DEGREE = 64  # the compiled loop multiplies that many times
_FUSED_VALUES, _PRODUCT_VALUES = 2**20, 2**18  # in a block: about a millisecond, or a cache full
_ROWS_A_TILE = 128
_MAX_ROUGH = 1e4  # gamma times a squared length, up to which single precision holds a row


@dataclass(frozen=True)
class Blocks:
    """By a function of the rows, which gives each a value with each of `count` vectors."""

    values: Callable[[Matrix], np.ndarray]
    count: int
    dtype: Any
    min_rows: int = 64

    def cut(self, rows: int) -> list[slice]:
        return slices(rows, max(_PRODUCT_VALUES // self.count, self.min_rows))

    def add_sums(self, rows: Matrix, coefficients: np.ndarray, totals: np.ndarray) -> None:
        totals += self.values(rows) @ coefficients

    def tabulate(self, rows: Matrix, table: np.ndarray) -> None:
        table[:] = self.values(rows).T


class FusedBlocks:
    """The same by the compiled loop, whose arguments it takes."""

    def __init__(self, origin: Floats, unit: float, points: Any, degree: int, constant: float):
        self.count, self.dtype = len(points), points.dtype
        self._kernel = origin, unit, np.require(points, None, ["C", "W"]), degree, constant

    def cut(self, rows: int) -> list[slice]:
        return slices(
            rows, _ROWS_A_TILE * -(-_FUSED_VALUES // (_ROWS_A_TILE * max(self.count, 64)))
        )

    def add_sums(self, rows: Matrix, coefficients: np.ndarray, totals: np.ndarray) -> None:
        self._apply(rows, coefficients, None, totals)

    def tabulate(self, rows: Matrix, table: np.ndarray) -> None:
        self._apply(rows, None, table, None)

    def _apply(self, rows: Matrix, *outputs: Any) -> None:
        with out_of_turn():
            check_kernels.apply(np.ascontiguousarray(dense(rows), float), *self._kernel, *outputs)


def is_fused(width: int, dtype: Any) -> bool:
    return width <= MAX_FEATURES and dtype in (np.float32, np.float64)


def polynomial(
    vectors: Matrix, gamma: float, coef0: float, degree: int, dtype: Any
) -> Blocks | FusedBlocks:
    (count, width), vectors = vectors.shape, vectors.astype(dtype, copy=False)
    if is_fused(width, dtype) and 1 <= degree <= _MAX_DEGREE:
        return FusedBlocks(np.zeros(width), gamma, dense(vectors), degree, coef0)
    products = products_with(gamma * vectors)
    return Blocks(lambda block: (products(block) + coef0) ** degree, count, dtype)


def gaussian(vectors: Matrix, gamma: float, dtype: Any) -> Blocks | FusedBlocks:
    """Dense rows are centred, since an offset would swamp their distances in a product."""
    (count, width), exact = vectors.shape, np.promote_types(dtype, float).type
    if width <= MAX_FEATURES:
        vectors = dense(vectors)
    unit = ldexp(1, frexp(sqrt(gamma))[1])  # a power of two, so it rounds nothing
    if is_fused(width, dtype) and dtype == np.float64:
        return FusedBlocks(np.zeros(width), unit, unit * vectors, 0, -gamma / unit / unit / log(2))
    is_sparse, root = sparse.issparse(vectors), np.sqrt(2 * exact(gamma))
    origin = None if is_sparse else middle(vectors[:: count // 16 + 1]).astype(exact)

    def moved(rows: Matrix) -> Matrix:
        rows = rows.astype(exact) if is_sparse else rows - origin
        rows *= root
        return rows

    points = moved(vectors)
    squares = squared_lengths(points) / 2
    if dtype == np.float32 and (is_sparse or not squares.max() < _MAX_ROUGH):
        return gaussian(vectors, gamma, np.float64)
    points, squares = points.astype(dtype, copy=False), squares.astype(dtype)
    if origin is not None and is_fused(width, dtype):
        return FusedBlocks(origin, root, points, 0, -0.5 / log(2))
    products = products_with(points)

    def values(block: Matrix) -> np.ndarray:
        block = sparse.csr_array(block) if is_sparse else dense(block)
        rows = moved(block).astype(dtype, copy=False)
        powers, own = products(rows), squared_lengths(rows) / 2
        powers -= squares
        powers -= own[:, None]
        # A value errs by its size times the row's square. Where that is large, differences serve.
        if len(far := np.flatnonzero(~(own <= NEAR))):
            harmless = np.log(NEAR / own[far]) - 8 * (width + 8) * np.finfo(dtype).eps * own[far]
            first, second = np.nonzero(~(powers[far] < harmless[:, None]))
            for part in slices(len(first), 4096):
                i, j = far[first[part]], second[part]
                powers[i, j] = -exact(gamma) * squared_lengths(block[i].astype(exact) - vectors[j])
        return np.asarray(np.exp(np.maximum(powers, _MIN_POWER, out=powers), out=powers))

    return Blocks(values, count, dtype, 64 if is_sparse else min(width, 256))


def products_with(vectors: Matrix) -> Callable[[Matrix], Floats]:
    turned = vectors.T.tocsr() if sparse.issparse(vectors) else vectors.T
    return lambda block: dense(block @ turned)


def squared_lengths(rows: Matrix) -> Floats:
    if sparse.issparse(rows):
        return np.asarray(rows.multiply(rows).sum(axis=1)).ravel()
    return np.asarray(np.einsum("ij,ij->i", rows, rows))
