"""Products of affine expressions."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from psvopt.errors import InputError
from psvopt.modeling.shaped import Shaped

NOT_LINEAR = "constraints must be linear: only the objective may be quadratic"


@dataclass(frozen=True, eq=False, repr=False)
class Quadratic:
    """Products of affine expressions, plus an affine part. A scalar one can be an objective.

    It comes from ``e @ f``, ``e * f``, ``e ** 2``, `sum_squares` or `quad_form`, and takes ``+``,
    ``-``, and ``*`` and ``/`` with numbers.
    """

    products: tuple[tuple[Any, Any], ...]
    affine: Any
    entrywise: bool = False  # otherwise each product is summed over its entries

    __array_ufunc__ = None
    __pandas_priority__ = Shaped.__pandas_priority__

    @property
    def shape(self) -> tuple[int, ...]:
        """The length of each axis."""
        return self.affine.shape

    def sum(self, axis: int | None = None, out: None = None) -> Quadratic:
        """Add up all entries.

        Parameters
        ----------
        axis : int, optional
            Only for a vector.
        out : None
            Only there for `numpy.sum`.

        Returns
        -------
        Quadratic
            A scalar.
        """
        if axis is not None and self.shape != (self.affine.size,):
            raise InputError("a quadratic expression can be summed only over all of its axes")
        return Quadratic(self.products, self.affine.sum())

    def mean(self, axis: int | None = None, dtype: None = None, out: None = None) -> Quadratic:
        """Average all entries.

        Parameters
        ----------
        axis : int, optional
            Only for a vector.
        dtype, out : None
            Only there for `numpy.mean`.

        Returns
        -------
        Quadratic
            A scalar.
        """
        return self.sum(axis) / self.affine.size

    def __getitem__(self, key: Any) -> Quadratic:
        if not self.entrywise:
            raise InputError("a quadratic scalar has no entries to pick")
        affine = self.affine[key]
        return Quadratic(
            tuple((a[key], b[key]) for a, b in self.products), affine, bool(affine.shape)
        )

    def __add__(self, other: Any) -> Quadratic:
        parts = [self, other] if isinstance(other, Quadratic) else [self]
        affine = self.affine + (other.affine if len(parts) > 1 else other)
        if affine.size == 1:
            return Quadratic(sum((part.products for part in parts), ()), affine)
        if not all(part.entrywise for part in parts):
            raise InputError("a quadratic scalar cannot be added to an array: sum() the array")
        pairs = (pair for part in parts for pair in part.products)
        return Quadratic(
            tuple((_like(affine, a), _like(affine, b)) for a, b in pairs), affine, True
        )

    __radd__ = __add__

    def __mul__(self, factor: Any) -> Quadratic:
        return self._scaled(lambda part: part * factor, factor)

    __rmul__ = __mul__

    def __truediv__(self, divisor: Any) -> Quadratic:
        return self._scaled(lambda part: part / divisor, divisor)

    def __matmul__(self, weights: Any) -> Quadratic:
        if not (len(self.shape) == 1 and np.shape(weights) == self.shape):
            raise InputError("a quadratic expression takes @ only with one weight for each entry")
        return (self * weights).sum()

    __rmatmul__ = __matmul__

    def __pos__(self) -> Quadratic:
        return self

    def __neg__(self) -> Quadratic:
        return self * -1.0

    def __sub__(self, other: Any) -> Quadratic:
        return self + -cast(Any, other) if isinstance(other, Shaped) else -(-self + other)

    def __rsub__(self, other: Any) -> Quadratic:
        return -self + other

    def __le__(self, other: Any) -> Any:
        raise InputError(NOT_LINEAR)

    __ge__ = __eq__ = __le__

    def __repr__(self) -> str:
        return f"<Quadratic of shape {self.shape}>"

    def _scaled(self, scale: Callable[[Any], Any], by: Any) -> Quadratic:
        if isinstance(by, Shaped | Quadratic):
            raise InputError("a quadratic expression can be multiplied only by numbers")
        if np.ndim(by) and not self.entrywise:
            raise InputError("a quadratic scalar can be multiplied only by one number")
        pairs = ((scale(left), right) for left, right in self.products)
        products = tuple((left, _like(left, right)) for left, right in pairs)
        return Quadratic(products, scale(self.affine), self.entrywise)


def _like(model: Any, part: Any) -> Any:
    """The part, spread and ordered as `model` is."""
    return part if part._axes == model._axes else part._new(*model._met(part)[1:])
