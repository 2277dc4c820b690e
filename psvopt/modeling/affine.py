"""The numbers of an expression: a matrix for each block of variables, and a constant.

Everything here is one flat vector. Shapes and labels only decide which entries are taken. What is
not affine is a block of its own, whose `helper` says how it follows from affine `pieces`.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from operator import matmul, mul
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from psvopt._base.arrays import Floats, Ints, Mask, Matrix, nonzeros
from psvopt._base.pickles import forward
from psvopt.errors import InputError
from psvopt.modeling.algebra import entries_in, sum_text, written
from psvopt.modeling.arithmetic import (
    are_short,
    constant_sum,
    in_whole_units,
    is_noise,
    typed_product,
    typed_sum,
)
from psvopt.modeling.axes import Axes
from psvopt.modeling.names import ONE, Block, Names, One

if TYPE_CHECKING:
    from psvopt.modeling.operands import Scope

forward(__name__)

# Below these sizes, SciPy's overhead costs more than the zeros of a dense matrix.
_MAX_DENSE_IDENTITY = 64
_FEW_CELLS = 2**16
_MAX_CELLS_PER_NONZERO = 8
_MIN_ALIASED, _MIN_SAVING = 50, 3  # terms in one entry; how many times as many entries Q would have

Piece = tuple[int, int, Matrix]  # a matrix, after the row and the column at which it starts


@dataclass(frozen=True, eq=False)
class Columns:
    """The identity of one block of variables: two models may use the same name."""

    block: Block
    scope: "Scope | None" = None


@dataclass(eq=False, slots=True)
class Affine:
    """``sum(matrix @ block) + constant``. It is never changed once it is made."""

    terms: dict[Columns, Matrix]
    constant: Floats
    rounded: str | None = None  # names the first number that a float could not hold
    is_picked: bool = False  # each entry is one variable
    is_block: bool = False  # and they are a whole block, in its order

    @classmethod
    def of_block(cls, columns: Columns, rounded: str | None = None) -> "Affine":
        length = columns.block.length
        if length <= _MAX_DENSE_IDENTITY:
            identity = _identity(length)
        else:
            starts = np.arange(length + 1, dtype=np.int32)
            identity = sparse.csr_array((np.ones(length), starts[:-1], starts), (length, length))
        return cls({columns: identity}, np.zeros(length), rounded, True, True)

    def __len__(self) -> int:
        return len(self.constant)

    def taken(self, rows: Ints | None) -> "Affine":
        if rows is None:
            return self
        terms = {columns: _rows(matrix, rows) for columns, matrix in self.terms.items()}
        return Affine(terms, self.constant[rows], self.rounded, self.is_picked)

    def negated(self) -> "Affine":
        terms = {columns: -matrix for columns, matrix in self.terms.items()}
        return Affine(terms, -self.constant, self.rounded)

    def plus(self, other: "Affine") -> "Affine":
        if np.count_nonzero(other.constant):
            left = self.keeping_constants(other.constant)
            constant, rounded = constant_sum(left.constant, other.constant)
        else:
            left, constant, rounded = self, self.constant, None
        terms = dict(left.terms)
        for columns, matrix in other.terms.items():
            terms[columns] = _merged(terms[columns], matrix) if columns in terms else matrix
        return Affine(terms, constant, self.rounded or other.rounded or rounded)

    def times(self, factors: Floats, rounded: str | None = None) -> "Affine":
        """Entry by entry."""
        exact = self.is_picked or not np.count_nonzero(abs(factors) != 1)
        terms = {
            columns: _scaled(factors, matrix) if exact else typed_product(_scaled, factors, matrix)
            for columns, matrix in self.terms.items()
        }
        constant = self.constant  # an absent one stays absent, whatever the factor
        if np.count_nonzero(constant):
            constant = typed_product(mul, factors, constant)
        return Affine(terms, constant, self.rounded or rounded)

    def divided(self, divisors: Floats, rounded: str | None = None) -> "Affine":
        """Entry by entry."""
        if np.count_nonzero(divisors) < len(divisors):
            raise InputError("division by zero")
        terms = {}
        for columns, matrix in self.terms.items():
            is_all_used = is_product(columns.block) and _count(matrix) == columns.block.length
            if is_all_used and len(np.unique(divisors)) == 1:
                # A coefficient times a rounded reciprocal would be rounded twice.
                left, right = columns.block.helper.pieces
                (columns,) = product(left.divided(divisors[:1].repeat(len(left))), right).terms
                terms[columns] = matrix
            else:
                terms[columns] = _scaled(*in_whole_units(divisors, matrix), np.divide)
        constant = np.divide(*in_whole_units(self.constant, divisors))
        return Affine(terms, constant, self.rounded or rounded)

    def mapped(self, factor: Matrix, rounded: str | None = None, adds: bool = False) -> "Affine":
        """``factor @ self``. If it only `adds`, each column of `factor` holds a single 1."""
        rounded, constant = self.rounded or rounded, np.zeros(factor.shape[0])
        if self.is_block:
            # A product with the identity would spread a NaN along its row and hide where it was.
            own = factor if adds else factor.copy()
            return Affine(dict.fromkeys(self.terms, own), constant, rounded)
        terms = {columns: _mapped(factor, matrix, adds) for columns, matrix in self.terms.items()}
        if np.count_nonzero(self.constant):
            constant = typed_product(matmul, factor, self.constant, len(self))
            sizes = abs(factor) @ abs(self.constant)
            if (noise := is_noise(constant, sizes)).any() and not are_short(self.constant):
                terms[Columns(ONE)] = (kept := np.where(noise, sizes, 0.0))[:, None]
                constant, rounded = constant - kept, rounded or "constants that cancel have a sum"
        return Affine(terms, constant, rounded)

    def total(self) -> "Affine":
        return self.mapped(np.ones((1, len(self))), adds=True)

    def summed(self, targets: Ints, count: int) -> "Affine":
        """Entry k is added into entry ``targets[k]`` of `count`."""
        if count == 1:
            return self.total()
        starts = np.arange(len(self) + 1, dtype=np.int32)
        factor = sparse.csc_array((np.ones(len(self)), targets, starts), (count, len(self)))
        return self.mapped(factor.tocsr(), adds=True)

    def keeping_constants(self, others: Floats) -> "Affine":
        """Where adding `others` would leave only noise, the constant becomes a fixed column's term.

        The checker then sees the sizes against which the noise must be measured.
        """
        own = self.constant
        if not (np.count_nonzero(own) and np.count_nonzero(others)):
            return self
        noise = is_noise(own + others, abs(own) + abs(others))
        if not noise.any() or are_short(np.append(own[noise], others[noise])):
            return self
        terms = self.terms | {Columns(ONE): np.where(noise, own, 0.0)[:, None]}
        return Affine(terms, np.where(noise, 0.0, own), self.rounded)

    def folded(self) -> "Affine":
        """Undoes `keeping_constants`."""
        kept = [columns for columns in self.terms if isinstance(columns.block.helper, One)]
        if not kept:
            return self
        constant = self.constant + sum(self.terms[columns] @ np.ones(1) for columns in kept)
        terms = {columns: matrix for columns, matrix in self.terms.items() if columns not in kept}
        return Affine(terms, constant, self.rounded or "constants that cancel have a sum")

    def value(self, x: Floats, names: Names) -> Floats:
        """At a point. Variables go by their names and labels, since it may be another model's."""
        total = self.constant.copy()
        for columns, matrix in self.terms.items():
            block = columns.block
            if block.helper is None:
                values = x[names.of_block(block)]
            else:
                values = block.helper.value([it.value(x, names) for it in block.helper.pieces])
            total += matrix @ values
        return total

    def text(self, k: int, with_constant: bool = True) -> str:
        terms, count = [], 0
        for columns, matrix in self.terms.items():
            places, values, more = entries_in(matrix, k)
            terms += [(v, written(columns.block, j)) for j, v in zip(places, values, strict=True)]
            count += more
        return sum_text(terms, count, self.constant[k] if with_constant else 0.0)

    def all_columns(self) -> Iterator[Columns]:
        """Its blocks, and those that its helpers depend on."""
        for columns in self.terms:
            for piece in columns.block.helper.pieces if columns.block.helper else ():
                yield from piece.all_columns()
            yield columns

    def require_affine(self, otherwise: str) -> None:
        for columns in self.terms:
            if is_product(columns.block):
                raise InputError(otherwise)

    def curvature(self) -> Iterator[tuple[str, Mask, Mask]]:
        """For each maximum: its name, the entries that grow with it, and those that fall."""
        for columns, matrix in self.terms.items():
            if isinstance(columns.block.helper, Maximum):
                rows, _, values = nonzeros(matrix)
                grows, falls = np.zeros((2, len(self)), bool)
                grows[rows[values > 0]], falls[rows[values < 0]] = True, True
                yield columns.block.name, grows, falls


@dataclass(frozen=True, eq=False)
class Maximum:
    """What a helper block stands for: the largest of the pieces, entry by entry.

    A model only keeps the helper above each piece. That is the same while nothing gains from a
    larger helper. Where there is just one piece, the helper is kept equal to it.
    """

    pieces: tuple[Affine, ...]
    is_absolute: bool
    axes: Axes = ()  # of the expression, by whose labels another model's helper is matched

    def value(self, pieces: list[Floats]) -> Floats:
        return np.max(pieces, axis=0)

    def floor(self) -> Floats:
        constants = [piece.constant for piece in self.pieces if not piece.terms]
        least = np.full(len(self.pieces[0]), 0.0 if self.is_absolute else -np.inf)
        return np.max([least, *constants], axis=0)

    def written(self, k: int) -> str:
        if self.is_absolute:
            return f"|{self.pieces[0].text(k)}|"
        return f"{'max' * (len(self.pieces) > 1)}({', '.join(it.text(k) for it in self.pieces)})"


@dataclass(frozen=True, eq=False)
class Product:
    """Two pieces multiplied entry by entry. Only an objective may hold it, and it goes into Q."""

    pieces: tuple[Affine, Affine]

    def value(self, pieces: list[Floats]) -> Floats:
        return pieces[0] * pieces[1]

    def written(self, k: int) -> str:
        return " ".join(f"({piece.text(k)})" for piece in self.pieces)


def is_product(block: Block) -> bool:
    return isinstance(block.helper, Product)


def is_maximum(block: Block) -> bool:
    return isinstance(block.helper, Maximum) and len(block.helper.pieces) > 1


def is_alias(block: Block) -> bool:
    """Whether it is a helper that equals an expression, or one of that helper's equations."""
    return isinstance(block.helper, Maximum) and len(block.helper.pieces) == 1


def aliased(flat: Affine, axes: Axes) -> Affine:
    """A few long entries get helpers, since their squares would fill a dense Q."""
    entries = sum(matrix.size for matrix in flat.terms.values())
    if entries < _MIN_ALIASED or flat.is_picked or any(it.block.helper for it in flat.terms):
        return flat
    found = [nonzeros(matrix) for matrix in flat.terms.values()]
    lengths = np.bincount(np.concatenate([rows for rows, _, _ in found]))
    used = sum(len(np.unique(columns)) for _, columns, _ in found)
    filled = min(used**2, lengths @ lengths)
    if lengths.max(initial=0) < _MIN_ALIASED or filled < _MIN_SAVING * (lengths.sum() + len(flat)):
        return flat
    helper = Maximum((Affine(flat.terms, np.zeros(len(flat))),), False, axes)
    alias = Affine.of_block(Columns(Block("factor", len(flat), helper=helper)))
    return Affine(alias.terms, flat.constant, flat.rounded)


def product(left: Affine, right: Affine) -> Affine:
    for side in (left, right):
        side.require_affine("a quadratic expression can be multiplied only by numbers")
    left, right = left.folded(), right.folded()
    block = Block("product", len(left), helper=Product((left, right)))
    return Affine.of_block(Columns(block), left.rounded or right.rounded)


def largest(pieces: Sequence[Affine], name: str, axes: Axes) -> Affine:
    """The largest of the pieces, as a block of helper variables. `name` is the user's function."""
    rounded = next((piece.rounded for piece in pieces if piece.rounded), None)
    if not any(piece.terms for piece in pieces):
        return Affine({}, np.max([piece.constant for piece in pieces], axis=0), rounded)
    for piece in pieces:
        piece.require_affine(f"{name} takes affine expressions, not quadratic ones")
        for inner in (inner for inner, _, falls in piece.curvature() if falls.any()):
            raise InputError(
                f"{name}() of this use of {inner}() is neither convex nor concave, so no LP or "
                "convex QP can state it"
            )
    helper = Maximum(tuple(pieces), name == "absolute", axes)
    return Affine.of_block(Columns(Block(name, len(pieces[0]), helper=helper)), rounded)


def stacked(parts: Sequence[Affine]) -> Affine:
    """One after another."""
    pieces: dict[Columns, list[Piece]] = {}
    top = 0
    for part in parts:
        for columns, matrix in part.terms.items():
            pieces.setdefault(columns, []).append((top, 0, matrix))
        top += len(part)
    terms = {key: assembled(some, (top, key.block.length)) for key, some in pieces.items()}
    rounded = next((part.rounded for part in parts if part.rounded), None)
    return Affine(terms, joined([part.constant for part in parts]), rounded)


def assembled(pieces: Sequence[Piece], shape: tuple[int, int]) -> Matrix:
    """One matrix from pieces that do not overlap: dense if they are, and fill it."""
    cells = sum(piece.size for _, _, piece in pieces)
    if shape[0] * shape[1] <= max(_MAX_CELLS_PER_NONZERO * cells, shape[1]) and all(
        isinstance(piece, np.ndarray) for _, _, piece in pieces
    ):
        matrix = np.zeros(shape)
        for top, left, piece in pieces:
            matrix[top : top + piece.shape[0], left : left + piece.shape[1]] = piece
        return matrix
    if not pieces:
        return sparse.csr_array(shape)
    found = [(top, left, *nonzeros(piece)) for top, left, piece in pieces]
    rows = np.concatenate([top + i for top, _, i, _, _ in found], dtype=np.int32)
    columns = np.concatenate([left + j for _, left, _, j, _ in found], dtype=np.int32)
    return sparse.csr_array((joined([it[-1] for it in found]), (rows, columns)), shape)


def joined(vectors: Sequence[Floats]) -> Floats:
    return np.concatenate(vectors) if vectors else np.zeros(0)


@cache
def _identity(length: int) -> Floats:
    return np.eye(length)


def _count(matrix: Matrix) -> int:
    return int(np.count_nonzero(matrix)) if isinstance(matrix, np.ndarray) else matrix.nnz


def _rows(matrix: Matrix, rows: Ints) -> Matrix:
    is_large = isinstance(matrix, np.ndarray) and len(rows) * matrix.shape[1] > _FEW_CELLS
    if is_large and _MAX_CELLS_PER_NONZERO * _count(matrix) < matrix.size:
        matrix = sparse.csr_array(matrix)
    return matrix.take(rows, 0) if isinstance(matrix, np.ndarray) else matrix[rows]


def _scaled(factors: Floats, matrix: Matrix, scale: np.ufunc = np.multiply) -> Matrix:
    if isinstance(matrix, np.ndarray):
        # A NaN stays with its own variable, so that the error can name it.
        return scale(matrix, factors[:, None], np.zeros(matrix.shape), where=matrix != 0)
    values = np.repeat(factors, np.diff(matrix.indptr))
    scale(matrix.data, values, values)
    return sparse.csr_array((values, matrix.indices, matrix.indptr), matrix.shape)


def _merged(a: Matrix, b: Matrix) -> Matrix:
    total = a + b
    return total if _count(total) == _count(a) + _count(b) else typed_sum(a, b)


def _mapped(factor: Matrix, matrix: Matrix, adds: bool) -> Matrix:
    if adds and _count(sums := factor @ matrix) == _count(matrix):  # no two terms have met
        return sums
    return typed_product(matmul, factor, matrix, matrix.shape[0])
