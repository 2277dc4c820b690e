"""Vectors, matrices and small dense systems of rationals.

A float is read as the decimal that prints it.
"""

import math
from fractions import Fraction
from functools import cache, cached_property
from numbers import Rational
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from flint import fmpq, fmpq_mat, nmod_mat
from numpy.typing import NDArray

from psvopt._base.arrays import Floats, Ints, Matrix, nonzeros
from psvopt._native.check_sums import decimals

Rationals: TypeAlias = NDArray[Any]  # of flint.fmpq

_MAX_KNOWN = 50_000
LONG = 512  # bits, from which a greatest common divisor costs more than the Python around it
_PRIME = 2**61 - 1


@Rational.register
class _LowestTerms(NamedTuple):
    """`Fraction` takes these as they are, and two integers only after a slow division."""

    numerator: int
    denominator: int


def rationals(values: NDArray[Any]) -> Rationals:
    """The exact values of finite floats or of `Fraction`s."""
    if values.dtype == object:
        return objects([fmpq(v.numerator, v.denominator) for v in values])
    numbers = values.ravel().tolist()
    known = _known()
    if new := list(set(numbers).difference(known)):
        digits, exponents = (it.tolist() for it in decimals(np.array(new, float)))
        pairs = zip(digits, exponents, strict=True)
        exact = [fmpq(d, 10**-e) if e < 0 else fmpq(d * 10**e) for d, e in pairs]
        known.update(zip(new, exact, strict=True))
        if len(known) > _MAX_KNOWN:
            _known.cache_clear()
    return np.fromiter(map(known.__getitem__, numbers), object, len(numbers)).reshape(values.shape)


@cache
def _known() -> dict[float, fmpq]:
    """Floats that were read lately: a proof reads a model's numbers several times."""
    return {}


def fractions(values: Rationals) -> NDArray[Any]:
    zero = Fraction(0)
    return objects([fraction(v) if v else zero for v in values])


def nearest_floats(values: NDArray[Any]) -> Floats:
    """What is too large becomes infinite, but nothing becomes zero, so every sign is kept."""
    try:
        floats = values.astype(float)
    except OverflowError:
        floats = np.array([float(v) if abs(v) < 2**1024 - 2**970 else math.inf for v in values])
    lost = np.flatnonzero((floats == 0) | (floats == np.inf))
    lost = lost[values[lost].astype(bool)]
    floats[lost] = np.where(values[lost] > 0, 1, -1) * np.maximum(floats[lost], math.ulp(0))
    return floats


def rational(value: float | Fraction) -> fmpq:
    number: fmpq = rationals(np.array([value]))[0]
    return number


def fraction(value: fmpq) -> Fraction:
    lowest: Any = _LowestTerms
    return Fraction(lowest(int(value.p), int(value.q)))


def nearest_float(value: fmpq | Fraction) -> float:
    return float(nearest_floats(objects([value]))[0])


def zeros(size: int) -> Rationals:
    return np.full(size, fmpq(0), dtype=object)


def objects(values: list[Any]) -> NDArray[Any]:
    return np.fromiter(values, dtype=object, count=len(values))


class ExactMatrix:
    """A sparse matrix, whose floats become rationals when they are first needed."""

    def __init__(self, matrix: Matrix) -> None:
        self.shape: tuple[int, int] = matrix.shape
        self.rows, self.columns, self.floats = nonzeros(matrix)

    @cached_property
    def values(self) -> Rationals:
        return rationals(self.floats)

    @property
    def T(self) -> "ExactMatrix":
        return self._with(self.shape[::-1], self.columns, self.rows, slice(None))

    def part(self, rows: Ints, columns: Ints) -> "ExactMatrix":
        row_at, column_at = np.full(self.shape[0], -1), np.full(self.shape[1], -1)
        row_at[rows], column_at[columns] = np.arange(len(rows)), np.arange(len(columns))
        i, j = row_at[self.rows], column_at[self.columns]
        return self._with((len(rows), len(columns)), i, j, np.flatnonzero((i >= 0) & (j >= 0)))

    def dense(self) -> Rationals:
        block = zeros(math.prod(self.shape)).reshape(self.shape)
        block[self.rows, self.columns] = self.values
        return block

    def times(self, x: Rationals) -> Rationals:
        """Long fractions tend to share a denominator, and are added far faster without it."""
        present = x.astype(bool)
        bits = np.array([*map(fmpq.height_bits, x[present])] or [0])
        unit = None
        if LONG < bits.max() < 8 * bits.mean():
            unit = x[present][bits.argmax()].q
            x = x * unit
        used, sums = present[self.columns], zeros(self.shape[0])
        np.add.at(sums, self.rows[used], self.values[used] * x[self.columns[used]])
        return sums if unit is None else sums / unit

    def _with(self, shape: Any, rows: Ints, columns: Ints, kept: Ints | slice) -> "ExactMatrix":
        other = object.__new__(ExactMatrix)
        other.shape, other.rows, other.columns = shape, rows[kept], columns[kept]
        other.floats = self.floats[kept]
        if "values" in vars(self):
            other.values = self.values[kept]
        return other


def solve_square(matrix: Rationals, right: Rationals) -> Rationals:
    """Solve an invertible system."""
    if not (right != 0).any():
        return zeros(len(right))
    return objects(as_flint(matrix).solve(as_flint(right[:, None])).entries())


def solve_any(matrix: Rationals, right: Rationals) -> Rationals:
    """Meet the earliest independent equations with the earliest independent unknowns."""
    columns = independent_columns(matrix)
    rows = independent_columns(matrix[:, columns].T)
    solution = zeros(matrix.shape[1])
    solution[columns] = solve_square(matrix[np.ix_(rows, columns)], right[rows])
    return solution


def independent_columns(matrix: Rationals) -> Ints:
    """Each column that does not depend on earlier ones.

    The work is done modulo a large prime: columns that are independent there are so in rationals.
    """
    if not matrix.size:
        return np.zeros(0, dtype=int)
    echelon, rank = nmod_mat(as_flint(matrix).numer_denom()[0], _PRIME).rref()
    pivots, column = [], 0
    for row in range(rank):
        while echelon[row, column] == 0:
            column += 1
        pivots.append(column)
    return np.array(pivots, dtype=int)


def as_flint(matrix: Rationals) -> fmpq_mat:
    return fmpq_mat(*matrix.shape, matrix.ravel().tolist())
