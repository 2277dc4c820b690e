"""Sparse linear systems, solved in rationals.

In block triangular form, most of a basis is substitution. The blocks go to Dixon's p-adic method.
"""

import math
from collections.abc import Iterable
from itertools import chain, pairwise
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat, fmpz, fmpz_poly
from numpy.typing import NDArray
from scipy import sparse

from psvopt._base.arrays import Floats, Ints, Mask
from psvopt._base.rationals import (
    LONG,
    ExactMatrix,
    Rationals,
    nearest_floats,
    objects,
    rationals,
    zeros,
)
from psvopt._native.check_sums import decimals
from psvopt._native.elimination import PRIME, Elimination, transversal

MAX_BLOCK = 10_000  # unknowns
MAX_BITS = 2**17  # in a numerator or a denominator
_MAX_PYTHON_BITS = 3000  # up to which Python's own integers are the faster
_MAX_DENSE = 16  # unknowns, up to which FLINT's dense solver is the faster


def basis_of(
    matrix: ExactMatrix, units: Floats, spare_rows: Mask, spare_columns: Mask, noise: float = 0
) -> tuple[Ints, Ints]:
    """The rows and columns of a large invertible block, with no more spare ones than it needs.

    Within a row, entries that are large in the columns' `units` are preferred. A pivot below
    `noise` counts as zero, for rows that would be dependent but for rounding.
    """
    digits, exponents = decimals(matrix.floats)
    distinct, places = np.unique(exponents, return_inverse=True)
    powers = np.array([pow(10, it, PRIME) for it in distinct.tolist()], np.int64)
    residues, sizes = digits % PRIME * powers[places], matrix.floats * units[matrix.columns]
    starts, order = _by_row(matrix.rows, matrix.shape[0])
    entries = starts, matrix.columns[order].astype(np.intc), residues[order], sizes[order]
    spare = spare_rows, spare_columns
    rows, columns = Elimination(*entries, *spare, factors=False, noise=noise).pivots
    return rows, columns


class ExactSystem:
    """An invertible matrix. `unsolved` lists the rows that a solve met only to rounding."""

    def __init__(self, matrix: ExactMatrix) -> None:
        self.rows, self.columns, self.ends = _block_triangular(matrix)
        self.matrix = ordered = matrix.part(self.rows, self.columns)
        self.unsolved: list[int] = []
        blocks = np.repeat(np.arange(len(self.ends) - 1), np.diff(self.ends))
        inside = blocks[ordered.rows] == blocks[ordered.columns]
        starts, order = _by_row(ordered.rows[~inside], len(blocks))
        self._starts, order = starts.tolist(), np.flatnonzero(~inside)[order]
        self._earlier = ordered.columns[order].tolist(), ordered.values[order].tolist()
        self._inside_starts, order = _by_row(ordered.rows[inside], len(blocks))
        self._inside = np.flatnonzero(inside)[order]

    def solve(self, right: Rationals, guess: Floats | None = None) -> Rationals:
        """With a `guess`, a block past `MAX_BLOCK` or `MAX_BITS` is solved only to rounding."""
        x, starts, (columns, entries) = right[self.rows].tolist(), self._starts, self._earlier
        pivots = self.matrix.values[self._inside[self._inside_starts[:-1]]].tolist()
        longest = 0
        for start, end in pairwise(self.ends):
            known: Any = x
            unit = None  # long fractions are added far faster over one denominator
            if longest > LONG and starts[end] - starts[start] > 2:
                known = {j: x[j] for j in columns[starts[start] : starts[end]]}
                unit = max(known.values(), key=fmpq.height_bits).q
                known = {j: value * unit for j, value in known.items()}
                x[start:end] = [value * unit for value in x[start:end]]
            for k in range(start, end):
                for e in range(starts[k], starts[k + 1]):
                    if value := known[columns[e]]:
                        x[k] -= entries[e] * value
            if end - start > 1:
                x[start:end] = self._solve_block(start, end, x[start:end], unit, guess)
            elif x[start]:
                x[start] /= pivots[start] if unit is None else pivots[start] * unit
            bits = x[start].height_bits()
            if bits > longest:
                longest = min(bits, MAX_BITS)
                if bits > MAX_BITS and guess is not None:
                    x[start:end] = rationals(nearest_floats(objects(x[start:end]))).tolist()
                    self.unsolved += self.rows[start:end].tolist()
        solution = zeros(len(x))
        solution[self.columns] = objects(x)
        return solution

    def _solve_block(
        self, start: int, end: int, right: list[fmpq], unit: fmpz | None, guess: Floats | None
    ) -> list[fmpq]:
        """Where `right` is `unit` times what it should be."""
        if not any(right):
            return right
        size, matrix = end - start, self.matrix
        entries = self._inside[self._inside_starts[start] : self._inside_starts[end]]
        rows, columns = matrix.rows[entries] - start, matrix.columns[entries] - start
        found = None
        if size <= _MAX_DENSE:
            block = zeros(size * size)
            block[rows * size + columns] = matrix.values[entries]
            found = fmpq_mat(size, size, block.tolist()).solve(fmpq_mat(size, 1, right)).entries()
        elif guess is None or size <= MAX_BLOCK:
            most = math.inf if guess is None else 2 * MAX_BITS
            found = _lifted(rows, columns, matrix.floats[entries], objects(right), most)
        if found is None:
            assert guess is not None
            self.unsolved += self.rows[start:end].tolist()
            return rationals(guess[self.columns[start:end]]).tolist()
        return found if unit is None else [value / unit for value in found]


def _by_row(rows: Ints, count: int) -> tuple[Ints, Ints]:
    """Where each row starts once the entries are sorted, and the order that sorts them."""
    order = np.argsort(rows, kind="stable")
    return np.searchsorted(rows[order], np.arange(count + 1)).astype(np.intc), order


def _block_triangular(matrix: ExactMatrix) -> tuple[Ints, Ints, list[int]]:
    """Orders of the rows and columns that make it lower triangular, and the blocks' ends."""
    size = matrix.shape[0]
    if size <= _MAX_DENSE:
        return np.arange(size), np.arange(size), [0, size][: size + 1]
    from scipy.sparse import csgraph  # slow to import

    starts, order = _by_row(matrix.rows, size)
    indices = matrix.columns[order].astype(np.intc)
    owners = transversal(starts, indices)
    graph = sparse.csr_array((np.ones(len(order)), owners[indices], starts), matrix.shape)
    # A component is numbered after all that it reaches, so after the rows that it depends on.
    count, blocks = csgraph.connected_components(graph, connection="strong")
    ends, rows = _by_row(blocks, count)
    return rows, np.argsort(owners)[rows], ends.tolist()


def _lifted(
    rows: Ints, columns: Ints, floats: Floats, right: Rationals, max_bits: float
) -> list[fmpq] | None:
    """The solution modulo ever higher powers of the prime, until its fractions show."""
    size, (digits, exponents) = len(right), decimals(floats)
    starts, columns = _by_row(rows, size)[0], columns.astype(np.intc)
    least = np.minimum.reduceat(exponents, starts[:-1])
    entries = _digits(digits.astype(object) * 10 ** (exponents - least[rows]).astype(object))
    right = right * fmpq(10) ** (-least).astype(object)
    whole, unit = fmpq_mat(size, 1, right.tolist()).numer_denom()
    sides, none = _digits(objects(whole.entries())), np.zeros(size, bool)
    factors = Elimination(starts, columns, entries[0], np.ones(len(rows)), none, none, factors=True)
    if len(factors.pivots[0]) < size:
        raise ZeroDivisionError("the matrix is singular")
    found, carries = np.zeros((0, size), np.int64), np.zeros(size, np.int64)
    mixture = 1 + np.arange(size) ** 2 % 1009
    while len(found) * 30 < max_bits:
        done = len(found)
        found = np.vstack([found, np.zeros((len(sides) + 4 + done // 2, size), np.int64)])
        factors.lift(starts, columns, entries, sides, carries, found, done)
        expansions = chain([found @ mixture], found.T)
        if solution := _reconstructed(expansions, fmpz(PRIME) ** len(found), unit):
            return solution
    return None


def _digits(wholes: NDArray[Any], places: int = 0) -> Ints:
    """In the base of the prime, with a row for each place. A digit may be negative."""
    places = places or max(it.bit_length() for it in wholes) // 30 + 1
    if places == 1:
        return wholes.astype(np.int64)[None]
    unit = type(wholes[0])(PRIME) ** (places // 2)
    high = (wholes + unit // 2) // unit
    low = wholes - high * unit
    return np.vstack([_digits(low, places // 2), _digits(high, places - places // 2)])


def _reconstructed(expansions: Iterable[Ints], modulus: fmpz, unit: fmpz) -> list[fmpq] | None:
    """The fractions with these digits, over `unit`. The first only finds their denominator.

    A fraction that is 64 bits shorter than the modulus is no coincidence.
    """
    most, denominator, found = modulus.bit_length() // 2 - 32, fmpz(1), []
    for digits in expansions:
        numerator = fmpz_poly(digits.tolist())(PRIME) * denominator % modulus
        a, b, s, t = modulus, numerator, 0, 1
        if b.bit_length() > most < _MAX_PYTHON_BITS:
            a, b = int(a), int(b)
        while b.bit_length() > most:  # Euclid's algorithm, which keeps b = t * numerator
            quotient, rest = divmod(a, b)
            a, b, s, t = b, rest, t, s - quotient * t
        denominator *= abs(t)
        if denominator.bit_length() > most:
            return None
        found.append((b if t > 0 else -b, denominator))
    return [fmpq(numerator, below * unit) for numerator, below in found[1:]]
