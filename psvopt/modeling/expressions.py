"""Expressions over whole blocks of variables, and their operators."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache, wraps
from types import ModuleType
from typing import Any, NoReturn

import numpy as np
from scipy import sparse

from psvopt._base.arrays import Floats, Matrix, as_floats, as_matrix
from psvopt._base.importing import when_imported
from psvopt._base.labels import indexes_of
from psvopt._base.pickles import forward, migrated
from psvopt._base.rounding import first_rounded
from psvopt.errors import InputError
from psvopt.modeling import joining
from psvopt.modeling.affine import Affine, Columns, aliased, largest, product
from psvopt.modeling.arithmetic import constant_sum
from psvopt.modeling.axes import Axes, Axis, Labels, axes_of_data, presented, settled
from psvopt.modeling.constraints import Constraint
from psvopt.modeling.matching import match_axis, unmatched_among
from psvopt.modeling.names import Names
from psvopt.modeling.operands import labelled_axes, operand, require_order
from psvopt.modeling.shaped import Shaped

forward(__name__)

_FACTOR = "a factor of @"
_NOT_LINEAR = "constraints must be linear: only the objective may be quadratic"


@migrated("modeling:expression")
class Expression(Shaped):
    """An array whose entries are affine or quadratic in a model's variables. It prints as algebra.

    It takes ``+``, ``-``, ``*``, ``/``, ``@``, ``** 2``, `abs` and indexing as a NumPy array does,
    and ``<=``, ``>=`` and ``==`` make a constraint. Axes that have labels are matched by label,
    with each other and with a Series or a DataFrame.

    Examples
    --------
    >>> x = psvopt.Model().variable("x", (2, 2))
    >>> print(([1, 2] * x).sum(axis=1) - 5)
    Expression of shape (2,) in x
      [0]  x[0,0] + 2 x[0,1] - 5
      [1]  x[1,0] + 2 x[1,1] - 5
    """

    def between(self, lower: Any, upper: Any) -> Constraint:
        """The two-sided constraint ``lower <= self <= upper``.

        Parameters
        ----------
        lower, upper : float, array_like, Series, DataFrame or None
            Numbers, which are broadcast and aligned as for ``+``. None is no limit.

        Returns
        -------
        Constraint

        Raises
        ------
        InputError
            If a side has variables, or does not fit.
        """
        lower, upper = -np.inf if lower is None else lower, np.inf if upper is None else upper
        (flat, *sides), axes = broadcast(self, [self, lower, upper])
        flat.require_affine(_NOT_LINEAR)
        if any(side.terms for side in sides):
            raise InputError("the sides of between() must be numbers")
        for side in sides:
            flat = flat.keeping_constants(-side.constant)
        (low, first), (high, second) = (constant_sum(it.constant, -flat.constant) for it in sides)
        rounded = flat.rounded or sides[0].rounded or sides[1].rounded or first or second
        return Constraint(Affine(flat.terms, flat.constant, rounded), axes, low, high)

    def __add__(self, other: Any) -> Expression:
        left, right, axes = self._met(other)
        return Expression(left.plus(right), axes)

    __radd__ = __add__

    def __pos__(self) -> Expression:
        return self

    def __neg__(self) -> Expression:
        return Expression(self._flat.negated(), self._axes)

    def __abs__(self) -> Expression:
        pieces = [self._flat, self._flat.negated()]
        return Expression(largest(pieces, "absolute", self._axes), self._axes)

    def __sub__(self, other: Any) -> Expression:
        left, right, axes = self._met(other)
        return Expression(left.plus(right.negated()), axes)

    def __rsub__(self, other: Any) -> Expression:
        return -self + other

    def __mul__(self, other: Any) -> Expression:
        left, right, axes = self._met(other, "a factor")
        if not isinstance(other, Expression):
            return Expression(left.times(right.constant, right.rounded), axes)
        if other is self:
            left = right = aliased(left.folded(), axes)
        return Expression(product(left, right), axes)

    __rmul__ = __mul__

    def __truediv__(self, other: Any) -> Expression:
        if isinstance(other, Expression):
            raise InputError("division by a variable is not linear")
        left, right, axes = self._met(other, "a divisor")
        return Expression(left.divided(right.constant, right.rounded), axes)

    def __pow__(self, exponent: int) -> Expression:
        if exponent != 2:
            raise InputError("only a square is supported: the objective must be at most quadratic")
        return self * self

    def __matmul__(self, other: Any) -> Expression:
        if not isinstance(other, Expression):
            return self._contracted(other, on_left=False)
        if max(self.ndim, other.ndim) > 1:
            raise InputError("@ takes two expressions only as vectors: write (a * b).sum()")
        if len(self) != len(other):
            match_axis(*(it._axes[0] if it._axes else 1 for it in (self, other)))
            raise InputError(f"cannot multiply {len(self)} entries with {len(other)}")
        return (self * other).sum()

    def __rmatmul__(self, other: Any) -> Expression:
        # A frame's rows label the product even in a model without labels, unless they repeat.
        is_unique = all(index.is_unique for index in indexes_of(other))
        return self._contracted(other, True, axes_of_data(other, _FACTOR) if is_unique else ())

    def __le__(self, other: Any) -> Constraint:
        return self._compared(other, has_lower=False, has_upper=True)

    def __ge__(self, other: Any) -> Constraint:
        return self._compared(other, has_lower=True, has_upper=False)

    def __eq__(self, other: Any) -> Constraint:  # type: ignore[override]
        return self._compared(other, has_lower=True, has_upper=True)

    def __lt__(self, other: Any) -> NoReturn:
        raise TypeError(
            "an LP has no strict inequality, so write <= or >=; for max() and min(), "
            "use psvopt.maximum and psvopt.minimum"
        )

    __gt__ = __lt__

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        # SciPy hands its operators over only to what converts to an opaque scalar.
        box = np.empty((), dtype=object)
        box[()] = _NoNumber() if self._axes else self
        return box

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        # Left to itself, NumPy would work on the box: the mean of x would be x.
        if function not in _NUMPY:
            raise InputError(
                f"numpy.{function.__name__} cannot be used on an expression. These can: "
                f"{', '.join(it.__name__ for it in _NUMPY)}; and psvopt has absolute and maximum"
            )
        return _NUMPY[function](*args, **kwargs)

    def __repr__(self) -> str:
        blocks = (columns.block for columns in self._flat.all_columns())
        names = ", ".join(dict.fromkeys(block.name for block in blocks if block.helper is None))
        return f"<{type(self).__name__} of shape {self.shape} in {names or 'no variable'}>"

    def _compared(self, other: Any, has_lower: bool, has_upper: bool) -> Constraint:
        body = self - other
        body._flat.require_affine(_NOT_LINEAR)
        side = 0.0 - body._flat.constant
        lower = side if has_lower else np.full(len(side), -np.inf)
        upper = side if has_upper else np.full(len(side), np.inf)
        return Constraint(body._flat, body._axes, lower, upper)

    def _contracted(self, given: Any, on_left: bool, labelled: Axes = ()) -> Expression:
        """``given @ self`` or ``self @ given``, by NumPy's rules."""
        factor, shape = _factor(given)
        labelled = labelled or labelled_axes(given, _FACTOR, [self])
        theirs = labelled or shape
        if len(theirs) == 2 and not on_left:
            factor, theirs = factor.T, theirs[::-1]
            factor = factor.tocsr() if sparse.issparse(factor) else factor
        own = self._axes or (1,)
        k = max(len(own) - 2, 0) if on_left else len(own) - 1
        if isinstance(own[k], Labels) and labelled:
            _, spread, order = match_axis(own[k], theirs[-1])
            if spread is not None:
                return self._spread(k, spread, theirs[-1])._contracted(given, on_left, labelled)
            factor = factor if order is None else factor[:, order]
        elif labelled:
            require_order(unmatched_among(own[k], theirs[-1]), [self])
        if factor.shape[1] != int(own[k]):
            raise InputError(
                f"cannot multiply {factor.shape[1]} coefficients with {int(own[k])} entries"
            )
        kept = map(settled, theirs[:-1])
        axes, rounded = (*own[:k], *kept, *own[k + 1 :]), first_rounded(given, _FACTOR)
        if len(own) == 1:
            return Expression(self._flat.mapped(factor, rounded), axes)
        return self._along(k, factor, axes, rounded)

    def _spread(self, k: int, places: Any, axis: Axis) -> Expression:
        """With axis `k` repeated over a MultiIndex, of which it is one level."""
        spread = self[(*[slice(None)] * k, places)]
        return Expression(spread._flat, (*self._axes[:k], settled(axis), *self._axes[k + 1 :]))


class Variable(Expression):
    """A named block of variables, made by `Model.variable`. It is an `Expression`.

    Attributes
    ----------
    name : str
    """

    __hash__ = object.__hash__

    def __init__(self, columns: Columns) -> None:
        super().__init__(Affine.of_block(columns), columns.block.all_axes)
        self.name = columns.block.name

    def __repr__(self) -> str:
        return f"<Variable {self.name!r} of shape {self.shape}>"

    def _new(self, flat: Affine, axes: Axes) -> Any:
        return Expression(flat, axes)


class _NoNumber:
    """What NumPy finds in an expression with axes, which it would take for one number."""

    def __mul__(self, other: Any) -> Any:
        raise InputError("an expression is no NumPy array: write A @ x, not A.dot(x)")

    __rmul__ = __add__ = __radd__ = __sub__ = __rsub__ = __truediv__ = __mul__

    def __repr__(self) -> str:
        return "an expression"


def as_expression(value: Any) -> Expression:
    if isinstance(value, Expression):
        return value
    flat, axes = operand(value, "a constant", [])
    return Expression(flat, tuple(map(settled, axes)))


def broadcast(frame: Expression, given: Sequence[Any]) -> tuple[list[Affine], Axes]:
    """Expressions and constants, entry against entry. `frame` has the first say in their order."""
    for it in given:
        flat, _, axes = frame._met(it)
        frame = Expression(flat, axes)
    return [frame._met(it)[1] for it in given], frame._axes


def evaluate(expression: Expression, x: Floats, names: Names) -> Any:
    """The value of an expression at a point whose entries have these names."""
    return presented(expression._flat.value(x, names), expression._axes)


def _factor(value: Any) -> tuple[Matrix, Axes]:
    """Coefficients as a matrix, and the one or two axes in which they were given."""
    if sparse.issparse(value) and value.ndim == 2:
        return as_matrix(value, _FACTOR), value.shape
    numbers = as_floats(value, _FACTOR)
    if numbers.ndim not in (1, 2):
        raise InputError(f"{_FACTOR} must be a vector or a matrix, not of shape {numbers.shape}")
    return np.atleast_2d(numbers), numbers.shape


def _diff(a: Expression, axis: int = -1) -> Expression:
    before = [slice(None)] * (axis % max(a.ndim, 1))
    return a[(*before, slice(1, None))] - a[(*before, slice(-1))]


_NUMPY: dict[Any, Callable[..., Any]] = {
    np.shape: lambda a: a.shape,
    np.ndim: lambda a: a.ndim,
    np.size: lambda a: a.size,
    np.sum: Expression.sum,
    np.mean: Expression.mean,
    np.cumsum: Expression.cumsum,
    np.roll: Expression.roll,
    np.diff: lambda a, *, axis=-1: _diff(a, axis),
    np.dot: lambda a, b: a @ b if isinstance(a, Expression) else b._contracted(a, on_left=True),
    np.reshape: lambda a, shape: a.reshape(shape),
    np.ravel: Expression.flatten,
    np.transpose: lambda a, axes=None: a.transpose(axes),
    np.concatenate: lambda it, axis=0: Expression(*joining.concatenated(it, axis)),
    np.stack: lambda it, axis=0: Expression(*joining.stacked_along(it, axis)),
    np.hstack: lambda it: Expression(*joining.concatenated(it, int(max(map(np.ndim, it)) > 1))),
    np.vstack: lambda it: Expression(
        *joining.concatenated(it, 0, lambda axes: (1, 1, *axes)[-max(len(axes), 2) :])
    ),
}


@cache
def enable_pandas_matmul() -> None:
    """pandas hands every operator over to an expression but ``@``, and has no protocol for it.

    So its `dot` is wrapped, once a user has a variable. Other operands pass through.
    """
    when_imported("pandas", _wrap_dot)


def _wrap_dot(pandas: ModuleType) -> None:
    def deferring(dot: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
        @wraps(dot)
        def wrapper(self: Any, other: Any) -> Any:
            return other.__rmatmul__(self) if isinstance(other, Expression) else dot(self, other)

        return wrapper

    for kind in (pandas.Series, pandas.DataFrame):
        kind.dot = deferring(kind.dot)
