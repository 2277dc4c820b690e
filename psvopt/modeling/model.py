"""`Model`: named blocks of variables and constraints, assembled into a `Problem`."""

from collections.abc import Iterator, Sequence
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from psvopt._base.arrays import Floats, Matrix, as_floats, dense
from psvopt._base.display import Displayed, Sheet, heading_of
from psvopt.errors import InputError
from psvopt.modeling.expressions import (
    Columns,
    Constraint,
    Expression,
    Quadratic,
    Variable,
    as_expression,
)
from psvopt.modeling.names import Block, Names
from psvopt.modeling.problem import Problem

_MOST_DENSE_CELLS_PER_ENTRY = 8


class Model(Displayed):
    """An LP or a convex QP, stated in blocks over NumPy and SciPy arrays."""

    def __init__(self, name: str = "") -> None:
        self.name = name
        self._starts: dict[Columns, int] = {}
        self._width = 0
        self._bounds: dict[str, tuple[Floats, Floats]] = {}
        self._constraints: dict[str, Constraint] = {}
        self._objective = Quadratic((), as_expression(0.0))
        self._maximize = False

    def variable(
        self,
        name: str,
        size: int | None = None,
        lower: ArrayLike | None = None,
        upper: ArrayLike | None = None,
    ) -> Variable:
        """Add a block of `size` variables, or a scalar. It is free unless bounds are given."""
        _require_new(name, self._bounds, "variable")
        if size is not None and (not isinstance(size, Integral) or size < 0):
            raise InputError(f"the size of {name!r} must be a whole number from 0, not {size!r}")
        columns = Columns(Block(name, None if size is None else int(size)))
        self._bounds[name] = (
            _bound(-np.inf if lower is None else lower, columns.block, "lower"),
            _bound(np.inf if upper is None else upper, columns.block, "upper"),
        )
        self._starts[columns] = self._width
        self._width += columns.block.length
        return Variable(columns)

    def require(self, constraint: Constraint, name: str | None = None) -> str:
        """Add a block of constraints, and return its name."""
        if not isinstance(constraint, Constraint):
            raise InputError(
                f"require takes a comparison such as A @ x <= b, not {type(constraint).__name__}"
            )
        if name is None:
            name = f"c{len(self._constraints)}"
            while name in self._constraints:
                name += "_"
        _require_new(name, self._constraints, "constraint")
        self._require_own(constraint.body)
        self._constraints[name] = constraint
        return name

    def minimize(self, objective: Expression | Quadratic | float) -> None:
        self._set_objective(objective, maximize=False)

    def maximize(self, objective: Expression | Quadratic | float) -> None:
        self._set_objective(objective, maximize=True)

    def build(self) -> Problem:
        """The model as it stands now. Later changes do not reach the problem."""
        constraints = self._constraints.values()
        c, Q, offset = self._expanded_objective()
        return Problem(
            c=c,
            A=self._stacked([constraint.body for constraint in constraints]),
            row_lower=_joined([constraint.lower for constraint in constraints]),
            row_upper=_joined([constraint.upper for constraint in constraints]),
            lower=_joined([lower for lower, _ in self._bounds.values()]),
            upper=_joined([upper for _, upper in self._bounds.values()]),
            Q=Q,
            offset=offset,
            maximize=self._maximize,
            name=self.name,
            variables=Names(columns.block for columns in self._starts),
            constraints=Names(
                Block(name, len(c.body) if c.body.shape else None)
                for name, c in self._constraints.items()
            ),
        )

    def __repr__(self) -> str:
        rows = sum(len(constraint.body) for constraint in self._constraints.values())
        name = f" {self.name!r}" if self.name else ""
        return f"<Model{name}: {self._width:,} variables, {rows:,} constraints>"

    def _sheet(self) -> Sheet:
        try:
            return Sheet(heading_of(self), self.build()._sheet().lines)
        except InputError as error:
            return Sheet(heading_of(self), [("invalid", str(error))])

    def _set_objective(self, objective: Expression | Quadratic | float, maximize: bool) -> None:
        if not isinstance(objective, Quadratic):
            objective = Quadratic((), as_expression(objective))
        if len(objective.affine) != 1:
            raise InputError(
                f"the objective must be a scalar, not of shape {objective.affine.shape}"
            )
        for part in (objective.affine, *(side for pair in objective.products for side in pair)):
            self._require_own(part)
        self._objective, self._maximize = objective, maximize

    def _require_own(self, expression: Expression) -> None:
        for columns in expression._terms:
            if columns not in self._starts:
                raise InputError(f"the variable {columns.block.name!r} belongs to another model")

    def _expanded_objective(self) -> tuple[Floats, Matrix | None, float]:
        affine = self._objective.affine
        c, offset = dense(self._stacked([affine]))[0], affine._constant[0]
        if not self._objective.products:
            return c, None, offset
        lefts, rights = zip(*self._objective.products, strict=True)
        L, R = (sparse.csr_array(self._stacked(side)) for side in (lefts, rights))
        left, right = (_joined([part._constant for part in side]) for side in (lefts, rights))
        product = L.T @ R
        return c + L.T @ right + R.T @ left, product + product.T, offset + left @ right

    def _stacked(self, expressions: Sequence[Expression]) -> Matrix:
        """The coefficients of the expressions, one under another: dense if the pieces fill it."""
        shape = sum(map(len, expressions)), self._width
        pieces = list(self._pieces(expressions))
        entries = sum(piece.size for _, _, piece in pieces)
        if shape[0] * shape[1] <= max(_MOST_DENSE_CELLS_PER_ENTRY * entries, shape[1]) and not any(
            sparse.issparse(piece) for _, _, piece in pieces
        ):
            matrix = np.zeros(shape)
            for top, left, piece in pieces:
                matrix[top : top + piece.shape[0], left : left + piece.shape[1]] = piece
            return matrix
        if not pieces:
            return sparse.csr_array(shape)
        rows, columns, values = [], [], []
        for top, left, piece in pieces:
            i, j, value = sparse.find(piece)
            rows.append(top + i.astype(np.int64))
            columns.append(left + j.astype(np.int64))
            values.append(value)
        places = np.concatenate(rows), np.concatenate(columns)
        return sparse.csr_array((_joined(values), places), shape)

    def _pieces(self, expressions: Sequence[Expression]) -> Iterator[tuple[int, int, Matrix]]:
        top = 0
        for expression in expressions:
            for columns, piece in expression._terms.items():
                yield top, self._starts[columns], piece
            top += len(expression)


def as_problem(given: Problem | Model) -> Problem:
    if isinstance(given, Model):
        return given.build()
    if not isinstance(given, Problem):
        raise InputError(f"a Problem or a Model is needed, not {type(given).__name__}")
    return given


def _require_new(name: Any, taken: dict[str, Any], kind: str) -> None:
    if not isinstance(name, str) or not name:
        raise InputError(f"the name of a {kind} must be some text, not {name!r}")
    if name in taken:
        raise InputError(f"the model already has a {kind} named {name!r}")


def _bound(given: ArrayLike, block: Block, side: str) -> Floats:
    what = f"the {side} bound of {block.name!r}"
    bound = as_floats(given, what)
    if bound.shape not in ((), (block.length,)):
        raise InputError(f"{what} has shape {bound.shape}, but {block.length} entries are needed")
    return np.full(block.length, bound)


def _joined(vectors: list[Floats]) -> Floats:
    return np.concatenate(vectors) if vectors else np.zeros(0)
