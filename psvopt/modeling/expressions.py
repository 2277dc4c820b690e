"""Affine and quadratic expressions over whole blocks of variables."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from psvopt._base.arrays import Floats, Matrix, as_floats, as_matrix, scaled
from psvopt.errors import InputError
from psvopt.modeling.names import Block

# Below this size, SciPy's overhead costs more than the zeros of a dense identity.
_DENSE_IDENTITY_UP_TO = 64


@dataclass(frozen=True, eq=False)
class Columns:
    """The identity of one block of variables: two models may use the same name."""

    block: Block


class Expression:
    """A scalar or a vector that is affine in the variables: ``sum(matrix @ block) + constant``."""

    __array_ufunc__ = None  # NumPy hands its operators over to ours
    __pandas_priority__ = 5000  # and so does pandas, but for @

    def __init__(self, terms: dict[Columns, Matrix], constant: Floats, scalar: bool) -> None:
        self._terms, self._constant, self._scalar = terms, constant, scalar

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        # pandas' @ hands nothing over, and would fail on the shape of the box.
        caller = sys._getframe(1)
        if caller.f_code.co_qualname in ("DataFrame.dot", "Series.dot"):
            raise InputError("pandas cannot multiply an expression: write frame.to_numpy() @ x")
        # Nor does ndarray.dot, which would take a whole vector for one number.
        package = caller.f_globals.get("__name__", "").partition(".")[0]
        if not self._scalar and package not in ("scipy", "pandas", "psvopt"):
            raise InputError("a vector expression is no array: write A @ x, not A.dot(x)")
        # SciPy hands its operators over only to what converts to an opaque scalar.
        box = np.empty((), dtype=object)
        box[()] = self
        return box

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        # Left to itself, NumPy would work on the box: the mean of x would be x.
        if function is np.shape:
            return self.shape
        if function is np.ndim:
            return len(self.shape)
        if not kwargs and len(args) == 1 and function in (np.sum, np.mean):
            return self.sum() / (len(self) if function is np.mean else 1)
        if not kwargs and len(args) == 2 and function is np.dot:
            return self @ args[1] if args[0] is self else self.__rmatmul__(args[0])
        raise InputError(
            f"numpy.{function.__name__} cannot be used so on an expression: use +, *, @ and sum()"
        )

    @property
    def shape(self) -> tuple[int, ...]:
        return () if self._scalar else (len(self),)

    def __len__(self) -> int:
        return len(self._constant)

    def __iter__(self) -> Iterator[Expression]:
        return (self[i] for i in range(len(self)))

    def __getitem__(self, index: Any) -> Expression:
        picked = np.arange(len(self))[index]
        if picked.ndim > 1:
            raise InputError("an expression has at most one dimension")
        rows = np.atleast_1d(picked)
        terms = {columns: matrix[rows] for columns, matrix in self._terms.items()}
        return Expression(terms, self._constant[rows], picked.ndim == 0)

    def __add__(self, other: Any) -> Expression:
        if isinstance(other, Quadratic):
            return NotImplemented
        left, right = _aligned(self, as_expression(other))
        terms = dict(left._terms)
        for columns, matrix in right._terms.items():
            terms[columns] = terms[columns] + matrix if columns in terms else matrix
        return Expression(terms, left._constant + right._constant, left._scalar and right._scalar)

    __radd__ = __add__

    def __pos__(self) -> Expression:
        return self

    def __neg__(self) -> Expression:
        terms = {columns: -matrix for columns, matrix in self._terms.items()}
        return Expression(terms, -self._constant, self._scalar)

    def __sub__(self, other: Any) -> Expression:
        return self + -(other if isinstance(other, Quadratic) else as_expression(other))

    def __rsub__(self, other: Any) -> Expression:
        return -self + other

    def __mul__(self, other: Any) -> Any:
        if isinstance(other, Expression):
            if not (self._scalar and other._scalar):
                raise InputError("use @ or sum_squares for a product of two vector expressions")
            return self @ other
        left, right = _aligned(self, as_expression(other))
        factors = right._constant
        terms = {
            columns: scaled(matrix, factors, np.ones(matrix.shape[1]))
            for columns, matrix in left._terms.items()
        }
        constant = _times(factors, left._constant)
        return Expression(terms, constant, left._scalar and right._scalar)

    __rmul__ = __mul__

    def __truediv__(self, other: Any) -> Expression:
        return self * _reciprocal(other)

    def __pow__(self, exponent: int) -> Quadratic:
        if exponent != 2:
            raise InputError("only a square is supported: the objective must be at most quadratic")
        return self * self

    def __rmatmul__(self, other: Any) -> Expression:
        factor, is_vector = _factor(other)
        if factor.shape[1] != len(self):
            raise InputError(
                f"cannot multiply {factor.shape[1]} coefficients with {len(self)} entries"
            )
        constant = factor @ self._constant if self._constant.any() else np.zeros(factor.shape[0])
        return Expression(self._mapped(factor), constant, is_vector)

    def __matmul__(self, other: Any) -> Any:
        if isinstance(other, Expression):
            if len(self) != len(other):
                raise InputError(f"cannot multiply {len(self)} entries with {len(other)}")
            return Quadratic(((self, other),), as_expression(0.0))
        factor, is_vector = _factor(other)
        return self.__rmatmul__(other if is_vector else factor.T)

    def _mapped(self, factor: Matrix) -> dict[Columns, Matrix]:
        return {columns: factor @ matrix for columns, matrix in self._terms.items()}

    def sum(self) -> Expression:
        return self.__rmatmul__(np.ones(len(self)))

    def between(self, lower: Any, upper: Any) -> Constraint:
        """The two-sided constraint ``lower <= self <= upper``, with constant sides."""
        sides = [as_expression(side) for side in (lower, upper)]
        if any(side._terms for side in sides):
            raise InputError("the sides of between() must be numbers")
        body = _aligned(_aligned(self, sides[0])[0], sides[1])[0]
        low, high = (_aligned(side, body)[0]._constant - body._constant for side in sides)
        return Constraint(body, low, high)

    def __le__(self, other: Any) -> Constraint:
        return (self - _affine(other))._against_zero(below=True, above=False)

    def __ge__(self, other: Any) -> Constraint:
        return (self - _affine(other))._against_zero(below=False, above=True)

    def __eq__(self, other: Any) -> Constraint:  # type: ignore[override]
        return (self - _affine(other))._against_zero(below=False, above=False)

    def _against_zero(self, below: bool, above: bool) -> Constraint:
        side, infinite = 0.0 - self._constant, np.full(len(self), np.inf)
        return Constraint(self, -infinite if below else side, infinite if above else side)

    def __repr__(self) -> str:
        names = ", ".join(columns.block.name for columns in self._terms)
        return f"<Expression of shape {self.shape} in {names or 'no variable'}>"


class Variable(Expression):
    """A named block of variables, made by `Model.variable`."""

    __hash__ = object.__hash__

    def __init__(self, columns: Columns) -> None:
        self.name, length = columns.block.name, columns.block.length
        small = length <= _DENSE_IDENTITY_UP_TO
        identity = np.eye(length) if small else sparse.eye_array(length, format="csr")
        super().__init__({columns: identity}, np.zeros(length), columns.block.size is None)

    def _mapped(self, factor: Matrix) -> dict[Columns, Matrix]:
        # A product with the identity would spread a NaN along its row and hide where it was.
        return dict.fromkeys(self._terms, factor.copy())


@dataclass(frozen=True, eq=False)
class Quadratic:
    """A scalar: inner products of affine expressions, plus an affine part."""

    products: tuple[tuple[Expression, Expression], ...]
    affine: Expression

    __array_ufunc__ = None

    def __add__(self, other: Any) -> Quadratic:
        if isinstance(other, Quadratic):
            return Quadratic(self.products + other.products, self.affine + other.affine)
        return Quadratic(self.products, self.affine + other)

    __radd__ = __add__

    def __mul__(self, factor: float) -> Quadratic:
        if isinstance(factor, Expression | Quadratic) or np.ndim(factor):
            raise InputError("a quadratic expression can be multiplied only by one number")
        products = tuple((left * factor, right) for left, right in self.products)
        return Quadratic(products, self.affine * factor)

    __rmul__ = __mul__

    def __truediv__(self, divisor: float) -> Quadratic:
        return self * float(_reciprocal(divisor))

    def __pos__(self) -> Quadratic:
        return self

    def __neg__(self) -> Quadratic:
        return self * -1.0

    def __sub__(self, other: Any) -> Quadratic:
        return -(-self + other)

    def __rsub__(self, other: Any) -> Quadratic:
        return -self + other

    def __le__(self, other: Any) -> Any:
        return _affine(self)

    __ge__ = __eq__ = __le__


@dataclass(frozen=True, eq=False)
class Constraint:
    """Bounds on the variable part of `body`; its constant has moved into the bounds."""

    body: Expression
    lower: Floats
    upper: Floats

    def __bool__(self) -> bool:
        raise InputError(
            "a constraint is neither true nor false: for a <= x <= b write x.between(a, b)"
        )


def sum_squares(expression: Expression) -> Quadratic:
    """The sum of the squares of an expression's entries, for the objective of a QP."""
    expression = as_expression(expression)
    return expression @ expression


def evaluate(expression: Expression | Quadratic, values_of: Callable[[str], Any]) -> Any:
    """The value of an expression, given each block's values by its name."""
    if isinstance(expression, Quadratic):
        pairs = ([evaluate(side, values_of) for side in pair] for pair in expression.products)
        return evaluate(expression.affine, values_of) + sum(float(np.vdot(*p)) for p in pairs)
    total = expression._constant.copy()
    for columns, matrix in expression._terms.items():
        values = np.atleast_1d(values_of(columns.block.name))
        if len(values) != columns.block.length:
            raise InputError(f"the variable {columns.block.name!r} belongs to another model")
        total += matrix @ values
    return float(total[0]) if expression._scalar else total


def as_expression(value: Any) -> Expression:
    if isinstance(value, Expression):
        return value
    constant = as_floats(value, "a constant")
    if constant.ndim > 1:
        raise InputError(f"a constant of shape {constant.shape} is no vector; use @ for a matrix")
    return Expression({}, np.array(constant, ndmin=1), constant.ndim == 0)


def _affine(value: Any) -> Expression:
    if isinstance(value, Quadratic):
        raise InputError("constraints must be linear: only the objective may be quadratic")
    return as_expression(value)


def _aligned(left: Expression, right: Expression) -> tuple[Expression, Expression]:
    """Both at one length, a scalar being repeated."""
    if len(left) == len(right):
        return left, right
    if left._scalar:
        return left[np.zeros(len(right), dtype=int)], right
    if right._scalar:
        return left, right[np.zeros(len(left), dtype=int)]
    raise InputError(f"the shapes {left.shape} and {right.shape} do not match")


def _factor(value: Any) -> tuple[Matrix, bool]:
    """Coefficients as a matrix, and whether they were given as a vector."""
    if not (sparse.issparse(value) and value.ndim == 2):
        value = as_floats(value, "a factor")
        if value.ndim == 1:
            return value[None, :], True
    return as_matrix(value, "a factor of @"), False


def _times(factors: Floats, constant: Floats) -> Floats:
    """A product in which an absent constant stays absent, whatever the factor."""
    return factors * constant if constant.any() else constant


def _reciprocal(divisor: Any) -> Floats:
    if isinstance(divisor, Expression | Quadratic):
        raise InputError("division by a variable is not linear")
    divisors = as_floats(divisor, "a divisor")
    if not divisors.all():
        raise InputError("division by zero")
    return 1 / divisors
