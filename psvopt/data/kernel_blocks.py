"""A kernel's values between fixed vectors and one block of rows after another."""

from collections.abc import Callable
from dataclasses import dataclass
from math import frexp, ldexp, log, sqrt
from typing import Any

import numpy as np
from scipy import sparse

from psvopt._base.arrays import Floats, Ints, Matrix, dense, middle, slices
from psvopt._native import check_kernels

MAX_FEATURES = int(check_kernels.MAX_FEATURES)
NEAR = 16.0  # gamma times a squared length, up to which distances are taken from products
_MIN_POWER = -60.0  # of e; below it a value is as good as 0, and slow to compute with
_MAX_DEGREE = 64  # the compiled loop multiplies that many times
_FUSED_VALUES, _PRODUCT_VALUES = 2**20, 2**18  # in a block: about a millisecond, or a cache full
_ROWS_A_TILE = 128
_MAX_TILED = 2048  # features, whose tile the second cache holds
_MAX_ENTRIES = 160  # nonzero ones of a vector, up to which that beats BLAS however few are zero
_MAX_ROUGH = 1e4  # gamma times a squared length, up to which single precision holds a row


@dataclass(frozen=True)
class Blocks:
    """By a function of the rows, which gives each a value with each of `count` vectors.

    A second argument, like a table that has too few lines, asks for only the first vectors.
    """

    values: Callable[..., np.ndarray]
    count: int
    dtype: Any
    min_rows: int = 64

    def cut(self, rows: int) -> list[slice]:
        return slices(rows, max(_PRODUCT_VALUES // self.count, self.min_rows))

    def add_sums(self, rows: Matrix, coefficients: np.ndarray, totals: np.ndarray) -> None:
        totals += self.values(rows) @ coefficients

    def tabulate(self, rows: Matrix, table: np.ndarray) -> None:
        table[:] = self.values(rows, len(table)).T


class FusedBlocks:
    """The same by the compiled loop, whose arguments it takes.

    Sparse points leave the rows whose distances need differences to `values`.
    """

    def __init__(
        self,
        origin: Floats,
        unit: float,
        points: Any,
        degree: int,
        constant: float,
        halves: Any = None,
        values: Any = None,
    ) -> None:
        self.count, self.dtype, self.values = points.shape[0], points.dtype, values
        if sparse.issparse(points):
            arrays = points.data, points.indices.astype(np.int32), points.indptr.astype(np.int32)
        else:
            arrays = np.require(points, None, ["C", "W"]).ravel(), None, None
        self._kernel = origin, unit, *arrays, halves, degree, constant

    def cut(self, rows: int) -> list[slice]:
        return slices(
            rows, _ROWS_A_TILE * -(-_FUSED_VALUES // (_ROWS_A_TILE * max(self.count, 64)))
        )

    def add_sums(self, rows: Matrix, coefficients: np.ndarray, totals: np.ndarray) -> None:
        if len(far := self._apply(rows, coefficients, None, totals)):
            totals[far] = self.values(rows[far]) @ coefficients

    def tabulate(self, rows: Matrix, table: np.ndarray) -> None:
        if len(far := self._apply(rows, None, table, None)):
            table[:, far] = self.values(rows[far], len(table)).T

    def _apply(self, rows: Matrix, *outputs: Any) -> Ints:
        rows = np.ascontiguousarray(dense(rows), float)
        halves = check_kernels.apply(rows, *self._kernel, *outputs)
        return np.flatnonzero(~(np.asarray(halves) <= NEAR))


def is_fused(width: int, dtype: Any) -> bool:
    return width <= MAX_FEATURES and dtype in (np.float32, np.float64)


def _is_tiled(points: Matrix) -> bool:
    """Whether the compiled loop over the nonzero values is quicker than a matrix product."""
    count, width = points.shape
    if width > _MAX_TILED or count * width >= 2**31 or points.dtype.type is np.longdouble:
        return False
    some = dense(points[:: count // 16 + 1])
    return int(np.count_nonzero(some)) <= len(some) * max(_MAX_ENTRIES, width // 3)


def centre_of(vectors: Floats) -> Floats:
    """An offset would swamp their distances in a product. A column of many zeros has none."""
    some = vectors[:: len(vectors) // 32 + 1]
    return np.where(8 * (some == 0).sum(axis=0) < len(some), middle(some), 0)


def polynomial(
    vectors: Matrix, gamma: float, coef0: float, degree: int, dtype: Any
) -> Blocks | FusedBlocks:
    (count, width), vectors = vectors.shape, vectors.astype(dtype, copy=False)
    is_low = 1 <= degree <= _MAX_DEGREE
    if is_low and is_fused(width, dtype):
        return FusedBlocks(np.zeros(width), gamma, dense(vectors), degree, coef0)
    products = products_with(gamma * vectors)

    def values(*arguments: Any) -> np.ndarray:
        return (products(*arguments) + coef0) ** degree

    if is_low and _is_tiled(vectors):
        return FusedBlocks(
            np.zeros(width), gamma, _compressed(vectors), degree, coef0, None, values
        )
    return Blocks(values, count, dtype)


def gaussian(vectors: Matrix, gamma: float, dtype: Any) -> Blocks | FusedBlocks:
    (count, width), exact = vectors.shape, np.promote_types(dtype, float).type
    if width <= MAX_FEATURES:
        vectors = dense(vectors)
    unit = ldexp(1, frexp(sqrt(gamma))[1])  # a power of two, so it rounds nothing
    if is_fused(width, dtype) and dtype == np.float64:
        constant = -gamma / unit / unit / log(2) * 2
        return FusedBlocks(np.zeros(width), unit, unit * vectors, 0, constant)
    is_sparse, root = sparse.issparse(vectors), np.sqrt(2 * exact(gamma))
    origin = np.zeros(width) if is_sparse else centre_of(vectors).astype(exact)

    def moved(rows: Matrix) -> Matrix:
        rows = rows.astype(exact) if is_sparse else rows - origin
        rows *= root
        return rows

    points = moved(vectors)
    squares = squared_lengths(points) / 2
    if dtype == np.float32 and (
        (is_sparse and width > _MAX_TILED) or not squares.max() < _MAX_ROUGH
    ):
        return gaussian(vectors, gamma, np.float64)
    points, squares = points.astype(dtype, copy=False), squares.astype(dtype)
    if is_fused(width, dtype):
        return FusedBlocks(origin, root, points, 0, -1 / log(2))
    products = products_with(points)

    def values(block: Matrix, used: int | None = None) -> np.ndarray:
        block = sparse.csr_array(block) if is_sparse else dense(block)
        rows = moved(block).astype(dtype, copy=False)
        powers, own = products(rows, used), squared_lengths(rows) / 2
        powers -= squares[:used]
        powers -= own[:, None]
        # A value errs by its size times the row's square. Where that is large, differences serve.
        if len(far := np.flatnonzero(~(own <= NEAR))):
            harmless = np.log(NEAR / own[far]) - 8 * (width + 8) * np.finfo(dtype).eps * own[far]
            first, second = np.nonzero(~(powers[far] < harmless[:, None]))
            for part in slices(len(first), 4096):
                i, j = far[first[part]], second[part]
                powers[i, j] = -exact(gamma) * squared_lengths(block[i].astype(exact) - vectors[j])
        return np.asarray(np.exp(np.maximum(powers, _MIN_POWER, out=powers), out=powers))

    if _is_tiled(points) and np.mean(squares <= NEAR) > 1 / 2:
        return FusedBlocks(origin, root, _compressed(points), 0, -1 / log(2), squares, values)
    return Blocks(values, count, dtype, 64 if is_sparse else min(width, 256))


def _compressed(points: Matrix) -> Any:
    """In CSR, several times sooner than SciPy gets there."""
    if sparse.issparse(points):
        return sparse.csr_array(points)
    count, width = points.shape
    cells = np.flatnonzero(points != 0)
    starts = np.searchsorted(cells, width * np.arange(count + 1))
    return sparse.csr_array((points.ravel()[cells], cells % width, starts), points.shape)


def products_with(vectors: Matrix) -> Callable[..., Floats]:
    turned = vectors.T.tocsr() if sparse.issparse(vectors) else vectors.T

    def products(block: Matrix, used: int | None = None) -> Floats:
        return dense(block @ (turned if used in (None, turned.shape[1]) else turned[:, :used]))

    return products


def squared_lengths(rows: Matrix) -> Floats:
    if sparse.issparse(rows):
        return np.asarray(rows.multiply(rows).sum(axis=1)).ravel()
    return np.asarray(np.einsum("ij,ij->i", rows, rows))
