"""From a model's expressions to the arrays of a problem, helper variables included."""

from collections.abc import Container, Iterable, Sequence
from operator import matmul

import numpy as np
from scipy import sparse

from psvopt._base.arrays import Floats, Matrix, dense, nonzeros
from psvopt.errors import InputError
from psvopt.modeling.affine import (
    Affine,
    Columns,
    Maximum,
    Piece,
    assembled,
    is_alias,
    is_maximum,
    is_product,
    joined,
)
from psvopt.modeling.arithmetic import typed_product, typed_sum
from psvopt.modeling.constraints import Constraint
from psvopt.modeling.convexity import is_semidefinite
from psvopt.modeling.names import Block


class Layout:
    """Where each block's columns start: the user's, then the helpers that the parts use."""

    def __init__(self, starts: dict[Columns, int], width: int, parts: Iterable[Affine]) -> None:
        self.starts, self.width = dict(starts), width
        self.helpers: list[Columns] = []
        for columns in (columns for part in parts for columns in part.all_columns()):
            if columns not in self.starts and not is_product(columns.block):
                self.helpers.append(columns)
                self.starts[columns] = self.width
                self.width += columns.block.length

    def matrix(self, parts: Sequence[Affine]) -> Matrix:
        """The coefficients of the parts, one under another."""
        pieces: list[Piece] = []
        top = 0
        for part in parts:
            pieces += [(top, self.starts[columns], it) for columns, it in part.terms.items()]
            top += len(part)
        return assembled(pieces, (top, self.width))

    def objective(self, objective: Affine) -> tuple[Floats, Matrix | None, float]:
        linear, sides = _separated(objective)
        c, offset = dense(self.matrix([linear]))[0], linear.constant
        if not sides:
            return c, None, offset[0]
        L, R = map(self.matrix, sides)
        if sparse.issparse(L) or sparse.issparse(R) or len(L) < self.width / 8:
            L, R = sparse.csr_array(L), sparse.csr_array(R)
        half = _inner(L, R)
        left, right = (joined([part.constant for part in side]) for side in sides)
        if left.any() or right.any():
            c = typed_sum(typed_sum(c, _inner(L, right)), _inner(R, left))
            offset = typed_sum(offset, _inner(left[:, None], right))
        Q = sparse.csr_array(typed_sum(half, half.T))
        # Costs stay on the helpers. Spread over the sums' terms, they would be rounded, and then
        # fall for ever along some direction that leaves the sums as they are.
        has_aliases = any(is_alias(it.block) for it in self.helpers)
        if has_aliases and not is_semidefinite(-Q if Q.trace() < 0 else Q):  # it may be as a whole
            values = self.matrix([_meaning(it) for it in self.starts])
            c, Q = _inner(values, c), sparse.csr_array(_inner(values, _inner(Q, values)))
        return c, Q, offset[0]

    def helper_blocks(self, taken: Container[str]) -> list[Block]:
        return [
            it.block._replace(name=unused(f"_{it.block.name.strip('()')}{number}", taken))
            for number, it in enumerate(self.helpers, 1)
        ]

    def helper_bounds(self) -> list[tuple[Floats, Floats]]:
        return [
            (block.helper.floor(), np.full(block.length, np.inf))
            if isinstance(block.helper, Maximum)
            else (np.ones(1), np.ones(1))
            for block in (columns.block for columns in self.helpers)
        ]

    def helper_rows(
        self, blocks: list[Block], taken: Container[str]
    ) -> list[tuple[Block, Constraint]]:
        """Each helper is at least each of its pieces. The constant ones are in its bounds."""
        rows = []
        for columns, block in zip(self.helpers, blocks, strict=True):
            pieces = block.helper.pieces if isinstance(block.helper, Maximum) else ()
            for number, piece in enumerate((it for it in pieces if it.terms), 1):
                body = Affine.of_block(columns).plus(piece.negated())
                upper = piece.constant if is_alias(block) else np.full(len(body), np.inf)
                above = Constraint(body, (len(body),), piece.constant, upper)
                rows.append((block._replace(name=unused(f"{block.name}_{number}", taken)), above))
        return rows

    def require_convex(self, objective: Affine, sign: int) -> None:
        """The objective must never gain from a helper that is larger than its pieces."""
        maxima = [it for it in self.helpers if is_maximum(it.block)]
        if not maxima:
            return
        c, Q, _ = self.objective(objective)
        gains, floors = sign * c < 0, np.full(self.width, -np.inf)
        floors[self.starts[self.helpers[0]] :] = joined([low for low, _ in self.helper_bounds()])
        in_products = np.zeros(self.width, bool)
        if Q is not None:
            rows, columns, values = nonzeros(Q)
            in_products[rows[(sign * values < 0) | (floors[columns] < 0)]] = True
        for helper in maxima:
            block, start = helper.block, self.starts[helper]
            for wrong, why in ((in_products, _IN_PRODUCT), (gains, _WRONG_WAY)):
                if (own := wrong[start : start + block.length]).any():
                    sense = "maximised" if block.name == "minimum" else "minimised"
                    raise InputError(
                        f"the objective is not convex in {block.helper.written(own.argmax())}: "
                        + why.format(block.name, sense)
                    )


_WRONG_WAY = "{}() can only be {}, and the other way would take integer variables"
_IN_PRODUCT = "{}() may be in a product only if it is squared, never changes sign and is minimised"


def unused(name: str, taken: Container[str]) -> str:
    while name in taken:
        name += "_"
    return name


def _separated(objective: Affine) -> tuple[Affine, list[tuple[Affine, ...]]]:
    """Its affine part, and the left and the right factors of the products that are added to it."""
    terms, pairs = {}, []
    for columns, matrix in objective.terms.items():
        if not is_product(columns.block):
            terms[columns] = matrix
            continue
        weights, (left, right) = dense(matrix)[0], columns.block.helper.pieces
        if len(used := weights.nonzero()[0]) < len(weights):
            weights, left, right = weights[used], left.taken(used), right.taken(used)
        pairs.append((left.times(weights) if np.count_nonzero(weights != 1) else left, right))
    return Affine(terms, objective.constant), list(zip(*pairs, strict=True))


def _meaning(columns: Columns) -> Affine:
    return columns.block.helper.pieces[0] if is_alias(columns.block) else Affine.of_block(columns)


def _inner(left: Matrix, right: Matrix) -> Matrix:
    return typed_product(matmul, left.T, right, left.shape[0])
